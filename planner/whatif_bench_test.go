package planner

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/solver"
)

// tuesday returns a planner whose latest plan is one of bench/snapshots/tuesday.json.
func tuesday(b *testing.B) (*Planner, *Cycle) {
	file, err := os.Open("../bench/snapshots/tuesday.json")
	require.NoError(b, err)
	defer file.Close()
	s, err := model.ReadSnapshot(file)
	require.NoError(b, err)
	plan, err := solver.Solve(b.Context(), s, solver.Options{Threads: 1, Iterations: 15000})
	require.NoError(b, err)
	config := DefaultConfig()
	config.Policy, config.GPUTypes, config.DefaultClass = s.Policy, s.GPUTypes, "batch"
	p := start(b, config, InMemory)
	c := &Cycle{Summary: Summary{At: s.Now, Clusters: []string{""}}, States: []model.State{{Sites: s.Sites}}, Snapshot: &s, Plan: &plan}
	p.planned.Store(c)
	return p, c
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
	pool, node := poolsOf(c.Snapshot)[due.Running.Pool], due.Running.Nodes[0]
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
