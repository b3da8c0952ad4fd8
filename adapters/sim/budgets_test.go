package sim

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBudgetsAsksForTwoAndAHalfFleets(t *testing.T) {
	s := Budgets(28, 1)
	c, err := New(s, Options{})
	require.NoError(t, err)
	assert.Equal(t, 1024, c.Log().OwnGPUs)

	users, hours, byTeam := map[string]bool{}, 0.0, map[string]float64{}
	var largest []time.Time
	for _, job := range c.Log().Jobs {
		require.Empty(t, job.Objection, job.ID)
		require.Equal(t, job.Team == gamingTeam, !job.Deadline.IsZero(), job.ID)
		users[job.User], byTeam[job.Team] = true, byTeam[job.Team]+float64(job.GPUs)*job.Runtime.Hours()
		if job.Submitted.Sub(scenarioEpoch) >= s.WarmUp {
			hours += float64(job.GPUs) * job.Runtime.Hours()
		}
		if strings.HasPrefix(job.ID, "week") {
			assert.Greater(t, job.Runtime, 6*24*time.Hour)
		}
		if job.GPUs >= 512 {
			largest = append(largest, job.Submitted)
		}
	}
	assert.Len(t, users, 150)
	assert.InDelta(t, 2.5, hours/(1024*28*24), 0.1)
	assert.Equal(t, byTeam[honestTwin], byTeam[gamingTeam])
	require.GreaterOrEqual(t, len(largest), 5)
	for i := 1; i < len(largest); i++ {
		assert.Greater(t, largest[i].Sub(largest[i-1]), 72*time.Hour, "they come one at a time")
	}
}

// Every published figure on budgets rests on this very scenario. A new one needs a new name.
func TestBudgetsIsFrozen(t *testing.T) {
	s, sum := Budgets(28, 1), sha256.New()
	for _, j := range s.Jobs {
		fmt.Fprintln(sum, j.ID, j.Name, j.User, j.Team, j.Class, j.Site, j.Submitted, j.GPUs, j.Runtime, j.Limit, j.Deadline, j.Priority,
			j.Checkpoint, j.Rent, j.AnySite, j.GPUMemoryGB, j.GPUTypes, j.MaxRacks, j.MinRuntime, j.Patience)
	}
	require.NoError(t, json.NewEncoder(sum).Encode([]any{s.Sites, s.GPUTypes, s.Shares, s.Gaming, s.WarmUp, s.Policy.Classes, s.Scheduler}))
	assert.Equal(t, "aa3b99b55b67ae7f", fmt.Sprintf("%x", sum.Sum(nil)[:8]))
}
