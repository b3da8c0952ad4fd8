package prices

import (
	"context"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/parallel"
	"dayahead/solver/internal/timeline"
)

// relaxation is what all Duals of one problem share. Nothing in it changes once a Dual has been forked.
type relaxation struct {
	problem *dense.Problem
	// fixed is the timeline of what no plan can change.
	fixed *timeline.Timeline
	// supply is what a plan can give out, by row and slot. rowSizes has a typical supply of each row.
	supply, rowSizes []float64
	// unpriced are the side rows that have no prices yet.
	unpriced []sideRow
	// wholeNodeRows has, by pool, where in a vector the cut with a unit of one node begins, if it has prices.
	wholeNodeRows map[int]int
	// movable lists the jobs that have a choice, and constantCost is the cost of the other jobs. Of many like jobs,
	// only the first is listed. likeJobs has, by job, how many jobs a listed one stands for, and 0 for the others.
	movable      []int
	likeJobs     []float64
	constantCost float64
	// rootDomains has each job's domain, the set of choices that are open to it, before any branching.
	rootDomains []domain
}

// Dual solves the Lagrangian dual: it looks for the prices that give the highest bound.
//
// A round has two parts. First the volume algorithm moves the prices, while each job picks only among its few
// columns, which is quick. The volume algorithm is a subgradient method, and a job's columns are the choices that have
// lately been its cheapest. Then each job's subproblem is solved: its cheapest choice of all is found, counting its own
// cost and the price of its GPUs. That proves a bound and gives the job new columns.
type Dual struct {
	*relaxation
	threads int
	table   Table
	// domains and columns are by job.
	domains []domain
	columns [][]column
	volume  volume
	rounds  int
	// picks has one entry for each thread that evaluates columns.
	picks []picks

	// bound is the highest so far, and bestPrices are the prices that prove it.
	bound      float64
	bestPrices []float64
	// promised is the bound that the columns gave at the last round's prices, before the subproblems corrected it.
	promised float64
	// history is the bound after each round.
	history []float64
}

// NewDual returns a Dual that has had no round, so its table does not yet say what each job prefers. start has the
// prices to start from, for a GPU and a slot, as start[pool][slot]. A missing price is 0.
func NewDual(p *dense.Problem, fixed *timeline.Timeline, threads int, start [][]float64) *Dual {
	r := &relaxation{problem: p, fixed: fixed, wholeNodeRows: map[int]int{}}
	r.listMovable()
	for i := range p.Pools {
		r.rowSizes = append(r.rowSizes, float64(max(1, p.Pools[i].Size*p.Pools[i].GPUsPerNode)))
	}
	terms := make([][][]term, len(p.Jobs))
	for j := range terms {
		terms[j] = make([][]term, len(p.Jobs[j].Places))
	}
	for _, j := range r.movable {
		for like := j + 1; like < j+int(r.likeJobs[j]); like++ {
			terms[like] = terms[j]
		}
	}
	d := r.newDual(threads, runningUse(p, fixed), terms)
	for pool, prices := range start {
		copy(d.bestPrices[pool*(p.Horizon+1):][:p.Horizon], prices)
	}
	return d
}

// listMovable fills in movable, likeJobs and constantCost.
func (r *relaxation) listMovable() {
	jobs := r.problem.Jobs
	r.likeJobs = make([]float64, len(jobs))
	for j := 0; j < len(jobs); {
		count := 1
		for j+count < len(jobs) && jobs[j+count].FirstLike == j {
			count++
		}
		if count < minLikeJobs {
			count = 1
		}
		if jobs[j].Movable() {
			r.movable = append(r.movable, j)
			r.likeJobs[j] = float64(count)
		} else {
			r.constantCost += float64(count) * jobs[j].Cost(dense.NoChange)
		}
		j += count
	}
}

func (r *relaxation) newDual(threads int, running [][]segment, terms [][][]term) *Dual {
	p := r.problem
	return &Dual{
		relaxation: r,
		threads:    threads,
		table:      newTable(p, len(r.rowSizes), running, terms),
		columns:    make([][]column, len(p.Jobs)),
		volume:     newVolume(p.Horizon+1, r.rowSizes),
		picks:      make([]picks, max(1, min(threads, len(r.movable)/minJobsPerThread))),
		bound:      r.constantCost,
		bestPrices: make([]float64, len(r.rowSizes)*(p.Horizon+1)),
	}
}

// Fork returns another Dual for the same problem, to be restricted to a leaf of a Tree. d must have had a round.
func (d *Dual) Fork(threads int) *Dual {
	fork := d.newDual(threads, d.table.runningUse, d.table.terms)
	copy(fork.bestPrices, d.bestPrices)
	return fork
}

// Bound returns a lower bound on the cost of every valid plan that keeps the Dual's branching decisions.
func (d *Dual) Bound() float64 { return d.bound }

// Prices returns the price of one GPU of a pool in each slot, as of the best bound. It is that of a GPU in a whole
// node, and so includes the price of the cut that counts those.
func (d *Dual) Prices(pool int) []float64 {
	prices := slices.Clone(d.bestPrices[pool*(d.problem.Horizon+1):][:d.problem.Horizon])
	if offset, priced := d.wholeNodeRows[pool]; priced {
		for slot := range prices {
			prices[slot] += d.bestPrices[offset+slot]
		}
	}
	return prices
}

// Table returns the prices of the last round and the jobs' preferences at those prices. The next round changes the table.
func (d *Dual) Table() *Table { return &d.table }

// Gain returns how much the last so many rounds have raised the bound, or infinity if there have been too few to tell.
func (d *Dual) Gain(rounds int) float64 {
	if len(d.history) <= rounds {
		return math.Inf(1)
	}
	return d.bound - d.history[len(d.history)-1-rounds]
}

// Rising reports whether more rounds are likely to raise the bound much: no side row has had its chance yet, the last
// few rounds have raised it, or the columns promise more.
func (d *Dual) Rising() bool {
	return d.rounds <= roundsBeforeSideRows || d.Gain(levelRounds) > levelGain*d.bound || d.promised-d.bound > levelPromise*d.bound
}

// Round moves the prices to raise the bound towards target, which is the cost of some plan. The first round only
// evaluates the starting prices. If the context ends, Round returns false, the bound stays as it was, and the Dual
// is of no further use.
func (d *Dual) Round(ctx context.Context, target float64) bool {
	if d.rounds == 0 {
		// There are no branching decisions yet.
		return d.prepare(ctx, d.table.runningUse) && d.restrict(ctx, nil, d.bestPrices)
	}
	// An infinite bound means that no plan keeps the branching decisions, so there is nothing to raise.
	if !math.IsInf(d.bound, 1) {
		d.volume.ascend(ctx, d.evaluateColumns, target)
	}
	return d.solveSubproblems(ctx)
}

// prepare works out the supply, the side rows and each job's root domain. It returns false if the context ends.
func (r *relaxation) prepare(ctx context.Context, running [][]segment) bool {
	r.supply = supply(r.problem, r.fixed)
	leastLeft := make([]float64, len(r.problem.Caps))
	for index := range r.problem.Caps {
		r.unpriced = append(r.unpriced, r.capRow(index))
		leastLeft[index] = slices.Min(r.unpriced[index].supply)
	}
	for pool, jobs := range r.jobsOnWholeNodes() {
		r.unpriced = append(r.unpriced, r.cuts(pool, jobs, running)...)
	}
	r.rootDomains = make([]domain, len(r.problem.Jobs))
	finder := newRangeFinder(r.problem, r.fixed)
	for _, j := range r.movable {
		if ctx.Err() != nil {
			return false
		}
		places := r.problem.Jobs[j].Places
		r.rootDomains[j] = domain{allowsNoChange: true, allowsPauseOnly: true, starts: make([][]startRange, len(places))}
		for k := range places {
			starts := finder.rangesOf(j, &places[k])
			for _, demand := range r.problem.Jobs[j].CapDemands {
				// The rows of the caps come first.
				if leastLeft[demand.Cap] < float64(demand.Amount) {
					starts = cutAtShortages(starts, r.unpriced[demand.Cap].supply, float64(demand.Amount))
				}
			}
			r.rootDomains[j].starts[k] = starts
		}
	}
	return true
}

// restrict starts the Dual anew from the given prices, over only the plans that keep the given branching decisions.
// It returns false if the context ends.
func (d *Dual) restrict(ctx context.Context, decisions []decision, prices []float64) bool {
	d.domains = append(d.domains[:0], d.rootDomains...)
	for _, dec := range decisions {
		d.domains[dec.job] = d.domains[dec.job].after(dec)
	}
	d.propagate(decisions)
	d.table.domains = nil
	if len(decisions) > 0 {
		d.table.domains = d.domains
	}
	for _, j := range d.movable {
		d.columns[j] = slices.DeleteFunc(d.columns[j], func(c column) bool {
			return !d.domains[j].contains(d.choiceOf(&c), int(c.until-c.from))
		})
		for i := range d.columns[j] {
			d.columns[j][i].share = 0
		}
	}
	d.volume.restart(prices)
	d.bound = d.constantCost
	d.history = d.history[:0]
	return d.solveSubproblems(ctx)
}

// solveSubproblems finds each job's cheapest choice at the volume algorithm's present prices, and updates the bound,
// the table and the columns. It returns false if the context ends.
func (d *Dual) solveSubproblems(ctx context.Context) bool {
	d.rounds++
	// The centre is the best prices that the volume algorithm has found.
	prices := d.volume.centre
	d.table.setPrices(prices)
	d.table.setPeaks(prices)
	parallel.Each(d.threads, (len(d.movable)+jobsPerTask-1)/jobsPerTask, func(_, i int) {
		if ctx.Err() != nil {
			return
		}
		scratch := make([]float64, d.problem.Horizon+1)
		for _, j := range d.movable[i*jobsPerTask : min(len(d.movable), (i+1)*jobsPerTask)] {
			d.table.solveSubproblem(j, &d.domains[j], scratch)
			for like := j + 1; like < j+int(d.likeJobs[j]); like++ {
				d.table.Preferences[like] = d.table.Preferences[j]
				d.domains[like] = d.domains[j]
			}
			d.updateColumns(j)
		}
	})
	if ctx.Err() != nil {
		return false
	}
	bound, jobs := d.constantCost, 0.0
	for _, j := range d.movable {
		jobs += d.likeJobs[j]
		bound += d.likeJobs[j] * d.table.Preferences[j].Best.PricedCost
	}
	priceOfSupply := 0.0
	for i, price := range prices {
		priceOfSupply += price * d.supply[i]
	}
	bound -= priceOfSupply
	d.table.MeanPrice = priceOfSupply / max(1, jobs)
	d.promised, d.volume.centreBound = d.volume.centreBound, bound
	if bound > d.bound {
		d.bound = bound
		copy(d.bestPrices, prices)
	}
	d.history = append(d.history, d.bound)
	return true
}

// WidenPreferences gives each job whose domain was narrowed by branching its cheapest runs in all its pools again, so
// that the search can still move it. The job's Best stays. So the search sees nothing to gain for a job that is where
// the branching put it.
func (d *Dual) WidenPreferences() {
	d.table.domains = nil
	scratch := make([]float64, d.problem.Horizon+1)
	for _, j := range d.movable {
		if d.domains[j].same(&d.rootDomains[j]) {
			continue
		}
		best := d.table.Preferences[j].Best
		d.table.solveSubproblem(j, &d.rootDomains[j], scratch)
		d.table.Preferences[j].Best = best
	}
}
