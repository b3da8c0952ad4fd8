package shadow

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// longThenShort has, on each of 21 days, a long job and then three short ones that queue behind a first one.
func longThenShort() (records []model.Record) {
	for day := range 21 {
		add := func(user string, minutes int, runtime time.Duration) {
			r := record(fmt.Sprint(user, day, "-", minutes), float64(24*day)+float64(minutes)/60, 8, runtime)
			r.User = user
			records = append(records, r)
		}
		add("early", 0, time.Hour)
		add("long", 15, 6*time.Hour)
		for i := range 3 {
			add("short", 30+i, 30*time.Minute)
		}
	}
	return records
}

func TestAReplayShowsWhoPaysForAGain(t *testing.T) {
	ladder := replayed(t, onGPUs(t, 8, longThenShort()...), PolicyScheduler, PolicySorted)
	sorted := ladder.Policies[1]
	assert.Nil(t, ladder.Policies[0].Delays)
	assert.Equal(t, &Delays{Jobs: 21, Sooner: 63, Owners: []OwnerDelays{{Owner: "long", Jobs: 21, Later: 21, LongestDelaySeconds: 5400}}}, sorted.Delays)
	assert.Equal(t, []string{"long", "21", "21", "0", "1.5h"}, ladder.DelayTable()[1])

	require.Len(t, sorted.Weeks, 3)
	assert.Contains(t, ladder.DifferenceTable(), []string{"Mean wait", "-76%"})
	assert.Contains(t, ladder.DifferenceTable(), []string{"  by week", "-76% to -76%"})
}

func TestSortedIsTheBestOfItsOrders(t *testing.T) {
	rung := replayed(t, twoSites(t), PolicySorted).Policies[0]
	require.Len(t, rung.Sorted, 6)
	products := map[float64]bool{}
	for _, s := range rung.Sorted {
		products[s.MeanWaitSeconds*s.WaitByGPUsSeconds] = true
		assert.GreaterOrEqual(t, s.MeanWaitSeconds*s.WaitByGPUsSeconds, rung.Wait.MeanSeconds*rung.WaitByGPUsSeconds, s.Order)
	}
	assert.Greater(t, len(products), 3, "the orders differ")
}

func TestEDFPutsADeadlineFirst(t *testing.T) {
	s := onGPUs(t, 8, record("first", 0, 8, time.Hour), record("long", 0.1, 8, 9*time.Hour), due(record("urgent", 0.2, 8, time.Hour), 3))
	ladder := replayed(t, s, PolicyScheduler, PolicyEDF)
	assert.Equal(t, 1, ladder.Policies[0].Missed)
	assert.Zero(t, ladder.Policies[1].Missed)
}
