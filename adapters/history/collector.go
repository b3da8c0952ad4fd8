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

func errTooManyJobs() error {
	return fmt.Errorf("the history has more than %d jobs; export a shorter time", maxJobs)
}

// The reasons for skipping that several formats share.
const (
	noGPUs       = "job without GPUs"
	neverStarted = "job that never started"
	noRuntime    = "job that ran for no time"
	repeatedRow  = "repeat of an earlier row"
)

// location is where a job stands in a file: its line, or its id in a format without lines.
type location struct {
	line int
	job  string
}

func (p location) String() string {
	if p.line > 0 {
		return "line " + strconv.Itoa(p.line)
	}
	return "job " + p.job
}

// collector gathers the records that are kept, and the notes on what was left out or assumed.
type collector struct {
	records []model.Record
	notes   []Note
}

// skip notes that a row is left out, and why.
func (t *collector) skip(at location, text string) { t.count(at, text, true) }

// note notes an assumption on which a row was read.
func (t *collector) note(at location, text string) { t.count(at, text, false) }

// count adds one to the note with this text, which it makes if there is none.
func (t *collector) count(at location, text string, skipped bool) {
	for i := range t.notes {
		if t.notes[i].Text == text {
			t.notes[i].Count++
			return
		}
	}
	t.notes = append(t.notes, Note{Skipped: skipped, Text: text, Count: 1, First: at.String()})
}

// keep adds a record, unless the job had no GPUs or ran for no time.
func (t *collector) keep(at location, r model.Record) error {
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

// sorted returns the records in order of submission, and of id within one time, so that the order of the rows does
// not matter. It drops exact repeats, and gives an id that is used again a suffix: 7, 7~2, 7~3.
func (t *collector) sorted() ([]model.Record, error) {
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
			t.skip(location{job: r.ID}, repeatedRow)
			continue
		}
		previous = r
		uses[r.ID]++
		if uses[r.ID] > 1 {
			t.note(location{job: r.ID}, "id used again by another job, which got a suffix such as ~2")
		}
		for uses[r.ID] > 1 {
			r.ID += "~" + strconv.Itoa(uses[r.ID])
			uses[r.ID]++
		}
		kept = append(kept, r)
	}
	return kept, nil
}

// nothingToReplay returns the error for a history without records, which says what was skipped.
func (t *collector) nothingToReplay() error {
	parts := []string{"the history has no GPU job that ran"}
	for _, n := range t.notes {
		if n.Skipped {
			parts = append(parts, n.String())
		}
	}
	return errors.New(strings.Join(parts, "; "))
}
