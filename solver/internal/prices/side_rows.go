package prices

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// sideRow is a limit, slot by slot, that every valid plan keeps beside that on each pool's GPUs. It is a cap, or a cut.
// Most never bind, so a side row gets prices only once the fractional plan breaks it.
type sideRow struct {
	// supply is by slot. size is a typical supply, against which a breach is measured.
	supply []float64
	size   float64
	// pool and unit are those of a cut. unit is 0 for a cap.
	pool, unit int
	// jobs are the movable jobs that take some of the supply.
	jobs []int
	// ofNewRun returns what a job's new run in a place takes, and ofPresentRun what a pausable job takes while it runs on.
	// The segments lie in the row of the job's present pool.
	ofNewRun     func(j, place int) float64
	ofPresentRun func(j int) []segment
}

// term is what a new run takes of a side row in each of its slots. shift leads from an index in the row of the run's
// pool to the index of the same slot in the side row.
type term struct {
	shift  int32
	amount float64
}

// AddBrokenRows gives prices to the side rows that the fractional plan breaks. It must not be called once the Dual has been
// forked.
func (d *Dual) AddBrokenRows() {
	if d.rounds < roundsBeforeSideRows {
		return
	}
	d.unpriced = slices.DeleteFunc(d.unpriced, func(row sideRow) bool {
		broken := len(d.supply) < mostPrices && d.breach(&row) > minBreach*row.size*float64(d.problem.Horizon)
		if broken {
			d.addRow(&row)
		}
		return broken
	})
}

// breach returns how much more than its supply the fractional plan takes of a side row, summed over the slots.
func (d *Dual) breach(row *sideRow) float64 {
	rowLength := int32(d.problem.Horizon + 1)
	// change has the change in use from each slot to the next.
	change := make([]float64, rowLength)
	take := func(from, until int32, amount float64) {
		change[from%rowLength] += amount
		change[until%rowLength] -= amount
	}
	for _, j := range row.jobs {
		total, present := d.totalShare(j), row.ofPresentRun(j)
		for _, c := range d.columns[j] {
			if c.share == 0 {
				continue
			}
			jobs := d.likeJobs[j] * float64(c.share/total)
			if c.place != dense.None {
				take(c.from, c.until, jobs*row.ofNewRun(j, int(c.place)))
			}
			for _, s := range present {
				take(s.from, s.end(c.vacates), jobs*s.gpus)
			}
		}
	}
	var use, breach float64
	for slot, supply := range row.supply {
		use += change[slot]
		breach += max(0, use-supply)
	}
	return breach
}

// addRow appends a side row to the vectors, at prices of 0.
func (d *Dual) addRow(row *sideRow) {
	rowLength, offset := d.problem.Horizon+1, len(d.supply)
	shiftFrom := func(pool int) int32 { return int32(offset - pool*rowLength) }
	for _, j := range row.jobs {
		job := &d.problem.Jobs[j]
		for k := range job.Places {
			if amount := row.ofNewRun(j, k); amount > 0 {
				d.table.terms[j][k] = append(d.table.terms[j][k], term{shiftFrom(job.Places[k].Pool), amount})
			}
		}
		for _, s := range row.ofPresentRun(j) {
			s.shift = shiftFrom(job.Running.Pool)
			d.table.runningUse[j] = append(d.table.runningUse[j], s)
		}
	}
	if row.unit == 1 {
		d.wholeNodeRows[row.pool] = offset
	}
	d.supply = append(append(d.supply, row.supply...), 0)
	d.rowSizes = append(d.rowSizes, row.size)
	d.bestPrices = append(d.bestPrices, make([]float64, rowLength)...)
	d.table.priceSums = append(d.table.priceSums, make([]float64, rowLength)...)
	d.volume.addRow(row.size)
	d.history = d.history[:0] // The bound has not levelled off with this row.
}
