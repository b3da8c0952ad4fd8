package steer

import (
	"slices"
	"strings"

	"dayahead/model"
)

// A job that is sent to another cluster of a federation gets no reservation there. It takes along the boost that it has
// when it is sent, and no later change reaches it. This file steers within those bounds.

// isPlannedAtOtherCluster reports whether the job's next run is at a cluster other than its own.
func (j *job) isPlannedAtOtherCluster() bool {
	return j.plannedPool != nil && !strings.HasPrefix(j.plannedPool.Name, j.Prefix)
}

// namesOtherCluster reports whether a placement of the job has a pool of another cluster.
func (r *round) namesOtherCluster(j *job, placement []string) bool {
	return slices.ContainsFunc(placement, func(pool string) bool { return r.pools[j.Prefix+pool] == nil && r.pools[pool] != nil })
}

// chooseBoostToTakeAlong gives a job that is about to be sent to another cluster the full boost of its urgency, since that
// has to last, or none if a boost is not safe there. At any other time, a job that is planned there keeps the boost that it has.
func (r *round) chooseBoostToTakeAlong(j *job, u urgency) {
	inForce := j.Observed.Steering
	j.want.Boost = inForce.Boost
	isAboutToLeave := r.namesOtherCluster(j, j.want.Pools) && !r.namesOtherCluster(j, inForce.Pools)
	switch {
	case !isAboutToLeave:
	case !r.mayTakeBoostAlong(j):
		j.want.Boost = 0
	case u != notUrgent:
		// The job may stay offered to its own cluster too, so the boost must do at both.
		j.want.Boost = int64(u) * max(r.perLevel[j.Prefix], r.perLevel[clusterOf(j.plannedPool.Name)+"/"])
		j.setReason(model.ActionPriority, r.boostReason(j, u))
	}
}

// goesFirstAtOtherCluster reports whether a job would get the nodes that a pause frees at its planned cluster. It would
// if it can still be boosted, or is ahead of all the jobs that could take those nodes, the paused ones included.
func (r *round) goesFirstAtOtherCluster(j *job) bool {
	own := j.Observed
	if !r.namesOtherCluster(j, own.Steering.Pools) {
		return r.mayTakeBoostAlong(j)
	}
	return own.Priority+own.Steering.Boost > r.rulesAt(j.plannedPool.Name).topPriority
}

// mayTakeBoostAlong reports whether a boost is safe at a job's planned cluster. Since it cannot be cut there, it is only
// if no rank is above the job's, and no boost can lead to a preemption.
func (r *round) mayTakeBoostAlong(j *job) bool {
	there := r.rulesAt(j.plannedPool.Name)
	return j.allows(model.ActionPriority) && j.Observed.RankGap == 0 && there.allowsBoosts && j.Observed.Rank >= there.topRank
}

// visitRules is what decides whether a job that is sent to a cluster may arrive with a boost, and whether that suffices.
type visitRules struct {
	// allowsBoosts is set if the cluster is steered, never preempts, and has no job that must not be boosted.
	allowsBoosts bool
	// topRank and topPriority are the highest among its jobs. A waiting job's priority includes its boost.
	topRank, topPriority int64
}

// rulesAt returns the rules of the cluster that has a pool.
func (r *round) rulesAt(pool string) visitRules {
	if r.visitRules == nil {
		r.visitRules = map[string]visitRules{}
		for _, state := range r.States {
			r.visitRules[state.Cluster] = visitRules{allowsBoosts: state.Scheduling.Preemptees == nil && state.Preemption.Victims == nil}
		}
		for i := range r.jobs {
			j := &r.jobs[i]
			rules := r.visitRules[j.Observed.ID.Cluster]
			rules.allowsBoosts = rules.allowsBoosts && (j.Observed.Phase != model.PhaseWaiting || j.allows(model.ActionPriority))
			rules.topRank = max(rules.topRank, j.Observed.Rank)
			rules.topPriority = max(rules.topPriority, j.Observed.Priority)
			if j.Observed.Phase == model.PhaseWaiting {
				rules.topPriority = max(rules.topPriority, j.Observed.Priority+j.Observed.Steering.Boost)
			}
			r.visitRules[j.Observed.ID.Cluster] = rules
		}
	}
	return r.visitRules[clusterOf(pool)]
}

// clusterOf returns the cluster of a pool, by the pool's name in a snapshot of several clusters.
func clusterOf(pool string) string {
	cluster, _, _ := strings.Cut(pool, "/")
	return cluster
}
