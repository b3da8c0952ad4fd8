package solver

import (
	"context"
	"math"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/search"
	"dayahead/solver/internal/timeline"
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
	// reported is the cost and the bound that Progress was last told.
	reported [2]float64
}

const (
	// stepIterations is what a round of pricing, a mending or a plan built anew counts for.
	stepIterations = 100
	// firstMoves is the length of the first anneal.
	firstMoves = 2000
)

func newRun(p *dense.Problem, o Options) *run {
	fixed := timeline.New(p)
	market := prices.NewMarket(p, fixed, o.Threads, previousPrices(p, o.Previous))
	return &run{problem: p, options: o, market: market, search: search.New(p, fixed, market.Table(), o.Seed, o.Threads)}
}

func (r *run) improve(ctx context.Context) {
	defer r.report()
	switch {
	case !r.firstPlan(ctx):
	case r.options.Previous != nil:
		r.revise(ctx)
	case r.price(ctx, 12) && r.build(ctx, 2):
		r.explore(ctx)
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
	} else if !r.search.Begin(ctx) {
		return false
	}
	r.search.Settle()
	r.iterations = 1
	return true
}

// revise improves an adopted plan, cheap steps first, and stops when that no longer pays.
func (r *run) revise(ctx context.Context) {
	const worthwhile = 2e-4
	mend := func() bool { return r.step(ctx, func() bool { return r.search.Mend(ctx) }) }
	if !mend() || r.options.MendOnly || !r.price(ctx, 4) || !mend() || !r.build(ctx, 1) {
		return
	}
	for moves := firstMoves; ; moves += moves / 2 {
		before := float64(r.search.Best().Cost)
		if !r.anneal(ctx, moves, 0.3) || float64(r.search.Best().Cost) > (1-worthwhile)*before {
			return
		}
	}
}

// explore anneals for longer and longer, with new builds between, and hotter while it gains nothing.
func (r *run) explore(ctx context.Context) {
	const patience, movesPerBuild = 8, 8000
	for moves, idle := firstMoves, 0; idle < patience; moves += moves / 2 {
		before := r.search.Best().Cost
		if !r.build(ctx, moves/movesPerBuild) || !r.anneal(ctx, moves, math.Pow(3, float64(idle))) {
			return
		}
		if idle++; r.search.Best().Cost < before {
			idle = 0
		} else if idle%2 == 0 {
			r.search.Retreat()
		}
	}
}

func (r *run) report() {
	cost := r.problem.Currency(r.search.Best().Cost)
	if now := [2]float64{cost, min(cost, r.market.Bound())}; r.options.Progress != nil && now != r.reported {
		r.reported = now
		r.options.Progress(now[0], now[1])
	}
}

// left returns how many more iterations the run may make. Every step asks first, so it also reports on the last.
func (r *run) left() int {
	const closed = 1e-7
	r.report()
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
	if r.iterations += stepIterations; r.options.Iterations > 0 {
		r.iterations = min(r.iterations, r.options.Iterations)
	}
	return true
}

// build tries so many times for a better plan from the prices alone.
func (r *run) build(ctx context.Context, times int) bool {
	const movesPerGang = 30
	for range times {
		if !r.step(ctx, func() bool { return r.search.Build(ctx, movesPerGang) }) {
			return false
		}
	}
	return true
}

// price raises the bound, for at least so many rounds, until it levels off.
func (r *run) price(ctx context.Context, least int) bool {
	for round := 0; round < least || round < 60 && r.market.Gain(4) > 2e-4*r.market.Bound(); round++ {
		if !r.step(ctx, func() bool { return r.market.Round(ctx, r.search.Cost()) }) {
			return false
		}
	}
	return true
}

// anneal cools the search down once, over so many moves, from heat times the usual temperature.
func (r *run) anneal(ctx context.Context, moves int, heat float64) bool {
	hot := heat * 0.02 * r.search.Cost() / float64(len(r.problem.Jobs))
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
