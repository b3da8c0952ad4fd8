//go:build clp

package prices

import (
	"context"
	"slices"

	"dayahead/solver/internal/clp"
)

// exact is the column generation for one leaf, which may take several turns.
type exact struct {
	master *master
	rules  []rule
}

// Sharpen takes the lowest leaf towards its exact prices with CLP, for about as long as so many moves of
// the search take. It returns work, which touches nothing that others use and may run beside them, and
// finish, to call after it. Both are nil if that is too short to pay.
func (t *Tree) Sharpen(moves int, cost float64) (work func(context.Context), finish func()) {
	// A pivot takes about as long as a move for each so many rows.
	const rowsPerMove, fewestMoves = 1200, 5000
	rows := len(t.root.supply) + len(t.root.movable)
	pivots := moves * rowsPerMove / max(rows, rowsPerMove)
	if moves < fewestMoves || pivots < rows/2 || len(t.leaves) == 0 || t.exact == nil && t.leaves[0].exact {
		return nil, nil
	}
	lowest, x, status := t.leaves[0], t.exact, clp.Failed
	work = func(ctx context.Context) {
		if x == nil {
			m := t.root.Fork(1)
			if m.price(ctx, lowest, cost) == nil || m.bound >= cost {
				return
			}
			x = &exact{newMaster(m), lowest.rules}
		}
		status = x.master.generate(ctx, pivots, cost)
	}
	finish = func() {
		if t.exact = nil; status == clp.Failed {
			return
		}
		if status == clp.Unfinished {
			t.exact = x
		}
		t.learn(x.rules, x.master.market, status == clp.Optimal, cost)
	}
	return work, finish
}

// learn takes the prices that a market has found under some rules. They prove its bound for every leaf
// that has those rules. For the others they are likely a better start than their own.
func (t *Tree) learn(rules []rule, m *Market, optimal bool, cost float64) {
	prices := slices.Clone(m.best)
	for i, old := range t.leaves {
		l := *old
		switch below := len(l.rules) >= len(rules) && slices.Equal(l.rules[:len(rules)], rules); {
		case below && len(l.rules) == len(rules) && optimal:
			l = leaf{rules: rules, bound: max(l.bound, m.bound), prices: prices, settled: true, exact: true, next: m.greatestDoubt()}
		case below && m.bound > l.bound:
			l.bound, l.prices, l.settled, l.pace = m.bound, prices, false, firstPace
		case !l.exact:
			l.rival, l.settled = prices, false
		}
		t.leaves[i] = &l
	}
	t.tidy(cost)
}
