package explain

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/panics"
	"dayahead/planner/internal/search"
	"dayahead/solver"
)

// Basis is what a what-if starts from.
type Basis struct {
	// Cycle has the current plan, and Inputs are those that its snapshot was made from.
	Cycle  *cycle.Cycle
	Inputs draft.Inputs
	// LastRead is that of the cycle's forecasts, if it is newer than the cycle's own.
	LastRead fleet.Read
}

// WhatIf tries a question's changes on a plan. It makes two snapshots as the next tick would, from the cycle's states
// without and with the changes, and gives both the same search. The model of the scheduler then plays both.
// It fails with ErrBadQuestion.
func WhatIf(ctx context.Context, solve search.Solver, b Basis, q Question) (*Answer, error) {
	c, in := b.Cycle, b.Inputs
	e := newEdit(c, in)
	builtBase, builtChanged, err := e.snapshots(q)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadQuestion, err)
	}
	present, err := e.repeatOnLastRead(b, q)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadQuestion, err)
	}
	base, changed := builtBase.Snapshot, builtChanged.Snapshot
	both := comparison{solve: solve, seed: in.Config.Seed, base: base, changed: changed}
	both.from = search.CarryOver(c.Snapshot, c.Plan, base)
	// This call is for its side effect: it marks in changed what the current plan has for each job.
	search.CarryOver(c.Snapshot, c.Plan, changed)
	builtBase.DropFreeChanges()
	builtChanged.DropFreeChanges()

	answer := func(effort solver.Options) (*Answer, error) {
		before, after, err := both.plans(ctx, effort)
		if err != nil {
			return nil, err
		}
		var changes startChanges
		// Direct is the question of dayahead submit, which must be quick and needs only the plan's pool.
		if q.Submit == nil || !q.Submit.Direct {
			if changes, err = e.forecastChanges(present, builtBase, builtChanged, before, after); err != nil {
				return nil, err
			}
		}
		return e.answer(base, changed, before, after, changes)
	}
	if len(q.AddRacks) > 0 {
		return answer(solver.Options{Iterations: changedNodesIterations})
	}
	// As in a tick, try a quick repair (MendOnly) first, since it moves only the jobs that the change concerns.
	// A longer search follows only if lost nodes raise the cost of missed deadlines.
	a, err := answer(solver.Options{MendOnly: true})
	if err == nil && len(q.LoseRacks)+len(q.LoseNodes) > 0 && a.After.Deadlines > a.Before.Deadlines {
		return answer(solver.Options{Iterations: changedNodesIterations})
	}
	return a, err
}

// comparison is two snapshots that differ by a question's changes.
type comparison struct {
	solve         search.Solver
	seed          uint64
	base, changed *model.Snapshot
	// from is the current plan, from which both searches start.
	from *model.Plan
}

// plans gives both snapshots the same search. Each snapshot is then solved again from the other's plan, for one iteration,
// and keeps the cheaper result. So a gain that only one search found by luck does not look like an effect of the change.
func (c *comparison) plans(ctx context.Context, effort solver.Options) (before, after *model.Plan, err error) {
	own, err := c.solveBoth(ctx, [2]*model.Plan{c.from, c.from}, effort)
	if err != nil {
		return nil, nil, err
	}
	borrowed, err := c.solveBoth(ctx, [2]*model.Plan{own[1], own[0]}, solver.Options{Iterations: 1})
	if err != nil {
		return nil, nil, err
	}
	for i := range own {
		if borrowed[i].Cost <= own[i].Cost {
			own[i] = borrowed[i]
		}
	}
	return own[0], own[1], ctx.Err()
}

// solveBoth solves the base and the changed snapshot side by side, each from its own starting plan.
func (c *comparison) solveBoth(ctx context.Context, from [2]*model.Plan, effort solver.Options) (plans [2]*model.Plan, err error) {
	var solving errgroup.Group
	for i, s := range [2]*model.Snapshot{c.base, c.changed} {
		start, options := *from[i], effort
		start.Terms = nil // Given the old plan's costs, the solver would dismiss a small gain from more racks as luck.
		options.Previous, options.Seed, options.Threads = &start, c.seed, 1
		solving.Go(func() error {
			return panics.Catch(func() error {
				plan, err := c.solve(ctx, *s, options)
				plans[i] = &plan
				return err
			})
		})
	}
	err = solving.Wait()
	return plans, err
}
