package steer

import (
	"math"
	"slices"

	"dayahead/model"
)

// Outranks reports whether the site's order forbids helping job b at the cost of job a: a has the higher
// tier, or it has the higher QOS or class and is running or ahead in the queue. Both are of one cluster.
func Outranks(a, b *model.Observed) bool {
	if a.Tier != b.Tier {
		return a.Tier > b.Tier
	}
	return a.Rank > b.Rank && (a.Phase == model.PhaseRunning || a.Priority >= b.Priority)
}

// level is the jobs of one cluster that have the same tier and rank.
type level struct {
	cluster string
	tier    int
	rank    int64
}

func levelOf(j *job) level { return level{j.Prefix, j.Observed.Tier, j.Observed.Rank} }

// ownPriorities returns the priorities without boosts of each level's waiting jobs, in rising order.
// Jobs that the plan does not know yet count too.
func (r *round) ownPriorities() map[level][]int64 {
	if r.priorities != nil {
		return r.priorities
	}
	r.priorities = map[level][]int64{}
	for i := range r.jobs {
		if j := &r.jobs[i]; j.Observed.Phase == model.PhaseWaiting {
			r.priorities[levelOf(j)] = append(r.priorities[levelOf(j)], j.Observed.Priority)
		}
	}
	for _, priorities := range r.priorities {
		slices.Sort(priorities)
	}
	return r.priorities
}

// boostLimits returns the priority that a boost to a rung should aim at, and the most that it may reach. Both are
// math.MaxInt64 for a job with no higher QOS or class above it.
//
// The most is just under the first waiting job of a higher rank, and under what the next rank would give the best job
// of this one. The aim is only a little above that best job, so that jobs of a higher rank which are yet to come go first too.
func (r *round) boostLimits(j *job, to rung) (aim, most int64) {
	const stepsInGap = 64
	own, best := j.Observed, j.Observed.Priority
	most = math.MaxInt64
	for l, priorities := range r.ownPriorities() {
		switch {
		case l.cluster != j.Prefix || l.tier < own.Tier:
		case l.rank > own.Rank:
			if i, _ := slices.BinarySearch(priorities, own.Priority); i < len(priorities) {
				most = min(most, priorities[i]-1)
			}
		case l.tier == own.Tier:
			best = max(best, priorities[len(priorities)-1])
		}
	}
	aim = math.MaxInt64
	if own.RankGap > 0 {
		most = min(most, best+own.RankGap-1)
		aim = best + int64(to)*max(1, own.RankGap/stepsInGap)
	}
	return min(aim, most), most
}

// isOutranked reports whether a job waits for this one's planned pool that would get it first, whatever Dayahead
// may do: one that outranks it, or one that stands ahead of such a job.
func (r *round) isOutranked(j *job) bool {
	if j.pool == nil || len(r.ownPriorities()) <= 1 {
		return false
	}
	_, most := r.boostLimits(j, lastMoment)
	for l, rival := range r.firstRivals(j.pool.Name) {
		o := rival.Observed
		ahead := Outranks(o, j.Observed) || o.Tier == j.Observed.Tier && o.Priority >= most
		if ahead && rival != j && l.cluster == j.Prefix {
			return true
		}
	}
	return false
}

// firstRivals returns, of each level, the job with the highest priority that competes for a pool.
func (r *round) firstRivals(pool string) map[level]*job {
	if first, known := r.rivals[pool]; known {
		return first
	}
	first := map[level]*job{}
	for i := range r.jobs {
		j := &r.jobs[i]
		if best := first[levelOf(j)]; r.competes(j, pool) && (best == nil || j.Observed.Priority > best.Observed.Priority) {
			first[levelOf(j)] = j
		}
	}
	r.rivals[pool] = first
	return first
}

// competes reports whether the scheduler would start a job in a pool now, if there were room.
// A job that the plan does not know yet counts for every pool.
func (r *round) competes(j *job, pool string) bool {
	o := j.Observed
	if o.Phase != model.PhaseWaiting || o.LeftAlone != "" || o.GPUsPerNode == 0 || o.NotBefore.After(r.freed()) {
		return false
	}
	return j.Planned == nil || slices.Contains(j.Home, pool) && !r.isAtLimit(j)
}
