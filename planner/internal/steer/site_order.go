package steer

import (
	"math"
	"slices"

	"dayahead/model"
)

// This file keeps steering within the site's own order: no job is helped past one of a higher tier or rank.
// A job's tier is its partition's, and its rank is the priority of its QOS or priority class.

// Outranks reports whether the site's order forbids helping job b at the cost of job a, of the same cluster. It does if
// a has the higher tier, or if in partitions of the same tier a has the higher rank and is running or ahead of b in the
// queue.
//
// A job that another QOS may preempt has a tier below its partition's. Then both tiers count, so two jobs may outrank
// each other, and neither is helped at the other's cost.
func Outranks(a, b *model.Observed) bool {
	partitionTierA := a.Tier + a.TiersDown
	partitionTierB := b.Tier + b.TiersDown
	if a.Tier > b.Tier || partitionTierA > partitionTierB {
		return true
	}
	isAhead := a.Phase == model.PhaseRunning || a.Priority >= b.Priority
	return partitionTierA == partitionTierB && a.Rank > b.Rank && isAhead
}

// siteLevel stands for the jobs of one cluster that have the same tier and rank. Steering may reorder those freely.
type siteLevel struct {
	cluster string
	tier    int
	rank    int64
}

func (j *job) siteLevel() siteLevel { return siteLevel{j.Prefix, j.Observed.Tier, j.Observed.Rank} }

// prioritiesByLevel returns the waiting jobs' priorities without boosts, in rising order. Jobs that the plan does not know yet count too.
func (r *round) prioritiesByLevel() map[siteLevel][]int64 {
	if r.priorities != nil {
		return r.priorities
	}
	r.priorities = map[siteLevel][]int64{}
	for i := range r.jobs {
		if j := &r.jobs[i]; j.Observed.Phase == model.PhaseWaiting {
			r.priorities[j.siteLevel()] = append(r.priorities[j.siteLevel()], j.Observed.Priority)
		}
	}
	for _, priorities := range r.priorities {
		slices.Sort(priorities)
	}
	return r.priorities
}

// priorityLimits returns the priority at which a job's boost should aim, and the ceiling that it must not exceed.
// Both are math.MaxInt64 for a job with no higher rank above it. A job's RankGap is the priority that the next higher rank
// would add, or 0 if there is none.
//
// Call "best" the highest priority among the waiting jobs of this tier that do not have a higher rank. The ceiling is just
// under the nearest job of a higher rank that is ahead of this one, and also under best plus RankGap.
// The target is only a little above best, so that jobs of a higher rank which are yet to come go first too.
//
// For example, best is 9,000 and RankGap is 6,400. The ceiling of the highest urgency is 15,399. Each level of urgency adds 6,400 divided by
// stepsInRankGap, or 12, so the target for urgency 50 is 9,600. If a job of the higher rank waits at 9,100, both are
// 9,099 for urgency 54, and 9,095 for urgency 50.
func (r *round) priorityLimits(j *job, u urgency) (target, ceiling int64) {
	own := j.Observed
	best := own.Priority
	ceiling = math.MaxInt64
	for level, priorities := range r.prioritiesByLevel() {
		if level.cluster != j.Prefix || level.tier < own.Tier {
			continue
		}
		if level.rank > own.Rank {
			if ahead, _ := slices.BinarySearch(priorities, own.Priority); ahead < len(priorities) {
				ceiling = min(ceiling, priorities[ahead]-1)
			}
		} else if level.tier == own.Tier {
			best = max(best, priorities[len(priorities)-1])
		}
	}
	target = math.MaxInt64
	if own.RankGap > 0 {
		ceiling = min(ceiling, best+own.RankGap-1)
		target = best + int64(u)*max(1, own.RankGap/stepsInRankGap)
	}
	// Each level stops a little under the next, so that an urgent job can pass a less urgent one even at the ceiling.
	// All the levels of the line count as one here.
	if ceiling < math.MaxInt64 {
		levelsAbove := int64(mostUrgent - max(u, turnIsSoon-1))
		ceiling -= min(levelsAbove, max(0, ceiling-own.Priority-1))
	}
	return min(target, ceiling), ceiling
}

// isOutranked reports whether another waiting job would get j's planned pool first, whatever Dayahead may do:
// one that outranks j, or one whose priority reaches the ceiling of j's boost.
func (r *round) isOutranked(j *job) bool {
	if j.plannedPool == nil || len(r.prioritiesByLevel()) <= 1 {
		return false
	}
	_, ceiling := r.priorityLimits(j, mostUrgent)
	for level, other := range r.topCompetitors(j.plannedPool.Name) {
		o := other.Observed
		goesFirst := Outranks(o, j.Observed) || o.Tier == j.Observed.Tier && o.Priority >= ceiling
		if goesFirst && other != j && level.cluster == j.Prefix {
			return true
		}
	}
	return false
}

// topCompetitors returns, for each level of the site's order, the job with the highest priority that competes for a pool.
func (r *round) topCompetitors(pool string) map[siteLevel]*job {
	if top, known := r.competitors[pool]; known {
		return top
	}
	top := map[siteLevel]*job{}
	for i := range r.jobs {
		j := &r.jobs[i]
		best := top[j.siteLevel()]
		if r.competesFor(j, pool) && (best == nil || j.Observed.Priority > best.Observed.Priority) {
			top[j.siteLevel()] = j
		}
	}
	r.competitors[pool] = top
	return top
}

// competesFor reports whether the scheduler would start a job in a pool now, if there were room.
// A job that is not in the plan, because it is new or left alone, competes for every pool.
func (r *round) competesFor(j *job, pool string) bool {
	o := j.Observed
	cannotStart := o.LeftAlone != "" && !o.Competes
	if o.Phase != model.PhaseWaiting || cannotStart || !WantsGPUNodes(o) || o.NotBefore.After(r.freeIfPausedNow()) {
		return false
	}
	return j.Planned == nil || slices.Contains(j.Home, pool) && !r.isHeldByScheduler(j)
}

// WantsGPUNodes reports whether a job needs room on nodes with GPUs: for GPUs, or only for their CPUs and the like.
func WantsGPUNodes(o *model.Observed) bool { return max(o.GPUs, o.GPUsPerNode) > 0 || len(o.Needs) > 0 }
