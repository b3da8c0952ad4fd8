package sim

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFiveSitesHas863JobsADayAndAllCanRun(t *testing.T) {
	s := FiveSites(5, 1)
	c, err := New(s, Options{})
	require.NoError(t, err)
	assert.Equal(t, 9728, c.Log().OwnGPUs)

	noon, perDay := scenarioEpoch.Add(84*time.Hour), map[string]int{}
	for _, job := range c.Log().Jobs {
		require.Empty(t, job.Objection, job.ID)
		if job.Submitted.Day() == noon.Day() {
			perDay[job.Class]++
		}
	}
	for _, b := range s.Inference {
		if b.From.Before(noon) && b.Until.After(noon) {
			perDay["inference"]++
		}
	}
	assert.Equal(t, map[string]int{"inference": 67, "training": 10, "fine-tuning": 56, "batch": 130, "experiment": 600}, perDay)
}

// Every published gain rests on this very scenario. A new one needs a new name.
func TestFiveSitesIsFrozen(t *testing.T) {
	s, sum := FiveSites(5, 1), sha256.New()
	for _, j := range s.Jobs {
		fmt.Fprintln(sum, j.ID, j.Name, j.User, j.Site, j.Submitted, j.GPUs, j.Runtime, j.Limit, j.Deadline, j.Priority,
			j.Checkpoint, j.Rent, j.AnySite, j.GPUMemoryGB, j.GPUTypes, j.MaxRacks, s.Datasets[j.Data].GB)
	}
	require.NoError(t, json.NewEncoder(sum).Encode([]any{s.Sites, s.GPUTypes, s.Inference, s.Policy.Classes, s.Scheduler}))
	assert.Equal(t, "9fba32edae351295", fmt.Sprintf("%x", sum.Sum(nil)[:8]))
}

func TestFailuresDoNotDependOnTheJobs(t *testing.T) {
	outages := func(seed uint64, jobs int) []Outage {
		s := FiveSites(1, seed)
		s.Jobs = s.Jobs[:jobs]
		s.Jobs[0].Submitted = scenarioEpoch
		c, err := New(s, Options{})
		require.NoError(t, err)
		c.Advance(scenarioEpoch.AddDate(0, 0, 10))
		return c.Log().Outages
	}
	assert.Greater(t, len(outages(1, 1)), 40, "some 25 are down at first, and 5 fail a day")
	assert.Equal(t, outages(1, 1), outages(1, 60))
	assert.NotEqual(t, outages(1, 1), outages(2, 1))
}
