package prices

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// Table is one set of dual prices, and what each job would choose at those prices.
type Table struct {
	problem *dense.Problem
	// priceSums has the prefix sums of the prices, in a row for each pool: the price of one GPU from now up to each slot.
	priceSums []float64
	// peaks is like priceSums, but counts only the part of each price that is above its pool's median.
	peaks []float64
	// runningUse has, by job, the GPUs that a pausable job takes from the supply if it runs on. The supply is the GPUs
	// that a plan can give out.
	runningUse [][]segment
	// terms has, by job and place, what a new run takes of the side rows that have prices.
	terms [][][]term
	// domains has the choices that are open to each job. It is nil unless branching has narrowed some.
	domains []domain
	// MeanPrice is the price of the whole supply, divided by the number of movable jobs.
	MeanPrice float64
	// Preferences are by job.
	Preferences []Preferences
}

// Preferences is what a job would choose if it only had to pay the prices, and no other job were in its way.
type Preferences struct {
	// Best is the job's choice with the least priced cost, which is the job's own cost plus the price of its GPUs.
	// This is called its preferred choice.
	Best PricedChoice
	// Runs has the cheapest new run in each place where the job can run at all, cheapest first. A place is one of
	// the pools that the job may use.
	Runs []PricedChoice
	// PauseLoss is how much a running job's cheapest choice with a pause costs more than Best.
	PauseLoss float64
	// Regret is what the job loses if it cannot have its best place: how much the run in its second-best place, or
	// dense.NoChange if that is cheaper, costs more than Best.
	Regret float64
	// BestPause is the slot of a running job's cheapest pause with no new run after it.
	BestPause int
}

// PricedChoice is a choice with its priced cost: the job's own cost plus the price of the GPUs that the choice uses.
type PricedChoice struct {
	dense.Choice
	PricedCost float64
}

// newTable returns a table for so many rows, at prices of 0. It shares running and terms with the caller.
func newTable(p *dense.Problem, rows int, running [][]segment, terms [][][]term) Table {
	t := Table{
		problem:     p,
		priceSums:   make([]float64, rows*(p.Horizon+1)),
		peaks:       make([]float64, len(p.Pools)*(p.Horizon+1)),
		terms:       terms,
		runningUse:  running,
		Preferences: make([]Preferences, len(p.Jobs)),
	}
	// The Runs of all jobs share one allocation.
	places := 0
	for j := range p.Jobs {
		places += len(p.Jobs[j].Places)
	}
	flat := make([]PricedChoice, places)
	for j := range p.Jobs {
		n := len(p.Jobs[j].Places)
		t.Preferences[j].Runs = flat[:0:n]
		flat = flat[n:]
	}
	return t
}

// Sums returns the price of one GPU of a pool from now up to each slot, the horizon included.
// So one GPU from slot a up to slot b costs sums[b]-sums[a].
func (t *Table) Sums(pool int) []float64 {
	row := t.problem.Horizon + 1
	return t.priceSums[pool*row : (pool+1)*row]
}

// MeanGPUPrice returns the price of a GPU for a slot, on average over the fleet and the horizon.
func (t *Table) MeanGPUPrice() float64 {
	total := 0.0
	for pool := range t.problem.Pools {
		total += t.Sums(pool)[t.problem.Horizon] * float64(t.problem.Pools[pool].Size)
	}
	return total / float64(t.problem.Horizon*max(1, len(t.problem.Nodes)))
}

// Peaks is like Sums, but counts only the part of each price that is above the pool's median price.
func (t *Table) Peaks(pool int) []float64 {
	row := t.problem.Horizon + 1
	return t.peaks[pool*row : (pool+1)*row]
}

// RunningPrice returns the price of a running job's present GPUs until it vacates them after a pause, which may be
// dense.None. Only the time that a plan can change counts, so the price is 0 for a job that cannot be paused.
func (t *Table) RunningPrice(j, pause int) float64 {
	if len(t.runningUse[j]) == 0 {
		return 0
	}
	job, horizon := &t.problem.Jobs[j], t.problem.Horizon
	vacates := int32(job.Running.Pool*(horizon+1) + min(job.VacatesAt(pause), horizon))
	price := 0.0
	for _, s := range t.runningUse[j] {
		price += s.price(t.priceSums, vacates)
	}
	return price
}

// Tariff prices the new runs of one job in one place: their GPUs, and what they take of the side rows.
type Tariff struct {
	// sums is Table.priceSums, and row the index in it of the pool's slot 0.
	sums  []float64
	row   int
	gpus  float64
	terms []term
}

// Tariff returns the tariff of a job in a place. It follows later changes of the prices, until a side row is added.
func (t *Table) Tariff(j, place int) Tariff {
	job := &t.problem.Jobs[j]
	at := &job.Places[place]
	return Tariff{t.priceSums, at.Pool * (t.problem.Horizon + 1), float64(job.Nodes * at.GPUsPerNode), t.terms[j][place]}
}

// Price returns the price of a run from slot start up to slot end, which is at most the horizon.
func (t *Tariff) Price(start, end int) float64 {
	from, until := t.row+start, t.row+end
	price := t.gpus * (t.sums[until] - t.sums[from])
	for _, side := range t.terms {
		price += side.amount * (t.sums[until+int(side.shift)] - t.sums[from+int(side.shift)])
	}
	return price
}

// RunPrice returns the price of a job's new run in a place, from slot start up to slot end.
func (t *Table) RunPrice(j, place, start, end int) float64 {
	tariff := t.Tariff(j, place)
	return tariff.Price(start, min(end, t.problem.Horizon))
}

// sumsPerGPU is like Sums for a job in a place, but adds the price of the job's side rows, divided by its GPUs.
// The result is built in scratch, which has the length of a row, or else is the table's own slice.
func (t *Table) sumsPerGPU(j, place int, scratch []float64) []float64 {
	tariff := t.Tariff(j, place)
	sums := tariff.sums[tariff.row:][:len(scratch)]
	for _, side := range tariff.terms {
		sideSums := tariff.sums[tariff.row+int(side.shift):][:len(scratch)]
		if sideSums[len(scratch)-1] == 0 { // All the row's prices are 0.
			continue
		}
		perGPU := side.amount / tariff.gpus
		for slot := range scratch {
			scratch[slot] = sums[slot] + perGPU*sideSums[slot]
		}
		sums = scratch
	}
	return sums
}

// Allows reports whether a job's choice keeps the branching decisions under which the prices were found.
// end is the slot after the choice's new run.
func (t *Table) Allows(j int, c dense.Choice, end int) bool {
	return t.domains == nil || t.domains[j].contains(c, min(end, t.problem.Horizon)-c.Start)
}

// setPrices fills in priceSums from a vector of prices.
func (t *Table) setPrices(prices []float64) {
	for row := range len(prices) / (t.problem.Horizon + 1) {
		sums, total := t.Sums(row), 0.0
		for slot, price := range prices[row*len(sums):][:len(sums)] {
			sums[slot] = total
			total += price
		}
	}
}

// setPeaks fills in peaks from a vector of prices by pool and slot.
func (t *Table) setPeaks(prices []float64) {
	for pool := range t.problem.Pools {
		peaks, total := t.Peaks(pool), 0.0
		row := prices[pool*len(peaks):][:len(peaks)]
		// peaks first serves as scratch space, to find the median.
		copy(peaks, row)
		slices.Sort(peaks)
		median := peaks[len(peaks)/2]
		for slot, price := range row {
			peaks[slot] = total
			total += max(0, price-median)
		}
	}
}
