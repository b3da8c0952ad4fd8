package shadow

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// contested has two nodes. Team a takes both at once, and b wants one of them an hour later.
func contested(t *testing.T) *sim.Scenario {
	job := func(id, team string, at float64, gpus int, runs time.Duration) model.Record {
		return model.Record{ID: id, Team: team, Submitted: after(at), GPUs: gpus, Runtime: runs, Limit: runs, Checkpoint: true}
	}
	s, err := sim.OnGPUs([]model.Record{
		job("a1", "a", 0, 8, 10*time.Hour), job("a2", "a", 0, 8, 10*time.Hour), job("b1", "b", 1, 8, 8*time.Hour),
		job("gives up", "b", 1, 16, time.Hour), job("debug", "a", 9.5, 2, 15*time.Minute), job("last", "a", 20, 1, time.Hour),
	}, 16)
	require.NoError(t, err)
	s.Shares, s.Gaming = []model.Share{{Name: "a", Weight: 1}, {Name: "b", Weight: 1}}, sim.Gaming{Team: "a", Twin: "b"}
	s.Jobs[0].MinRuntime, s.Jobs[1].MinRuntime, s.Jobs[3].Patience = 4*time.Hour, 4*time.Hour, 2*time.Hour
	return s
}

func TestFairnessIsAsWorkedOutByHand(t *testing.T) {
	f := replayed(t, contested(t), PolicyScheduler).Policies[0].Fairness
	assert.Equal(t, []OwedShare{{"a", 0.5, 160.5, 112.25, 160.5}, {"b", 0.5, 80, 80, 64}}, f.Shares)
	assert.InDelta(t, (112.25+64)/(112.25+80), f.OwedDelivered, 1e-9)
	assert.Equal(t, [2]float64{1, 1}, [2]float64{f.Occupancy, f.Useful})
	assert.InDelta(t, 11, f.LullHours, 1e-9)
	assert.InDelta(t, 6*0.25/(16*11), f.Fragmentation, 1e-9)
	assert.Equal(t, [2]float64{1800, 9}, [2]float64{f.DebugWaitP90Seconds, f.LargestWaitHours})
	assert.InDelta(t, 160.5/64-1, f.GamingGain, 1e-9)
	assert.Equal(t, 1, f.Withdrawn)
}

func TestOnlyPoliciesWithBudgetsKeepTheContract(t *testing.T) {
	s := contested(t)
	s.Jobs[2].Class, s.Jobs[2].Deadline = "deadline", after(10)
	for _, rung := range replayed(t, s).Policies {
		switch rung.Name {
		case PolicyGreedy:
			assert.Positive(t, rung.PausedInsideMinRuntime)
		case PolicyFairShare, PolicyDayahead:
			assert.Positive(t, rung.Pauses, rung.Name)
			assert.Zero(t, rung.PausedInsideMinRuntime, rung.Name)
			assert.GreaterOrEqual(t, rung.Shares[1].Delivered, 64.0, rung.Name)
			assert.Less(t, rung.Useful, rung.Occupancy, rung.Name)
		}
	}
	_, err := Replay(t.Context(), twoSites(t), ReplayOptions{Policies: []string{PolicyFairShare}})
	require.ErrorContains(t, err, "needs budgets")
}
