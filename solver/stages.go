package solver

import (
	"context"
	"math"

	"dayahead/solver/internal/parallel"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/search"
)

// The stages use these terms, which docs/solver.md explains at length. The incumbent is the cheapest valid plan so far,
// and the gap is its cost less the lower bound. A move is one step of the local search, and an anneal is a series of
// moves at a falling temperature. The tree is that of branch and bound, and its lowest leaf is the one with the lowest
// bound. To price a leaf is to find its dual prices. CLP is an optional solver of linear programs. To dispatch is to
// make a plan slot by slot, as a scheduler would. Cold means without a previous plan, and warm means with one.

// improve runs the stages of the solver in order, until the session is over. Each stage that returns a bool returns
// false if the session is over: the context has ended, the iterations are used up, or the incumbent is proven optimal.
func (r *session) improve(ctx context.Context) {
	defer r.report()
	if !r.firstPlan(ctx) {
		return
	}
	moves := max(shortestAnneal, firstMovesPerJob*len(r.problem.Jobs))
	if r.options.Previous == nil {
		if r.price(ctx, coldRounds) && r.dispatch(ctx) && r.construct(ctx) && r.anneal(ctx, moves, hotAnneal) {
			// After a cold start, any fall in the cost counts as progress.
			r.explore(ctx, 2*moves, coldPatience, 0)
		}
		return
	}
	// The plan of a warm start is nearly good, so the cheap stages go first.
	if !r.repair(ctx) || r.options.MendOnly {
		return
	}
	if r.price(ctx, warmRounds) && r.repair(ctx) && r.anneal(ctx, shortestAnneal, coolAnneal) && r.dispatch(ctx) && r.construct(ctx) {
		r.explore(ctx, 2*moves, warmPatience, minGain)
	}
}

// firstPlan makes a valid plan at the starting prices, from the previous plan if there is one.
func (r *session) firstPlan(ctx context.Context) bool {
	// The first round only evaluates the starting prices, and so needs no target cost. No plan can be made without it.
	r.dual.Round(context.WithoutCancel(ctx), 0)
	var done bool
	if previous := r.options.Previous; previous == nil {
		done = r.search.FirstPlan(ctx)
	} else {
		done = r.warmStart(ctx, previous)
	}
	if done {
		r.iterations = 1
	}
	return done
}

// explore is the main loop. Each pass branches, constructs plans from the lowest leaf and anneals, for longer than the
// pass before; the first anneal has firstMoves moves. The anneals get hotter while there is no progress, and the loop
// ends after patience passes in a row without any. Progress is a fall in the cost by more than the share minCostGain,
// or a rise in the bound by more than the share minGain.
func (r *session) explore(ctx context.Context, firstMoves, patience int, minCostGain float64) {
	r.tree = prices.NewTree(r.dual)
	r.leafDual = r.dual.Fork(r.options.Threads)
	jobs := len(r.problem.Jobs)
	stalled := 0
	for moves := firstMoves; stalled < patience; moves += moves * annealGrowthPercent / 100 {
		costBefore, boundBefore := r.cost(), r.bound()
		annealing := hotAnneal
		annealing.Temperature *= math.Pow(reheatFactor, float64(stalled))
		leaves := moves / max(minJobsPerLeaf, jobs)
		constructions := 1 + moves/(constructionMoves*max(minJobsPerConstruction, jobs)*r.options.Threads)
		anneal := func() bool { return r.anneal(ctx, moves, annealing) }
		if !r.branch(ctx, leaves) || !r.constructFromLeaf(ctx, constructions) || !r.solveLPBeside(ctx, moves/2, anneal) {
			return
		}
		// A longer pass must gain more in proportion. While the result is still the previous plan, no pass counts as
		// progress.
		scale := costBefore * float64(moves) / float64(firstMoves)
		gained := costBefore-r.cost() > minCostGain*scale || r.bound()-boundBefore > minGain*scale
		if gained && r.result() != r.unchangedPlan {
			stalled = 0
		} else {
			stalled++
		}
		if r.search.CurrentCost() > driftLimit*r.cost() {
			r.search.ReturnToIncumbent()
		}
	}
}

// price improves the dual prices for at least minRounds rounds, and then until the bound levels off. Now and then it
// dispatches a plan, so that a search that is cut off has had some use of the prices.
func (r *session) price(ctx context.Context, minRounds int) bool {
	round := func() bool {
		r.dual.AddBrokenRows()
		return r.dual.Round(ctx, r.search.CurrentCost())
	}
	for done := 0; done < minRounds || done < maxRounds && r.dual.Rising(); done++ {
		if done > 0 && done%roundsPerDispatch == 0 && !r.dispatch(ctx) {
			return false
		}
		if !r.step(ctx, round) {
			return false
		}
	}
	return true
}

// branch prices at least minLeaves leaves of the tree, and more while they close the gap quickly.
func (r *session) branch(ctx context.Context, minLeaves int) bool {
	priced, inBatch := 0, 0
	boundBeforeBatch := r.bound()
	for !r.tree.Exhausted() {
		if !r.step(ctx, func() bool { return r.tree.Grow(ctx, r.cost()) }) {
			return false
		}
		priced += r.options.Threads
		inBatch += r.options.Threads
		if inBatch < leafBatch {
			continue
		}
		if priced >= minLeaves && r.bound()-boundBeforeBatch < quickGain*(r.cost()-boundBeforeBatch) {
			break
		}
		boundBeforeBatch = r.bound()
		inBatch = 0
	}
	return true
}

// solveLPBeside runs another stage, and beside it has CLP work on the lowest leaf for about as long as so many moves
// take. With one thread, CLP goes second. In a build without CLP, only the other stage runs.
func (r *session) solveLPBeside(ctx context.Context, moves int, stage func() bool) bool {
	work, finish := r.tree.PrepareLP(moves, r.cost())
	if work == nil {
		return stage()
	}
	lpCtx, stopLP := context.WithCancel(ctx)
	defer stopLP()
	parallel.Each(min(2, r.options.Threads), 2, func(_, task int) {
		if task == 1 {
			work(lpCtx)
		} else if !stage() {
			stopLP()
		}
	})
	// Put CLP's result into the tree. Then branch with no minimum of leaves, so only while that closes the gap quickly.
	return lpCtx.Err() == nil && r.step(ctx, func() bool { finish(); return true }) && r.branch(ctx, 0)
}

// constructFromLeaf constructs plans so many times from the tree's lowest leaf, and leaves the search with that leaf's prices.
func (r *session) constructFromLeaf(ctx context.Context, times int) bool {
	if !r.step(ctx, func() bool { return r.tree.RestrictToLowestLeaf(ctx, r.leafDual) }) {
		return false
	}
	r.search.UsePrices(r.leafDual.Table())
	for range times {
		if !r.construct(ctx) {
			return false
		}
	}
	r.leafDual.WidenPreferences()
	return true
}

// construct tries for a better plan from the prices alone. If the upper tiers are rigid, only a dispatch can make one.
func (r *session) construct(ctx context.Context) bool {
	if r.search.TiersAreRigid() {
		return r.dispatch(ctx)
	}
	return r.step(ctx, func() bool { return r.search.Construct(ctx, movesPerLargeJob) })
}

// dispatch tries for a better plan by giving out the GPUs slot by slot, which is quick and keeps the rule on tiers.
func (r *session) dispatch(ctx context.Context) bool {
	return r.step(ctx, func() bool { return r.search.Dispatch(ctx) })
}

// repair makes a few moves where a small change to the cluster has left the most to gain.
func (r *session) repair(ctx context.Context) bool {
	return r.step(ctx, func() bool { return r.search.Repair(ctx) })
}

// anneal makes so many moves, while the temperature falls from that of start. The moves ignore the rule that no
// job waits for one of a lower tier, so late in the anneal the plan is repaired to keep that rule. In a long queue the
// upper tiers are rigid, and stay frozen throughout.
func (r *session) anneal(ctx context.Context, moves int, start search.Annealing) bool {
	r.search.UnfreezeTiers()
	for done := 0; done < moves; {
		if r.iterationsLeft() == 0 {
			return false
		}
		if done >= moves*enforceTiersAtPercent/100 && !r.search.TiersEnforced() {
			if !r.search.EnforceTiers(ctx) {
				return false
			}
			r.iterations++
			continue
		}
		maxMoves := min(moves-done, 1+moves/roundsPerAnneal, r.iterationsLeft())
		made := r.search.Round(ctx, maxMoves, start.At(float64(done)/float64(moves)))
		if made == 0 {
			return false
		}
		done += made
		r.iterations += made
	}
	return true
}
