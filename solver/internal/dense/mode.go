package dense

import (
	"dayahead/internal/slot"
	"dayahead/model"
)

// Mode is a job's new run with the pause and the pool decided, and only the start left open.
type Mode struct {
	// Earliest is the first possible start, and Length the run's number of slots.
	Earliest, Length int
	// A start from NoChurnFirst to NoChurnLast is near enough to the last plan's to cost no churn. The range may be
	// empty.
	NoChurnFirst, NoChurnLast int

	rates   *rates
	horizon int
	// fixedCost is the part of the cost that no start changes. workLeft is the hours of work to do, at speed 1, and
	// workPerSlot the hours done in a slot.
	fixedCost, workLeft, workPerSlot float64
}

// Mode returns the run in one of the job's Places, the pools in which it may start. pause is the slot in which a
// running job is paused before that run, and None for a waiting job.
func (j *Job) Mode(pause, place int) Mode {
	at := &j.Places[place]
	m := Mode{
		rates: &j.rates, horizon: j.problem.Horizon, Earliest: at.CopySlots, NoChurnLast: None,
		workLeft: j.workLeft(pause), workPerSlot: j.problem.Pools[at.Pool].WorkPerSlot, fixedCost: at.entryCost,
	}
	if pause != None {
		m.Earliest += j.VacatesAt(pause)
		m.fixedCost += j.RunningCost(pause)
	}
	m.Earliest = max(m.Earliest, at.firstAllowedStart)
	// The run first loads its checkpoint, for j.restart slots, which may be 0.
	m.Length = j.restart + max(1, slot.Ceil(m.workLeft/m.workPerSlot))
	rent := at.rentPerSlot * float64(m.Length)
	// Where rent is a last resort, the run also pays a share of what it saves against a missed deadline.
	m.fixedCost += rent + model.RentReluctance*max(0, at.latePrice-rent)
	if at.Pool == j.churnPool {
		m.NoChurnFirst, m.NoChurnLast = j.churnFirst, j.churnLast
	}
	return m
}

// Cost returns the job's whole cost if the run begins at start. Churn aside, a later start never costs less.
func (m *Mode) Cost(start int) float64 {
	end := start + m.Length
	cost := m.fixedCost + m.rates.endCost(end, m.horizon)
	if end > m.horizon {
		cost += m.rates.perHourUndone * max(0, m.workLeft-float64(max(0, m.horizon-start-m.rates.restart))*m.workPerSlot)
	}
	if start < m.NoChurnFirst || start > m.NoChurnLast {
		cost += m.rates.churn
	}
	return cost
}

// LinearUntil returns the end of the linear piece of Cost that begins at start. Within one piece, either every run ends
// past the horizon or none does.
func (m *Mode) LinearUntil(start int) int {
	last := m.horizon - 1
	breakpoints := [...]int{
		m.horizon - m.Length, m.horizon - m.rates.restart, // The run, or its restart, reaches the horizon.
		m.LastOnTime(), m.LastSafe(),
		m.NoChurnFirst - 1, m.NoChurnLast,
	}
	for _, breakpoint := range breakpoints {
		if breakpoint >= start {
			last = min(last, breakpoint)
		}
	}
	return last
}

// LastOnTime returns the last start that meets the job's deadline.
func (m *Mode) LastOnTime() int { return m.rates.lateFrom - 1 - m.Length }

// LastSafe returns the last start at which the job ends before its deadline's margin begins.
func (m *Mode) LastSafe() int {
	if m.rates.marginPerSlot == 0 {
		return m.LastOnTime()
	}
	return slot.Floor(m.rates.marginFrom) - m.Length
}
