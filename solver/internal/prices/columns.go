package prices

import (
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/parallel"
)

// column is one choice of a job, in a form that is quick to price. Each job keeps a few columns: the choices that
// have lately been its cheapest. The name is from column generation, where each is a variable of the linear program.
type column struct {
	// cost is the job's own cost, and gpus the size of the new run.
	cost, gpus float64
	// These are indexes in Table.priceSums, which has the prefix sums of the prices in a row for each pool. So each
	// stands for a pool and a slot. The new run lasts from index from up to index until, and a running job keeps its
	// present nodes up to index vacates.
	from, until, vacates int32
	// pause and place are those of the dense.Choice: a slot, and an index in the pools that the job may use.
	pause, place int32
	// share counts how often the column has lately been the job's cheapest. In proportion to the shares of the job's
	// other columns, it is the column's part in the fractional plan.
	share float32
	// lastPicked is the round in which the column was last picked or added.
	lastPicked int32
}

// pricedCost returns the column's cost plus the price of its GPUs. sums is Table.priceSums, and running
// has the GPUs that the job's present run takes if it is not paused. terms are the job's, by place.
func (c *column) pricedCost(sums []float64, running []segment, terms [][]term) float64 {
	total := c.cost + c.gpus*(sums[c.until]-sums[c.from])
	for _, s := range running {
		total += s.price(sums, c.vacates)
	}
	for _, t := range c.termsIn(terms) {
		total += t.amount * (sums[c.until+t.shift] - sums[c.from+t.shift])
	}
	return total
}

// termsIn returns those of a job's terms that apply to the column.
func (c *column) termsIn(terms [][]term) []term {
	if c.place == dense.None {
		return nil
	}
	return terms[c.place]
}

// totalShare returns the sum of the shares of a job's columns.
func (d *Dual) totalShare(j int) (total float32) {
	for _, c := range d.columns[j] {
		total += c.share
	}
	return total
}

// updateColumns adds the choices that are cheapest at the present prices to a job's columns. It drops the columns that
// the job has not picked for columnLife rounds.
func (d *Dual) updateColumns(j int) {
	prefs := &d.table.Preferences[j]
	// The domain has the choices that branching has left the job.
	if d.domains[j].allowsNoChange {
		d.addColumn(j, dense.NoChange)
	}
	if prefs.Best.PricedCost < math.Inf(1) {
		d.addColumn(j, prefs.Best.Choice)
	}
	for _, run := range prefs.Runs[:min(columnsPerRound, len(prefs.Runs))] {
		d.addColumn(j, run.Choice)
	}
	if d.likeJobs[j] > 1 {
		d.addColumnsInTurn(j)
	}
	d.columns[j] = slices.DeleteFunc(d.columns[j], func(c column) bool { return c.lastPicked < int32(d.rounds)-columnLife })
	for i := range d.columns[j] {
		d.columns[j][i].share *= shareDecay
	}
}

// addColumnsInTurn gives like jobs columns that follow each other through the horizon, in each place. Many like jobs run
// in turn, and would otherwise get only one of those columns in each round.
func (d *Dual) addColumnsInTurn(j int) {
	job, horizon := &d.problem.Jobs[j], d.problem.Horizon
	for place := range job.Places {
		mode := job.Mode(dense.None, place)
		for start := mode.Earliest; start < horizon; start += max(mode.Length, horizon/mostColumnsInTurn) {
			c := dense.Choice{Pause: dense.None, Place: place, Start: start}
			if d.domains[j].contains(c, min(mode.Length, horizon-start)) {
				d.addColumn(j, c)
			}
		}
	}
}

// addColumn gives a job a column for a choice. If the job has that column already, the column counts as picked.
func (d *Dual) addColumn(j int, c dense.Choice) {
	job, rowLength := &d.problem.Jobs[j], d.problem.Horizon+1
	col := column{pause: int32(c.Pause), place: int32(c.Place), lastPicked: int32(d.rounds)}
	if c.Start != dense.None {
		col.from = int32(job.Places[c.Place].Pool*rowLength + c.Start)
	}
	for i := range d.columns[j] {
		if old := &d.columns[j][i]; old.from == col.from && old.place == col.place && old.pause == col.pause {
			old.lastPicked = col.lastPicked
			return
		}
	}
	if c.Start == dense.None {
		col.cost = job.Cost(c)
	} else {
		mode := job.Mode(c.Pause, c.Place)
		col.cost = mode.Cost(c.Start)
		col.gpus = float64(job.Nodes * job.Places[c.Place].GPUsPerNode)
		col.until = col.from + int32(min(mode.Length, d.problem.Horizon-c.Start))
	}
	if job.Running != nil {
		col.vacates = int32(job.Running.Pool*rowLength + min(job.VacatesAt(c.Pause), d.problem.Horizon))
	}
	d.columns[j] = append(d.columns[j], col)
}

func (d *Dual) choiceOf(c *column) dense.Choice {
	if c.place == dense.None {
		return dense.WithoutRun(int(c.pause))
	}
	return dense.Choice{Pause: int(c.pause), Place: int(c.place), Start: int(c.from) % (d.problem.Horizon + 1)}
}

// evaluateColumns lets every job pick its cheapest column at the given prices, and writes demand less supply to excess.
// It returns an estimate of the bound, which is too high if some job has a cheaper choice that is not among its columns.
func (d *Dual) evaluateColumns(prices, excess []float64) float64 {
	d.table.setPrices(prices)
	jobs, parts := len(d.movable), len(d.picks)
	parallel.Run(parts, func(part int) { d.pickColumns(d.movable[jobs*part/parts:jobs*(part+1)/parts], &d.picks[part]) })
	total, change := d.constantCost+d.picks[0].pricedCost, d.picks[0].change
	for _, other := range d.picks[1:] {
		total += other.pricedCost
		for i, amount := range other.change {
			change[i] += amount
		}
	}
	demand := 0.0
	for i, supply := range d.supply {
		demand += change[i]
		excess[i] = demand - supply
		total -= prices[i] * supply
	}
	return total
}

// picks sums up the columns that some jobs have picked.
type picks struct {
	pricedCost float64
	// change has the change in their demand from each slot to the next, in the layout of the prices.
	change []float64
}

// pickColumns lets some jobs pick their cheapest columns at the table's prices.
func (d *Dual) pickColumns(jobs []int, into *picks) {
	sums, round := d.table.priceSums, int32(d.rounds)
	change := slices.Grow(into.change[:0], len(sums))[:len(sums)]
	clear(change)
	total := 0.0
	for _, j := range jobs {
		columns, running, terms := d.columns[j], d.table.runningUse[j], d.table.terms[j]
		best, least := 0, math.Inf(1)
		for i := range columns {
			if cost := columns[i].pricedCost(sums, running, terms); cost < least {
				best, least = i, cost
			}
		}
		c, count := &columns[best], d.likeJobs[j]
		c.lastPicked = round
		c.share++
		total += count * least
		change[c.from] += count * c.gpus
		change[c.until] -= count * c.gpus
		for _, t := range c.termsIn(terms) {
			change[c.from+t.shift] += count * t.amount
			change[c.until+t.shift] -= count * t.amount
		}
		for _, s := range running {
			change[s.from+s.shift] += s.gpus
			change[s.end(c.vacates)+s.shift] -= s.gpus
		}
	}
	*into = picks{total, change}
}
