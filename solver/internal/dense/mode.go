package dense

import (
	"dayahead/internal/slot"
	"dayahead/model"
)

// Mode is a job's new run with the pause and the place decided, and only the start left open.
type Mode struct {
	// Earliest is the first possible start, and Length the run's number of slots.
	Earliest, Length int
	// A start from NoChurnFirst to NoChurnLast is near enough to the last plan's to cost no churn. The range may be
	// empty.
	NoChurnFirst, NoChurnLast int

	rates   *rates
	horizon int
	// fixed is the part of the cost that no start changes. left is the hours of work to do, and speed the hours done in
	// a slot.
	fixed, left, speed float64
}

// Mode returns the run in one of the job's places, after a pause if the job is running.
func (j *Job) Mode(pause, place int) Mode {
	at := &j.Places[place]
	m := Mode{
		rates: &j.rates, horizon: j.problem.Horizon, Earliest: at.Copy, NoChurnLast: None,
		left: j.workLeft(pause), speed: j.problem.Pools[at.Pool].Speed, fixed: at.entryCost,
	}
	if pause != None {
		m.Earliest += j.VacatesAt(pause)
		m.fixed += j.RunningCost(pause)
	}
	m.Earliest = max(m.Earliest, at.release)
	m.Length = j.restart + max(1, slot.Ceil(m.left/m.speed))
	rent := at.rentPerSlot * float64(m.Length)
	m.fixed += rent + model.RentReluctance*max(0, at.late-rent)
	if at.Pool == j.churnPool {
		m.NoChurnFirst, m.NoChurnLast = j.churnFirst, j.churnLast
	}
	return m
}

// Cost returns the job's whole cost if the run begins at start. Churn aside, a later start never costs less.
func (m *Mode) Cost(start int) float64 {
	end := start + m.Length
	cost := m.fixed + m.rates.endCost(end, m.horizon)
	if end > m.horizon {
		cost += m.rates.perHourUndone * max(0, m.left-float64(max(0, m.horizon-start-m.rates.restart))*m.speed)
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
