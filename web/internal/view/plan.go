// Package view derives from a cycle the documents that the pages show: a [Timeline], a [Summary] and a [Score].
// Start at [NewPlan]. A document is shared between requests once it is made, so do not change it.
package view

import "dayahead/planner"

// Plan is a cycle with the documents that depend on it alone.
type Plan struct {
	Cycle    *planner.Cycle
	Timeline *Timeline
	Summary  Summary
}

// NewPlan derives the documents of a cycle, which must have a plan.
func NewPlan(c *planner.Cycle) *Plan {
	t := NewTimeline(c)
	return &Plan{c, t, NewSummary(c, t)}
}

// NewStandingPlan derives the documents of the present plan, which is a cycle's plan with newer forecasts or after a replan.
func NewStandingPlan(cycle, standing *planner.Cycle) *Plan {
	// The runs under the scheduler alone are drawn beside the plan's running jobs, so both must come from one read.
	// Newer runs would overlap a job that has ended since.
	runsAlone := standing.Forecasts
	if standing.At.Equal(cycle.At) {
		runsAlone = cycle.Forecasts
	}
	t := newTimeline(standing, runsAlone)
	return &Plan{standing, t, NewSummary(standing, t)}
}
