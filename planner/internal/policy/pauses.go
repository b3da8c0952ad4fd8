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
	waiting, leaving := map[string][]*candidate{}, map[string]bool{}
	for _, d := range candidates {
		for _, pool := range d.Home {
			if d.IsEligible() {
				waiting[pool] = append(waiting[pool], d)
			}
		}
	}
	for _, b := range blocks {
		if b.Drain || b.Kills {
			maps.Copy(leaving, naming.Set(b.Nodes))
		}
	}
	// urgent has, by pool, the jobs with a deadline, and first those of them that steering can put before all that wait.
	urgent, first := map[string]bool{}, map[string][]*candidate{}
	for pool, queue := range waiting {
		for _, d := range queue {
			if d.Job.Deadline.IsZero() {
				continue
			}
			urgent[pool] = true
			if d.MayPass() && !slices.ContainsFunc(queue, func(other *candidate) bool { return steer.Outranks(other.Observed, d.Observed) }) {
				first[pool] = append(first[pool], d)
			}
		}
	}
	for _, d := range candidates {
		run := d.Job.Running
		if run == nil || !d.Job.Checkpoint || !urgent[run.Pool] || slices.ContainsFunc(run.Nodes, func(node string) bool { return leaving[node] }) {
			continue
		}
		if !slices.ContainsFunc(first[run.Pool], func(next *candidate) bool { return !steer.Outranks(d.Observed, next.Observed) }) {
			d.Protect()
		}
	}
}
