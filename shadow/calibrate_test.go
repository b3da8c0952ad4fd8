package shadow

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// recordedUnder returns a history whose real starts come from 64 GPUs with some scheduler.
func recordedUnder(t *testing.T, change func(*sim.Scheduler)) []model.Record {
	t.Helper()
	dice := rand.New(rand.NewPCG(3, 4))
	var records []model.Record
	for i := range 500 {
		records = append(records, record(fmt.Sprint(i), float64(i)/2, 1<<dice.IntN(7), time.Duration(5+dice.IntN(130))*time.Minute))
		records[i].User = []string{"heavy", "heavy", "heavy", "light"}[i%4]
	}
	s := onGPUs(t, 64, records...)
	change(&s.Scheduler)
	ladder := replayed(t, s, PolicyScheduler)
	require.Nil(t, ladder.Calibration, "there are no real starts to fit")
	for _, run := range ladder.Policies[0].log.Runs {
		records[run.Job].Started = run.Start
	}
	return records
}

func TestTheFitFindsASchedulerWithoutBackfill(t *testing.T) {
	records := recordedUnder(t, func(s *sim.Scheduler) { s.Backfill = false })
	ladder := replayed(t, onGPUs(t, 64, records...), PolicyScheduler)
	c := ladder.Calibration
	assert.False(t, c.Settings.Backfill)
	assert.Equal(t, c.Real, c.Fitted)
	assert.Less(t, c.Default.Wait.MeanSeconds, 0.8*c.Real.Wait.MeanSeconds)
	assert.Equal(t, c.Real.Wait, ladder.Policies[0].Wait, "the ladder runs with the fitted settings")
	assert.Empty(t, ladder.Warnings())
}

func TestTheFitFindsThatLargeJobsGoFirst(t *testing.T) {
	records := recordedUnder(t, func(s *sim.Scheduler) { s.SizeWeight = 5000 })
	c := replayed(t, onGPUs(t, 64, records...), PolicyScheduler).Calibration
	assert.Positive(t, c.Settings.SizeWeight)
	assert.Empty(t, c.Warnings)
}

func TestAPoorFitIsWarnedOf(t *testing.T) {
	records := recordedUnder(t, func(*sim.Scheduler) {})
	for i := range records {
		records[i].Started = records[i].Started.Add(48 * time.Hour)
	}
	warnings := replayed(t, onGPUs(t, 64, records...), PolicyScheduler).Warnings()
	require.Len(t, warnings, 2)
	assert.Contains(t, warnings[0], "% busy, and was really")
	assert.Contains(t, warnings[1], "the p90 wait is")
}

func TestTheLimitsOfAGoodFit(t *testing.T) {
	load := func(busy, p90 float64) Load { return Load{Busy: busy, Wait: Waits{P90Seconds: p90}} }
	assert.Empty(t, load(0.819, 1190).warningsAgainst(load(0.8, 1000)))
	assert.Len(t, load(0.821, 1210).warningsAgainst(load(0.8, 1000)), 2)
	assert.Len(t, load(0.779, 790).warningsAgainst(load(0.8, 1000)), 2)
	assert.Empty(t, load(0.8, 0).warningsAgainst(load(0.8, 8)), "seconds are below what the model resolves")
}

func TestTheFitFindsFairShare(t *testing.T) {
	records := recordedUnder(t, func(s *sim.Scheduler) { s.AgeWeight, s.FairShareWeight = 100_000, 1_000_000 })
	c := replayed(t, onGPUs(t, 64, records...), PolicyScheduler).Calibration
	assert.Equal(t, int64(1_000_000), c.Settings.FairShareWeight)
	assert.Equal(t, c.Real, c.Fitted)
}
