package shadow_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
)

// idleCluster has room for every job at once, so each planned start is the cycle's own time.
type idleCluster struct{ jobs []model.Observed }

func (c *idleCluster) Read(context.Context, time.Time) (model.State, error) {
	pool := model.Pool{Name: "p", GPUType: "a100", GPUsPerNode: 8, Racks: []model.Rack{{Name: "r", Nodes: []string{"n"}}}}
	return model.State{Sites: []model.Site{{Name: "s", Pools: []model.Pool{pool}}}, Jobs: c.jobs}, nil
}

func expectedAt(id string, hours float64) model.Observed {
	return model.Observed{
		ID: model.JobID{ID: id, Submitted: noon}, Phase: model.PhaseWaiting, Nodes: 1, GPUsPerNode: 1,
		Limit: time.Hour, LimitKind: model.LimitSet, ExpectedStart: hoursOn(hours),
	}
}

func ranFrom(id string, started, ended float64) model.Observed {
	o := expectedAt(id, never)
	o.Phase, o.Started, o.Ended = model.PhaseEnded, hoursOn(started), hoursOn(ended)
	return o
}

func TestReviewHoldsForecastsAgainstRealStarts(t *testing.T) {
	cluster, config := &idleCluster{}, planner.DefaultConfig()
	config.Iterations, config.Threads = 50, 1
	p, err := planner.New(t.Context(), config, planner.InMemory, planner.Cluster{Name: "c", Reader: cluster})
	require.NoError(t, err)
	defer p.Close()
	cycle := func(hours float64, jobs ...model.Observed) {
		cluster.jobs = jobs
		_, err := p.Step(t.Context(), hoursOn(hours))
		require.NoError(t, err)
	}
	reused := ranFrom("reused", 3, 4)
	reused.ID.Submitted = hoursOn(2)

	cycle(0, expectedAt("a", 2), expectedAt("b", never), expectedAt("unestimated", never), expectedAt("cancelled", 1), expectedAt("reused", 1))
	cycle(1, ranFrom("a", 0.5, 0.75), expectedAt("b", 5), ranFrom("unestimated", 0.05, 1), ranFrom("cancelled", 0.5, 0.5))
	cycle(5, ranFrom("b", 4, 5), reused)

	h, err := shadow.Review(t.Context(), p, noon)
	require.NoError(t, err)
	minutes := func(n int) model.Duration { return model.Duration(time.Duration(n) * time.Minute) }
	assert.Equal(t, shadow.StartError{Jobs: 2, Median: minutes(30), P90: minutes(240), Bias: minutes(-135)}, h.Plan, "b counts by its first forecast")
	assert.Equal(t, shadow.StartError{Jobs: 2, Median: minutes(60), P90: minutes(90), Bias: minutes(75)}, h.Scheduler)
	assert.Len(t, h.Started, 3)
	assert.Equal(t, 2, h.NotStarted)
	assert.Equal(t, 1, h.InRange, "only one started within minutes of a start that nothing could delay")
	assert.InDelta(t, 1.0/3, h.HitRate, 1e-9)
	assert.Contains(t, h.String(), "Dayahead was off by a median of 30m (p90 4h) and the scheduler by 1h (p90 1h30m)")

	h, err = shadow.Review(t.Context(), p, hoursOn(1))
	require.NoError(t, err)
	assert.Equal(t, []int{2, 0}, []int{h.Cycles, len(h.Started)})
}
