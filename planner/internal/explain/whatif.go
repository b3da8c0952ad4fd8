package explain

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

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
	e := &edit{cycle: asked{c}, in: in, states: slices.Clone(c.States), lost: map[string]bool{}}
	base, changed, err := e.snapshots(q)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadQuestion, err)
	}
	both := comparison{solve: solve, seed: in.Config.Seed, base: base, changed: changed}
	both.from = search.CarryOver(c.Snapshot, c.Plan, base)
	search.CarryOver(c.Snapshot, c.Plan, changed)

	// As in a tick, the least search comes first, since it leaves the jobs that are not concerned alone.
	before, after, err := both.plans(ctx, solver.Options{MendOnly: true})
	if err != nil {
		return nil, err
	}
	lossCostsDeadline := len(q.LoseRacks)+len(q.LoseNodes) > 0 && after.Terms.Deadlines > before.Terms.Deadlines
	if len(q.AddRacks) > 0 || lossCostsDeadline {
		if before, after, err = both.plans(ctx, solver.Options{Iterations: fleetIterations}); err != nil {
			return nil, err
		}
	}
	return e.answer(base, withWeightsOf(base, *changed), before, after)
}

// comparison is two snapshots that differ by a question's changes.
type comparison struct {
	solve         search.Solver
	seed          uint64
	base, changed *model.Snapshot
	// from is the current plan, from which both searches start.
	from *model.Plan
}

// plans gives both snapshots the same search. Then each tries the other's plan, so that
// a gain which one search chanced on is not taken for an effect of the change.
func (c *comparison) plans(ctx context.Context, effort solver.Options) (before, after *model.Plan, err error) {
	solve := func(s *model.Snapshot, from *model.Plan, o solver.Options) *model.Plan {
		var plan model.Plan
		if err == nil {
			start := *from
			start.Terms = nil // With them, the solver would pass over a small gain from more racks as luck.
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

// withWeightsOf returns a snapshot whose jobs have the weights that they have in another. Any change shifts all weights
// a little, since they go by a job's place among the others. Costs can be compared only at the same weights.
func withWeightsOf(base *model.Snapshot, s model.Snapshot) *model.Snapshot {
	weights := make(map[string]*float64, len(base.Jobs))
	for i := range base.Jobs {
		weights[base.Jobs[i].ID] = base.Jobs[i].Weight
	}
	s.Jobs = slices.Clone(s.Jobs)
	for i := range s.Jobs {
		if weight, known := weights[s.Jobs[i].ID]; known {
			s.Jobs[i].Weight = weight
		}
	}
	return &s
}

// answer compares the plans without and with the changes.
func (e *edit) answer(base, changed *model.Snapshot, before, after *model.Plan) (*Answer, error) {
	was, err := e.cycle.outcomes(base, before)
	if err != nil {
		return nil, err
	}
	outcomes, err := e.cycle.outcomes(changed, after)
	if err != nil {
		return nil, err
	}
	problem, err := model.NewProblem(*changed)
	if err != nil {
		return nil, err
	}
	priced := problem.Price(*after)
	a := &Answer{
		Cycle: e.cycle.ID, At: e.cycle.At, Before: *before.Terms, After: priced.Terms, CostChange: priced.Cost - before.Terms.Total(),
		Affected: []Effect{}, Warnings: e.warnings,
	}
	will := make(map[string]Outcome, len(outcomes))
	for _, thing := range changed.LeftAlone {
		will[thing.ID] = Outcome{Reason: thing.Reason}
	}
	for i, outcome := range outcomes {
		will[changed.Jobs[i].ID] = outcome
	}
	if e.newJob != "" {
		a.Submitted = new(will[e.newJob])
	}
	tolerance := time.Duration(base.Policy.Churn.Tolerance)
	for i := range was {
		if job := &base.Jobs[i]; e.lost[job.ID] || differ(was[i], will[job.ID], tolerance) {
			a.Affected = append(a.Affected, Effect{job.ID, job.Name, job.User, job.Team, e.lost[job.ID], was[i], will[job.ID]})
		}
	}
	slices.SortStableFunc(a.Affected, func(x, y Effect) int {
		return cmp.Compare(math.Abs(y.After.Cost-y.Before.Cost), math.Abs(x.After.Cost-x.Before.Cost))
	})
	return a, nil
}

// differ passes over a start that moves no more than the tolerance.
func differ(a, b Outcome, tolerance time.Duration) bool {
	return a.Pool != b.Pool || a.Late != b.Late || a.Pause.IsZero() != b.Pause.IsZero() || a.Start.Sub(b.Start).Abs() > tolerance
}
