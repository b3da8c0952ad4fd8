package search

import "dayahead/solver/internal/dense"

// usage counts what an assignment takes of the caps and of the spending limits.
type usage struct {
	problem *dense.Problem
	// caps is by cap and slot.
	caps [][]capSlot
	// rent is in the unit of Problem.RentBudget.
	rent       int
	pausedGPUs int
}

// capSlot is how much of a cap is used in one slot, and how many new runs share in that. Running jobs may exceed a
// cap, since they are a fact. The cap counts as broken only if a new run is under it too.
type capSlot struct{ used, newRuns int }

// newUsage returns the usage of the plan that changes nothing.
func newUsage(p *dense.Problem) usage {
	u := usage{problem: p, caps: make([][]capSlot, len(p.Caps))}
	for i := range u.caps {
		u.caps[i] = make([]capSlot, p.Horizon)
		for slot, blocked := range p.Caps[i].Blocked {
			u.caps[i][slot].used = blocked
		}
	}
	for j := range p.Jobs {
		u.add(j, &Run{Choice: dense.NoChange}, 1)
	}
	return u
}

// add counts a job's choice if sign is 1, and takes it away if sign is -1.
func (u *usage) add(j int, run *Run, sign int) {
	job := &u.problem.Jobs[j]
	if run.Pause != dense.None {
		u.pausedGPUs += sign * job.GPUs
	}
	if run.Start != dense.None {
		u.rent += sign * job.RentOf(run.Place, run.End-run.Start)
	}
	for _, demand := range job.CapDemands {
		row := u.caps[demand.Cap]
		if job.Running != nil {
			for t := range min(job.VacatesAt(run.Pause), len(row)) {
				row[t].used += sign * demand.Amount
			}
		}
		if run.Start != dense.None {
			for t := run.Start; t < min(run.End, len(row)); t++ {
				row[t].used += sign * demand.Amount
				row[t].newRuns += sign
			}
		}
	}
}

// hasRoom reports whether all of a job's caps have room for the job in a slot in which it is not yet counted.
func (u *usage) hasRoom(j, slot int) bool {
	for _, demand := range u.problem.Jobs[j].CapDemands {
		if u.caps[demand.Cap][slot].used+demand.Amount > u.problem.Caps[demand.Cap].Limit {
			return false
		}
	}
	return true
}

// firstBroken returns the first slot, from a given one on, in which a cap is broken, or dense.None.
func (u *usage) firstBroken(capIndex, from int) int {
	row := u.caps[capIndex]
	for t := from; t < len(row); t++ {
		if row[t].used > u.problem.Caps[capIndex].Limit && row[t].newRuns > 0 {
			return t
		}
	}
	return dense.None
}

// canStayUntil returns the slot, at most until, up to which a job that vacates its nodes at from could run on without
// breaking a cap.
func (u *usage) canStayUntil(j, from, until int) int {
	for _, demand := range u.problem.Jobs[j].CapDemands {
		row := u.caps[demand.Cap]
		for t := from; t < min(until, len(row)); t++ {
			if row[t].used+demand.Amount > u.problem.Caps[demand.Cap].Limit && row[t].newRuns > 0 {
				until = t
			}
		}
	}
	return until
}
