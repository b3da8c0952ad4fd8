package planner

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"dayahead/model"
)

// Meter measures what jobs do with their GPUs.
type Meter interface {
	// Measure returns the use of each of a state's jobs, in their order, or nil for one of which it
	// knows nothing. It carries on from a job's Use, which is its own last result. With an error it
	// may still return what it could measure. It must end in a bounded time, and not change the state.
	Measure(ctx context.Context, state *model.State, now time.Time) ([]*model.Use, error)
}

// runKey tells one run of a job from all others.
type runKey struct {
	job     jobKey
	started int64
}

func runOf(o *model.Observed) runKey { return runKey{keyOf(o.ID), o.Started.Unix()} }

// measure asks the meters while the plan is made. The function that it returns waits for them, and
// puts their results in the cycle's states. Use changes no plan, so a failure is only a warning.
func (p *Planner) measure(ctx context.Context, c *Cycle) (finish func()) {
	uses, errs := make([][]*model.Use, len(c.States)), make([]error, len(c.States))
	var measuring sync.WaitGroup
	for i, state := range c.States {
		meter := p.clusterNamed(state.Cluster).Meter
		if meter == nil {
			continue
		}
		earlier := p.lastUses(ctx, state.Cluster)
		state.Jobs, uses[i] = slices.Clone(state.Jobs), make([]*model.Use, len(state.Jobs))
		for k := range state.Jobs {
			o := &state.Jobs[k]
			if o.Use = earlier[runOf(o)]; o.Use != nil {
				stale := *o.Use
				stale.Idle = nil
				uses[i][k] = &stale
			}
		}
		measuring.Go(func() {
			errs[i] = survive(func() error {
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

// lastUses returns what the latest cycle, or else the latest with a plan, knew of a cluster's running jobs.
func (p *Planner) lastUses(ctx context.Context, cluster string) map[runKey]*model.Use {
	uses := map[runKey]*model.Use{}
	for _, fetch := range []func(context.Context) (*Cycle, error){p.Latest, p.LatestPlanned} {
		c, err := fetch(ctx)
		if err != nil {
			continue // Then the measurements begin anew.
		}
		i := slices.IndexFunc(c.States, func(s model.State) bool { return s.Cluster == cluster })
		if i < 0 {
			continue
		}
		for k := range c.States[i].Jobs {
			if o := &c.States[i].Jobs[k]; o.Use != nil && o.Phase != model.PhaseEnded {
				uses[runOf(o)] = o.Use
			}
		}
		break
	}
	return uses
}
