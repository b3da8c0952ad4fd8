package shadow

import (
	"time"

	"dayahead/adapters/sim"
)

// period is the time from one moment up to, but not including, another.
type period struct {
	from, until time.Time
	// isLast marks a period that ends with the last submission. It includes its end, and bears the costs beyond it.
	isLast bool
}

func (p period) contains(t time.Time) bool {
	return !t.Before(p.from) && (t.Before(p.until) || p.isLast && t.Equal(p.until))
}

// overlap returns the part of the period that lies between from and until. A zero until means no end.
func (p period) overlap(from, until time.Time) period {
	if from.After(p.from) {
		p.from = from
	}
	if !until.IsZero() && until.Before(p.until) {
		p.until = until
	}
	return p
}

// hours is zero for an empty overlap.
func (p period) hours() float64 { return max(0, p.until.Sub(p.from).Hours()) }

// measuredPeriod returns the time that a scenario's figures cover: from the end of its warm-up to its last submission.
func measuredPeriod(s *sim.Scenario) period {
	first, last := s.Span()
	return period{from: first.Add(min(s.WarmUp, last.Sub(first))), until: last, isLast: true}
}

// days splits the period into stretches of 24 hours. There is at least one, and the last may be shorter.
func (p period) days() []period { return p.split(24*time.Hour, 0) }

// weeks splits the period into stretches of 7 days. There is at least one, and the last takes in a rest of up to half a week.
func (p period) weeks() []period {
	const week = 7 * 24 * time.Hour
	return p.split(week, week/2)
}

// split cuts stretches of a length off the period, for as long as more than shortestRest is then left.
func (p period) split(length, shortestRest time.Duration) []period {
	var stretches []period
	for until := p.from.Add(length); until.Add(shortestRest).Before(p.until); until = until.Add(length) {
		stretches = append(stretches, period{from: p.from, until: until})
		p.from = until
	}
	return append(stretches, p)
}
