package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dayahead/model"
)

// maxJobs bounds the memory that a history can take. It is a variable for the tests' sake.
var maxJobs = 20_000_000

func errTooManyJobs() error {
	return fmt.Errorf("the history has more than %d jobs; export a shorter time", maxJobs)
}

// Note counts the rows that were left out, or read on an assumption, for one reason.
type Note struct {
	// Skipped says that the rows gave no record.
	Skipped bool   `json:"skipped"`
	Text    string `json:"text"`
	Count   int    `json:"count"`
	// First is where it first happened, such as "line 12".
	First string `json:"first,omitzero"`
}

// String gives the note as a line for a person.
func (n Note) String() string {
	text := fmt.Sprintf("%d × %s", n.Count, n.Text)
	if n.Skipped {
		text = "skipped " + text
	}
	if n.First != "" {
		text += " (first: " + n.First + ")"
	}
	return text
}

// The reasons for skipping that several formats share.
const (
	noGPUs       = "job without GPUs"
	neverStarted = "job that never started"
	noRuntime    = "job that ran for no time"
	repeatedRow  = "repeat of an earlier row"
)

// place is where something stands: a line, or a job in a format without lines.
type place struct {
	line int
	job  string
}

func (p place) String() string {
	if p.line > 0 {
		return "line " + strconv.Itoa(p.line)
	}
	return "job " + p.job
}

// tally collects the records and the notes.
type tally struct {
	records []model.Record
	notes   []Note
}

func (t *tally) skip(at place, text string) { t.count(at, text, true) }
func (t *tally) note(at place, text string) { t.count(at, text, false) }

func (t *tally) count(at place, text string, skipped bool) {
	for i := range t.notes {
		if t.notes[i].Text == text {
			t.notes[i].Count++
			return
		}
	}
	t.notes = append(t.notes, Note{Skipped: skipped, Text: text, Count: 1, First: at.String()})
}

// keep adds a record, unless there is nothing in it to replay.
func (t *tally) keep(at place, r model.Record) error {
	switch {
	case r.GPUs == 0:
		t.skip(at, noGPUs)
		return nil
	case r.Runtime == 0:
		t.skip(at, noRuntime)
		return nil
	case len(t.records) == maxJobs:
		return errTooManyJobs()
	}
	if !r.Started.IsZero() && r.Started.Before(r.Submitted) {
		t.note(at, "start before the submission, taken as the submission")
		r.Started = r.Submitted
	}
	t.records = append(t.records, r)
	return nil
}

// sorted returns the records by submission, with unique ids. Ties go by id, so that the order of
// the rows does not matter.
func (t *tally) sorted() ([]model.Record, error) {
	if len(t.records) == 0 {
		return nil, t.nothingToReplay()
	}
	slices.SortStableFunc(t.records, func(a, b model.Record) int {
		return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	})
	uses := make(map[string]int, len(t.records))
	kept := t.records[:0]
	var previous model.Record
	for _, r := range t.records {
		if r == previous {
			t.skip(place{job: r.ID}, repeatedRow)
			continue
		}
		previous = r
		if uses[r.ID]++; uses[r.ID] > 1 {
			t.note(place{job: r.ID}, "id used again by another job, which got a suffix such as ~2")
		}
		for uses[r.ID] > 1 {
			r.ID += "~" + strconv.Itoa(uses[r.ID])
			uses[r.ID]++
		}
		kept = append(kept, r)
	}
	return kept, nil
}

func (t *tally) nothingToReplay() error {
	parts := []string{"the history has no GPU job that ran"}
	for _, n := range t.notes {
		if n.Skipped {
			parts = append(parts, n.String())
		}
	}
	return errors.New(strings.Join(parts, "; "))
}
