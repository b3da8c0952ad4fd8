//go:build clp

package prices

import (
	"context"
	"math"
	"slices"

	"dayahead/solver/internal/clp"
)

// master is the restricted master problem of column generation: the linear program over the columns found so far.
//
// It has a capacity row for each pool and slot, and then a row for each movable job, which makes the job's
// columns add up to 1, or to the number of like jobs that it stands for. A capacity row states the change from the slot before, so a run has just two entries: one
// where it starts and one where it ends.
//
// Each capacity row has a slack column for idle GPUs and one for borrowed GPUs. Their costs keep the dual prices in a
// box around the best prices so far (boxstep stabilisation). Without the box, a program of few columns has wild prices.
type master struct {
	dual    *Dual
	program *clp.Model
	// columns are the program's columns after the slack columns, and inProgram has their keys.
	columns   []masterColumn
	inProgram map[columnKey]bool
	// boxWidth is how far a price may move from the middle of the box, as a share of the price plus its pool's mean price.
	boxWidth float64
	// boxCosts are the costs of the slack columns, and boxBound is the bound at the middle of the box.
	boxCosts []float64
	boxBound float64
	// dualSimplex is set until the first solve ends, since the first basis is dual feasible.
	dualSimplex bool
}

type masterColumn struct {
	job int
	column
}

// columnKey identifies one choice of one job.
type columnKey struct{ job, from, place, pause int32 }

// newMaster starts from a Dual's best prices and columns.
func newMaster(d *Dual) *master {
	size, rowLength := len(d.supply), d.problem.Horizon+1
	totals := make([]float64, size+len(d.movable))
	for i, j := range d.movable {
		totals[size+i] = d.likeJobs[j]
	}
	// Each pool has rowLength entries: one for each slot, and a last one whose price stays 0. So i%rowLength is the
	// slot, and (i+1)%rowLength is 0 only for a pool's last entry.
	for i, supply := range d.supply {
		totals[i] = supply
		if i%rowLength > 0 {
			totals[i] -= d.supply[i-1]
		}
	}
	m := &master{dual: d, program: clp.New(totals), inProgram: map[columnKey]bool{}, boxWidth: firstBoxWidth, dualSimplex: true}
	costs := m.centreBox()
	slacks := make([]clp.Column, 2*size)
	// The first basis has the idle columns, so its prices are the lowest in the box.
	lowestPrices := make([]float64, size)
	for i := range size {
		idle := []clp.Entry{{Row: i, Amount: 1}}
		borrowed := []clp.Entry{{Row: i, Amount: -1}}
		if (i+1)%rowLength > 0 {
			idle = append(idle, clp.Entry{Row: i + 1, Amount: -1})
			borrowed = append(borrowed, clp.Entry{Row: i + 1, Amount: 1})
		}
		slacks[i] = clp.Column{Cost: costs[i], Entries: idle, Basic: true}
		slacks[size+i] = clp.Column{Cost: costs[size+i], Entries: borrowed}
		lowestPrices[i] = -costs[i]
	}
	m.program.Add(slacks)
	d.table.setPrices(lowestPrices)
	m.addNewColumns()
	return m
}

// centreBox moves the box to the best prices so far. It returns the costs of the idle columns, and then those of the
// borrowed columns.
func (m *master) centreBox() []float64 {
	d, rowLength := m.dual, m.dual.problem.Horizon+1
	size := len(d.bestPrices)
	costs := make([]float64, 2*size)
	d.table.setPrices(d.bestPrices)
	for i, price := range d.bestPrices {
		if (i+1)%rowLength > 0 {
			poolMean := d.table.Sums(i / rowLength)[rowLength-1] / float64(rowLength)
			radius := m.boxWidth * (price + poolMean + boxFloor*d.table.MeanPrice/float64(rowLength))
			costs[i] = -max(0, price-radius)
			costs[size+i] = price + radius
		}
	}
	m.boxCosts = costs
	m.boxBound = d.bound
	return costs
}

// addNewColumns adds the Dual's columns that the program does not have yet, and returns how many. The first time,
// each job's cheapest column at the table's prices goes into the basis.
func (m *master) addNewColumns() int {
	d := m.dual
	firstTime := len(m.columns) == 0
	var added []clp.Column
	for i, j := range d.movable {
		cheapest, least := 0, math.Inf(1)
		for _, c := range d.columns[j] {
			key := columnKey{int32(j), c.from, c.place, c.pause}
			if m.inProgram[key] {
				continue
			}
			if cost := c.pricedCost(d.table.priceSums, d.table.runningUse[j], d.table.terms[j]); cost < least {
				cheapest, least = len(added), cost
			}
			m.inProgram[key] = true
			m.columns = append(m.columns, masterColumn{j, c})
			added = append(added, clp.Column{Cost: c.cost, Entries: entriesOf(&c, d.table.runningUse[j], d.table.terms[j], len(d.supply)+i)})
		}
		if firstTime {
			added[cheapest].Basic = true
		}
	}
	m.program.Add(added)
	return len(added)
}

// entriesOf returns a column's coefficients in the program. running has the GPUs that the job's present
// run takes if it is not paused.
func entriesOf(c *column, running []segment, terms [][]term, jobRow int) []clp.Entry {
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
	for _, s := range running {
		add(s.from+s.shift, s.gpus)
		add(s.end(c.vacates)+s.shift, -s.gpus)
	}
	for _, t := range c.termsIn(terms) {
		add(c.from+t.shift, t.amount)
		add(c.until+t.shift, -t.amount)
	}
	return slices.DeleteFunc(entries, func(e clp.Entry) bool { return e.Amount == 0 })
}

// generateColumns solves the program and adds the columns that are cheapest at its dual prices, in turn, for about so
// many pivots. CLP's objective is never taken as a bound: only what solveSubproblems proves at CLP's prices counts.
// It returns clp.Optimal when the prices are optimal, and the Dual's columns then hold the fractional plan.
func (m *master) generateColumns(ctx context.Context, pivots int, incumbent float64) clp.Status {
	d := m.dual
	for pivots > 0 {
		status, made := m.program.Solve(ctx, m.dualSimplex, pivotsPerCall)
		pivots -= made + pivotsPerPricing
		if status == clp.Unfinished {
			continue
		}
		m.dualSimplex = false
		if status != clp.Optimal || !m.readPrices() || !d.solveSubproblems(ctx) {
			return clp.Failed
		}
		values := m.program.Values()
		tolerance := lpTolerance * math.Abs(d.bound)
		// centreBound is the bound that CLP's prices have just proven. While it is below the objective, columns are
		// missing.
		if m.objective(values)-d.volume.centreBound > tolerance && m.addNewColumns() > 0 {
			continue
		}
		// The prices are the best in the box. If they are no better than its middle, they are the best of all.
		if d.bound >= incumbent || d.bound-m.boxBound <= tolerance {
			m.storeFractionalPlan(values)
			return clp.Optimal
		}
		m.boxWidth = min(1, m.boxWidth*boxGrowth)
		m.program.SetCosts(m.centreBox())
	}
	return clp.Unfinished
}

// objective returns the cost of the program's solution, from the values of its columns.
func (m *master) objective(values []float64) float64 {
	total := m.dual.constantCost
	for i, cost := range m.boxCosts {
		total += cost * values[i]
	}
	for i := range m.columns {
		total += m.columns[i].cost * values[len(m.boxCosts)+i]
	}
	return total
}

// readPrices turns the duals of the capacity rows into the Dual's present prices (volume.centre), and reports whether
// all are finite.
func (m *master) readPrices() bool {
	duals, prices := m.program.Duals(), m.dual.volume.centre
	rowLength := m.dual.problem.Horizon + 1
	for i := range prices {
		prices[i] = 0
		if (i+1)%rowLength > 0 {
			prices[i] = max(0, duals[i+1]-duals[i])
		}
		if !(prices[i] < math.MaxFloat32) {
			return false
		}
	}
	return true
}

// storeFractionalPlan replaces the Dual's columns by those that the program's solution uses, with their values as shares.
func (m *master) storeFractionalPlan(values []float64) {
	d := m.dual
	for _, j := range d.movable {
		d.columns[j] = d.columns[j][:0]
	}
	for i, c := range m.columns {
		c.share = float32(values[len(m.boxCosts)+i])
		if c.share > 0 {
			d.columns[c.job] = append(d.columns[c.job], c.column)
		}
	}
}
