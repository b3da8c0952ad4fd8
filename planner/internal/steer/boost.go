package steer

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"dayahead/model"
)

// queue stands for the waiting jobs that a scheduler orders by priority alone: those of one tier that may use one pool.
type queue struct {
	pool string
	tier int
}

// queuedJob is a job in a queue. Its priority includes the boost that it is to have.
type queuedJob struct{ priority, rank int64 }

// chooseBoosts boosts each job that would otherwise wait behind a less urgent one. It goes from the lowest urgency up,
// so that the priorities which a job must pass are known. A job that is held or has a reservation needs no boost.
// The result goes into each job's want, which has the values that its levers should have.
func (r *round) chooseBoosts() {
	var byUrgency [mostUrgent + 1][]*job
	for _, j := range r.waiting {
		if !j.want.StartTime.After(r.Now) && j.want.Reservation == nil {
			u := r.urgencyOf(j)
			byUrgency[u] = append(byUrgency[u], j)
		}
	}
	r.perLevel = r.boostPerLevel()
	lessUrgent := map[queue][]queuedJob{}
	for u, jobs := range byUrgency {
		if len(jobs) == 0 {
			continue
		}
		for _, j := range jobs {
			r.chooseBoost(j, urgency(u), int64(u)*r.perLevel[j.Prefix], lessUrgent)
		}
		for _, j := range jobs {
			for _, pool := range r.allowedPools(j) {
				q := queue{pool, j.Observed.Tier}
				lessUrgent[q] = append(lessUrgent[q], queuedJob{j.Observed.Priority + j.want.Boost, j.Observed.Rank})
			}
		}
		for _, jobs := range lessUrgent {
			slices.SortFunc(jobs, func(a, b queuedJob) int { return cmp.Compare(b.priority, a.priority) })
		}
	}
}

// chooseBoost gives a job the boost that takes it past the less urgent jobs of its queue, as far as the site's order allows.
// fullBoost is the most that its urgency gets. lessUrgent has the jobs of all lower levels, the highest priority first.
func (r *round) chooseBoost(j *job, u urgency, fullBoost int64, lessUrgent map[queue][]queuedJob) {
	own := j.Observed
	inForce := own.Steering.Boost
	pool := j.Entry.Pool
	// A job that is next in line is boosted even without a planned start, for its first home pool.
	if j.nextInLine && pool == "" && len(j.Home) > 0 {
		pool = j.Home[0]
	}
	if pool == "" || !j.allows(model.ActionPriority) {
		return
	}
	if j.isPlannedAtOtherCluster() {
		r.chooseBoostToTakeAlong(j, u)
		return
	}
	if u == notUrgent {
		return
	}
	// target is the priority to aim at, and ceiling the highest that the site's order allows.
	target, ceiling := r.priorityLimits(j, u)
	// The job must pass the first of the less urgent jobs that it is allowed to pass.
	others := lessUrgent[queue{pool, own.Tier}]
	toPass := slices.IndexFunc(others, func(o queuedJob) bool { return o.priority < ceiling && o.rank <= own.Rank })
	// least is the priority that suffices, and boosted the one that a new boost gives.
	least, boosted := int64(math.MinInt64), own.Priority
	if toPass >= 0 {
		least = others[toPass].priority + 1
		boosted = min(own.Priority+fullBoost, max(target, least))
		// A pause is lost if another job gets the nodes, so the job must lead by more than priorities drift meanwhile.
		if len(j.toPause) > 0 {
			least = max(least, min(least+driftOf(least), boosted))
		}
	} else if r.reliesOnBackfill(j) {
		// The gang has nobody to pass yet. But a new job of a higher priority would take its nodes before the next tick.
		boosted = max(own.Priority, min(own.Priority+fullBoost, target))
		least = min(own.Priority+1, boosted)
	}
	suffices := func(boost int64) bool { return own.Priority+boost >= least }
	switch {
	case inForce <= fullBoost && own.Priority+inForce <= ceiling && suffices(inForce):
		j.want.Boost = inForce // Keeping it spares a write.
	case !suffices(0):
		j.want.Boost = boosted - own.Priority
		j.setReason(model.ActionPriority, r.boostReason(j, u))
	}
}

// driftOf returns how far a priority may move when the scheduler next works out ages and fair shares. Until it does, jobs
// of different ages can even show the same priority.
func driftOf(priority int64) int64 { return min(max(0, priority)/driftDivisor, mostDrift) }

func (r *round) boostReason(j *job, u urgency) string {
	switch {
	case u < turnIsSoon && r.reliesOnBackfill(j):
		return fmt.Sprintf("it needs %d nodes together, which the scheduler keeps only for the first jobs of its queue", j.Planned.Nodes)
	case u < turnIsSoon && j.Planned.Charge != "":
		return "its team's turn comes before that of jobs that are ahead of it in the queue"
	case u < turnIsSoon:
		return "it is shorter, or has waited longer for its size, than jobs that are ahead of it in the queue"
	}
	return "it is planned for " + formatTime(j.Entry.Start) + ", before jobs that are ahead of it in the queue"
}

// boostPerLevel returns, by the cluster's prefix, the boost that each level of urgency adds. It exceeds the spread of the
// waiting jobs' priorities and their drift, and is a power of two so that it seldom changes: 4,096 for priorities from 5,000 to 9,000.
// It is less if the highest level would otherwise exceed mostBoost, or take a priority past mostPriority.
func (r *round) boostPerLevel() map[string]int64 {
	lowest, highest := map[string]int64{}, map[string]int64{}
	for _, j := range r.waiting {
		if old, ok := lowest[j.Prefix]; !ok || j.Observed.Priority < old {
			lowest[j.Prefix] = j.Observed.Priority
		}
		highest[j.Prefix] = max(highest[j.Prefix], j.Observed.Priority)
	}
	perLevel := make(map[string]int64, len(highest))
	for cluster := range highest {
		spread := uint64(max(highest[cluster]-lowest[cluster], driftOf(highest[cluster])))
		room := uint64(max(1, min(mostBoost, mostPriority-highest[cluster])/int64(mostUrgent)))
		perLevel[cluster] = 1 << min(bits.Len64(spread), bits.Len64(room)-1)
	}
	return perLevel
}

// allowedPools returns the pools in which the scheduler will try a job once it has its wanted placement, by the snapshot's names.
func (r *round) allowedPools(j *job) []string {
	if j.want.Pools == nil {
		return j.Home
	}
	names := slices.Clone(j.want.Pools)
	for i, name := range names {
		if r.pools[j.Prefix+name] != nil {
			names[i] = j.Prefix + name
		}
	}
	return names
}
