package view

import (
	"cmp"
	"time"

	"dayahead/model"
	"dayahead/planner"
)

// Summary is a plan in figures.
type Summary struct {
	Cycle int64       `json:"cycle"`
	At    time.Time   `json:"at"`
	Cost  float64     `json:"cost"`
	Bound float64     `json:"bound"`
	Gap   float64     `json:"gap"`
	Terms model.Terms `json:"terms"`

	// These count jobs. Deferred are those that need a start and have none inside the horizon.
	Running   int `json:"running"`
	Waiting   int `json:"waiting"`
	Deferred  int `json:"deferred"`
	Deadlines int `json:"deadlines"`
	Late      int `json:"late"`
	Paused    int `json:"paused"`
	Rented    int `json:"rented"`
	LeftAlone int `json:"left_alone"`

	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`
}

// NewSummary counts up a cycle's timeline.
func NewSummary(c *planner.Cycle, t *Timeline) Summary {
	s := Summary{
		Cycle: c.ID, At: c.At, Cost: c.Plan.Cost, Bound: c.Plan.Bound, Gap: c.Plan.Gap(), Terms: *cmp.Or(c.Plan.Terms, &model.Terms{}),
		LeftAlone: len(t.LeftAlone), Errors: c.Errors, Warnings: c.Warnings,
	}
	for i := range t.Jobs {
		j := &t.Jobs[i]
		count(&s.Running, j.Running != nil)
		count(&s.Waiting, j.Running == nil)
		count(&s.Deferred, j.Deferred())
		count(&s.Deadlines, !j.Deadline.IsZero())
		count(&s.Late, j.Late)
		count(&s.Paused, !j.Pause.IsZero() || !j.Stop.IsZero())
		count(&s.Rented, j.Rented)
	}
	return s
}

func count(n *int, holds bool) {
	if holds {
		*n++
	}
}
