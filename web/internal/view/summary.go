package view

import (
	"cmp"
	"time"

	"dayahead/model"
	"dayahead/planner"
)

// Summary is a plan's cost and its counts of jobs, with the errors and warnings of its cycle.
type Summary struct {
	Cycle int64     `json:"cycle"`
	At    time.Time `json:"at"`
	Cost  float64   `json:"cost"`
	// Bound is a cost that no plan can go under, and Gap the share of Cost that a better plan might save.
	Bound float64     `json:"bound"`
	Gap   float64     `json:"gap"`
	Terms model.Terms `json:"terms"`

	Counts
	// LeftAlone counts nodes and clusters as well as jobs.
	LeftAlone int `json:"left_alone"`

	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`
}

// NewSummary sums up a cycle and the timeline made from it.
func NewSummary(c *planner.Cycle, t *Timeline) Summary {
	return Summary{
		Cycle: c.ID, At: c.At, Cost: c.Plan.Cost, Bound: c.Plan.Bound, Gap: c.Plan.Gap(), Terms: *cmp.Or(c.Plan.Terms, &model.Terms{}),
		Counts: t.PlanCounts, LeftAlone: len(t.LeftAlone), Errors: c.Errors, Warnings: c.Warnings,
	}
}
