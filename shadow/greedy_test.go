package shadow

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// greedyRuns returns each run as its job, pool, start and end in minutes, and outcome.
func greedyRuns(t *testing.T, s *sim.Scenario) []string {
	t.Helper()
	log := replayed(t, s, PolicyGreedy).Policies[0].log
	var runs []string
	for _, r := range log.Runs {
		runs = append(runs, fmt.Sprintf("%s %s %.0f-%.0f %s",
			log.Jobs[r.Job].ID, r.Pool.Name, r.Start.Sub(epoch).Minutes(), r.End.Sub(epoch).Minutes(), r.Outcome))
	}
	return runs
}

func due(r model.Record, hours float64) model.Record {
	r.Deadline = after(hours)
	return r
}

func pausable(r model.Record) model.Record {
	r.Checkpoint = true
	return r
}

func TestGreedyGoesByDeadline(t *testing.T) {
	s := onGPUs(t, 8, record("first", 0, 8, time.Hour), record("none", 0.1, 8, time.Hour),
		due(record("later", 0.2, 8, time.Hour), 30), due(record("sooner", 0.3, 8, time.Hour), 20))
	assert.Equal(t, []string{"first gpu 0-60 done", "sooner gpu 60-120 done", "later gpu 120-180 done", "none gpu 180-240 done"}, greedyRuns(t, s))
}

func TestGreedyPausesForAnUrgentJobAndPaysTheDelays(t *testing.T) {
	s := onGPUs(t, 8, pausable(record("long", 0, 8, 10*time.Hour)), due(record("urgent", 1, 8, time.Hour), 3))
	assert.Equal(t, []string{"long gpu 0-65 paused", "urgent gpu 65-125 done", "long gpu 125-670 done"}, greedyRuns(t, s))
}

func TestGreedyPausesASmallJobForAGang(t *testing.T) {
	s := onGPUs(t, 64, pausable(record("small", 0, 1, 10*time.Hour)), record("gang", 1, 64, time.Hour))
	assert.Equal(t, []string{"small gpu 0-65 paused", "gang gpu 65-125 done", "small gpu 125-670 done"}, greedyRuns(t, s))
}

func TestGreedyWaitsForTheCopyToAnotherSiteAndRentsLast(t *testing.T) {
	s := twoSites(t)
	job := func(r model.Record, site string) sim.Job {
		r.Class, r.Site = "batch", site
		return sim.Job{Record: r, Data: site, Rent: !r.Deadline.IsZero(), AnySite: !r.Deadline.IsZero()}
	}
	// The north's data takes 12 minutes to copy, and the cloud 10 to boot.
	urgent := job(due(record("urgent", 1, 16, time.Hour), 4), "north")
	s.Jobs = []sim.Job{job(record("a", 0, 32, 20*time.Hour), "north"), urgent}
	assert.Contains(t, greedyRuns(t, s), "urgent south 72-102 done")
	s.Jobs = append(s.Jobs, job(record("b", 0, 16, 20*time.Hour), "south"))
	assert.Contains(t, greedyRuns(t, s), "urgent cloud 72-142 done")
}
