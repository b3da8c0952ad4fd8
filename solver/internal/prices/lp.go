//go:build clp

package prices

import (
	"context"
	"slices"

	"dayahead/solver/internal/clp"
)

// leafLP is the column generation for one leaf of the tree of branch and bound. It may last over several calls of
// PrepareLP.
type leafLP struct {
	master    *master
	decisions []decision
}

// PrepareLP sets up CLP, the solver of linear programs, to work on the leaf with the lowest bound. CLP gets about as
// long as so many moves of the local search take. incumbent is the cost of the best plan so far.
//
// work does the solving. It changes nothing that others use, so it may run beside the search. finish must be called
// after work, and puts the result into the tree. Both are nil if the time is too short to pay, or nothing is left to solve.
func (t *Tree) PrepareLP(moves int, incumbent float64) (work func(context.Context), finish func()) {
	rows := len(t.root.supply) + len(t.root.movable)
	pivots := moves * rowsPerMove / max(rows, rowsPerMove)
	// Fewer pivots than half the rows are too few to pay. Unfinished work goes on even if the lowest leaf is solved.
	if moves < minMovesForLP || pivots < rows/2 || len(t.leaves) == 0 || t.pendingLP == nil && t.leaves[0].solvedByLP {
		return nil, nil
	}
	lowest := t.leaves[0]
	lp := t.pendingLP
	status := clp.Failed
	work = func(ctx context.Context) {
		if lp == nil {
			d := t.root.Fork(1) // on one thread
			if d.priceLeaf(ctx, lowest, incumbent) == nil || d.bound >= incumbent {
				return
			}
			lp = &leafLP{newMaster(d), lowest.decisions}
		}
		status = lp.master.generateColumns(ctx, pivots, incumbent)
	}
	finish = func() {
		t.pendingLP = nil
		if status == clp.Failed {
			return
		}
		if status == clp.Unfinished {
			t.pendingLP = lp
		}
		t.sharePrices(lp.decisions, lp.master.dual, status == clp.Optimal, incumbent)
	}
	return work, finish
}

// sharePrices gives the leaves the prices that a Dual has found under some decisions. The Dual's bound holds for
// every leaf that has those decisions. For the other leaves, the prices are likely a better start than their own.
func (t *Tree) sharePrices(decisions []decision, d *Dual, optimal bool, incumbent float64) {
	prices := slices.Clone(d.bestPrices)
	for i, old := range t.leaves {
		l := *old
		inSubtree := len(l.decisions) >= len(decisions) && slices.Equal(l.decisions[:len(decisions)], decisions)
		switch {
		case inSubtree && len(l.decisions) == len(decisions) && optimal:
			l = leaf{
				decisions: decisions, bound: max(l.bound, d.bound), prices: prices,
				converged: true, solvedByLP: true, candidate: d.bestCandidate(),
			}
		case inSubtree && d.bound > l.bound:
			l.bound, l.prices = d.bound, prices
			l.converged = false
			l.stepFactor = firstStepFactor
		case !l.solvedByLP:
			l.pricesToTry = prices
			l.converged = false
		}
		t.leaves[i] = &l
	}
	t.sortAndPrune(incumbent)
}
