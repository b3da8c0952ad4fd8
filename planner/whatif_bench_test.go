package planner

import (
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
)

// tuesday returns a planner that has planned a cluster with the nodes and the jobs of bench/snapshots/tuesday.json.
func tuesday(b *testing.B) (*Planner, *Cycle) {
	file, err := os.Open("../bench/snapshots/tuesday.json")
	require.NoError(b, err)
	defer file.Close()
	s, err := model.ReadSnapshot(file)
	require.NoError(b, err)
	l := newLab("main")
	l.Sites = s.Sites
	for _, job := range s.Jobs {
		l.job(job.ID, limit(time.Duration(job.Work)), func(o *model.Observed) {
			o.Nodes, o.GPUsPerNode, o.GPUs, o.GPUTypes = job.Nodes, job.GPUsPerNode, job.GPUs(), job.GPUTypes
			o.Tags = map[string]string{"class": job.Class, "checkpoint": strconv.FormatBool(job.Checkpoint)}
			if !job.Deadline.IsZero() {
				o.Tags["deadline"] = job.Deadline.Sub(s.Now).String()
			}
			if job.Running != nil {
				o.Phase, o.Started = model.PhaseRunning, nine
				for _, node := range job.Running.Nodes {
					o.Holds = append(o.Holds, model.Hold{Node: node, GPUs: job.GPUsPerNode})
				}
			}
		})
	}
	config := DefaultConfig()
	config.Policy, config.GPUTypes, config.DefaultClass = s.Policy, s.GPUTypes, "batch"
	config.Threads, config.Iterations = 1, 15000
	p := start(b, config, InMemory, l)
	return p, step(b, p, 0)
}

func BenchmarkQuestions(b *testing.B) {
	p, c := tuesday(b)
	var due, last *model.Job
	for i := range c.Snapshot.Jobs {
		if job := &c.Snapshot.Jobs[i]; job.Running == nil && job.Deadline.IsZero() {
			last = job
		} else if job.Deadline.Sub(c.Plan.Jobs[i].End) > hour && job.Running != nil {
			due = job
		}
	}
	pool, node := cycle.PoolsOf(c.Snapshot)[due.Running.Pool], due.Running.Nodes[0]
	rack := pool.Racks[slices.IndexFunc(pool.Racks, func(r model.Rack) bool { return slices.Contains(r.Nodes, node) })]
	for _, test := range []struct {
		name string
		q    Question
	}{
		{"small job", Question{Submit: &NewJob{GPUs: 1, Limit: model.Duration(10 * minute)}}},
		{"urgent gang", Question{Submit: &NewJob{GPUs: 64, Limit: model.Duration(4 * hour), Tags: map[string]string{"deadline": "6h"}}}},
		{"idle deadline", Question{Deadlines: map[string]time.Time{due.ID: due.Deadline.Add(hour)}}},
		{"lose a node", Question{LoseNodes: []string{node}}},
		{"lose a rack", Question{LoseRacks: []string{pool.Name + "/" + rack.Name}}},
		{"add racks", Question{AddRacks: map[string]int{pool.Name: 2}}},
	} {
		b.Run(test.name, func(b *testing.B) {
			for b.Loop() {
				a, err := p.WhatIf(b.Context(), test.q)
				require.NoError(b, err)
				b.ReportMetric(float64(len(a.Affected)), "affected")
				b.ReportMetric(a.CostChange, "cost")
			}
		})
	}
	b.Run("why", func(b *testing.B) {
		for b.Loop() {
			_, err := p.Why(b.Context(), last.ID)
			require.NoError(b, err)
		}
	})
}
