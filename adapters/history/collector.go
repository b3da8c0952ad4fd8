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
func (c *collector) skip(at location, text string) { c.count(at, text, true) }

// note notes an assumption on which a row was read.
func (c *collector) note(at location, text string) { c.count(at, text, false) }

// count adds one to the note with this text, which it makes if there is none.
func (c *collector) count(at location, text string, skipped bool) {
	for i := range c.notes {
		if c.notes[i].Text == text {
			c.notes[i].Count++
			return
		}
	}
	c.notes = append(c.notes, Note{Skipped: skipped, Text: text, Count: 1, First: at.String()})
}

// keep adds a record, unless the job had no GPUs or ran for no time.
func (c *collector) keep(at location, r model.Record) error {
	switch {
	case r.GPUs == 0:
		c.skip(at, noGPUs)
		return nil
	case r.Runtime == 0:
		c.skip(at, noRuntime)
		return nil
	case len(c.records) == maxJobs:
		return errTooManyJobs()
	}
	if !r.Started.IsZero() && r.Started.Before(r.Submitted) {
		c.note(at, "start before the submission, taken as the submission")
		r.Started = r.Submitted
	}
	c.records = append(c.records, r)
	return nil
}

// sorted returns the records in order of submission, and then of id, so that the order of the rows does not matter. A
// shorter id comes first, so that 9 is before 10. It drops exact repeats, and gives an id that is used again a
// suffix: 7, 7~2, 7~3.
func (c *collector) sorted() ([]model.Record, error) {
	if len(c.records) == 0 {
		return nil, c.nothingToReplay()
	}
	slices.SortStableFunc(c.records, func(a, b model.Record) int {
		return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	})
	uses := make(map[string]int, len(c.records))
	kept := c.records[:0]
	var previous model.Record
	for _, r := range c.records {
		if r == previous {
			c.skip(location{job: r.ID}, repeatedRow)
			continue
		}
		previous = r
		uses[r.ID]++
		if uses[r.ID] > 1 {
			c.note(location{job: r.ID}, "id used again by another job, which got a suffix such as ~2")
		}
		// This is a loop because the id with its suffix may be in use too.
		for uses[r.ID] > 1 {
			r.ID += "~" + strconv.Itoa(uses[r.ID])
			uses[r.ID]++
		}
		kept = append(kept, r)
	}
	return kept, nil
}

// nothingToReplay returns the error for a history without records, which says what was skipped.
func (c *collector) nothingToReplay() error {
	parts := []string{"the history has no GPU job that ran"}
	for _, n := range c.notes {
		if n.Skipped {
			parts = append(parts, n.String())
		}
	}
	return errors.New(strings.Join(parts, "; "))
}
