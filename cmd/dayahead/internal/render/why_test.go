package render

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/internal/outlook"
	"dayahead/planner"
)

func TestWhyKeepsTheForecastApartFromThePlan(t *testing.T) {
	at := time.Date(2026, 3, 3, 9, 0, 0, 0, time.Local)
	later := planner.Range{Earliest: at.Add(time.Hour), Planned: at.Add(2 * time.Hour), Latest: at.Add(3 * time.Hour)}
	now := planner.Outcome{Pool: "a100", Start: at}
	for want, why := range map[string]planner.Explanation{
		`Starts +Mar 3 11:00 \(from Mar 3 10:00 to Mar 3 12:00\)(?s:.*)Plan, only a proposal +starts Mar 3 09:00 in a100`: {
			State: "waiting", ForecastAt: at, Start: later, Plan: now,
		},
		`Plan +starts (?s:.*)with Dayahead's steering`:          {State: "waiting", ForecastAt: at, Start: later, Plan: now, Steered: true},
		`Starts +unknown: no job has a limit\n`:                 {State: "waiting", ForecastAt: at, Unknown: "no job has a limit"},
		`was made before the job was waiting`:                   {State: "waiting", ForecastAt: at, Start: later},
		`Deadline +Mar 3 11:00, which it may miss`:              {State: "running", ForecastAt: at, End: later, Deadline: later.Planned},
		`Preemption +unlikely, but possible; it would be queue`: {State: "running", ForecastAt: at, Preemption: &outlook.Risk{}},
		`Preemption +likely; it would be cancelled`:             {State: "running", ForecastAt: at, Preemption: &outlook.Risk{Chance: 0.8, Cancels: true}},
		`waiting\n\nPlan +starts .*\n\nThere is no forecast`:    {State: "waiting", Start: later, Plan: now},
	} {
		var text strings.Builder
		Explanation(&text, &why)
		assert.Regexp(t, want, text.String())
	}
}
