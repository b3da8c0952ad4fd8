package gain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
	"dayahead/planner/internal/steer"
)

// The node has 6 free GPUs, but the running job and an occupant leave too few CPUs for the urgent job.
func TestAPauseThatFreesCPUsGains(t *testing.T) {
	const slot, hour = model.Duration(5 * time.Minute), model.Duration(time.Hour)
	now, node := time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC), []string{"n"}
	cpus := func(n int64) model.Resources { return model.Resources{model.MilliCPUs: 1000 * n} }
	pool := model.Pool{Name: "p", GPUType: "a100", GPUsPerNode: 8, Resources: cpus(64), Racks: []model.Rack{{Name: "r", Nodes: node}}}
	s := &model.Snapshot{
		Version: model.Version, Now: now, GPUTypes: map[string]model.GPUType{"a100": {MemoryGB: 80, Speed: 1}},
		Sites: []model.Site{{Name: "s", Copy: model.Copy{GBPerHour: 1}, Pools: []model.Pool{pool}}},
		Policy: model.Policy{
			Horizon: 24 * hour, Slot: slot, Classes: map[string]model.Class{"c": {Value: 1, Late: 1000}},
			Pause: model.PausePolicy{Window: hour, Checkpoint: slot, Restart: slot},
		},
		Occupants: []model.Occupant{{Nodes: node, From: now, Until: now.Add(48 * time.Hour), Resources: cpus(16)}},
		Jobs: []model.Job{
			{ID: "long", Class: "c", Nodes: 1, GPUsPerNode: 2, Needs: cpus(32), Work: 20 * hour, Checkpoint: true, Running: &model.Running{Pool: "p", Nodes: node}},
			{ID: "urgent", Class: "c", Nodes: 1, GPUsPerNode: 1, Needs: cpus(32), Work: hour, Deadline: now.Add(2 * time.Hour)},
		},
	}
	long, urgent := &s.Jobs[0], &s.Jobs[1]
	state := &model.State{Sites: s.Sites, Occupants: s.Occupants, Jobs: []model.Observed{
		{Phase: model.PhaseRunning, Nodes: 1, GPUsPerNode: 2, Needs: long.Needs, Holds: []model.Hold{{Node: "n", GPUs: 2}}},
		{Phase: model.PhaseWaiting, Nodes: 1, GPUsPerNode: 1, Needs: urgent.Needs},
	}}
	e, err := New(steer.View{Now: now, Snapshot: s, States: []*model.State{state}, Jobs: []steer.Job{
		{Observed: &state.Jobs[0], Planned: long, Entry: model.Entry{Pause: now, Pool: "p", Start: now.Add(65 * time.Minute)}},
		{Observed: &state.Jobs[1], Planned: urgent, Home: []string{"p"}, Entry: model.Entry{Pool: "p", Start: now.Add(5 * time.Minute)}},
	}}, func(state *model.State, now time.Time) *play.Cluster { return play.New(state, play.Setting{Now: now}) })
	require.NoError(t, err)
	verdict := e.Weigh(Move{Jobs: []*model.Job{urgent, long}})
	assert.Greater(t, verdict.Gain, 900.0)
	assert.Same(t, urgent, verdict.Winner)
}
