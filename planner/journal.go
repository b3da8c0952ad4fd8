package planner

import (
	"context"
	"math"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// WriteOutcome is what came of a write.
type WriteOutcome string

// The outcomes.
const (
	// WritePending is under way, or was cut off and is not yet reconciled.
	WritePending WriteOutcome = "pending"
	WriteDone    WriteOutcome = "done"
	WriteRefused WriteOutcome = "refused"
	// WriteSkipped was not made: the write before it failed, or Dayahead stopped.
	WriteSkipped WriteOutcome = "skipped"
	// WriteUnsure is a signal that may have been sent. It counts as sent.
	WriteUnsure WriteOutcome = "unsure"
	// WriteHarm is no write, but harm that followed one. Its Field is "preemption" or "idle_reservation",
	// and its Reason says what happened.
	WriteHarm WriteOutcome = "harm"
)

// Write is an entry of the journal. One that was refused before it was spelled out has no Change.
type Write struct {
	ID   int64            `json:"id"`
	At   time.Time        `json:"at"`
	Job  model.JobID      `json:"job"`
	Kind model.ActionKind `json:"kind"`
	model.Change
	Reason string `json:"reason"`
	// For is the job that gains, as the snapshot names it.
	For string `json:"for,omitzero"`
	// ApprovedBy is a person, or "autonomous". Advice is the piece that they approved, or zero.
	ApprovedBy string       `json:"approved_by"`
	Advice     int64        `json:"advice,omitzero"`
	Outcome    WriteOutcome `json:"outcome"`
	// Detail is the cause of a refusal, or how a write came to an end.
	Detail  string `json:"detail,omitzero"`
	InForce bool   `json:"in_force"`
}

// Page picks rows of a list that has the newest first. The zero value is its first 100.
type Page struct {
	// Before is the ID of the last row of the page before.
	Before int64
	Limit  int
	// After leaves out the row of that ID and all older ones.
	After int64
}

func (p Page) before() int64 {
	if p.Before <= 0 {
		return math.MaxInt64
	}
	return p.Before
}

func (p Page) limit() int {
	if p.Limit <= 0 {
		return 100
	}
	return min(p.Limit, math.MaxInt32)
}

// Journal returns a page of the writes to all clusters, newest first.
func (p *Planner) Journal(ctx context.Context, page Page) ([]Write, error) {
	rows, err := p.store.WritesBetween(ctx, page.After, page.before(), page.limit())
	return writesOf(rows), err
}

func writesOf(rows []*store.Write) []Write {
	writes := make([]Write, len(rows))
	for i, w := range rows {
		writes[i] = Write{
			ID: w.ID, At: w.At, Job: w.Job, Kind: w.Kind, Change: w.Change, Reason: w.Reason, For: w.Benefits,
			ApprovedBy: w.ApprovedBy, Advice: w.Advice, Outcome: WriteOutcome(w.Outcome), Detail: w.Detail,
			InForce: w.Live && !w.Once && WriteOutcome(w.Outcome) == WriteDone,
		}
	}
	return writes
}
