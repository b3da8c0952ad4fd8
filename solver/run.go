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

// run is one call of Solve. What it does next never depends on the time or the iterations that are
// left, so a run that is cut off is the beginning of every longer one.
type run struct {
	// rules are the snapshot's, and open those of what is left to decide. The search's costs lack settled.
	rules, open *model.Problem
	settled     float64
	problem     *dense.Problem
	options     Options
	market      *prices.Market
	search      *search.Search
	// tree and guide are nil until the run explores. The guide has the prices of the tree's lowest leaf.
	tree  *prices.Tree
	guide *prices.Market
	// standing is the previous plan, if the cluster has not changed since.
	standing *search.Assignment
	// iterations counts the finished steps: one for a move, and stepIterations for a larger step.
	iterations int
	// reported is the cost and the bound that Progress was last told.
	reported [2]float64
}

// stepIterations is what a round of pricing, a mending or a plan built anew counts for.
const stepIterations = 100

func newRun(s model.Snapshot, rules *model.Problem, o Options) (*run, error) {
	p, open, err := index(s, rules)
	if err != nil {
		return nil, err
	}
	r, fixed := &run{rules: rules, open: open, problem: p, options: o}, timeline.New(p)
	r.market = prices.NewMarket(p, fixed, o.Threads, previousPrices(p, o.Previous))
	r.search = search.New(p, fixed, r.market.Table(), o.Seed, o.Threads)
	r.settled, err = settledCost(&s, rules, p)
	return r, err
}

// best returns the plan to give out. While nothing has changed, the previous one stands unless another
// is clearly cheaper or saves a deadline. Luck and more time are worth less than that.
func (r *run) best() *search.Assignment {
	const clearly = 0.995
	best := r.search.Best()
	if r.standing != nil && float64(best.Cost) >= clearly*float64(r.standing.Cost) && best.Late(r.problem) >= r.standing.Late(r.problem) {
		return r.standing
	}
	return best
}

// cost returns that of the cheapest plan so far.
func (r *run) cost() float64 { return r.problem.Currency(r.search.Best().Cost) }

func (r *run) bound() float64 {
	if r.tree == nil {
		return r.market.Bound()
	}
	return r.tree.Bound()
}

func (r *run) report() {
	if r.options.Progress == nil {
		return
	}
	cost := r.problem.Currency(r.best().Cost)
	if now := [2]float64{cost, min(cost, r.bound())}; now != r.reported {
		r.reported = now
		r.options.Progress(now[0]+r.settled, now[1]+r.settled)
	}
}

// left returns how many more iterations the run may make. Every step asks first, so it also reports on the last.
func (r *run) left() int {
	const closed = 1e-7
	r.report()
	switch {
	case r.cost()-r.bound() <= closed*r.cost():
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
