//go:build e2e

package drills_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/test/pglab"
	"dayahead/web"
)

// steady has a job each hour, for ever the same dozen, which keep four nodes busy and call for steering.
func steady(start time.Time, hours int, policy model.Policy) *sim.Scenario {
	pool := model.Pool{Name: "own", GPUType: "A100", GPUsPerNode: 8, Racks: []model.Rack{{Name: "r", Nodes: []string{"a", "b", "c", "d"}}}}
	s := &sim.Scenario{
		Sites:    []model.Site{{Name: "home", Copy: model.Copy{GBPerHour: 1000}, Pools: []model.Pool{pool}}},
		GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: 1}},
		Policy:   policy, Scheduler: sim.DefaultScheduler(),
	}
	for i := range hours {
		job := model.Record{
			ID: fmt.Sprint(i), Submitted: start.Add(time.Duration(i) * time.Hour), User: fmt.Sprint("user", i%4), Class: "default", Site: "home",
			GPUs: []int{8, 16, 4, 8, 24, 2}[i%6], Runtime: time.Duration([]int{5, 3, 1, 1}[i%4]) * time.Hour, Checkpoint: i%2 == 0,
		}
		if job.Limit = job.Runtime + time.Hour; i%4 == 3 {
			job.Deadline = job.Submitted.Add(3 * time.Hour)
		}
		s.Jobs = append(s.Jobs, sim.Job{Record: job, Priority: 1000})
	}
	return s
}

type lastStatus struct{ atomic.Pointer[web.Status] }

func (s *lastStatus) Status() web.Status { return *s.Load() }

type footprint struct{ kB, goroutines int }

func footprintNow() footprint {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first only sets pools aside.
	runtime.ReadMemStats(&stats)
	return footprint{int(stats.HeapAlloc >> 10), runtime.NumGoroutine()}
}

// growthAlone returns the kB that the simulator adds between two hours, since it keeps a record of each job.
func growthAlone(t *testing.T, s *sim.Scenario, start time.Time, from, to int) (kB int) {
	t.Helper()
	cluster, err := sim.New(s, sim.Options{})
	require.NoError(t, err)
	defer runtime.KeepAlive(cluster)
	for hour := range to {
		if hour == from {
			kB = footprintNow().kB
		}
		cluster.Advance(start.Add(time.Duration(hour) * time.Hour))
		_, err := cluster.Read(t.Context(), cluster.Now().Add(-time.Hour))
		require.NoError(t, err)
	}
	return footprintNow().kB - kB
}

// The other tests are parallel, so this one has the process to itself. Its cycles are hourly. Growth counts once
// the two weeks for which jobs are remembered have passed.
func TestAThousandCyclesLeaveMemoryAndGoroutinesFlat(t *testing.T) {
	const cycles, settled = 1100, 350
	const halfHour = model.Duration(30 * time.Minute)
	config, start := planner.DefaultConfig(), time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	config.Schedule, config.Iterations, config.Threads, config.KeepCycles = "0 * * * *", 20, 2, 48
	config.Tick, config.Policy.Slot, config.DeadManDelay, config.Sharing.Window = halfHour, halfHour, 6*halfHour, 96*halfHour
	simulators := growthAlone(t, steady(start, cycles, config.Policy), start, settled, cycles)
	cluster, err := sim.New(steady(start, cycles, config.Policy), sim.Options{})
	require.NoError(t, err)
	p, err := planner.New(t.Context(), config, pglab.Start(t).Database(t), planner.Cluster{Name: sim.Name, Reader: cluster, Writer: sim.NewWriter(cluster)})
	require.NoError(t, err)
	defer func() { assert.NoError(t, p.Close()) }()
	status := new(lastStatus)
	status.Store(&web.Status{})
	look := serve(t, web.Options{Status: status.Status, Planner: p, Mode: planner.Autonomous})

	seen := map[int]footprint{}
	require.NoError(t, p.Lead(t.Context(), func(ctx context.Context) error {
		for now, done := start, 0; done < cycles; {
			cluster.Advance(now)
			now, err = p.Step(ctx, now)
			require.NoError(t, err)
			if c, _ := p.Latest(ctx); c != status.Status().Cycle {
				status.Store(&web.Status{Cycle: c})
				look("/metrics")
				if done++; done >= settled && (done-settled)%250 == 0 {
					seen[done] = footprintNow()
					t.Logf("after %d cycles: %d kB of heap, %d goroutines", done, seen[done].kB, seen[done].goroutines)
				}
			}
		}
		return nil
	}, func(context.Context) {}))

	last, err := p.Journal(t.Context(), planner.Page{Limit: 1})
	require.NoError(t, err)
	require.Greater(t, last[0].ID, int64(cycles/2), "the soak needs steering")
	growth := seen[cycles].kB - seen[settled].kB
	t.Logf("the heap grew by %d kB, and by %d kB with the simulator alone", growth, simulators)
	assert.Less(t, growth-simulators, 400, "the buffers of a few connections to the store")
	assert.LessOrEqual(t, seen[cycles].goroutines, seen[settled].goroutines+8, "connections to the store come and go")
}

// serve returns a function that asks for a path.
func serve(t *testing.T, o web.Options) func(path string) {
	t.Helper()
	server, err := web.New(o)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- server.Serve(t.Context(), listener) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })
	return func(path string) {
		reply, err := http.Get("http://" + listener.Addr().String() + path)
		require.NoError(t, err)
		defer reply.Body.Close()
		_, err = io.Copy(io.Discard, reply.Body)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, reply.StatusCode)
	}
}
