// Package journal reads the stored record of every write. Package execute adds to it.
package journal

import (
	"context"
	"math"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// Outcome is what came of a write.
type Outcome string

// The outcomes.
const (
	// Pending means that the write is under way, or was cut off and is not yet reconciled.
	Pending Outcome = "pending"
	Done    Outcome = "done"
	Refused Outcome = "refused"
	// Skipped means that the write was not made: the write before it failed, or Dayahead stopped.
	Skipped Outcome = "skipped"
	// Unsure is for a signal to pause that may or may not have been sent. It counts as sent.
	Unsure Outcome = "unsure"
	// Harm marks an entry that records harm that followed a write. The entry's Field is "preemption" or "idle_reservation",
	// and its Reason says what happened.
	Harm Outcome = "harm"
)

// Write is an entry of the journal. Change is empty if the action was refused before its changes were known.
type Write struct {
	ID   int64            `json:"id"`
	At   time.Time        `json:"at"`
	Job  model.JobID      `json:"job"`
	Kind model.ActionKind `json:"kind"`
	model.Change
	Reason string `json:"reason"`
	// For is the job that gains, as the snapshot names it.
	For string `json:"for,omitzero"`
	// ApprovedBy is a person, or "autonomous". Advice is the ID of the advice that the person approved, or zero.
	ApprovedBy string  `json:"approved_by"`
	Advice     int64   `json:"advice,omitzero"`
	Outcome    Outcome `json:"outcome"`
	// Detail is the cause of a refusal, or how a write came to an end.
	Detail  string `json:"detail,omitzero"`
	InForce bool   `json:"in_force"`
}

// Page selects rows of a list that has the newest first. The zero value selects the first defaultPageSize rows.
type Page struct {
	// Before selects the rows with a lower ID. To get the next page, set it to the ID of this page's last row.
	Before int64
	Limit  int
	// After leaves out the row of that ID and all older ones.
	After int64
}

// Before returns the ID that all of a page's rows are below: p.Before, or the largest ID if that is not set.
func Before(p Page) int64 {
	if p.Before <= 0 {
		return math.MaxInt64
	}
	return p.Before
}

// Limit returns the most rows that a page may have.
func Limit(p Page) int {
	if p.Limit <= 0 {
		return defaultPageSize
	}
	return min(p.Limit, math.MaxInt32)
}

// Read returns a page of the writes to all clusters, newest first.
func Read(ctx context.Context, s *store.Store, page Page) ([]Write, error) {
	rows, err := s.WritesBetween(ctx, page.After, Before(page), Limit(page))
	return writesOf(rows), err
}

func writesOf(rows []*store.Write) []Write {
	writes := make([]Write, len(rows))
	for i, w := range rows {
		writes[i] = Write{
			ID: w.ID, At: w.At, Job: w.Job, Kind: w.Kind, Change: w.Change, Reason: w.Reason, For: w.Benefits,
			ApprovedBy: w.ApprovedBy, Advice: w.Advice, Outcome: Outcome(w.Outcome), Detail: w.Detail,
			// A row is live while the planner needs it. Once marks a pause or a copy, which cannot be taken back.
			InForce: w.Live && !w.Once && Outcome(w.Outcome) == Done,
		}
	}
	return writes
}
