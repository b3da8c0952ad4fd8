package search

import (
	"dayahead/solver/internal/dense"
)

// ledger counts what an assignment takes of the caps and the budget.
type ledger struct {
	problem *dense.Problem
	// caps has a row of slots for each cap.
	caps         [][]capSlot
	rent, paused int
}

// capSlot is how much of a cap is used, and by how many new runs. Running jobs alone may exceed it.
type capSlot struct{ used, newRuns int }

// newLedger returns that of the plan which changes nothing.
func newLedger(p *dense.Problem) ledger {
	l := ledger{problem: p, caps: make([][]capSlot, len(p.Caps))}
	for i := range l.caps {
		l.caps[i] = make([]capSlot, p.Horizon)
		for slot, blocked := range p.Caps[i].Blocked {
			l.caps[i][slot].used = blocked
		}
	}
	for j := range p.Jobs {
		l.enter(j, &Run{Choice: dense.Idle}, 1)
	}
	return l
}

// enter counts a job's choice, or with sign -1 takes it away.
func (l *ledger) enter(j int, run *Run, sign int) {
	job := &l.problem.Jobs[j]
	if run.Pause != dense.None {
		l.paused += sign * job.GPUs
	}
	if run.Start != dense.None {
		l.rent += sign * job.RentOf(run.Place, run.End-run.Start)
	}
	for _, claim := range job.Claims {
		row := l.caps[claim.Cap]
		if job.Held != nil {
			for t := range min(job.HeldUntil(run.Pause), len(row)) {
				row[t].used += sign * claim.Amount
			}
		}
		for t := run.Start; t != dense.None && t < min(run.End, len(row)); t++ {
			row[t].used += sign * claim.Amount
			row[t].newRuns += sign
		}
	}
}

// hasRoom reports whether a job that is not counted in a slot could be.
func (l *ledger) hasRoom(j, slot int) bool {
	for _, claim := range l.problem.Jobs[j].Claims {
		if l.caps[claim.Cap][slot].used+claim.Amount > l.problem.Caps[claim.Cap].Most {
			return false
		}
	}
	return true
}

// exceeded returns the first slot from a given one in which a new run is under an exceeded cap, or dense.None.
func (l *ledger) exceeded(index, from int) int {
	row := l.caps[index]
	for t := from; t < len(row); t++ {
		if row[t].used > l.problem.Caps[index].Most && row[t].newRuns > 0 {
			return t
		}
	}
	return dense.None
}

// roomToHold returns the slot up to which a running job could stay, and put no new run over a cap.
func (l *ledger) roomToHold(j, from, until int) int {
	for _, claim := range l.problem.Jobs[j].Claims {
		row := l.caps[claim.Cap]
		for t := from; t < min(until, len(row)); t++ {
			if row[t].used+claim.Amount > l.problem.Caps[claim.Cap].Most && row[t].newRuns > 0 {
				until = t
			}
		}
	}
	return until
}
