package policy

import (
	"maps"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/steer"
)

// protectFromLowerRanks keeps the plan from counting on a pause that steering would refuse. A running job is not
// paused if jobs with a deadline wait for its pool, and none of them could be handed its nodes: each lacks the levers,
// or is outranked, by the running job or by another that waits.
// A job whose nodes are drained or go down may still be.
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
			c.Protect()
		}
	}
}

// successorsByPool has an entry for each pool that a job with a deadline waits for. The entry lists
// those of such jobs that steering can put before all others that wait for the pool, and may be empty.
func successorsByPool(candidates []*candidate) map[string][]*candidate {
	queues := map[string][]*candidate{}
	for _, c := range candidates {
		if !c.IsEligible() {
			continue
		}
		for _, pool := range c.Home {
			queues[pool] = append(queues[pool], c)
		}
	}
	successors := map[string][]*candidate{}
	for pool, queue := range queues {
		for _, c := range queue {
			if c.Job.Deadline.IsZero() {
				continue
			}
			found := successors[pool]
			outranksIt := func(other *candidate) bool { return steer.Outranks(other.Observed, c.Observed) }
			if c.MayPass() && !slices.ContainsFunc(queue, outranksIt) {
				found = append(found, c)
			}
			successors[pool] = found
		}
	}
	return successors
}
