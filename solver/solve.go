// Package solver turns a snapshot into a plan, with a lower bound that proves how far from the best the plan can be. It
// uses no database, network or calendar.
//
// Start with [Solve], and then stages.go, which has the order of the steps. docs/solver.md explains the method and its
// terms.
package solver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"dayahead/model"
)

// Options tune one call of Solve. The zero value searches on all cores until the context ends.
type Options struct {
	// Previous is an earlier plan, whose runs and dual prices the search starts from. If it has the snapshot's Now and
	// still has the same total cost, churn aside, the snapshot is taken to be unchanged. Previous is then returned
	// again, unless the search finds a plan that costs 0.5% less or has fewer late jobs.
	Previous *model.Plan
	Seed     uint64
	// Threads of zero means all cores.
	Threads int
	// Iterations ends the search after so much work, which makes it repeatable. The first plan and each move of the
	// local search count for 1. A larger step, such as a round of pricing, counts for 100. Zero means that the
	// search ends with the context.
	Iterations int
	// MendOnly starts from Previous, repairs it for what has changed, and ends. That takes milliseconds.
	MendOnly bool
	// Progress, if set, is called between steps whenever the cost falls or the bound rises.
	Progress func(cost, bound float64)
}

// Solve returns the best valid plan that it finds before the context ends, which is not an error. It returns sooner if
// the plan is proven optimal, or if more search has long stopped paying.
//
// The same snapshot and options give the same plan, unless the context ends the search. Plan.Search has the options
// that repeat even such a search. If the context ends before the first plan is complete, the plan is still valid, but
// Plan.Search is nil.
func Solve(ctx context.Context, s model.Snapshot, o Options) (model.Plan, error) {
	if o.Threads < 0 || o.Iterations < 0 {
		return model.Plan{}, errors.New("threads and iterations must not be negative")
	}
	if o.MendOnly && o.Previous == nil {
		return model.Plan{}, errors.New("there is no previous plan to mend")
	}
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	rules, err := model.NewProblem(s)
	if err != nil {
		return model.Plan{}, err
	}
	r, err := newSession(s, rules, o)
	if err != nil {
		return model.Plan{}, err
	}
	r.improve(ctx)

	return r.checked(r.plan())
}

// checked completes a plan, and returns it only if it passes the check of package model, which shares no code with the search.
func (r *session) checked(plan model.Plan) (model.Plan, error) {
	if r.iterations > 0 {
		plan.Search = &model.Search{Seed: r.options.Seed, Threads: r.options.Threads, Iterations: r.iterations}
	}
	verdict := r.rules.Check(plan)
	if err := verdict.Err(); err != nil {
		return model.Plan{}, fmt.Errorf("the solver made a plan that fails its check; please report this with the snapshot: %w", err)
	}
	plan.Cost, plan.Terms = verdict.Cost, &verdict.Terms
	plan.Bound = min(plan.Bound, verdict.Cost)
	// A replan is meant to end early, but not before its first plan is complete.
	endedEarly := r.iterations == 0 || r.tree == nil && !r.options.MendOnly
	plan.Starved = endedEarly && plan.Gap() > starvedGap
	return plan, nil
}
