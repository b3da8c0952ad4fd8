package daemon

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner"
)

// flakyCluster has an idle node and a job that its scheduler means to start in three hours. It is down for both reads of the second cycle.
type flakyCluster struct{ reads int }

func (c *flakyCluster) Read(context.Context, time.Time) (model.State, error) {
	if c.reads++; c.reads == 2 || c.reads == 3 {
		return model.State{}, errors.New("connection refused")
	}
	return model.State{
		Sites: []model.Site{{Name: "main", Pools: []model.Pool{
			{Name: "own", GPUType: "odd", GPUsPerNode: 8, Racks: []model.Rack{{Name: "r", Nodes: []string{"n"}}}},
		}}},
		Jobs: []model.Observed{{
			ID: model.JobID{ID: "7", Submitted: time.Now()}, Phase: model.PhaseWaiting, GPUs: 8, Nodes: 1, GPUsPerNode: 8,
			Limit: time.Hour, LimitKind: model.LimitSet,
		}, {
			ID: model.JobID{ID: "6", Submitted: time.Now()}, Phase: model.PhaseWaiting, GPUs: 8, Nodes: 1, GPUsPerNode: 8,
			Limit: 10 * time.Hour, LimitKind: model.LimitSet, Priority: 1,
		}},
	}, nil
}

// sharedLog may be read while the loop writes to it.
type sharedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *sharedLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *sharedLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func TestTheLoopKeepsItsScheduleAndItsLastPlan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := planner.DefaultConfig()
		config.Iterations = 1
		p, err := planner.New(t.Context(), config, planner.InMemory, planner.Cluster{Name: "main", Reader: &flakyCluster{}})
		require.NoError(t, err)
		defer p.Close()
		var log sharedLog
		l := New(t.Context(), p, slog.New(slog.NewTextHandler(&log, nil)))
		go func() { assert.NoError(t, l.run(t.Context())) }()

		time.Sleep(time.Second)
		synctest.Wait()
		first := l.Status().Cycle
		require.NotNil(t, first)
		assert.Contains(t, log.String(), "msg=difference job=7 change=earlier")

		time.Sleep(30 * time.Minute)
		assert.ErrorContains(t, l.Status().Failure, "connection refused")
		assert.Same(t, first, l.Status().Cycle)

		time.Sleep(30 * time.Minute)
		synctest.Wait()
		assert.NoError(t, l.Status().Failure)
		assert.Equal(t, time.Hour, l.Status().Cycle.At.Sub(first.At))
		assert.Equal(t, 2, strings.Count(log.String(), "msg=planned"))
		assert.Equal(t, 1, strings.Count(log.String(), "not in the catalogue"), "a warning is logged once")
		assert.NotNil(t, New(t.Context(), p, l.log).Status().Cycle, "a restart shows the stored plan")
	})
}
