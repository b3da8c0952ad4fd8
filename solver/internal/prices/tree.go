package prices

import (
	"cmp"
	"context"
	"math"
	"slices"

	"dayahead/solver/internal/parallel"
)

// Tree raises the bound by branching. Prices let a gang be half here and half there. Each leaf of the
// tree has rules that forbid some of that, and prices of its own. Every plan keeps the rules of some
// leaf, so the lowest of their bounds holds for all.
type Tree struct {
	root *Market
	// markets price leaves side by side.
	markets []*Market
	// leaves are in order, lowest bound first.
	leaves []*leaf
	// cut is the lowest bound of the leaves that were dropped.
	cut float64
	// exact is the work of CLP that is under way, or nil.
	exact *exact //nolint:unused,nolintlint // only the build with CLP uses it
}

// leaf never changes once it is in the tree.
type leaf struct {
	rules  []rule
	bound  float64
	prices []float64
	// settled says that more rounds would gain little. Then next is what to branch on, unless its weight is 0.
	settled bool
	next    doubt
	// pace is the volume algorithm's, to go on with.
	pace float64
	// exact says that CLP has found its prices. rival are those of another leaf, if they are yet to be tried.
	exact bool //nolint:unused,nolintlint // only the build with CLP uses it
	rival []float64
}

// NewTree returns a tree of one leaf: a market that has found its prices.
func NewTree(root *Market) *Tree {
	t := &Tree{root: root, cut: math.Inf(1)}
	t.leaves = []*leaf{{bound: root.bound, prices: slices.Clone(root.best), settled: true, next: root.greatestDoubt()}}
	for range root.threads {
		t.markets = append(t.markets, root.Fork(1))
	}
	return t
}

// Bound returns a cost that no valid plan can go under.
func (t *Tree) Bound() float64 {
	if len(t.leaves) == 0 {
		return t.cut
	}
	return min(t.cut, t.leaves[0].bound)
}

// Spent reports whether more growth cannot raise the bound.
func (t *Tree) Spent() bool {
	return len(t.leaves) == 0 || t.leaves[0].settled && t.leaves[0].next.weight == 0 || t.leaves[0].bound >= t.cut
}

// Grow has each thread price one of the lowest leaves, after splitting those that are settled. It is
// given the cost of a plan. If the context ends, the bound stays as it was and it returns false.
func (t *Tree) Grow(ctx context.Context, cost float64) bool {
	var open []int
	for i := 0; i < len(t.leaves) && len(open) < len(t.markets); i++ {
		if l := t.leaves[i]; l.settled && l.next.weight > 0 {
			t.leaves = slices.Replace(t.leaves, i, i+1, l.child(l.next.share >= 0.5), l.child(l.next.share < 0.5))
		}
		if !t.leaves[i].settled {
			open = append(open, i)
		}
	}
	priced := make([]*leaf, len(open))
	parallel.Each(len(open), len(open), func(_, i int) { priced[i] = t.markets[i].price(ctx, t.leaves[open[i]], cost) })
	if ctx.Err() != nil {
		return false
	}
	for i, l := range priced {
		t.leaves[open[i]] = l
	}
	t.tidy(cost)
	return true
}

func (l *leaf) child(inside bool) *leaf {
	return &leaf{rules: append(slices.Clip(l.rules), rule{l.next.job, l.next.part, inside}), bound: l.bound, prices: l.prices, pace: firstPace}
}

// tidy sorts the leaves, and drops those that hold no plan under a cost, or that there is no memory for.
func (t *Tree) tidy(cost float64) {
	const mostPrices = 4 << 20
	slices.SortStableFunc(t.leaves, func(a, b *leaf) int { return cmp.Compare(a.bound, b.bound) })
	for n := len(t.leaves); n > 0 && (t.leaves[n-1].bound >= cost || n > 8 && n*len(t.root.best) > mostPrices); n-- {
		t.cut, t.leaves[n-1], t.leaves = min(t.cut, t.leaves[n-1].bound), nil, t.leaves[:n-1]
	}
}

// price returns a leaf after a few more rounds, or nil if the context ends.
func (m *Market) price(ctx context.Context, l *leaf, cost float64) *leaf {
	// A leaf is settled when the last of its rounds closes less than a share of its gap.
	const rounds, level = 3, 0.01
	start, pace := l.prices, l.pace
	if l.rival != nil {
		start, pace = l.rival, firstPace
	}
	if !m.confine(ctx, l.rules, start) {
		return nil
	}
	m.volume.pace = pace
	for round := 0; round < rounds && m.bound < cost; round++ {
		if !m.Round(ctx, cost) {
			return nil
		}
	}
	priced := &leaf{rules: l.rules, bound: max(l.bound, m.bound), prices: slices.Clone(m.best), pace: m.volume.pace}
	if l.rival != nil && m.bound < l.bound {
		priced.prices = l.prices
	}
	if priced.settled = m.bound >= cost || m.Gain(1) <= level*(cost-m.bound); priced.settled {
		priced.next = m.greatestDoubt()
	}
	return priced
}

// Lead confines a market to the lowest leaf, so that its table leads to the plans that look best.
// If the context ends, it returns false.
func (t *Tree) Lead(ctx context.Context, m *Market) bool {
	if len(t.leaves) > 0 && !m.confine(ctx, t.leaves[0].rules, t.leaves[0].prices) {
		return false
	}
	// A leaf that has not been priced yet may turn out to hold no plan.
	return len(t.leaves) > 0 && !math.IsInf(m.bound, 1) || m.confine(ctx, nil, t.root.best)
}
