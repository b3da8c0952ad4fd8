package search

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// usage counts what an assignment takes of the caps and of the spending limits.
type usage struct {
	problem *dense.Problem
	// caps is by cap and slot.
	caps [][]capSlot
	// peaks has, by cap, at least the most that is used in any slot. Most caps are far from full, and need no closer look.
	peaks []int
	// rent is in the unit of Problem.RentBudget.
	rent       int
	pausedGPUs int
}

// capSlot is how much of a cap is used in one slot, and how many new runs share in that. Running jobs may exceed a
// cap, since they are a fact. The cap counts as broken only if a new run is under it too.
type capSlot struct{ used, newRuns int }

// newUsage returns the usage of the plan that changes nothing.
func newUsage(p *dense.Problem) usage {
	u := usage{problem: p, caps: make([][]capSlot, len(p.Caps)), peaks: make([]int, len(p.Caps))}
	for i := range u.caps {
		u.caps[i] = make([]capSlot, p.Horizon)
		for slot, blocked := range p.Caps[i].Blocked {
			u.caps[i][slot].used = blocked
		}
	}
	for j := range p.Jobs {
		u.add(j, &Run{Choice: dense.NoChange}, 1)
	}
	u.lowerPeaks()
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
		row, peak := u.caps[demand.Cap], u.peaks[demand.Cap]
		if job.Running != nil {
			for t := range min(job.VacatesAt(run.Pause), len(row)) {
				row[t].used += sign * demand.Amount
				peak = max(peak, row[t].used)
			}
		}
		if run.Start != dense.None {
			for t := run.Start; t < min(run.End, len(row)); t++ {
				row[t].used += sign * demand.Amount
				peak = max(peak, row[t].used)
				row[t].newRuns += sign
			}
		}
		u.peaks[demand.Cap] = peak
	}
}

// lastFull returns the last slot, from slot from up to slot until, in which one of a job's caps has no room for the job,
// or dense.None. The job must not be counted in those slots.
func (u *usage) lastFull(j, from, until int) int {
	last := dense.None
	for _, demand := range u.problem.Jobs[j].CapDemands {
		most := u.problem.Caps[demand.Cap].Limit - demand.Amount
		if u.peaks[demand.Cap] <= most {
			continue
		}
		row := u.caps[demand.Cap]
		for t := until - 1; t >= max(from, last+1); t-- {
			if row[t].used > most {
				last = t
			}
		}
	}
	return last
}

// appendStarts appends the ranges of starts, from slot first to slot last, at which a job's caps have room for its run of so
// many slots. The job must not be counted in those slots.
func (u *usage) appendStarts(to []slotRange, j, first, last, length int) []slotRange {
	horizon := u.problem.Horizon
	for start := first; start <= last; {
		end := min(start+length, horizon)
		if full := u.lastFull(j, start, end); full != dense.None {
			start = full + 1
			continue
		}
		full := u.firstFull(j, end, min(last+length, horizon))
		if full == dense.None {
			return append(to, slotRange{int32(start), int32(last)})
		}
		to = append(to, slotRange{int32(start), int32(full - length)})
		start = full + 1
	}
	return to
}

// firstFull is like lastFull, but returns the first such slot.
func (u *usage) firstFull(j, from, until int) int {
	first := dense.None
	for _, demand := range u.problem.Jobs[j].CapDemands {
		most := u.problem.Caps[demand.Cap].Limit - demand.Amount
		if u.peaks[demand.Cap] <= most {
			continue
		}
		row := u.caps[demand.Cap]
		for t := from; t < until; t++ {
			if row[t].used > most {
				first, until = t, t
			}
		}
	}
	return first
}

// lowerPeaks makes the peaks exact.
func (u *usage) lowerPeaks() {
	for i, row := range u.caps {
		u.peaks[i] = slices.MaxFunc(row, func(a, b capSlot) int { return a.used - b.used }).used
	}
}

// firstBroken returns the first slot, from a given one on, in which a cap is broken, or dense.None.
func (u *usage) firstBroken(capIndex, from int) int {
	if u.peaks[capIndex] <= u.problem.Caps[capIndex].Limit {
		return dense.None
	}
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
