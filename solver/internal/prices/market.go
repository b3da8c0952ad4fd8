package prices

import (
	"context"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/parallel"
	"dayahead/solver/internal/timeline"
)

// goods is what the markets of one problem share. Nothing in it changes after the first round.
// Vectors over pools and slots have a row of horizon+1 for each pool, whose last entry stays zero.
type goods struct {
	problem *dense.Problem
	fixed   *timeline.Timeline
	supply  []float64
	// movable lists the jobs that have a choice, and settled is the cost of the others.
	movable []int
	settled float64
	// open is each job's menu under no rule.
	open []menu
}

// Market raises the bound round by round. Each round moves the prices on short lists of choices, which
// is quick, and then has every job look at all its choices, which proves a bound and renews the lists.
type Market struct {
	*goods
	threads int
	table   Table
	// menus and lists are by job.
	menus  []menu
	lists  [][]column
	volume volume
	rounds int

	// bound is the best so far, and best the prices that prove it.
	bound float64
	best  []float64
	// bounds is the bound after each round.
	bounds []float64
}

// NewMarket returns a market that has had no round, and so has no wishes. It starts from the given
// prices of a GPU for a slot, by pool and slot, as far as there are any.
func NewMarket(p *dense.Problem, fixed *timeline.Timeline, threads int, start [][]float64) *Market {
	g := &goods{problem: p, fixed: fixed}
	for j := range p.Jobs {
		if p.Jobs[j].Movable() {
			g.movable = append(g.movable, j)
		} else {
			g.settled += p.Jobs[j].Cost(dense.Idle)
		}
	}
	m := g.newMarket(threads, holds(p, fixed))
	for pool, prices := range start {
		copy(m.Prices(pool), prices)
	}
	return m
}

func (g *goods) newMarket(threads int, holds [][]stretch) *Market {
	p := g.problem
	size := len(p.Pools) * (p.Horizon + 1)
	return &Market{
		goods: g, threads: threads, lists: make([][]column, len(p.Jobs)), bound: g.settled, best: make([]float64, size), volume: newVolume(p),
		table: newTable(p, holds),
	}
}

// Fork returns another market for the same problem, to be confined. This one must have had a round.
func (m *Market) Fork(threads int) *Market {
	fork := m.newMarket(threads, m.table.holds)
	copy(fork.best, m.best)
	return fork
}

// Bound returns a cost that no valid plan can go under, among those that the market is confined to.
func (m *Market) Bound() float64 { return m.bound }

// Prices returns the price of one GPU of a pool in each slot, as of the best bound.
func (m *Market) Prices(pool int) []float64 {
	return m.best[pool*(m.problem.Horizon+1):][:m.problem.Horizon]
}

// Table returns the prices of the last round and the wishes at them. The next round changes it.
func (m *Market) Table() *Table { return &m.table }

// Gain returns how much the last so many rounds have raised the bound, or infinity if there were fewer.
func (m *Market) Gain(rounds int) float64 {
	if len(m.bounds) <= rounds {
		return math.Inf(1)
	}
	return m.bound - m.bounds[len(m.bounds)-1-rounds]
}

// Round moves the prices towards a bound as high as the given cost of a plan. The first round only
// looks at the starting prices. If the context ends, it returns false, the bound stays as it was, and
// the market is of no further use.
func (m *Market) Round(ctx context.Context, cost float64) bool {
	if m.rounds == 0 {
		return m.stock(ctx) && m.confine(ctx, nil, m.best)
	}
	if !math.IsInf(m.bound, 1) {
		m.volume.climb(ctx, m.pick, cost)
	}
	return m.look(ctx)
}

// confine begins anew from some prices, with only the plans that keep some rules.
func (m *Market) confine(ctx context.Context, rules []rule, prices []float64) bool {
	m.menus = append(m.menus[:0], m.open...)
	for _, r := range rules {
		m.menus[r.job] = m.menus[r.job].under(r)
	}
	m.crowdOut(rules)
	if m.table.menus = nil; len(rules) > 0 {
		m.table.menus = m.menus
	}
	for _, j := range m.movable {
		m.lists[j] = slices.DeleteFunc(m.lists[j], func(c column) bool { return !m.menus[j].offers(m.choiceOf(&c), int(c.until-c.from)) })
		for i := range m.lists[j] {
			m.lists[j][i].share = 0
		}
	}
	m.volume.restart(prices)
	m.bound, m.bounds = m.settled, m.bounds[:0]
	return m.look(ctx)
}

// look has every job find its cheapest choice at the present prices, which proves a bound.
func (m *Market) look(ctx context.Context) bool {
	const batch = 16
	m.rounds++
	prices := m.volume.centre
	m.table.set(prices)
	m.table.setPeaks(prices)
	parallel.Each(m.threads, (len(m.movable)+batch-1)/batch, func(_, i int) {
		if ctx.Err() != nil {
			return
		}
		for _, j := range m.movable[i*batch : min(len(m.movable), (i+1)*batch)] {
			m.table.wish(j, &m.menus[j])
			m.shortlist(j)
		}
	})
	if ctx.Err() != nil {
		return false
	}
	bound := m.settled
	for _, j := range m.movable {
		bound += m.table.Wishes[j].Best.Priced
	}
	worth := 0.0
	for i, price := range prices {
		worth += price * m.supply[i]
	}
	bound -= worth
	m.table.Usual = worth / float64(max(1, len(m.movable)))
	m.volume.height = bound
	if bound > m.bound {
		m.bound = bound
		copy(m.best, prices)
	}
	m.bounds = append(m.bounds, m.bound)
	return true
}

// stock works out the supply, and where each gang can fit at all.
func (g *goods) stock(ctx context.Context) bool {
	g.supply, g.open = supply(g.problem, g.fixed), make([]menu, len(g.problem.Jobs))
	l := newLocality(g.problem, g.fixed)
	for _, j := range g.movable {
		if ctx.Err() != nil {
			return false
		}
		places := g.problem.Jobs[j].Places
		g.open[j] = menu{idle: true, stop: true, reaches: make([][]reach, len(places))}
		for k := range places {
			g.open[j].reaches[k] = l.reaches(j, &places[k])
		}
	}
	return true
}

// Release gives the jobs that rules have narrowed their wishes in all places again, so that a search can
// still move them. Their best wish stays, so that they have no regret where they are.
func (m *Market) Release() {
	m.table.menus = nil
	for _, j := range m.movable {
		if w := &m.table.Wishes[j]; !m.menus[j].same(&m.open[j]) {
			best := w.Best
			m.table.wish(j, &m.open[j])
			w.Best = best
		}
	}
}
