package prices

import (
	"cmp"
	"context"
	"math"
	"slices"

	"dayahead/solver/internal/parallel"
)

// Tree raises the bound by best-first branch and bound.
//
// The Lagrangian relaxation, which a Dual solves, lets a gang be half in one pool and half in another, or at two times.
// Each leaf of the tree has branching decisions that forbid some of these fractions, and prices of its own. Every plan
// keeps the decisions of some leaf, so the lowest bound of all leaves holds for every plan.
type Tree struct {
	root *Dual
	// duals has one Dual for each thread, so that leaves are priced side by side.
	duals []*Dual
	// leaves are sorted, lowest bound first.
	leaves []*leaf
	// prunedBound is the lowest bound of the leaves that were dropped.
	prunedBound float64
	// pendingLP is CLP's unfinished work on a leaf, or nil.
	pendingLP *leafLP //nolint:unused,nolintlint // only the build with CLP uses it
}

// leaf stands for the plans that keep some branching decisions. It never changes once it is in the tree.
type leaf struct {
	decisions []decision
	bound     float64
	prices    []float64
	// converged says that more rounds would gain little. candidate is then what to branch on, unless its score is 0.
	converged bool
	candidate candidate
	// stepFactor is the step size at which the subgradient method left off, for the next rounds to go on with.
	stepFactor float64
	// solvedByLP says that CLP, the optional solver of linear programs, has found the leaf's optimal prices.
	solvedByLP bool //nolint:unused,nolintlint // only the build with CLP uses it
	// pricesToTry are prices that CLP found for another leaf, for this leaf's next rounds to start from, or nil.
	pricesToTry []float64
}

// NewTree returns a tree of one leaf, made from a Dual whose prices have converged.
func NewTree(root *Dual) *Tree {
	t := &Tree{root: root, prunedBound: math.Inf(1)}
	t.leaves = []*leaf{{bound: root.bound, prices: slices.Clone(root.bestPrices), converged: true, candidate: root.bestCandidate()}}
	for range root.threads {
		t.duals = append(t.duals, root.Fork(1)) // Each runs on one thread.
	}
	return t
}

// Bound returns a lower bound on the cost of every valid plan.
func (t *Tree) Bound() float64 {
	if len(t.leaves) == 0 {
		return t.prunedBound
	}
	return min(t.prunedBound, t.leaves[0].bound)
}

// Exhausted reports whether Grow can no longer raise the bound.
func (t *Tree) Exhausted() bool {
	if len(t.leaves) == 0 {
		return true
	}
	lowest := t.leaves[0]
	return lowest.converged && lowest.candidate.score == 0 || lowest.bound >= t.prunedBound
}

// Grow has each thread improve the prices of one of the lowest leaves. A leaf that has converged is first split in two.
// incumbent is the cost of the best plan so far. If the context ends, the bound stays as it was and Grow returns false.
func (t *Tree) Grow(ctx context.Context, incumbent float64) bool {
	var toPrice []int
	for i := 0; i < len(t.leaves) && len(toPrice) < len(t.duals); i++ {
		if l := t.leaves[i]; l.converged && l.candidate.score > 0 {
			// The child that is nearer to the fractional plan goes first.
			t.leaves = slices.Replace(t.leaves, i, i+1, l.child(l.candidate.share >= 0.5), l.child(l.candidate.share < 0.5))
		}
		if !t.leaves[i].converged {
			toPrice = append(toPrice, i)
		}
	}
	priced := make([]*leaf, len(toPrice))
	parallel.Each(len(toPrice), len(toPrice), func(_, i int) {
		priced[i] = t.duals[i].priceLeaf(ctx, t.leaves[toPrice[i]], incumbent)
	})
	if ctx.Err() != nil {
		return false
	}
	for i, l := range priced {
		t.leaves[toPrice[i]] = l
	}
	t.sortAndPrune(incumbent)
	return true
}

// child returns the leaf in which the candidate's job is inside the candidate's subset, or outside it.
func (l *leaf) child(inside bool) *leaf {
	decisions := append(slices.Clip(l.decisions), decision{l.candidate.job, l.candidate.subset, inside})
	return &leaf{decisions: decisions, bound: l.bound, prices: l.prices, stepFactor: firstStepFactor}
}

// sortAndPrune sorts the leaves. It drops those that hold no plan cheaper than the incumbent, and then the highest
// until the prices of the rest fit in memory.
func (t *Tree) sortAndPrune(incumbent float64) {
	slices.SortStableFunc(t.leaves, func(a, b *leaf) int { return cmp.Compare(a.bound, b.bound) })
	for n := len(t.leaves); n > 0; n-- {
		highest := t.leaves[n-1]
		cannotImprove := highest.bound >= incumbent
		tooMany := n > minLeaves && n*len(t.root.bestPrices) > maxStoredPrices
		if !cannotImprove && !tooMany {
			return
		}
		t.prunedBound = min(t.prunedBound, highest.bound)
		t.leaves = slices.Delete(t.leaves, n-1, n)
	}
}

// priceLeaf returns a new leaf that is l after a few more rounds, or nil if the context ends.
func (d *Dual) priceLeaf(ctx context.Context, l *leaf, incumbent float64) *leaf {
	start, stepFactor := l.prices, l.stepFactor
	if l.pricesToTry != nil {
		start, stepFactor = l.pricesToTry, firstStepFactor
	}
	if !d.restrict(ctx, l.decisions, start) {
		return nil
	}
	d.volume.stepFactor = stepFactor
	for round := 0; round < roundsPerLeaf && d.bound < incumbent; round++ {
		if !d.Round(ctx, incumbent) {
			return nil
		}
	}
	priced := &leaf{
		decisions: l.decisions,
		bound:     max(l.bound, d.bound),
		prices:    slices.Clone(d.bestPrices),
		// Gain(1) is what the last round added to the bound.
		converged:  d.bound >= incumbent || d.Gain(1) <= convergedGain*(incumbent-d.bound),
		stepFactor: d.volume.stepFactor,
	}
	// The other leaf's prices did worse than this leaf's own, so those are kept.
	if l.pricesToTry != nil && d.bound < l.bound {
		priced.prices = l.prices
	}
	if priced.converged {
		priced.candidate = d.bestCandidate()
	}
	return priced
}

// RestrictToLowestLeaf gives a Dual the decisions and prices of the lowest leaf, so that its table leads the search
// to the most promising plans. If the context ends, it returns false.
func (t *Tree) RestrictToLowestLeaf(ctx context.Context, d *Dual) bool {
	if len(t.leaves) > 0 {
		if !d.restrict(ctx, t.leaves[0].decisions, t.leaves[0].prices) {
			return false
		}
		if !math.IsInf(d.bound, 1) {
			return true
		}
	}
	// There is no leaf, or the lowest had not been priced yet and turns out to hold no plan. The root's prices serve.
	return d.restrict(ctx, nil, t.root.bestPrices)
}
