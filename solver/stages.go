package solver

import (
	"context"
	"math"

	"dayahead/solver/internal/parallel"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/search"
)

// Every stage returns false if the run is over.

const (
	// firstMoves is the length of the shortest anneal.
	firstMoves = 2000
	// worthwhile is the share of the cost that the bound must gain for a run to go on, or the cost of a re-plan.
	worthwhile = 2e-4
	// astray is the share of the best cost above which the search goes back to that plan.
	astray = 1.001
)

var (
	// melting moves even the gangs, and pays off only at the end of an anneal. tempering gains from the first move.
	melting   = search.Climate{Heat: 0.02, Credit: 0.9}
	tempering = search.Climate{Heat: 0.006}
)

func (r *run) improve(ctx context.Context) {
	defer r.report()
	moves := max(firstMoves, 2*len(r.problem.Jobs))
	switch {
	case !r.firstPlan(ctx):
	case r.options.Previous != nil:
		if r.revise(ctx) {
			r.explore(ctx, 2*moves, 2, worthwhile)
		}
	case r.price(ctx, 12) && r.build(ctx) && r.anneal(ctx, moves, melting):
		r.explore(ctx, 2*moves, 7, 0)
	}
}

func (r *run) firstPlan(ctx context.Context) bool {
	if !r.market.Round(ctx, 0) {
		return false
	}
	if previous := r.options.Previous; previous == nil {
		if !r.search.Begin(ctx) {
			return false
		}
	} else if !r.adopt(ctx, previous) {
		return false
	}
	r.search.Settle()
	r.iterations = 1
	return true
}

// revise improves an adopted plan, cheap steps first.
func (r *run) revise(ctx context.Context) bool {
	mend := func() bool { return r.step(ctx, func() bool { return r.search.Mend(ctx) }) }
	return mend() && !r.options.MendOnly && r.price(ctx, 4) && mend() && r.anneal(ctx, firstMoves, tempering) && r.build(ctx)
}

// explore branches, builds from the lowest leaf and anneals, each time for longer, and hotter while it gains
// nothing. It gives up after so many times in a row in which the cost falls by no more than a share, and the bound stalls.
func (r *run) explore(ctx context.Context, moves, patience int, share float64) {
	r.tree, r.guide = prices.NewTree(r.market), r.market.Fork(r.options.Threads)
	for idle, first := 0, moves; idle < patience; moves += moves * 3 / 5 {
		cost, bound, climate := r.cost(), r.bound(), melting
		climate.Heat *= math.Pow(3, float64(idle))
		// Pricing a leaf and building a plan take time by the job, and a move does not.
		leaves := moves / max(300, len(r.problem.Jobs))
		builds := 1 + moves/(8*max(1000, len(r.problem.Jobs))*r.options.Threads)
		anneal := func() bool { return r.anneal(ctx, moves, climate) }
		if !r.branch(ctx, leaves) || !r.dive(ctx, builds) || !r.sharpen(ctx, moves/2, anneal) {
			return
		}
		// A longer time must gain more, and enough to replace a plan that stands.
		worth := cost * float64(moves) / float64(first)
		if idle++; r.best() != r.standing && (cost-r.cost() > share*worth || r.bound()-bound > worthwhile*worth) {
			idle = 0
		}
		if r.search.Cost() > astray*r.cost() {
			r.search.Retreat()
		}
	}
}

// price raises the bound, for at least so many rounds, until it levels off.
func (r *run) price(ctx context.Context, least int) bool {
	for round := 0; round < least || round < 60 && r.market.Gain(3) > 3e-4*r.market.Bound(); round++ {
		if !r.step(ctx, func() bool { return r.market.Round(ctx, r.search.Cost()) }) {
			return false
		}
	}
	return true
}

// branch prices at least so many leaves of the tree, and more while they close the gap quickly.
func (r *run) branch(ctx context.Context, leaves int) bool {
	const batch, quickly = 6, 0.03
	before := r.bound()
	for done, since := 0, 0; !r.tree.Spent(); {
		if !r.step(ctx, func() bool { return r.tree.Grow(ctx, r.cost()) }) {
			return false
		}
		if done += r.options.Threads; done-since >= batch {
			if done >= leaves && r.bound()-before < quickly*(r.cost()-before) {
				break
			}
			before, since = r.bound(), done
		}
	}
	return true
}

// sharpen has CLP work for about as long as so many moves take, beside another stage. With one thread it goes second.
func (r *run) sharpen(ctx context.Context, moves int, beside func() bool) bool {
	work, finish := r.tree.Sharpen(moves, r.cost())
	if work == nil {
		return beside()
	}
	stopped, stop := context.WithCancel(ctx)
	defer stop()
	parallel.Each(min(2, r.options.Threads), 2, func(_, task int) {
		if task == 1 {
			work(stopped)
		} else if !beside() {
			stop()
		}
	})
	return stopped.Err() == nil && r.step(ctx, func() bool { finish(); return true }) && r.branch(ctx, 0)
}

// dive builds so many times from the tree's lowest leaf, and leaves the search with that leaf's prices.
func (r *run) dive(ctx context.Context, times int) bool {
	if !r.step(ctx, func() bool { return r.tree.Lead(ctx, r.guide) }) {
		return false
	}
	r.search.Follow(r.guide.Table())
	for range times {
		if !r.build(ctx) {
			return false
		}
	}
	r.guide.Release()
	return true
}

// build tries for a better plan from the prices alone.
func (r *run) build(ctx context.Context) bool {
	const movesPerGang = 3
	return r.step(ctx, func() bool { return r.search.Build(ctx, movesPerGang) })
}

// anneal cools the search down once, over so many moves.
func (r *run) anneal(ctx context.Context, moves int, from search.Climate) bool {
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
		made := r.search.Round(ctx, min(moves-done, 1+moves/8, r.left()), from.After(float64(done)/float64(moves)))
		if made == 0 {
			return false
		}
		done, r.iterations = done+made, r.iterations+made
	}
	return true
}
