package cycle

import (
	"maps"
	"time"

	"dayahead/internal/outlook"
)

// Range is a forecast time. Four times in five, the real one lies from Earliest to Latest. Planned is the expected
// time, which need not be the plan's.
type Range struct {
	Earliest time.Time `json:"earliest"`
	Planned  time.Time `json:"planned"`
	Latest   time.Time `json:"latest"`
}

// RangeOf converts a forecast.
func RangeOf(r outlook.Range) Range { return Range{r.Earliest, r.Expected, r.Latest} }

// Outlook is when a job is expected to start and end. A job that keeps running has no Start.
type Outlook struct{ Start, End Range }

// Outlooks returns an outlook, by job ID, for each job whose start or end is known. A cycle that has no forecasts gives
// the plan's own times, in ranges of no width.
func (c *Cycle) Outlooks() map[string]Outlook {
	if c.Plan == nil {
		return nil
	}
	outlooks := map[string]Outlook{}
	if c.Forecasts == nil {
		for _, e := range c.Plan.Jobs {
			outlooks[e.ID] = Outlook{Range{e.Start, e.Start, e.Start}, Range{e.End, e.End, e.End}}
		}
	} else {
		for _, j := range c.Forecasts.Jobs {
			outlooks[j.ID] = Outlook{RangeOf(j.Start), RangeOf(j.End)}
		}
	}
	maps.DeleteFunc(outlooks, func(_ string, o Outlook) bool { return o.Start.Planned.IsZero() && o.End.Planned.IsZero() })
	return outlooks
}
