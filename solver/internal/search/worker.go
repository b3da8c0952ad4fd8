package search

import (
	"math"
	"math/rand/v2"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/timeline"
)

var (
	tGapW    = prices.Tune("GAPW", 0.3)
	tGapCap  = int32(prices.Tune("GAPCAP", 12))
	tSlackW  = prices.Tune("SLACKW", 0.02)
	tNoise   = prices.Tune("NOISE", 0.02)
	tMaxRuin = int(prices.Tune("RUIN", 10))
	tKick    = prices.Tune("KICK", 0.15)
	tFill    = int(prices.Tune("FILL", 3))
	tSeeds   = int(prices.Tune("SEEDS", 3))
	tFloat   = prices.Tune("FLOAT", 0.3)
	tCheap   = prices.Tune("CHEAP", 0.3)
	tHost    = prices.Tune("HOST", 0.3)
	tEvict   = prices.Tune("EVICT", 0.1)
	tRack    = prices.Tune("RACK", 0.3)
	tPull    = prices.Tune("PULL", 0.3)
)

// worker makes moves on a board of its own, within a region. Its scratch lists are reused, so that a
// move allocates nothing.
type worker struct {
	board
	table *prices.Table
	// fixed is the timeline of what no plan can change.
	fixed  *timeline.Timeline
	region *region
	source rand.PCG
	random *rand.Rand

	style style
	// lifted are the jobs that the move has taken out.
	lifted        []ranked
	windows       []timeline.Window
	opens, closes []uint64
	// near has, by pool, the nodes around what the move has taken out.
	near    [][]int32
	toll    *toll
	offers  []offer
	racks   []rackOffer
	picked  []int32
	touched []int32
	count   *timeline.RackCount
	Stats   map[string]*[4]float64
}

// ranked is a job with a key to sort by.
type ranked struct {
	job int
	key float64
}

// style is how one move weighs places. It varies from move to move, so that the same ruin can end differently.
type style struct {
	// price scales the prices. At zero, only the job's own cost counts.
	price float64
	// noise is the share of a run's price by which chance may favour one rack or node.
	noise float64
	// float lets a run start when prices say, where otherwise it starts as soon as its nodes are free.
	float bool
	// local keeps the runs near what the move has taken out.
	local bool
	// soonest ranks runs by their start, and only then by cost.
	soonest bool
}

func newWorker(p *dense.Problem, fixed *timeline.Timeline) *worker {
	w := &worker{board: newBoard(p), fixed: fixed, count: timeline.NewRackCount(len(p.Racks), len(p.Nodes)), near: make([][]int32, len(p.Pools)), Stats: map[string]*[4]float64{}}
	w.random = rand.New(&w.source)
	return w
}

// chance returns a number in [0, 1).
func (w *worker) chance() float64 { return float64(w.source.Uint64()>>11) / (1 << 53) }

// below returns a number in [0, n).
func (w *worker) below(n int) int { return int((w.source.Uint64() >> 32) * uint64(n) >> 32) }

// move ruins and recreates once. It keeps the result if it is cheaper, or by chance if it is dearer by
// about the temperature.
func (w *worker) move(temperature float64) {
	before := w.Cost
	w.style = style{price: 1, noise: 2 * tNoise * w.chance(), float: w.chance() < tFloat}
	if w.chance() < tCheap {
		w.style.price = w.chance()
	}
	w.style.local = w.chance() < tLocal
	w.lifted = w.lifted[:0]
	kind := "ruin"
	if j := w.seed(); w.chance() < tKick {
		kind = "kick"
		if !w.kick(j) {
			w.undo()
			return
		}
	} else {
		w.ruin(j)
	}
	w.recreate()
	delta := w.problem.Currency(w.Cost - before)
	st := w.Stats[kind]
	if st == nil {
		st = new([4]float64)
		w.Stats[kind] = st
	}
	st[0]++
	st[3] += float64(len(w.saved))
	if delta <= 0 || delta < -temperature*math.Log(w.chance()) {
		if delta < 0 {
			st[1]++
			st[2] -= delta
		}
		w.keep()
	} else {
		w.undo()
	}
}

// price returns the price of the GPUs that a job's choice uses.
func (w *worker) price(j int, run *Run) float64 {
	price := w.table.Hold(j, run.Pause)
	if run.Start != dense.None {
		price += w.table.Run(j, run.Place, run.Start, run.End)
	}
	return price
}

// regret returns how much dearer a job's choice is than its wish, at the prices.
func (w *worker) regret(j int) float64 {
	return w.problem.Currency(w.Runs[j].Cost) + w.price(j, &w.Runs[j]) - w.table.Wishes[j].Best.Priced
}

// seed picks the job that a move starts from, leaning to those that are far from their wish.
func (w *worker) seed() int {
	jobs := w.region.jobs
	j := jobs[w.below(len(jobs))]
	for range w.below(tTour) {
		if other := jobs[w.below(len(jobs))]; w.regret(other) > w.regret(j) {
			j = other
		}
	}
	return j
}

var tLocal = prices.Tune("LOCAL", 0.8)
var tTour = int(prices.Tune("TOUR", 4))
