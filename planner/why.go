package planner

import (
	"context"
	"errors"
	"time"
)

// ErrNoJob says that the latest plan does not know a job.
var ErrNoJob = errors.New("the latest plan does not have this job")

// Explanation says when a job will run, and why not sooner.
type Explanation struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
	User string `json:"user,omitzero"`
	Team string `json:"team,omitzero"`
	// Cycle and At say which plan was asked.
	Cycle int64     `json:"cycle"`
	At    time.Time `json:"at"`
	// State is "waiting", "running" or "left_alone". The last has no Plan, ranges, help or alternatives.
	State    string    `json:"state"`
	Deadline time.Time `json:"deadline,omitzero"`
	Plan     Outcome   `json:"plan,omitzero"`
	// Start is absent for a job that runs on, and both for one that is deferred past the horizon.
	Start Range `json:"start,omitzero"`
	End   Range `json:"end,omitzero"`
	// Reason is the one main reason that it waits, is paused or is left alone.
	Reason string `json:"reason,omitzero"`
	// Caused says how Dayahead's own actions hold the job back. It is empty if they do not.
	Caused string `json:"caused,omitzero"`
	// SchedulerStart is the scheduler's own estimate, if it gives one.
	SchedulerStart time.Time     `json:"scheduler_start,omitzero"`
	Help           []Help        `json:"help"`
	Alternatives   []Alternative `json:"alternatives"`
}

// Range is a planned time, and where it lies if the jobs that decide it are all short or all long.
type Range struct {
	Earliest time.Time `json:"earliest"`
	Planned  time.Time `json:"planned"`
	Latest   time.Time `json:"latest"`
}

// Help is a change that the job's owner could make, and how the job would then fare.
type Help struct {
	// Change is for people: "a time limit of 2h".
	Change  string  `json:"change"`
	Outcome Outcome `json:"outcome"`
}

// Alternative is a run that the plan did not choose.
type Alternative struct {
	Pool  string    `json:"pool"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Extra is what it would cost more than the planned run: Own to the job itself, and Others to the
	// jobs that want the same GPUs, at the plan's prices. Each may be negative.
	Extra  float64 `json:"extra"`
	Own    float64 `json:"own"`
	Others float64 `json:"others"`
	// Obstacle says what stands in its way, if anything.
	Obstacle string `json:"obstacle,omitzero"`
}

// Why explains a job of the latest plan. It reaches no scheduler and changes nothing.
// It fails with ErrNoCycle or ErrNoJob.
func (p *Planner) Why(ctx context.Context, job string) (*Explanation, error) {
	return nil, errors.ErrUnsupported
}

// WhatIf tries changes on the latest plan. It reaches no scheduler and changes nothing.
// It fails with ErrNoCycle or ErrBadQuestion.
func (p *Planner) WhatIf(ctx context.Context, q Question) (*Answer, error) {
	return nil, errors.ErrUnsupported
}
