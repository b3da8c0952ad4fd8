package model

import (
	"iter"
	"time"
)

// Plan says where and when each job of a snapshot runs.
type Plan struct {
	Version int `json:"version"`
	// Now is the snapshot's Now, and the beginning of the first slot of Prices.
	Now  time.Time `json:"now,omitzero"`
	Cost float64   `json:"cost"`
	// Bound is a lower bound on the cost of every valid plan.
	Bound float64 `json:"bound"`
	Terms *Terms  `json:"terms,omitzero"`
	// Search has the settings that reproduce this plan.
	Search *Search `json:"search,omitzero"`
	// Starved says that the search had too little time: it ended within its first stages, and far from the bound.
	Starved bool `json:"starved,omitzero"`
	// Jobs has the entries. A running job without one runs on, and a waiting job without one is deferred.
	Jobs []Entry `json:"jobs"`
	// Prices are the dual prices: what a GPU-hour is worth, by pool and slot. They prove a Lagrangian lower bound.
	// Bound may be higher than that, if the solver has raised it by branch and bound.
	Prices map[string][]float64 `json:"prices,omitzero"`

	// unpriced marks a plan that was read without a cost, so that Check has no stated cost to compare.
	unpriced bool
}

// Gap returns the share of the cost that a better plan might still save.
func (p *Plan) Gap() float64 {
	if p.Cost <= 0 {
		return 0
	}
	return max(0, p.Cost-p.Bound) / p.Cost
}

// Entries returns the plan's entries by job.
func (p *Plan) Entries() map[string]Entry {
	entries := make(map[string]Entry, len(p.Jobs))
	for _, e := range p.Jobs {
		entries[e.ID] = e
	}
	return entries
}

// Entry is one job's part of a plan. A waiting job without Start is deferred past the horizon.
// A running job without Pause runs on; with Pause it stops, and resumes at Start if there is one.
type Entry struct {
	ID    string    `json:"id"`
	Pause time.Time `json:"pause,omitzero"`
	Start time.Time `json:"start,omitzero"`
	Pool  string    `json:"pool,omitzero"`
	Nodes []string  `json:"nodes,omitzero"`
	// Stop comes from a booking: the new run is paused then, and the rest of the job's work is deferred.
	Stop time.Time `json:"stop,omitzero"`
	// Preempted is when the scheduler is expected to end the job's present run. It is for information, and is not
	// checked.
	Preempted time.Time `json:"preempted,omitzero"`
	// End is when the job is forecast to finish, unless it is deferred. It is for information, and is not checked.
	End time.Time `json:"end,omitzero"`
	// Reason says why a waiting job does not start now, why a running job is preempted, or why a booking or a drain
	// pauses it. Any other pause has no reason, and steering makes it only for the sake of the start that it makes room
	// for.
	Reason string `json:"reason,omitzero"`
}

// Search records the settings that reproduce a plan from its snapshot and the plan before it.
type Search struct {
	Seed       uint64 `json:"seed"`
	Threads    int    `json:"threads"`
	Iterations int    `json:"iterations"`
}

// Terms is a cost, by cause.
type Terms struct {
	Deadlines float64 `json:"deadlines"`
	Rent      float64 `json:"rent"`
	// WorkUndone is for the work that is left at the horizon.
	WorkUndone float64 `json:"work_undone"`
	Waiting    float64 `json:"waiting"`
	// Data is for copying data between sites.
	Data   float64 `json:"data"`
	Pauses float64 `json:"pauses"`
	Churn  float64 `json:"churn"`
	// Killed is for running jobs that are lost because they are still on a node when a block that kills begins.
	Killed float64 `json:"killed,omitzero"`
	// Caution is not real money. It keeps plans clear of deadlines, and of rent that saves no deadline.
	Caution float64 `json:"caution,omitzero"`
}

// All yields each term under its name in JSON.
func (t Terms) All() iter.Seq2[string, float64] {
	names := [...]string{"deadlines", "rent", "work_undone", "waiting", "data", "pauses", "churn", "killed", "caution"}
	amounts := [len(names)]float64{t.Deadlines, t.Rent, t.WorkUndone, t.Waiting, t.Data, t.Pauses, t.Churn, t.Killed, t.Caution}
	return func(yield func(string, float64) bool) {
		for i, name := range names {
			if !yield(name, amounts[i]) {
				return
			}
		}
	}
}

// Total returns the sum of the terms.
func (t Terms) Total() float64 {
	return t.Deadlines + t.Rent + t.WorkUndone + t.Waiting + t.Data + t.Pauses + t.Churn + t.Killed + t.Caution
}

func (t *Terms) add(u Terms) {
	t.Deadlines += u.Deadlines
	t.Rent += u.Rent
	t.WorkUndone += u.WorkUndone
	t.Waiting += u.Waiting
	t.Data += u.Data
	t.Pauses += u.Pauses
	t.Churn += u.Churn
	t.Killed += u.Killed
	t.Caution += u.Caution
}
