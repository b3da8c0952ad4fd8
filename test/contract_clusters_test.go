//go:build e2e

package test_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/test/slurmlab"
)

// order is a job on whole nodes. The simulator ends it after so many seconds, and a lab when told to.
type order struct {
	name, gpuType string
	nodes         int
	limit         time.Duration
	seconds       int
	checkpoints   bool
}

// stage is a cluster with four nodes of h100 and four of a100, to which jobs have been submitted in order.
type stage struct {
	*hand
	id map[string]string
	// now is the cluster's time, tick lets a little of it pass, and end lets a running job end.
	now  func() time.Time
	tick func()
	end  func(name string)
}

// await lets time pass until a job is as wanted.
func (s *stage) await(name string, wanted func(model.Observed) bool) model.Observed {
	s.t.Helper()
	for limit := s.now().Add(90 * time.Second); ; s.tick() {
		job := s.job(s.id[name])
		if wanted(job) {
			return job
		}
		require.True(s.t, s.now().Before(limit), "gave up waiting for %s: %+v", name, job)
	}
}

func running(o model.Observed) bool { return o.Phase == model.PhaseRunning }

func simulated(t *testing.T, orders ...order) *stage {
	start := time.Date(2026, time.March, 3, 9, 0, 0, 0, time.UTC)
	scenario := &sim.Scenario{Policy: planner.DefaultConfig().Policy, Scheduler: sim.DefaultScheduler(), GPUTypes: map[string]model.GPUType{}}
	scenario.Policy.Pause.Checkpoint, scenario.Scheduler.Interval = model.Duration(2*time.Second), 5*time.Second
	site := model.Site{Name: "site1", Copy: model.Copy{GBPerHour: 1000}}
	for i, gpuType := range []string{"h100", "a100"} {
		rack := model.Rack{Name: fmt.Sprint("rack", i+1)}
		for n := range 4 {
			rack.Nodes = append(rack.Nodes, fmt.Sprintf("r%dn%d", i+1, n+1))
		}
		scenario.GPUTypes[gpuType] = model.GPUType{MemoryGB: 80, Speed: 1}
		site.Pools = append(site.Pools, model.Pool{Name: "8x" + gpuType, GPUType: gpuType, GPUsPerNode: 8, Racks: []model.Rack{rack}})
	}
	scenario.Sites = []model.Site{site}
	s := &stage{id: map[string]string{}}
	for _, o := range orders {
		job := sim.Job{Record: model.Record{
			ID: o.name, GPUs: 8 * o.nodes, Submitted: start, Runtime: time.Duration(o.seconds) * time.Second, Limit: o.limit,
			Class: "batch", Checkpoint: o.checkpoints,
		}}
		if o.gpuType != "" {
			job.GPUTypes = []string{o.gpuType}
		}
		scenario.Jobs, s.id[o.name] = append(scenario.Jobs, job), o.name
	}
	cluster, err := sim.New(scenario, sim.Options{})
	require.NoError(t, err)
	cluster.Advance(start)
	s.hand = &hand{t: t, reader: cluster, levers: sim.NewWriter(cluster)}
	s.now, s.tick = cluster.Now, func() { cluster.Advance(cluster.Now().Add(time.Second)) }
	s.end = func(name string) {
		for slices.ContainsFunc(s.all(name), running) {
			s.tick()
		}
	}
	return s
}

func onLab(lab *slurmlab.Lab) func(*testing.T, ...order) *stage {
	return func(t *testing.T, orders ...order) *stage {
		emptyAfter(t, lab)
		s := &stage{hand: steer(t, lab, slurm.Options{}), id: map[string]string{}}
		s.now, s.tick = func() time.Time { return in(0) }, func() { time.Sleep(500 * time.Millisecond) }
		s.end = func(name string) {
			lab.Run(t, slurmlab.Alice, "scancel "+s.id[name])
			lab.AwaitState(t, s.id[name], "CANCELLED")
		}
		for _, o := range orders {
			options := fmt.Sprintf("-N %d -t %.0f --gres=gpu:8", o.nodes, o.limit.Minutes())
			if o.gpuType != "" {
				options = fmt.Sprintf("-N %d -t %.0f --gres=gpu:%s:8", o.nodes, o.limit.Minutes(), o.gpuType)
			}
			if o.checkpoints {
				options += " " + lab.Checkpointing(t, o.name, o.seconds)
			}
			if s.id[o.name] = lab.Submit(t, slurmlab.Alice, options); o.checkpoints {
				lab.Await(t, "cat "+o.name+".log", "from 0")
			}
		}
		return s
	}
}
