package view

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner"
)

var morning = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

func hours(n int) time.Time { return morning.Add(time.Duration(n) * time.Hour) }

// day builds a cycle of six hourly slots on two own nodes, a and b, and a spot one, c, at another site. Each has 8 GPUs.
type day struct{ planner.Cycle }

func newDay() *day {
	site := func(name string, rent *model.Rent, nodes ...string) model.Site {
		return model.Site{Name: name, Copy: model.Copy{GBPerHour: 100}, Pools: []model.Pool{
			{Name: name, GPUType: "A100", GPUsPerNode: 8, Rent: rent, Racks: []model.Rack{{Name: "r", Nodes: nodes}}},
		}}
	}
	return &day{planner.Cycle{Plan: &model.Plan{}, Snapshot: &model.Snapshot{
		Now: morning, GPUTypes: map[string]model.GPUType{"A100": {Speed: 1}},
		Policy: model.Policy{Horizon: model.Duration(6 * time.Hour), Slot: model.Duration(time.Hour), Pause: model.PausePolicy{Checkpoint: model.Duration(time.Minute)}},
		Sites:  []model.Site{site("own", nil, "a", "b"), site("cloud", &model.Rent{Spot: true}, "c")},
	}}}
}

func (d *day) waiting(id string, work int) *model.Job {
	d.Snapshot.Jobs = append(d.Snapshot.Jobs, model.Job{ID: id, Nodes: 1, GPUsPerNode: 8, Work: model.Duration(hours(work).Sub(morning))})
	return &d.Snapshot.Jobs[len(d.Snapshot.Jobs)-1]
}

func (d *day) running(id string, work int) {
	d.waiting(id, work).Running = &model.Running{Pool: "own", Nodes: []string{"a"}}
}

func (d *day) starts(id string, hour int, pool, node string) *model.Entry {
	d.Plan.Jobs = append(d.Plan.Jobs, model.Entry{ID: id, Start: hours(hour), Pool: pool, Nodes: []string{node}})
	return &d.Plan.Jobs[len(d.Plan.Jobs)-1]
}

func TestEachGPUCountsOnce(t *testing.T) {
	d := newDay()
	d.running("old", 2)
	d.Snapshot.Blocks = []model.Block{
		{Nodes: []string{"a", "b"}, From: hours(1), Until: hours(3)}, {Nodes: []string{"b"}, From: hours(2), Until: hours(4), GPUs: 2},
	}
	u := NewTimeline(&d.Cycle).Plan
	assert.Equal(t, 16, u.Capacity)
	assert.Equal(t, []int{8, 8, 0, 0, 0, 0}, u.Own)
	assert.Equal(t, []int{0, 8, 16, 2, 0, 0}, u.Blocked)
}

func TestTheSchedulerAlonePausesNothingAndKeepsItsOwnStarts(t *testing.T) {
	d := newDay()
	d.running("old", 4)
	d.starts("old", 3, "own", "a").Pause = hours(0)
	d.waiting("new", 1).Data = &model.Data{GB: 150, Sites: []string{"own"}}
	d.starts("new", 3, "cloud", "c")
	d.States = []model.State{{Jobs: []model.Observed{{ID: model.JobID{ID: "new"}, ExpectedStart: hours(5), ExpectedNodes: []string{"b"}}}}}
	timeline := NewTimeline(&d.Cycle)
	assert.Equal(t, []int{8, 0, 0, 8, 8, 8}, timeline.Plan.Own)
	assert.Equal(t, []int{0, 0, 0, 8, 0, 0}, timeline.Plan.Spot)
	assert.Equal(t, []int{8, 8, 8, 8, 0, 8}, timeline.Scheduler.Own)
	assert.Equal(t, &Copy{150, hours(1), hours(3)}, timeline.Jobs[1].Copy)
	assert.True(t, timeline.Jobs[1].Rented && timeline.Jobs[1].Differs)
}

func TestTheScoreSaysWhatChangedAndWhy(t *testing.T) {
	before, after := newDay(), newDay()
	before.running("short", 5)
	for _, d := range []*day{before, after} {
		d.waiting("slips", 1)
		d.waiting("stays", 1)
		d.starts("stays", 2, "own", "a")
	}
	before.starts("slips", 0, "own", "b")
	after.starts("slips", 4, "own", "a").Reason = "b is down"
	after.waiting("new", 1)
	after.Snapshot.Blocks = []model.Block{{Nodes: []string{"b"}, From: morning, Until: hours(6), Reason: "down: no power"}}
	after.Plan.Prices = map[string][]float64{"own": {1, 2, 0, 0, 0, 0}}

	score := NewScore(NewPlan(&after.Cycle), NewPlan(&before.Cycle))
	assert.Equal(t, Causes{Submitted: 1, Ended: 1, EndedEarly: 1, NodesDown: 1}, score.Causes)
	require.Len(t, score.Changes, 1)
	assert.Equal(t, []string{"slips", "later", "b is down"}, []string{score.Changes[0].ID, score.Changes[0].Kind, score.Changes[0].Reason})
	assert.Equal(t, []Price{{Pool: "own", Hourly: []float64{1, 2, 0, 0, 0, 0}, RackGPUs: 16, RackWorth: 48}}, score.Prices)
}

func TestARunThatIsStoppedLetsGoAfterItsCheckpoint(t *testing.T) {
	d := newDay()
	d.waiting("filler", 20).Deadline = hours(10)
	d.starts("filler", 1, "own", "a").Stop = hours(3)
	timeline := NewTimeline(&d.Cycle)
	job := timeline.Jobs[0]
	assert.Equal(t, []int{0, 8, 8, 8, 0, 0}, timeline.Plan.Own)
	assert.Equal(t, []time.Time{hours(3), hours(4)}, []time.Time{job.Stop, job.Planned.End})
	assert.True(t, job.Late, "the end of that run is not the job's")
	assert.False(t, job.Deferred())
	assert.Equal(t, 1, NewSummary(&d.Cycle, timeline).Paused)
}

func TestAJobThatThePlanStartsNowUsesNoGPUYet(t *testing.T) {
	d := newDay()
	d.Snapshot.Blocks = []model.Block{{Nodes: []string{"b"}, From: morning, Until: hours(2), GPUs: 3, InUse: true}}
	d.waiting("j", 2)
	d.starts("j", 0, "own", "a")
	timeline := NewTimeline(&d.Cycle)
	assert.Equal(t, 11, timeline.Plan.Own[0])
	assert.Equal(t, 3, timeline.InUse)

	d = newDay()
	d.running("j", 2)
	assert.Equal(t, 8, NewTimeline(&d.Cycle).InUse)
}

func TestGPUsOfJobsThatAreLeftAloneAreInUse(t *testing.T) {
	d := newDay()
	d.Snapshot.Blocks = []model.Block{
		{Nodes: []string{"a", "b"}, From: morning, Until: hours(2), GPUs: 3, InUse: true}, {Nodes: []string{"b"}, From: hours(1), Until: hours(3)},
	}
	u := NewTimeline(&d.Cycle).Plan
	assert.Equal(t, []int{6, 6, 0, 0, 0, 0}, u.Own)
	assert.Equal(t, []int{0, 5, 8, 0, 0, 0}, u.Blocked)
}
