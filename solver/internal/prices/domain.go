package prices

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// domain is the set of choices that are open to one job. Domains share their slices, so a slice is never changed in place.
type domain struct {
	// allowsNoChange allows dense.NoChange, and allowsPauseOnly allows a pause with no new run after it.
	allowsNoChange, allowsPauseOnly bool
	// starts has the allowed starts of a new run, by place. A place is an index in the pools that the job may use.
	starts [][]startRange
}

// subset is some of a job's choices: the new runs in one place that start from slot first to slot last.
// If place is noChangePlace or pauseOnlyPlace, the subset is the choices of that kind, and the slots do not count.
type subset struct{ place, first, last int }

// These stand for the place of the choices that have no new run.
const noChangePlace, pauseOnlyPlace = -1, -2

// decision is a branching decision: a job's choice must be inside a subset, or must be outside it.
// Every plan keeps one of the two decisions on a subset.
type decision struct {
	job int
	subset
	inside bool
}

// placeOf returns the place of a choice's new run, or else noChangePlace or pauseOnlyPlace.
func placeOf(c dense.Choice) int {
	switch {
	case c.Start != dense.None:
		return c.Place
	case c.Pause == dense.None:
		return noChangePlace
	}
	return pauseOnlyPlace
}

func (s subset) contains(c dense.Choice) bool {
	return placeOf(c) == s.place && (s.place < 0 || s.first <= c.Start && c.Start <= s.last)
}

// contains reports whether a choice is in the domain. slots is the length of the choice's new run within the horizon.
func (d *domain) contains(c dense.Choice, slots int) bool {
	switch placeOf(c) {
	case noChangePlace:
		return d.allowsNoChange
	case pauseOnlyPlace:
		return d.allowsPauseOnly
	}
	return slices.ContainsFunc(d.starts[c.Place], func(r startRange) bool {
		return r.first <= c.Start && c.Start <= r.last && c.Start+slots <= r.end
	})
}

// after returns what a branching decision leaves of the domain.
func (d *domain) after(dec decision) domain {
	// A choice without a run stays open if it is the subset and the job must be inside, or if neither is so.
	left := domain{
		allowsNoChange:  d.allowsNoChange && dec.inside == (dec.place == noChangePlace),
		allowsPauseOnly: d.allowsPauseOnly && dec.inside == (dec.place == pauseOnlyPlace),
		starts:          make([][]startRange, len(d.starts)),
	}
	if !dec.inside {
		copy(left.starts, d.starts)
	}
	// A negative place is noChangePlace or pauseOnlyPlace, so there are no starts to split.
	if dec.place < 0 {
		return left
	}
	var kept []startRange
	for _, old := range d.starts[dec.place] {
		if dec.inside {
			kept = appendRange(kept, max(old.first, dec.first), min(old.last, dec.last), old.end)
		} else {
			kept = appendRange(kept, old.first, min(old.last, dec.first-1), old.end)
			kept = appendRange(kept, max(old.first, dec.last+1), old.last, old.end)
		}
	}
	left.starts[dec.place] = kept
	return left
}

// appendRange appends a range of starts, unless the range is empty. end is the slot by which a run from such a start
// must end.
func appendRange(to []startRange, first, last, end int) []startRange {
	if first > last {
		return to
	}
	return append(to, startRange{first, last, end})
}

// same reports whether d is a plain copy of other. Narrowing a domain gives it a new slice, so the address tells.
func (d *domain) same(other *domain) bool {
	return d.allowsNoChange == other.allowsNoChange && d.allowsPauseOnly == other.allowsPauseOnly && (len(d.starts) == 0 || &d.starts[0] == &other.starts[0])
}
