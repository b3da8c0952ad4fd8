package prices

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// menu is the choices that are open to a job. Its lists are shared, and never changed.
type menu struct {
	// idle allows the choice that changes nothing, and stop a pause with no run after it.
	idle, stop bool
	// reaches are by place.
	reaches [][]reach
}

// part is some of a job's choices: the runs in one place that start from first to last.
type part struct{ place, first, last int }

// These stand for a place in the part that has only the idle choice, and in that of the pauses with no run after.
const idlePart, stopPart = -1, -2

// rule keeps a job inside a part of its choices, or outside. The two rules of a part leave out no plan.
type rule struct {
	job int
	part
	inside bool
}

func placeOf(c dense.Choice) int {
	switch {
	case c.Start != dense.None:
		return c.Place
	case c.Pause == dense.None:
		return idlePart
	}
	return stopPart
}

func (p part) holds(c dense.Choice) bool {
	return placeOf(c) == p.place && (p.place < 0 || p.first <= c.Start && c.Start <= p.last)
}

// offers is given the slots that the choice's run has within the horizon.
func (m *menu) offers(c dense.Choice, slots int) bool {
	switch placeOf(c) {
	case idlePart:
		return m.idle
	case stopPart:
		return m.stop
	}
	return slices.ContainsFunc(m.reaches[c.Place], func(r reach) bool { return r.first <= c.Start && c.Start <= r.last && c.Start+slots <= r.end })
}

// under returns what a rule leaves of a menu.
func (m *menu) under(r rule) menu {
	left := menu{idle: m.idle && r.inside == (r.place == idlePart), stop: m.stop && r.inside == (r.place == stopPart)}
	if left.reaches = make([][]reach, len(m.reaches)); !r.inside {
		copy(left.reaches, m.reaches)
	}
	if r.place < 0 {
		return left
	}
	var kept []reach
	for _, old := range m.reaches[r.place] {
		if r.inside {
			kept = appendReach(kept, max(old.first, r.first), min(old.last, r.last), old.end)
		} else {
			kept = appendReach(kept, old.first, min(old.last, r.first-1), old.end)
			kept = appendReach(kept, max(old.first, r.last+1), old.last, old.end)
		}
	}
	left.reaches[r.place] = kept
	return left
}

func appendReach(to []reach, first, last, end int) []reach {
	if first > last {
		return to
	}
	return append(to, reach{first, last, end})
}

// same reports whether one menu is the other, and not narrowed from it.
func (m *menu) same(other *menu) bool {
	return m.idle == other.idle && m.stop == other.stop && (len(m.reaches) == 0 || &m.reaches[0] == &other.reaches[0])
}
