// Package forecast learns how long jobs run, and says how much work a job has left.
//
// It keeps a life table for each group of similar jobs: work is cut into bins, and for each bin the table counts how many
// jobs got there and how many ended there. A job's forecast blends the tables of its groups, from all jobs down to those
// with its user, name, size and limit. The more jobs a group has seen, the more it counts.
//
// Start reading at [Model.Left] for forecasts, and at [Model.Ended] for learning. docs/forecast.md has the method and its figures.
//
// All work is time on a GPU of speed 1. The same calls in the same order give the same forecasts.
package forecast

import (
	"cmp"
	"time"
)

// Job is what is known of a job at one moment.
type Job struct {
	// ID must stay the same over a requeue and differ when a scheduler uses an id again.
	// [Model.Left] does not read it.
	ID string
	// User, Team and Name find similar jobs, and any of them may be empty. Team stands in for an empty User.
	User, Team, Name string
	GPUs             int
	// Limit is the time that the scheduler allows each run, on any GPU. Zero means none.
	Limit time.Duration
	// Speed turns the limit into work. It is the speed of the GPUs that the job has or had. For a waiting job,
	// it is that of the GPUs that the limit is meant for. Zero means 1.
	Speed float64
	// Done is the work so far, and Earlier the part of it that earlier runs kept in checkpoints.
	Done, Earlier time.Duration
}

// workAtLimit returns the work, in nanoseconds, that the job will have done if its run reaches the time limit.
func (j *Job) workAtLimit() float64 { return float64(j.Earlier) + float64(j.Limit)*cmp.Or(j.Speed, 1) }

// Basis is what an estimate rests on.
type Basis int

// The bases of an estimate.
const (
	// Nothing is for a job with no limit and no history. Its estimate is zero and means nothing.
	Nothing Basis = iota
	// Limit is for a job with no history, which is taken to run to its limit.
	Limit
	// History is for a job that is forecast from the jobs learned before.
	History
)

// Estimate is the work that a job has left. It never takes the job past its limit, so it is zero for
// one that is already there.
type Estimate struct {
	Quantile, Mean time.Duration
	Basis          Basis
}

// Model is what has been learned. The zero value knows nothing. Calls of Left and LeftAt may be concurrent with each other,
// but not with Running or Ended.
type Model struct {
	// groups has the life tables, and jobs how much of each job has been counted in them.
	groups map[key]*group
	jobs   map[key]progress
	// updates counts the changes to the tables. It serves as the clock by which the least recently used groups are dropped.
	updates uint64
	// forgotten is the latest time, in Unix seconds, at which any job that was dropped from jobs had been seen.
	// An unknown job from before then may have been learned already, and is ignored.
	forgotten int64
}

// Left returns the work that a job has left, given that it got as far as it did. With probability q,
// which lies between 0 and 1, it needs no more than the estimate's Quantile.
func (m *Model) Left(j Job, q float64) Estimate {
	var estimate [1]Estimate
	m.LeftAt(j, []float64{q}, estimate[:])
	return estimate[0]
}

// LeftAt is Left for several probabilities at once. It writes an estimate for each.
func (m *Model) LeftAt(j Job, probabilities []float64, estimates []Estimate) {
	// ax has the edges of the job's bins, in multiples of unit. unit, done and most are nanoseconds of work.
	ax, unit := axisOf(&j)
	done := float64(max(0, j.Done))
	most := j.workAtLimit()
	var hazard [bins]float32
	known := m.blend(&j, ax.bin(done/unit), &hazard)
	if j.Limit <= 0 {
		most = max(ax[bins]*unit, 2*done) // No limit stops the job, so take the axis's end, or twice its work so far.
	}
	atMost := toDuration(most - done)
	for i, q := range probabilities {
		switch {
		case known:
			quantile, mean := ax.remaining(&hazard, done/unit, most/unit, q)
			estimates[i] = Estimate{Quantile: min(toDuration(quantile*unit), atMost), Mean: min(toDuration(mean*unit), atMost), Basis: History}
		case j.Limit > 0:
			estimates[i] = Estimate{Quantile: atMost, Mean: atMost, Basis: Limit}
		default:
			estimates[i] = Estimate{Basis: Nothing}
		}
	}
}

// toDuration keeps work between zero and a century, and rounds away the error of scaling to an axis and back.
func toDuration(nanoseconds float64) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return time.Duration(min(max(0, nanoseconds), float64(century))).Round(time.Microsecond)
}

// blend fills hazard, from the bin first on, with the chance that the job ends in a bin if it gets there. It goes from the
// job's broadest group to its narrowest, and uses each result as the prior of the next. It returns false if too few jobs have ended.
func (m *Model) blend(j *Job, first int, hazard *[bins]float32) bool {
	var found [len(levels)]*group
	for i, k := range keysOf(j) {
		if k != 0 { // A key of 0 says that the job has no group at this level.
			found[i] = m.groups[k]
		}
	}
	all := found[0] // The broadest group.
	if all == nil || all.Ended < minEnded {
		return false
	}
	// Where history says nothing, a job with a limit is assumed to run up to it: a hazard of zero. Of the jobs without
	// a limit that outlast all ended ones, half are assumed to end each time that their age doubles.
	if j.Limit <= 0 {
		for b := int(all.Longest) + 1; b < bins; b++ {
			hazard[b] = tailHazard
		}
	}
	weight := float32(assumptionWeight)
	for i, g := range found {
		if g == nil || sameJobs(g, found[i+1:]) {
			continue
		}
		for b := first; b < bins && g.Reached[b] > 0; b++ {
			hazard[b] = (g.EndedIn[b] + weight*hazard[b]) / (g.Reached[b] + weight)
		}
		weight = broaderWeight
	}
	return true
}

// sameJobs reports whether a narrower group has all of a group's jobs. The broader one is then skipped, or they would count twice.
func sameJobs(g *group, narrower []*group) bool {
	for _, n := range narrower {
		if n != nil && n.Jobs == g.Jobs {
			return true
		}
	}
	return false
}
