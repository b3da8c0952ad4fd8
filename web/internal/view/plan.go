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
