// Package prices finds what a GPU is worth in each pool and slot.
//
// Jobs meet only in capacity. Once capacity has a price, each job picks its cheapest choice alone, and
// the sum, less the price of all capacity, is a cost that no plan can go under: a Lagrangian bound.
// The prices that make it highest also tell the search where each job belongs.
package prices

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// Table is a set of prices, and what each job would do at them.
type Table struct {
	problem *dense.Problem
	// sums has a row of horizon+1 for each pool: the price of one GPU from now up to each slot.
	sums []float64
	// peaks is like sums, for the part of each price that is above its pool's median.
	peaks []float64
	holds [][]stretch
	// menus are by job. They are nil unless rules narrow some.
	menus []menu
	// Usual is the mean price of what a job wishes for.
	Usual float64
	// Wishes are by job.
	Wishes []Wishes
}

func newTable(p *dense.Problem, holds [][]stretch) Table {
	t := Table{problem: p, sums: make([]float64, len(p.Pools)*(p.Horizon+1)), peaks: make([]float64, len(p.Pools)*(p.Horizon+1)), holds: holds, Wishes: make([]Wishes, len(p.Jobs))}
	places := 0
	for j := range p.Jobs {
		places += len(p.Jobs[j].Places)
	}
	flat := make([]Wish, places)
	for j := range p.Jobs {
		n := len(p.Jobs[j].Places)
		t.Wishes[j].Places, flat = flat[:0:n], flat[n:]
	}
	return t
}

// Wishes is what a job would do if it only had to pay the prices.
type Wishes struct {
	// Best is the cheapest of all its choices.
	Best Wish
	// Places has the cheapest run in each place where it can run at all, cheapest first.
	Places []Wish
	// PauseLoss is how much dearer a running job's cheapest choice with a pause is.
	PauseLoss float64
	// Stake is how much dearer its cheapest choice is that is not in the place of the best.
	Stake float64
	// Stop is its cheapest pause with no run after it.
	Stop int
}

// Wish is a choice with its priced cost: its cost plus the price of the GPUs that it uses.
type Wish struct {
	dense.Choice
	Priced float64
}

// Sums returns the price of one GPU of a pool from now up to each slot, the horizon included.
func (t *Table) Sums(pool int) []float64 {
	row := t.problem.Horizon + 1
	return t.sums[pool*row : (pool+1)*row]
}

// Peaks is Sums for the part of each price that is above the pool's median.
func (t *Table) Peaks(pool int) []float64 {
	row := t.problem.Horizon + 1
	return t.peaks[pool*row : (pool+1)*row]
}

// Hold returns the price of a running job's present nodes, as far as a plan decides about them.
func (t *Table) Hold(j, pause int) float64 {
	if len(t.holds[j]) == 0 {
		return 0
	}
	job, horizon := &t.problem.Jobs[j], t.problem.Horizon
	price, held := 0.0, int32(job.Held.Pool*(horizon+1)+min(job.HeldUntil(pause), horizon))
	for _, s := range t.holds[j] {
		price += s.gpus * (t.sums[s.end(held)] - t.sums[s.from])
	}
	return price
}

// Allows reports whether the rules under which the prices were found leave a job a choice, whose run ends at end.
func (t *Table) Allows(j int, c dense.Choice, end int) bool {
	return t.menus == nil || t.menus[j].offers(c, min(end, t.problem.Horizon)-c.Start)
}

// Run returns the price of a job's new run in a place.
func (t *Table) Run(j, place, start, end int) float64 {
	job := &t.problem.Jobs[j]
	sums := t.Sums(job.Places[place].Pool)
	return float64(job.Nodes*job.Places[place].Takes) * (sums[min(end, t.problem.Horizon)] - sums[start])
}

// set makes the sums from prices, which are in rows of the same length.
func (t *Table) set(prices []float64) {
	for pool := range t.problem.Pools {
		sums, total := t.Sums(pool), 0.0
		for slot, price := range prices[pool*len(sums):][:len(sums)] {
			sums[slot] = total
			total += price
		}
	}
}

func (t *Table) setPeaks(prices []float64) {
	for pool := range t.problem.Pools {
		peaks, total := t.Peaks(pool), 0.0
		row := prices[pool*len(peaks):][:len(peaks)]
		copy(peaks, row)
		slices.Sort(peaks)
		median := peaks[len(peaks)/2]
		for slot, price := range row {
			peaks[slot] = total
			total += max(0, price-median)
		}
	}
}
