package follow

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/snapshot"
	"dayahead/planner/internal/steer"
)

var nine = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

// ending returns a plan in which one job, which is due in 4 hours, ends after some hours in a pool.
func ending(hours int, pool string) *Plan {
	s := &model.Snapshot{Now: nine, Jobs: []model.Job{{ID: "1", Deadline: nine.Add(4 * time.Hour)}}}
	s.Policy.Slot = model.Duration(5 * time.Minute)
	return &Plan{
		Result: &snapshot.Result{Snapshot: s},
		Plan:   &model.Plan{Jobs: []model.Entry{{ID: "1", Pool: pool, End: nine.Add(time.Duration(hours) * time.Hour)}}},
		index:  map[string]int{"1": 0},
		rented: map[string]bool{"cloud": true},
	}
}

func TestLatenessAndRentAreTroubleOnlyWhenNew(t *testing.T) {
	onTime, late, rented := ending(3, "own"), ending(5, "own"), ending(3, "cloud")
	assert.True(t, late.HasNewTrouble(onTime))
	assert.True(t, rented.HasNewTrouble(onTime))
	assert.False(t, rented.HasNewTrouble(late))
	assert.False(t, onTime.HasNewTrouble(late))
}

func TestAWaitingJobCallsForAReplanOnceASlot(t *testing.T) {
	p := ending(3, "own")
	waiting := steer.Job{Observed: &model.Observed{Phase: model.PhaseWaiting, GPUsPerNode: 8}, Planned: &p.Snapshot.Jobs[0]}
	after := func(minutes int, jobs ...steer.Job) bool {
		return p.NeedsReplan(steer.View{Now: nine.Add(time.Duration(minutes) * time.Minute), Snapshot: p.Snapshot, Jobs: jobs})
	}
	assert.False(t, after(4, waiting))
	assert.True(t, after(5, waiting))
	assert.False(t, after(5), "no job waits")
}

func TestFreedGPUsCountOnceAndOnlyWhileAJobWaits(t *testing.T) {
	running := steer.Job{Observed: &model.Observed{Phase: model.PhaseRunning, GPUs: 8}}
	waiting := steer.Job{Observed: &model.Observed{Phase: model.PhaseWaiting, GPUsPerNode: 8}}
	s := &model.Snapshot{Teams: map[string]model.Team{"vision": {}}}
	var w FreedGPUWatch
	cameFree := func(jobs ...steer.Job) bool {
		return w.CameFree(steer.View{Snapshot: s, Jobs: jobs}, &settings.Sharing{})
	}
	assert.False(t, cameFree(running, running, waiting))
	assert.True(t, cameFree(running, waiting))
	assert.False(t, cameFree(running, waiting))
	assert.False(t, cameFree())
}
