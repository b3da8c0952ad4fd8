// Package solver turns a snapshot into a plan, with a proof of how far from the best it can be.
// It uses no database, network or calendar. docs/solver.md says how it works.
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
	// Previous is an earlier plan, whose runs and prices the search starts from. If nothing has changed
	// since, going by its Now, Cost and Terms, it is kept unless another is clearly better.
	Previous *model.Plan
	Seed     uint64
	// Threads of zero means all cores.
	Threads int
	// Iterations ends the search after so many, of which the first plan is one.
	// Zero means when the context ends.
	Iterations int
	// MendOnly adopts Previous, fits what has changed into it, and ends. That takes milliseconds.
	MendOnly bool
	// Progress, if set, is called between steps whenever the cost falls or the bound rises.
	Progress func(cost, bound float64)
}

// Solve returns the best valid plan that it finds before the context ends, which is no error.
// It returns sooner if the plan is proven best, or more search has long stopped paying.
//
// The same snapshot and options give the same plan. Plan.Search has the options that repeat a run
// which the context ended; it is nil if that was before the first plan was whole.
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
	r, err := newRun(s, rules, o)
	if err != nil {
		return model.Plan{}, err
	}
	r.improve(ctx)

	plan := r.plan()
	if r.iterations > 0 {
		plan.Search = &model.Search{Seed: o.Seed, Threads: o.Threads, Iterations: r.iterations}
	}
	verdict := rules.Check(plan)
	if err := verdict.Err(); err != nil {
		return model.Plan{}, fmt.Errorf("the solver made a plan that fails its check; please report this with the snapshot: %w", err)
	}
	plan.Cost, plan.Terms, plan.Bound = verdict.Cost, &verdict.Terms, min(plan.Bound, verdict.Cost)
	return plan, nil
}
