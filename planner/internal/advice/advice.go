// Package advice offers moves to a person, and lets a step carry out those that were approved.
// Advice and decisions are rows of the store, so any process can list and decide (store.go).
// The leader's part is [Keeper]: it makes offers (offer.go) and follows up on approvals (approve.go).
package advice

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
)

// State is how far a piece of advice has come.
type State string

// The states of advice.
const (
	// Open awaits a decision.
	Open State = "open"
	// Approved awaits the next Step, which makes it applied, stale or failed.
	Approved State = "approved"
	Applied  State = "applied"
	// Stale has expired, or no longer fits the cluster. Nothing was written.
	Stale State = "stale"
	// Failed was approved, but the scheduler refused a part of it.
	Failed   State = "failed"
	Rejected State = "rejected"
)

// Advice is actions that belong together, for a person to approve or reject.
type Advice struct {
	ID    int64 `json:"id"`
	State State `json:"state"`
	// Detail says why it is stale or has failed.
	Detail string `json:"detail,omitzero"`
	// For is the job that gains.
	For model.JobID `json:"for"`
	// Title says what would be done, and Reason why.
	Title  string `json:"title"`
	Reason string `json:"reason"`
	// Gain is how much lower the plan's cost is with this advice than without. What the Losers lose is already deducted.
	Gain    float64        `json:"gain"`
	Losers  []Loser        `json:"losers,omitzero"`
	Actions []model.Action `json:"actions"`
	// Commands are the command lines that the actions would run, for a person to read.
	Commands []string `json:"commands"`
	// Covers lists the levers that an approval lets Dayahead set from then on, without asking again. The first is for the job that gains.
	Covers    []Cover   `json:"covers,omitzero"`
	Made      time.Time `json:"made"`
	Expires   time.Time `json:"expires"`
	DecidedBy string    `json:"decided_by,omitzero"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
}

// Loser is a job that a piece of advice sets back.
type Loser struct {
	// Job is its name in the snapshot.
	Job    string `json:"job"`
	User   string `json:"user,omitzero"`
	Paused bool   `json:"paused,omitzero"`
	// Delay is how much later the job ends with the advice. It is zero if the job then ends past the horizon.
	Delay model.Duration `json:"delay,omitzero"`
	// Cost is how much the job's cost in the plan rises.
	Cost float64 `json:"cost"`
}

// Cover lets Dayahead keep some levers of a job up to date until its next start.
type Cover struct {
	Job   model.JobID        `json:"job"`
	Kinds []model.ActionKind `json:"kinds"`
	// Pools are the pools in which the job may be placed, beside its home.
	Pools []string `json:"pools,omitzero"`
}

// Fate says what became of the advice, such as "stale: job 12 has started".
func (a *Advice) Fate() string {
	switch {
	case a.Detail != "":
		return string(a.State) + ": " + a.Detail
	case a.State == Applied:
		return "applied, as approved by " + a.DecidedBy
	case a.DecidedBy != "":
		return string(a.State) + " by " + a.DecidedBy
	}
	return string(a.State)
}

// pausedJobs returns the jobs that the advice pauses.
func (a *Advice) pausedJobs() (jobs []model.JobID) {
	for i := range a.Actions {
		if a.Actions[i].Kind == model.ActionPause {
			jobs = append(jobs, a.Actions[i].Job)
		}
	}
	return jobs
}

// pausesItself reports whether the advice pauses the job that gains by it, as when a job is moved to other GPUs.
func (a *Advice) pausesItself() bool {
	return slices.ContainsFunc(a.pausedJobs(), func(id model.JobID) bool { return observed.KeyOf(id) == observed.KeyOf(a.For) })
}
