package shadow_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
)

var noon = time.Date(2026, 3, 3, 12, 0, 0, 0, time.UTC)

const never = -1000

// hoursOn returns a time so many hours after noon, or none for never.
func hoursOn(hours float64) time.Time {
	if hours == never {
		return time.Time{}
	}
	return noon.Add(time.Duration(hours * float64(time.Hour)))
}

// comparedCycle has the pools a/x and a/y, the rented a/cloud, and b/x, each with one node.
type comparedCycle struct{ planner.Cycle }

func newComparedCycle() *comparedCycle {
	pool := func(name string) model.Pool {
		return model.Pool{Name: name, Racks: []model.Rack{{Nodes: []string{name + "0"}}}}
	}
	cloud := pool("a/cloud")
	cloud.Rent = &model.Rent{PerGPUHour: 3}
	return &comparedCycle{planner.Cycle{
		Summary: planner.Summary{At: noon, Clusters: []string{"a", "b"}},
		States:  []model.State{{Cluster: "a", NodeSets: map[string][]string{"own": {"x0", "y0"}}}},
		Snapshot: &model.Snapshot{Now: noon, Policy: planner.DefaultConfig().Policy,
			Sites: []model.Site{{Pools: []model.Pool{pool("a/x"), pool("a/y"), cloud, pool("b/x")}}}},
		Plan: &model.Plan{},
	}}
}

func (c *comparedCycle) waits(id, pool string, planned, expected float64, expectedNodes ...string) {
	c.States[0].Jobs = append(c.States[0].Jobs, model.Observed{
		ID: model.JobID{Cluster: "a", ID: id}, Phase: model.PhaseWaiting, NodeSet: "own",
		ExpectedStart: hoursOn(expected), ExpectedNodes: expectedNodes,
	})
	c.Snapshot.Jobs = append(c.Snapshot.Jobs, model.Job{ID: "a/" + id})
	c.Plan.Jobs = append(c.Plan.Jobs, model.Entry{ID: "a/" + id, Start: hoursOn(planned), Pool: pool})
}

func (c *comparedCycle) runs(id, resumesIn string, pause float64) {
	c.Snapshot.Jobs = append(c.Snapshot.Jobs, model.Job{ID: "a/" + id, Running: &model.Running{Pool: "a/x"}})
	c.Plan.Jobs = append(c.Plan.Jobs, model.Entry{ID: "a/" + id, Pause: hoursOn(pause), Pool: resumesIn})
}

func TestCompareTimesStarts(t *testing.T) {
	for _, c := range []struct {
		planned, expected float64
		want              shadow.Timing
	}{
		{1, 3, shadow.TimingEarlier}, {3, 1, shadow.TimingLater}, {1, 1.25, shadow.TimingSame}, {0, -5, shadow.TimingSame},
		{never, 20, shadow.TimingLater}, {never, 30, shadow.TimingSame}, {20, 30, shadow.TimingEarlier},
		{1, never, shadow.TimingNoEstimate}, {never, never, shadow.TimingNoEstimate},
	} {
		cycle := newComparedCycle()
		cycle.waits("1", "", c.planned, c.expected)
		assert.Equal(t, c.want, shadow.Compare(&cycle.Cycle).Jobs[0].Timing, "%+v", c)
	}
}

func TestCompareCountsPausesMovesAndRent(t *testing.T) {
	c := newComparedCycle()
	c.waits("stays", "a/x", 1, 1, "x0")
	c.waits("at home", "a/y", 1, never)
	c.waits("other pool", "a/y", 0, 1, "x0")
	c.waits("other cluster", "b/x", 2, 1)
	c.waits("rents", "a/cloud", 0, 9)
	c.runs("runs on", "", never)
	c.runs("pauses", "a/x", 1)
	c.runs("migrates", "a/y", 0)
	comparison := shadow.Compare(&c.Cycle)

	var moved []string
	for _, job := range comparison.Jobs {
		if job.Moved {
			moved = append(moved, job.ID)
		}
	}
	assert.Equal(t, []string{"a/other pool", "a/other cluster", "a/rents", "a/migrates"}, moved)
	assert.Len(t, comparison.Jobs, 7)
	assert.Equal(t, "of 5 waiting jobs the plan starts 2 earlier than the scheduler, 1 later, 1 the same, 1 without an estimate; "+
		"2 paused, 4 moved, 1 rented", comparison.String())
}

func TestCompareAFailedCycle(t *testing.T) {
	assert.Empty(t, shadow.Compare(&planner.Cycle{}).Jobs)
}
