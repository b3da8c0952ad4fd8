package dense

import "dayahead/model"

// Mode is a new run with all but its start decided.
type Mode struct {
	Earliest, Length int
	// A start from CalmFirst to CalmLast costs no churn.
	CalmFirst, CalmLast int

	rates   *rates
	horizon int
	// fixed is the part of the cost that no start changes.
	fixed, left, speed float64
}

// Mode returns the run in one of the job's places, after a pause if the job is running.
func (j *Job) Mode(pause, place int) Mode {
	at := &j.Places[place]
	m := Mode{
		rates: &j.rates, horizon: j.problem.Horizon, Earliest: at.Copy, CalmLast: None,
		left: j.workLeft(pause), speed: j.problem.Pools[at.Pool].Speed, fixed: at.entryCost,
	}
	if pause != None {
		m.Earliest += j.HeldUntil(pause)
		m.fixed += j.HeldCost(pause)
	}
	m.Earliest = max(m.Earliest, at.release)
	m.Length = j.restart + max(1, ceil(m.left/m.speed))
	rent := at.rentPerSlot * float64(m.Length)
	m.fixed += rent + model.RentReluctance*max(0, at.late-rent)
	if at.Pool == j.churnPool {
		m.CalmFirst, m.CalmLast = j.churnFirst, j.churnLast
	}
	return m
}

// Cost returns the job's whole cost if the run begins at start. But for churn, it never falls with start.
func (m *Mode) Cost(start int) float64 {
	end := start + m.Length
	cost := m.fixed + m.rates.endCost(end, m.horizon)
	if end > m.horizon {
		cost += m.rates.perHourUndone * max(0, m.left-float64(max(0, m.horizon-start-m.rates.restart))*m.speed)
	}
	if start < m.CalmFirst || start > m.CalmLast {
		cost += m.rates.churn
	}
	return cost
}

// LinearUntil returns the last start up to which Cost is linear from start, and the run either always
// or never ends past the horizon.
func (m *Mode) LinearUntil(start int) int {
	last := m.horizon - 1
	for _, bend := range [...]int{m.horizon - m.Length, m.horizon - m.rates.restart, m.LastOnTime(), m.LastSafe(), m.CalmFirst - 1, m.CalmLast} {
		if bend >= start {
			last = min(last, bend)
		}
	}
	return last
}

// LastOnTime returns the last start that meets the job's deadline.
func (m *Mode) LastOnTime() int { return m.rates.lateFrom - 1 - m.Length }

// LastSafe returns the last start that keeps clear of the job's deadline and its margin.
func (m *Mode) LastSafe() int {
	if m.rates.marginPerSlot == 0 {
		return m.LastOnTime()
	}
	return floor(m.rates.marginFrom) - m.Length
}
