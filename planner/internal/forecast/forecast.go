// Package forecast learns how long jobs run, and says how much work a job has left.
//
// It keeps a life table for each group of like jobs: of those that got this far, how many ended
// here. A job's forecast blends the tables of its groups, from all jobs down to its user, name, size
// and limit, each counting for as much as it has seen. docs/forecast.md has the method and its figures.
//
// All work is time at speed 1. The same calls in the same order give the same forecasts.
package forecast

import (
	"cmp"
	"time"
)

// Cautious is the quantile to plan with: four jobs in five need no more.
const Cautious = 0.8

// minEnded is how many jobs must have ended before history says anything.
const minEnded = 5

// Job is what is known of a job at one moment.
type Job struct {
	// ID must stay the same over a requeue and differ when a scheduler uses an id again.
	// [Model.Left] does not read it.
	ID string
	// Team stands in for an empty User. Any of the three may be empty.
	User, Team, Name string
	GPUs             int
	// Limit is the time that the scheduler allows each run, on any GPU. Zero means none.
	Limit time.Duration
	// Speed turns the limit into work: that of the GPUs that the job has or had, or for a waiting
	// job those that the limit is meant for. Zero means 1.
	Speed float64
	// Done is the work so far, and Earlier the part of it that earlier runs kept in checkpoints.
	Done, Earlier time.Duration
}

// most returns the work that the job will have done if its run reaches the limit.
func (j *Job) most() float64 { return float64(j.Earlier) + float64(j.Limit)*cmp.Or(j.Speed, 1) }

// Basis is what an estimate rests on.
type Basis int

// The bases of an estimate.
const (
	// Nothing is for a job with no limit and no history. Its estimate is zero and means nothing.
	Nothing Basis = iota
	// Limit is for a job with no history, which is taken to run to its limit.
	Limit
	// History is for a job that is judged by others.
	History
)

// Estimate is the work that a job has left. It never takes the job past its limit, so it is zero for
// one that is already there.
type Estimate struct {
	Quantile, Mean time.Duration
	Basis          Basis
}

// Model is what has been learned. The zero value knows nothing. Calls of Left may run side by side,
// but not beside learning.
type Model struct {
	groups map[key]*group
	jobs   map[key]progress
	// lessons counts the changes, and so orders the groups by their last use.
	lessons uint64
	// forgotten is the last time, in Unix seconds, of any job that was dropped from jobs.
	forgotten int64
}

// Left returns the work that a job has left, given that it got as far as it did. With probability q,
// which lies between 0 and 1, it needs no more than the estimate's Quantile.
func (m *Model) Left(j Job, q float64) Estimate {
	ax, unit := axisOf(&j)
	done, most := float64(max(0, j.Done)), j.most()
	var hazard [bins]float32
	known := m.blend(&j, ax.bin(done/unit), &hazard)
	switch {
	case !known && j.Limit <= 0:
		return Estimate{Basis: Nothing}
	case !known:
		return Estimate{Quantile: work(most - done), Mean: work(most - done), Basis: Limit}
	case j.Limit <= 0:
		most = max(ax[bins]*unit, 2*done)
	}
	quantile, mean := ax.left(&hazard, done/unit, most/unit, q)
	return Estimate{Quantile: min(work(quantile*unit), work(most-done)), Mean: min(work(mean*unit), work(most-done)), Basis: History}
}

// work rounds away the error of scaling to an axis and back.
func work(nanoseconds float64) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return time.Duration(min(max(0, nanoseconds), float64(century))).Round(time.Microsecond)
}

// blend gives, for each bin from the first on, the chance that the job ends there if it gets there.
// It is false if too few jobs have ended to say.
func (m *Model) blend(j *Job, first int, hazard *[bins]float32) bool {
	var found [len(levels)]*group
	for i, k := range keysOf(j) {
		if k != 0 {
			found[i] = m.groups[k]
		}
	}
	all := found[0]
	if all == nil || all.Ended < minEnded {
		return false
	}
	// What no job has shown is assumed: one with a limit runs up to it, and of those
	// without one that outlast all that ended, half end each time their age doubles.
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

// sameJobs is true if a narrower group has all of a group's jobs, which must not then count twice.
func sameJobs(g *group, narrower []*group) bool {
	for _, n := range narrower {
		if n != nil && n.Jobs == g.Jobs {
			return true
		}
	}
	return false
}
