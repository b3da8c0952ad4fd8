package shadow

import (
	"context"

	"dayahead/adapters/sim"
	"dayahead/shadow/internal/siteorder"
)

// SortedBy says how the scheduler did with its queue sorted by one formula.
type SortedBy struct {
	// Order says which jobs go first. Best marks the order whose figures the policy has.
	Order string `json:"order"`
	Best  bool   `json:"best"`
	// The figures are as in [Figures].
	MeanWaitSeconds    float64 `json:"mean_wait_seconds"`
	WaitByGPUsSeconds  float64 `json:"wait_by_gpus_seconds"`
	LongestWaitSeconds float64 `json:"longest_wait_seconds"`
	Cost               float64 `json:"cost"`
}

// runSorted replays the scheduler with each order of the queue. It keeps the simulation in which the product of the
// mean wait and the mean wait by GPUs was least.
func (r *replay) runSorted(ctx context.Context) error {
	orders := siteorder.Orders()
	best := 0
	product := func(s SortedBy) float64 { return s.MeanWaitSeconds * s.WaitByGPUsSeconds }
	for i, order := range orders {
		one := replay{scenario: r.scenario, progress: func(share float64) { r.progress((float64(i) + share) / float64(len(orders))) }}
		if err := one.runScheduler(ctx, sim.Options{RentRule: true, Prioritizer: order.Prioritizer()}); err != nil {
			return err
		}
		eval := newEvaluator(r.scenario, one.cluster.Log())
		f := eval.figures(measuredPeriod(r.scenario), eval.allJobs(), true /* withInference */)
		r.sorted = append(r.sorted, SortedBy{
			Order: order.Name, MeanWaitSeconds: f.Wait.MeanSeconds, WaitByGPUsSeconds: f.WaitByGPUsSeconds,
			LongestWaitSeconds: f.LongestWaitSeconds, Cost: f.Cost,
		})
		if i == 0 || product(r.sorted[i]) < product(r.sorted[best]) {
			best, r.cluster = i, one.cluster
		}
	}
	r.sorted[best].Best = true
	return nil
}

// BestOrder says which jobs went first under the policy sorted. It is empty if that policy did not run.
func (l *Ladder) BestOrder() string {
	for i := range l.Policies {
		for _, s := range l.Policies[i].Sorted {
			if s.Best {
				return s.Order
			}
		}
	}
	return ""
}
