package history

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
)

// The reasons for skipping that several formats share.
const (
	noGPUs       = "job without GPUs"
	neverStarted = "job that never started"
	jobOnSlices  = "job on MIG slices"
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

// collector gathers the jobs that are kept, and the notes on what was left out or assumed.
type collector struct {
	// list has a run for each job. Of sacct's output it has every run, until joinAllRuns has made jobs of them.
	list  runList
	notes []Note
	// longestEnded is the longest run time of a job that ended, and stale counts the stale records.
	longestEnded time.Duration
	stale        int
}

// skip notes that a row is left out, and why.
func (c *collector) skip(at location, text string) { c.count(at, text, true) }

// note notes an assumption on which a row was read.
func (c *collector) note(at location, text string) { c.count(at, text, false) }

// count adds one to the note with this text, which it makes if there is none.
func (c *collector) count(at location, text string, skipped bool) {
	for i := range c.notes {
		if c.notes[i].Text == text && c.notes[i].Skipped == skipped {
			c.notes[i].Count++
			return
		}
	}
	c.notes = append(c.notes, Note{Skipped: skipped, Text: text, Count: 1, First: at.String()})
}

// keep adds a job of a format that has one row for each job, unless accept leaves it out.
func (c *collector) keep(at location, r model.Record) error {
	c.cutIfStale(&r)
	if !c.accept(at, &r) {
		return nil
	}
	return c.list.add(&run{Record: r, at: at})
}

// accept reports whether a job belongs in the history: whether it had GPUs and ran for some time.
func (c *collector) accept(at location, r *model.Record) bool {
	switch {
	case r.GPUs == 0:
		c.skip(at, noGPUs)
		return false
	case r.Runtime == 0:
		c.skip(at, noRuntime)
		return false
	}
	if !r.Started.IsZero() && r.Started.Before(r.Submitted) {
		c.note(at, "start before the submission, taken as the submission")
		r.Started = r.Submitted
	}
	if !r.Running() {
		c.longestEnded = max(c.longestEnded, r.Runtime)
	}
	return true
}

// finish returns the history, in order of submission and then of id, so that the order of the rows does not matter.
func (c *collector) finish(format string) (Stream, error) {
	l := &c.list
	l.sort(func(a, b *packedRun) int {
		return cmp.Or(compareIDs(l.id(a), l.id(b)), cmp.Compare(a.submitted, b.submitted))
	})
	c.dropRepeatedAndStale()
	if len(l.order) == 0 {
		return Stream{}, c.nothingToReplay()
	}
	if err := c.makeIDsUnique(); err != nil {
		return Stream{}, err
	}
	l.sort(func(a, b *packedRun) int {
		return cmp.Or(cmp.Compare(a.submitted, b.submitted), compareIDs(l.id(a), l.id(b)))
	})
	return Stream{Format: format, Jobs: len(l.order), Records: l.records, Notes: c.notes}, nil
}

// dropRepeatedAndStale drops each job that equals the one before it, and the stale jobs that have no limit to cut to.
func (c *collector) dropRepeatedAndStale() {
	kept := c.list.order[:0]
	var previous model.Record
	for _, number := range c.list.order {
		r := c.list.get(number).Record
		if r == previous {
			c.skip(location{job: r.ID}, repeatedRow)
		} else if !c.skipIfStale(&r) {
			kept = append(kept, number)
		}
		previous = r
	}
	c.list.order = kept
}

// makeIDsUnique gives an id that is used again a suffix: 7, 7~2, 7~3. The list must be in the order of its ids.
func (c *collector) makeIDsUnique() error {
	l := &c.list
	var previousID string
	suffix := 1
	for i, number := range l.order {
		if id := l.id(l.packed(number)); id != previousID {
			previousID = id
			suffix = 1
			continue
		}
		c.note(location{job: previousID}, "id used again by another job, which got a suffix such as ~2")
		r := l.get(number)
		// The id with its suffix may be in use too. It is longer, so only a later job of the list can have it.
		for inUse := true; inUse; {
			suffix++
			r.ID = previousID + "~" + strconv.Itoa(suffix)
			_, inUse = slices.BinarySearchFunc(l.order[i+1:], r.ID, func(other uint32, id string) int {
				return compareIDs(l.id(l.packed(other)), id)
			})
		}
		if err := l.set(number, &r); err != nil {
			return err
		}
	}
	return nil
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
