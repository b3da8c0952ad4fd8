package prices

import (
	"context"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/parallel"
	"dayahead/solver/internal/timeline"
)

// Market raises the bound round by round. Each round moves the prices on short lists of choices, which
// is quick, and then has every job look at all its choices, which proves a bound and renews the lists.
// Vectors over pools and slots have a row of horizon+1 for each pool, whose last entry stays zero.
type Market struct {
	problem *dense.Problem
	fixed   *timeline.Timeline
	threads int
	table   Table
	supply  []float64
	// movable lists the jobs that have a choice, and settled is the cost of the others.
	movable []int
	settled float64
	// reaches are by job and place, and lists by job.
	reaches [][][]reach
	lists   [][]column
	volume  volume
	rounds  int

	// bound is the best so far, and best the prices that prove it.
	bound float64
	best  []float64
	// bounds is the bound after each round.
	bounds []float64
}

// NewMarket returns a market that has had no round, and so has no wishes. It starts from the given
// prices of a GPU for a slot, by pool and slot, as far as there are any.
func NewMarket(p *dense.Problem, fixed *timeline.Timeline, threads int, start [][]float64) *Market {
	row := p.Horizon + 1
	m := &Market{problem: p, fixed: fixed, threads: threads, lists: make([][]column, len(p.Jobs)), best: make([]float64, len(p.Pools)*row)}
	for pool, prices := range start {
		copy(m.best[pool*row:][:p.Horizon], prices)
	}
	m.table = Table{problem: p, sums: make([]float64, len(m.best)), holds: holds(p, fixed), Wishes: make([]Wishes, len(p.Jobs))}
	for j := range p.Jobs {
		if p.Jobs[j].Movable() {
			m.movable = append(m.movable, j)
		} else {
			m.settled += p.Jobs[j].Cost(dense.Idle)
		}
	}
	m.bound = m.settled
	return m
}

// Bound returns a cost that no valid plan can go under.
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
	if m.rounds > 0 {
		m.volume.climb(m.pick, cost)
	} else if !m.open(ctx) {
		return false
	}
	m.rounds++
	prices := m.volume.centre
	m.table.set(prices)
	parallel.Run(m.threads, func(thread int) {
		for i := thread; i < len(m.movable) && ctx.Err() == nil; i += m.threads {
			j := m.movable[i]
			m.table.wish(j, m.reaches[j])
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
	for i, price := range prices {
		bound -= price * m.supply[i]
	}
	m.volume.height = bound
	if bound > m.bound {
		m.bound = bound
		copy(m.best, prices)
	}
	m.bounds = append(m.bounds, m.bound)
	return true
}

// open works out the supply, and where each gang can fit at all.
func (m *Market) open(ctx context.Context) bool {
	m.supply = supply(m.problem, m.fixed)
	m.volume = newVolume(m.problem, slices.Clone(m.best))
	l := newLocality(m.problem, m.fixed)
	m.reaches = make([][][]reach, len(m.problem.Jobs))
	for _, j := range m.movable {
		if ctx.Err() != nil {
			return false
		}
		places := m.problem.Jobs[j].Places
		m.reaches[j] = make([][]reach, len(places))
		for k := range places {
			m.reaches[j][k] = l.reaches(j, &places[k])
		}
	}
	return true
}
