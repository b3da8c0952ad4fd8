package planner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/solver"
)

// fleetIterations lets the solver price the fleet again and spread jobs over what has changed.
const fleetIterations = 4000

// WhatIf tries changes on the latest plan. It reaches no scheduler and changes nothing.
// It fails with ErrNoCycle or ErrBadQuestion.
func (p *Planner) WhatIf(ctx context.Context, q Question) (*Answer, error) {
	c, err := p.Standing(ctx)
	if err != nil {
		return nil, err
	}
	base := editable(c.Snapshot)
	for i := range base.Jobs {
		base.Jobs[i].Planned = nil
	}
	standing := carryOver(c.Snapshot, c.Plan, &base)
	e := &edit{Snapshot: editable(&base), cycle: c, lost: map[string]bool{}}
	if err := e.apply(ctx, p, q); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadQuestion, err)
	}
	// As in a tick, the least search comes first, since it leaves the jobs that are not concerned alone.
	before, after, err := p.solveBoth(ctx, base, e.Snapshot, standing, solver.Options{MendOnly: true})
	if err == nil && (len(q.AddRacks) > 0 || len(q.LoseRacks)+len(q.LoseNodes) > 0 && after.Terms.Deadlines > before.Terms.Deadlines) {
		before, after, err = p.solveBoth(ctx, base, e.Snapshot, standing, solver.Options{Iterations: fleetIterations})
	}
	if err != nil {
		return nil, err
	}
	return e.answer(&base, before, after)
}

// solveBoth gives two snapshots the same search from the standing plan. Then each tries the other's
// plan, so that a gain which one search chanced on is not taken for an effect of the change.
func (p *Planner) solveBoth(ctx context.Context, base, edited model.Snapshot, standing *model.Plan, effort solver.Options) (before, after *model.Plan, err error) {
	solve := func(s model.Snapshot, from *model.Plan, o solver.Options) *model.Plan {
		var plan model.Plan
		if err == nil {
			start := *from
			start.Terms = nil // With them, the solver would pass over a small gain from more racks as luck.
			o.Previous, o.Seed, o.Threads = &start, p.config.Seed, 1
			plan, err = p.solve(ctx, s, o)
		}
		return &plan
	}
	before, after = solve(base, standing, effort), solve(edited, standing, effort)
	cheaper := func(own, borrowed *model.Plan) *model.Plan {
		if borrowed.Cost <= own.Cost {
			return borrowed
		}
		return own
	}
	before = cheaper(before, solve(base, after, solver.Options{Iterations: 1}))
	after = cheaper(after, solve(edited, before, solver.Options{Iterations: 1}))
	return before, after, cmp.Or(err, ctx.Err())
}

func (e *edit) answer(base *model.Snapshot, before, after *model.Plan) (*Answer, error) {
	was, err := e.cycle.outcomes(base, before)
	if err != nil {
		return nil, err
	}
	now, err := e.cycle.outcomes(&e.Snapshot, after)
	if err != nil {
		return nil, err
	}
	a := &Answer{
		Cycle: e.cycle.ID, At: e.cycle.At, Before: *before.Terms, After: *after.Terms, CostChange: after.Cost - before.Cost,
		Affected: []Effect{}, Warnings: e.warnings,
	}
	if len(now) > len(was) {
		a.Submitted = &now[len(was)]
	}
	for i := range was {
		if job := &base.Jobs[i]; e.lost[job.ID] || differ(was[i], now[i], time.Duration(base.Policy.Churn.Tolerance)) {
			a.Affected = append(a.Affected, Effect{job.ID, job.Name, job.User, job.Team, e.lost[job.ID], was[i], now[i]})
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
