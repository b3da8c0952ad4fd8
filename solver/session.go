package solver

import (
	"context"
	"math"

	"dayahead/model"
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/search"
	"dayahead/solver/internal/timeline"
)

// session is the state of one call of Solve. What it does next never depends on the time or the iterations that are
// left, so a session that is cut off is the beginning of every longer one.
type session struct {
	// rules are those of the whole snapshot. openRules and problem leave out what is settled: see settled.go.
	rules, openRules *model.Problem
	problem          *dense.Problem
	// settledCost must be added to every cost and bound of problem, to give that of the whole snapshot.
	settledCost float64
	options     Options
	// dual finds the dual prices of GPUs and a lower bound, and search improves the plan at those prices.
	dual   *prices.Dual
	search *search.Search
	// tree raises the bound by branch and bound, and leafDual has the prices of its leaf with the lowest bound. Both
	// are nil until explore, the main loop, begins.
	tree     *prices.Tree
	leafDual *prices.Dual
	// unchangedPlan is the previous plan if the cluster has not changed since, and otherwise nil.
	unchangedPlan *search.Assignment
	// iterations counts what is finished: 1 for a move of the local search, and stepIterations for a larger step.
	iterations int
	// reported is what Options.Progress was last told, less settledCost.
	reported progress
}

type progress struct{ cost, bound float64 }

func newSession(s model.Snapshot, rules *model.Problem, o Options) (*session, error) {
	p, openRules, err := indexOpenPart(s, rules)
	if err != nil {
		return nil, err
	}
	r := &session{rules: rules, openRules: openRules, problem: p, options: o}
	fixed := timeline.New(p)
	r.dual = prices.NewDual(p, fixed, o.Threads, previousPrices(p, o.Previous))
	r.search = search.New(p, fixed, r.dual.Table(), o.Seed, o.Threads)
	r.settledCost, err = settledCost(&s, rules, p)
	return r, err
}

// result returns the plan to give out. That is the incumbent, the cheapest valid plan so far. But while the cluster has
// not changed, the previous plan is kept unless the incumbent is clearly cheaper or has fewer late jobs.
func (r *session) result() *search.Assignment {
	incumbent := r.search.Incumbent()
	if r.unchangedPlan == nil {
		return incumbent
	}
	clearlyCheaper := float64(incumbent.Cost) < replaceBelow*float64(r.unchangedPlan.Cost)
	if clearlyCheaper || incumbent.Late(r.problem) < r.unchangedPlan.Late(r.problem) {
		return incumbent
	}
	return r.unchangedPlan
}

// cost returns the cost of the incumbent, the cheapest valid plan so far.
func (r *session) cost() float64 { return r.problem.ToCurrency(r.search.Incumbent().Cost) }

// bound returns the highest lower bound so far on the cost of any valid plan.
func (r *session) bound() float64 {
	if r.tree == nil {
		return r.dual.Bound()
	}
	return r.tree.Bound()
}

// report calls Options.Progress if the cost or the bound has changed.
func (r *session) report() {
	if r.options.Progress == nil {
		return
	}
	cost := r.problem.ToCurrency(r.result().Cost)
	if now := (progress{cost, min(cost, r.bound())}); now != r.reported {
		r.reported = now
		r.options.Progress(now.cost+r.settledCost, now.bound+r.settledCost)
	}
}

// iterationsLeft returns how many more iterations the session may make, which is 0 once the incumbent is proven optimal.
// Every step asks this first, so this is also where the progress of the step before is reported.
func (r *session) iterationsLeft() int {
	r.report()
	switch {
	case r.cost()-r.bound() <= closedGap*r.cost():
		return 0
	case r.options.Iterations == 0: // There is no limit.
		return math.MaxInt
	}
	return max(0, r.options.Iterations-r.iterations)
}

// step calls do, a step that is larger than a move, and counts it. It skips the call if the session is over. do reports
// whether it finished. step reports whether the session goes on.
func (r *session) step(ctx context.Context, do func() bool) bool {
	if ctx.Err() != nil || r.iterationsLeft() == 0 || !do() {
		return false
	}
	r.iterations += stepIterations
	if r.options.Iterations > 0 {
		r.iterations = min(r.iterations, r.options.Iterations)
	}
	return true
}
