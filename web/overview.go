package web

import (
	"cmp"
	"time"

	"dayahead/model"
)

// overview is all that the page derives from a cycle. It is made once, and shared by the requests.
type overview struct {
	*Cycle
	Horizon  time.Duration
	Terms    []term
	Timeline timeline
	Counts   counts
	// Unread are the clusters that are missing from the plan.
	Unread []model.LeftAlone
	rows   []row
}

type counts struct {
	Running, Waiting, Deferred int
	Deadlines, Late            int
	Paused, Rented             int
}

type term struct {
	Name   string
	Amount float64
	// Percent is of the whole cost.
	Percent float64
}

func newOverview(c *Cycle) *overview {
	o := &overview{Cycle: c, Horizon: time.Duration(c.Snapshot.Policy.Horizon), Terms: termsOf(c.Plan), rows: rowsOf(c)}
	o.Timeline = newTimeline(&c.Snapshot, o.rows)
	for i := range o.rows {
		o.Counts.add(&o.rows[i])
	}
	for _, left := range c.Snapshot.LeftAlone {
		if left.Kind == "cluster" {
			o.Unread = append(o.Unread, left)
		}
	}
	return o
}

// Compared counts the jobs whose start the scheduler has forecast.
func (o *overview) Compared() int {
	return o.Comparison.Earlier + o.Comparison.Later + o.Comparison.Same
}

func (c *counts) add(r *row) {
	for counter, counted := range map[*int]bool{
		&c.Running: r.isRunning(), &c.Waiting: r.isWaiting(), &c.Deferred: r.isWaiting() && r.Deferred(),
		&c.Deadlines: !r.Deadline.IsZero(), &c.Late: r.Late, &c.Paused: r.isPaused(), &c.Rented: r.Rented,
	} {
		if counted {
			*counter++
		}
	}
}

func termsOf(plan model.Plan) []term {
	t := cmp.Or(plan.Terms, &model.Terms{})
	terms := []term{
		{Name: "Missed deadlines", Amount: t.Deadlines}, {Name: "Rent", Amount: t.Rent},
		{Name: "Work undone", Amount: t.WorkUndone}, {Name: "Waiting", Amount: t.Waiting},
		{Name: "Data copies", Amount: t.Data}, {Name: "Pauses", Amount: t.Pauses}, {Name: "Changes of plan", Amount: t.Churn},
	}
	if t.Killed > 0 {
		terms = append(terms, term{Name: "Lost to maintenance", Amount: t.Killed})
	}
	for i := range terms {
		if plan.Cost > 0 {
			terms[i].Percent = 100 * terms[i].Amount / plan.Cost
		}
	}
	return terms
}
