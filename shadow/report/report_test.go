package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
)

func written(t *testing.T, s *sim.Scenario) (*shadow.Ladder, string) {
	t.Helper()
	policies := []string{shadow.PolicyScheduler, shadow.PolicyGreedy}
	ladder, err := shadow.Replay(t.Context(), s, shadow.ReplayOptions{Policies: policies, Planner: planner.DefaultConfig()})
	require.NoError(t, err)
	var page strings.Builder
	require.NoError(t, Write(&page, ladder))
	assert.Contains(t, page.String(), "<b>Simulated</b>")
	// ZgotmplZ is what html/template writes for a value that it refuses.
	for _, never := range []string{"NaN", "Inf", "ZgotmplZ", "<script", "http:", "https:", "src=", "url("} {
		assert.NotContains(t, page.String(), never)
	}
	return ladder, page.String()
}

func TestTheReportOfAScenarioSaysThatItIsFictional(t *testing.T) {
	s := sim.FiveSites(1, 1)
	s.WarmUp = 0
	ladder, page := written(t, s)
	assert.Contains(t, page, "are fictional")
	for _, rung := range ladder.Policies {
		assert.Contains(t, page, "<b>"+wholeNumber(rung.Cost)+"</b>")
		assert.Contains(t, page, rung.Name+", 2 Mar: "+shadow.Percent(rung.Days[1].Busy))
		assert.Contains(t, page, "<td>"+wholeNumber(rung.Teams[3].Cost)+"</td>")
	}
}

func TestTheReportOfAnOddHistory(t *testing.T) {
	at := time.Date(2026, 3, 3, 0, 0, 0, 0, time.UTC)
	s, err := sim.OnGPUs([]model.Record{
		{ID: "a", Submitted: at, Started: at, GPUs: 1, Runtime: time.Hour, Team: "R&D <west>"},
		{ID: "huge", Submitted: at, GPUs: 99, Runtime: time.Hour},
	}, 8)
	require.NoError(t, err)
	_, page := written(t, s)
	for _, want := range []string{"R&amp;D &lt;west&gt;", "(no team)", "job huge can never run", "1 real start,", "greedy costs the same as scheduler"} {
		assert.Contains(t, page, want)
	}
	assert.NotContains(t, strings.ToLower(page), "fictional")
}

func TestTheVerdictAlsoTellsOfALoss(t *testing.T) {
	rung := func(name string, cost float64) shadow.Rung {
		return shadow.Rung{Name: name, Figures: shadow.Figures{Cost: cost}}
	}
	assert.Equal(t, "In this replay, c costs 25.0% less than a, and 50.0% more than b.",
		verdict(&shadow.Ladder{Policies: []shadow.Rung{rung("a", 200), rung("b", 100), rung("c", 150)}}))
}

func TestAnAxisHasRoundStepsAndCoversItsValues(t *testing.T) {
	for _, c := range []struct {
		m                            measure
		least, most, low, step, high float64
	}{
		{onTime, 1, 1, 0.96, 0.01, 1}, {busy, 0.596, 0.952, 0.5, 0.1, 1}, {rent, 3229, 7352, 0, 2000, 8000},
		{p90Wait, 60, 14.7 * 3600, 0, 5 * 3600, 15 * 3600}, {rent, 0, 0.2, 0, 1, 1},
	} {
		low, step, steps := axis(c.m, c.least, c.most)
		assert.InDeltaSlice(t, []float64{c.low, c.step, c.high}, []float64{low, step, low + step*float64(steps)}, 1e-9, c.m.name)
	}
}
