// Package prices finds what a GPU is worth in each pool and slot.
//
// Jobs meet only in capacity. Once capacity has a price, each job picks its cheapest choice alone, and
// the sum, less the price of all capacity, is a cost that no plan can go under: a Lagrangian bound.
// The prices that make it highest also tell the search where each job belongs.
package prices

import (
	"dayahead/solver/internal/dense"
)

// Table is a set of prices, and what each job would do at them.
type Table struct {
	problem *dense.Problem
	// sums has a row of horizon+1 for each pool: the price of one GPU from now up to each slot.
	sums  []float64
	holds [][]stretch
	// Wishes are by job.
	Wishes []Wishes
}

// Wishes is what a job would do if it only had to pay the prices.
type Wishes struct {
	// Best is the cheapest of all its choices.
	Best Wish
	// Places has the cheapest run in each place where it can run at all, cheapest first.
	Places []Wish
	// Paused is the cheapest priced cost of a running job that is paused.
	Paused float64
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

// Hold returns the price of a running job's present nodes, as far as a plan decides about them.
func (t *Table) Hold(j, pause int) float64 {
	price := 0.0
	job := &t.problem.Jobs[j]
	for _, s := range t.holds[j] {
		if until := min(s.until, job.HeldUntil(pause)); until > s.from {
			sums := t.Sums(job.Held.Pool)
			price += s.gpus * (sums[until] - sums[s.from])
		}
	}
	return price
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
