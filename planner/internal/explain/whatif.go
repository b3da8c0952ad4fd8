package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/search"
	"dayahead/solver"
)

// WhatIf tries a question's changes on a cycle. It makes two snapshots as the next tick would, from the cycle's states
// without and with the changes, and gives both the same search. The inputs are those that the cycle's snapshot was made from.
// It fails with ErrBadQuestion.
func WhatIf(ctx context.Context, solve search.Solver, c *cycle.Cycle, in draft.Inputs, q Question) (*Answer, error) {
	e := &edit{cycle: askedCycle{c}, inputs: in, states: slices.Clone(c.States), lost: map[string]bool{}}
	base, changed, err := e.snapshots(q)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadQuestion, err)
	}
	both := comparison{solve: solve, seed: in.Config.Seed, base: base, changed: changed}
	both.from = search.CarryOver(c.Snapshot, c.Plan, base)
	// This call is for its side effect: it marks in changed what the current plan has for each job.
	search.CarryOver(c.Snapshot, c.Plan, changed)

	answer := func(effort solver.Options) (*Answer, error) {
		before, after, err := both.plans(ctx, effort)
		if err != nil {
			return nil, err
		}
		return e.answer(base, changed, before, after)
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
	solve := func(s *model.Snapshot, from *model.Plan, o solver.Options) *model.Plan {
		var plan model.Plan
		if err == nil {
			start := *from
			start.Terms = nil // Given the old plan's costs, the solver would dismiss a small gain from more racks as luck.
			o.Previous, o.Seed, o.Threads = &start, c.seed, 1
			plan, err = c.solve(ctx, *s, o)
		}
		return &plan
	}
	cheaper := func(own, borrowed *model.Plan) *model.Plan {
		if borrowed.Cost <= own.Cost {
			return borrowed
		}
		return own
	}
	before = solve(c.base, c.from, effort)
	after = solve(c.changed, c.from, effort)
	before = cheaper(before, solve(c.base, after, solver.Options{Iterations: 1}))
	after = cheaper(after, solve(c.changed, before, solver.Options{Iterations: 1}))
	return before, after, cmp.Or(err, ctx.Err())
}
