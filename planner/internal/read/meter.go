package read

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/panics"
)

// Measure starts the meters in the background, so that they run while the plan is made. finish waits for them, and
// puts their results in the cycle's states. GPU use changes no plan, so a failure only adds a warning to the cycle.
func (r *Readers) Measure(ctx context.Context, c *cycle.Cycle, earlierCycles *cycle.Log) (finish func()) {
	uses := make([][]*model.Use, len(c.States)) // by cluster, then by job
	errs := make([]error, len(c.States))
	var measuring sync.WaitGroup
	for i, state := range c.States {
		meter := r.clusters.Named(state.Cluster).Meter
		if meter == nil {
			continue
		}
		earlier := earlierCycles.LastUses(ctx, state.Cluster)
		// The meter gets its own copy of the jobs, each with its previous result.
		state.Jobs = slices.Clone(state.Jobs)
		uses[i] = make([]*model.Use, len(state.Jobs))
		for k := range state.Jobs {
			o := &state.Jobs[k]
			o.Use = earlier[observed.RunOf(o)]
			if o.Use != nil {
				// If the meter fails, the job keeps its previous totals. Which GPUs were idle is dropped, since that may have changed.
				stale := *o.Use
				stale.Idle = nil
				uses[i][k] = &stale
			}
		}
		measuring.Go(func() {
			errs[i] = panics.Catch(func() error {
				measured, err := meter.Measure(ctx, &state, c.At)
				copy(uses[i], measured)
				return err
			})
		})
	}
	return func() {
		measuring.Wait()
		for i := range c.States {
			for k, use := range uses[i] {
				if use != nil {
					c.States[i].Jobs[k].Use = use
				}
			}
			if errs[i] != nil {
				c.Warnings = append(c.Warnings, fmt.Sprintf("cluster %s: the use of its GPUs is not known in full: %v", c.States[i].Cluster, errs[i]))
			}
		}
	}
}
