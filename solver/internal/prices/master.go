//go:build clp

package prices

import (
	"context"
	"math"
	"slices"

	"dayahead/solver/internal/clp"
)

// master is the linear program over the choices found so far. Capacity is a flow, so that a run has
// just two entries: there is a row for each index of Table.sums, and then one for each movable job.
//
// Each index has a column of idle GPUs and one of borrowed GPUs. Their costs hold the prices in a box
// around the best so far, without which a few choices give wild prices.
type master struct {
	market *Market
	model  *clp.Model
	// choices are the columns after the box's, and known finds them.
	choices []masterChoice
	known   map[[4]int32]bool
	// width is the box's, as a share of a price.
	width float64
	// costs are the box's, and centre is the bound at its middle.
	costs  []float64
	centre float64
	// dual says that the basis is the first, which is dual feasible.
	dual bool
}

type masterChoice struct {
	job int
	column
}

// newMaster starts from a market's best prices and short lists.
func newMaster(m *Market) *master {
	size, row := len(m.supply), m.problem.Horizon+1
	totals := slices.Repeat([]float64{1}, size+len(m.movable))
	for i, supply := range m.supply {
		if totals[i] = supply; i%row > 0 {
			totals[i] -= m.supply[i-1]
		}
	}
	x := &master{market: m, model: clp.New(totals), known: map[[4]int32]bool{}, width: 0.05, dual: true}
	columns, costs, lowest := make([]clp.Column, 2*size), x.box(), make([]float64, size)
	for i := range size {
		idle, borrowed := []clp.Entry{{Row: i, Amount: 1}}, []clp.Entry{{Row: i, Amount: -1}}
		if (i+1)%row > 0 {
			idle, borrowed = append(idle, clp.Entry{Row: i + 1, Amount: -1}), append(borrowed, clp.Entry{Row: i + 1, Amount: 1})
		}
		columns[i], columns[size+i] = clp.Column{Cost: costs[i], Entries: idle, Basic: true}, clp.Column{Cost: costs[size+i], Entries: borrowed}
		lowest[i] = -costs[i]
	}
	x.model.Add(columns)
	m.table.set(lowest)
	x.addLists()
	return x
}

// box returns the costs of the idle columns, and then of the borrowed ones.
func (x *master) box() []float64 {
	m, row := x.market, x.market.problem.Horizon+1
	costs := make([]float64, 2*len(m.best))
	m.table.set(m.best)
	for i, price := range m.best {
		if (i+1)%row > 0 {
			slack := x.width * (price + m.table.Sums(i / row)[row-1]/float64(row) + 1e-3*m.table.Usual/float64(row))
			costs[i], costs[len(m.best)+i] = -max(0, price-slack), price+slack
		}
	}
	x.costs, x.centre = costs, m.bound
	return costs
}

// addLists adds the new choices on the market's short lists, and returns how many. The first time,
// each job's cheapest at the table's prices goes into the basis.
func (x *master) addLists() int {
	m, first := x.market, len(x.choices) == 0
	var columns []clp.Column
	for i, j := range m.movable {
		cheapest, least := 0, math.Inf(1)
		for _, c := range m.lists[j] {
			key := [4]int32{int32(j), c.from, c.place, c.pause}
			if x.known[key] {
				continue
			}
			if priced := c.priced(m.table.sums, m.table.holds[j]); priced < least {
				cheapest, least = len(columns), priced
			}
			x.known[key], x.choices = true, append(x.choices, masterChoice{j, c})
			columns = append(columns, clp.Column{Cost: c.cost, Entries: entriesOf(&c, m.table.holds[j], len(m.supply)+i)})
		}
		if first {
			columns[cheapest].Basic = true
		}
	}
	x.model.Add(columns)
	return len(columns)
}

func entriesOf(c *column, holds []stretch, jobRow int) []clp.Entry {
	entries := []clp.Entry{{Row: jobRow, Amount: 1}}
	add := func(row int32, amount float64) {
		if i := slices.IndexFunc(entries, func(e clp.Entry) bool { return e.Row == int(row) }); i >= 0 {
			entries[i].Amount += amount
		} else {
			entries = append(entries, clp.Entry{Row: int(row), Amount: amount})
		}
	}
	add(c.from, c.gpus)
	add(c.until, -c.gpus)
	for _, s := range holds {
		add(s.from, s.gpus)
		add(s.end(c.held), -s.gpus)
	}
	return slices.DeleteFunc(entries, func(e clp.Entry) bool { return e.Amount == 0 })
}

// generate solves the program and adds the choices that its prices call for, in turn, for about so many pivots.
// CLP's objective is never used: its prices count for the bound that the market's own look proves at them.
// It returns Optimal when the prices are exact, and the market's lists then have the fractional plan.
func (x *master) generate(ctx context.Context, pivots int, cost float64) clp.Status {
	// A call makes few pivots, so that one which is abandoned soon ends. A look takes about as long as so many.
	const pivotsPerCall, pivotsPerLook = 1000, 200
	// Prices count as exact within this share of the bound.
	const tolerance = 1e-5
	m := x.market
	for pivots > 0 {
		status, made := x.model.Solve(ctx, x.dual, pivotsPerCall)
		if pivots -= made + pivotsPerLook; status == clp.Unfinished {
			continue
		}
		if x.dual = false; status != clp.Optimal || !x.readPrices() || !m.look(ctx) {
			return clp.Failed
		}
		values := x.model.Values()
		if x.upperBound(values)-m.volume.height > tolerance*math.Abs(m.bound) && x.addLists() > 0 {
			continue
		}
		if m.bound >= cost || m.bound-x.centre <= tolerance*math.Abs(m.bound) {
			x.share(values)
			return clp.Optimal
		}
		x.width = min(1, x.width*1.5)
		x.model.SetCosts(x.box())
	}
	return clp.Unfinished
}

// upperBound returns the program's objective, from its values.
func (x *master) upperBound(values []float64) float64 {
	total := x.market.settled
	for i, cost := range x.costs {
		total += cost * values[i]
	}
	for i := range x.choices {
		total += x.choices[i].cost * values[len(x.costs)+i]
	}
	return total
}

// readPrices gives the market the prices of the duals, and reports whether they are all numbers.
func (x *master) readPrices() bool {
	duals, prices, row := x.model.Duals(), x.market.volume.centre, x.market.problem.Horizon+1
	for i := range prices {
		if prices[i] = 0; (i+1)%row > 0 {
			prices[i] = max(0, duals[i+1]-duals[i])
		}
		if !(prices[i] < math.MaxFloat32) {
			return false
		}
	}
	return true
}

// share puts the fractional plan in place of the market's short lists.
func (x *master) share(values []float64) {
	m := x.market
	for _, j := range m.movable {
		m.lists[j] = m.lists[j][:0]
	}
	for i, c := range x.choices {
		if c.share = float32(values[len(x.costs)+i]); c.share > 0 {
			m.lists[c.job] = append(m.lists[c.job], c.column)
		}
	}
}
