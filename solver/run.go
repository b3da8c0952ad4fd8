package solver

import (
	"context"
	"math"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/search"
)

// run is one call of Solve. What it does next never depends on the time or the iterations that are
// left, so a run that is cut off is the beginning of every longer one.
type run struct {
	problem *dense.Problem
	options Options
	market  *prices.Market
	search  *search.Search
	// iterations counts the finished steps: one for a move, and stepIterations for a larger step.
	iterations int
}

// stepIterations is what a round of pricing or a plan built anew counts for.
const stepIterations = 100

func newRun(p *dense.Problem, o Options) *run {
	market := prices.NewMarket(p, o.Threads, previousPrices(p, o.Previous))
	return &run{problem: p, options: o, market: market, search: search.New(p, market.Table(), o.Seed, o.Threads)}
}

func (r *run) improve(ctx context.Context) {
	if !r.firstPlan(ctx) || !r.price(ctx) {
		return
	}
	if !r.step(ctx, func() bool { return r.search.Build(ctx) }) {
		return
	}
	for moves, idle := 2000, 0; idle < 8; moves += moves / 2 {
		before := r.search.Best().Cost
		if !r.anneal(ctx, moves) {
			return
		}
		if idle++; r.search.Best().Cost < before {
			idle = 0
		}
	}
}

func (r *run) firstPlan(ctx context.Context) bool {
	if !r.market.Round(ctx, 0) {
		return false
	}
	if previous := r.options.Previous; previous != nil {
		if !r.search.Adopt(ctx, hints(r.problem, previous)) {
			return false
		}
	} else if !r.search.Build(ctx) {
		return false
	}
	r.search.Settle()
	r.iterations = 1
	return true
}

// left returns how many more iterations the run may make.
func (r *run) left() int {
	const closed = 1e-7
	switch cost := r.problem.Currency(r.search.Best().Cost); {
	case cost-r.market.Bound() <= closed*cost:
		return 0
	case r.options.Iterations == 0:
		return math.MaxInt
	}
	return max(0, r.options.Iterations-r.iterations)
}

// step counts a larger step, and reports whether it was allowed and finished.
func (r *run) step(ctx context.Context, do func() bool) bool {
	if ctx.Err() != nil || r.left() == 0 || !do() {
		return false
	}
	r.iterations += stepIterations
	return true
}

// price raises the bound until it levels off.
func (r *run) price(ctx context.Context) bool {
	for round := 0; round < 12 || round < 60 && r.market.Gain(4) > 2e-4*r.market.Bound(); round++ {
		if !r.step(ctx, func() bool { return r.market.Round(ctx, r.search.Cost()) }) {
			return false
		}
	}
	return true
}

// anneal cools the search down once, over so many moves.
func (r *run) anneal(ctx context.Context, moves int) bool {
	hot := 2e-5 * r.search.Cost()
	r.search.Unsettle()
	for done := 0; done < moves; {
		if r.left() == 0 {
			return false
		}
		if done >= moves*3/4 && !r.search.Settled() {
			r.search.Settle()
			r.iterations++
			continue
		}
		made := r.search.Round(ctx, min(moves-done, r.left()), hot*math.Pow(0.05, float64(done)/float64(moves)))
		if made == 0 {
			return false
		}
		done, r.iterations = done+made, r.iterations+made
	}
	return true
}
