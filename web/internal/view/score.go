package view

import (
	"slices"
	"time"
)

// Score is what the score page shows: a plan's cost, how the plan differs from the one before, and what GPUs are worth
// in it.
type Score struct {
	Summary Summary `json:"summary"`
	// Previous is absent if no earlier plan is kept. Causes and Changes are then empty.
	Previous *Summary `json:"previous,omitzero"`
	Causes   Causes   `json:"causes"`
	Changes  []Change `json:"changes"`
	// From is the beginning of the first hour of Prices.
	From   time.Time `json:"from"`
	Prices []Price   `json:"prices"`
}

// Causes counts what happened between two plans.
type Causes struct {
	Submitted int `json:"submitted"`
	Started   int `json:"started"`
	// Ended counts the jobs that have left the cluster, and EndedEarly those of them that did so ahead of the forecast.
	// Overrunning counts the running jobs that are now forecast to end later than before.
	Ended       int `json:"ended"`
	EndedEarly  int `json:"ended_early"`
	Overrunning int `json:"overrunning"`
	// Requeued counts the jobs that were running, and now wait again.
	Requeued int `json:"requeued"`
	// NodesDown counts the nodes that have gone down, and NodesBack those that are up again.
	NodesDown int `json:"nodes_down"`
	NodesBack int `json:"nodes_back"`
}

// Change is a job that two plans treat differently.
type Change struct {
	ID   string `json:"id"`
	Team string `json:"team,omitzero"`
	GPUs int    `json:"gpus"`
	// Kind is earlier, later, moved (to another pool), booked (it gets a start, and had none), deferred, paused or
	// "runs on" (its pause is dropped).
	Kind string `json:"kind"`
	// Before and After are the job's next run in the earlier and in the later plan, or nil if it has none.
	Before *Run `json:"before,omitzero"`
	After  *Run `json:"after,omitzero"`
	// Reason is the new plan's reason for the job's wait.
	Reason string `json:"reason,omitzero"`
}

// NewScore compares a plan with the previous one, which may be nil. The changes of the largest jobs come first.
func NewScore(plan, previous *Plan) Score {
	s := Score{Summary: plan.Summary, From: plan.Timeline.Now, Prices: pricesOf(plan.Cycle)}
	if previous == nil {
		return s
	}
	s.Previous = new(previous.Summary)
	policy := plan.Cycle.Snapshot.Policy
	now := plan.Timeline.Now
	tolerance := time.Duration(max(policy.Slot, policy.Churn.Tolerance))
	// gone begins with all jobs of the previous plan, and loses those that are still there.
	gone := map[string]*Job{}
	for i := range previous.Timeline.Jobs {
		gone[previous.Timeline.Jobs[i].ID] = &previous.Timeline.Jobs[i]
	}
	for i := range plan.Timeline.Jobs {
		j := &plan.Timeline.Jobs[i]
		before := gone[j.ID]
		if before == nil || !before.Submitted.Equal(j.Submitted) {
			s.Causes.Submitted++
			continue
		}
		delete(gone, j.ID)
		countIf(&s.Causes.Started, before.Running == nil && j.Running != nil)
		countIf(&s.Causes.Requeued, before.Running != nil && j.Running == nil)
		countIf(&s.Causes.Overrunning, before.Running != nil && j.Running != nil && j.Running.End.Sub(before.Running.End) > tolerance)
		if kind := changeKind(before, j, now, tolerance); kind != "" {
			s.Changes = append(s.Changes, Change{j.ID, j.Team, j.GPUs, kind, before.Planned, j.Planned, j.Reason})
		}
	}
	for _, before := range gone {
		s.Causes.Ended++
		countIf(&s.Causes.EndedEarly, before.finalRun() != nil && before.finalRun().End.Sub(now) > tolerance)
	}
	downBefore, downAfter := downNodes(previous.Timeline), downNodes(plan.Timeline)
	for node := range downAfter {
		countIf(&s.Causes.NodesDown, !downBefore[node])
	}
	for node := range downBefore {
		countIf(&s.Causes.NodesBack, !downAfter[node])
	}
	slices.SortStableFunc(s.Changes, func(a, b Change) int { return b.GPUs - a.GPUs })
	return s
}

// changeKind returns the Kind of [Change] between a job in the previous plan and in the new one, or "" if there is
// none. A start that moves by no more than tolerance has not changed.
func changeKind(before, after *Job, now time.Time, tolerance time.Duration) string {
	switch {
	case after.Running != nil && before.Pause.IsZero() && !after.Pause.IsZero():
		return "paused"
	case after.Running != nil && !before.Pause.IsZero() && after.Pause.IsZero() && slices.Equal(before.Running.Nodes, after.Running.Nodes):
		return "runs on"
	case after.Running != nil, before.Planned == nil && after.Planned == nil:
		return ""
	case before.Planned == nil:
		return "booked"
	case after.Planned == nil:
		return "deferred"
	}
	switch shift := after.Planned.Start.Sub(later(now, before.Planned.Start)); {
	case shift > tolerance:
		return "later"
	case shift < -tolerance:
		return "earlier"
	case before.Planned.Pool != after.Planned.Pool:
		return "moved"
	}
	return ""
}

// downNodes returns the nodes that are down at the beginning of a timeline.
func downNodes(t *Timeline) map[string]bool {
	down := map[string]bool{}
	for _, b := range t.Blocks {
		if b.Down && !b.From.After(t.Now) {
			for _, node := range b.Nodes {
				down[node] = true
			}
		}
	}
	return down
}
