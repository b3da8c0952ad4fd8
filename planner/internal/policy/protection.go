package policy

import (
	"maps"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/steer"
)

// protectFromLowerRanks keeps the plan from meeting a deadline by a pause that steering would refuse.
//
// Where jobs with deadlines wait for a pool, a job that runs there may be paused only if one of them could get its nodes.
// Such a successor must be able to get a boost or a reservation. And no job may outrank it, which is to come before it by
// the site's tiers and ranks: neither the running job nor another that waits.
// A job whose nodes are drained or go down may be paused in any case.
//
// Pools for which no deadline waits are left as they are. Steering itself refuses any pause for an outranked job there.
func protectFromLowerRanks(candidates []*candidate, blocks []model.Block) {
	leaving := map[string]bool{}
	for _, b := range blocks {
		if b.Drain || b.Kills {
			maps.Copy(leaving, naming.Set(b.Nodes))
		}
	}
	successors := successorsByPool(candidates)
	for _, c := range candidates {
		run := c.Job.Running
		if run == nil || !c.Job.Checkpoint || slices.ContainsFunc(run.Nodes, func(node string) bool { return leaving[node] }) {
			continue
		}
		mayMakeWayFor := func(next *candidate) bool { return !steer.Outranks(c.Observed, next.Observed) }
		if waiting, hasDeadlines := successors[run.Pool]; hasDeadlines && !slices.ContainsFunc(waiting, mayMakeWayFor) {
			c.Protect() // The plan must not pause it.
		}
	}
}

// successorsByPool has an entry for each pool that a job with a deadline waits for. The entry lists the jobs
// with a deadline that steering can put first in the pool's queue. It may be empty.
func successorsByPool(candidates []*candidate) map[string][]*candidate {
	queues := map[string][]*candidate{}
	for _, c := range candidates {
		if !c.IsFreeToStart() {
			continue
		}
		for _, pool := range c.Home {
			queues[pool] = append(queues[pool], c)
		}
	}
	leftAlone := map[*fleet.Cluster][]*model.Observed{}
	successors := map[string][]*candidate{}
	for pool, queue := range queues {
		for _, c := range queue {
			if c.Job.Deadline.IsZero() {
				continue
			}
			found := successors[pool]
			outranksIt := func(other *model.Observed) bool { return steer.Outranks(other, c.Observed) }
			if _, known := leftAlone[c.Cluster]; !known {
				leftAlone[c.Cluster] = competitorsLeftAlone(c.Cluster)
			}
			isOutranked := slices.ContainsFunc(queue, func(other *candidate) bool { return outranksIt(other.Observed) }) ||
				slices.ContainsFunc(leftAlone[c.Cluster], outranksIt)
			if c.MayBoostOrReserve() && !isOutranked {
				found = append(found, c)
			}
			successors[pool] = found // An entry without successors still says that a deadline waits.
		}
	}
	return successors
}

// competitorsLeftAlone returns a cluster's jobs that are left alone, and that its scheduler may give GPUs, or the CPUs
// of their nodes, at any time.
func competitorsLeftAlone(cluster *fleet.Cluster) (jobs []*model.Observed) {
	for i := range cluster.Jobs {
		if o := &cluster.Jobs[i]; o.Competes && steer.WantsGPUNodes(o) && isFreeToStart(o) {
			jobs = append(jobs, o)
		}
	}
	return jobs
}
