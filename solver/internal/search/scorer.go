package search

import (
	"math"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/timeline"
)

// A place is a pool in which a job may start. A run's priced cost is the job's own cost plus the dual price of its
// GPUs. The peak price is the part of a price above its pool's median. GPUs are stranded if they are free during a peak
// but taken later, so that no long run can use them. A move is one step of the search.

// scorer scores the possible starts of one job's new run, once the pause and the place are decided.
type scorer struct {
	mode dense.Mode
	need timeline.Need
	// peaks has the prefix sums of the pool's peak prices, for one GPU, by slot.
	peaks  []float64
	tariff prices.Tariff
	// strandedWeight turns the peak price of one GPU into the loss from stranding the run's GPUs on one node.
	strandedWeight float64
	// priceScale is the move's. runningPrice is the price of the job's present GPUs, multiplied by it.
	priceScale, runningPrice float64
	// preferredStart is the start with the least priced cost, if no other job were in the way.
	preferredStart int
	// maxCost is the job's own cost without a new run. A run that costs more is ruled out.
	maxCost float64
	// nodeSlotPrice is the mean price of the run's GPUs on one node for one slot.
	nodeSlotPrice float64
	horizon       int
}

// newScorer returns the scorer for a job's runs after a pause, in the place of the preferred run.
func (w *worker) newScorer(j, pause int, preferred *prices.PricedChoice) scorer {
	job := &w.problem.Jobs[j]
	place := &job.Places[preferred.Place]
	sc := scorer{
		mode:           job.Mode(pause, preferred.Place),
		tariff:         w.table.Tariff(j, preferred.Place),
		peaks:          w.table.Peaks(place.Pool),
		priceScale:     w.options.priceScale,
		runningPrice:   w.options.priceScale * w.table.RunningPrice(j, pause),
		preferredStart: preferred.Start,
		maxCost:        math.Inf(1),
		horizon:        w.problem.Horizon,
	}
	sc.need = w.need(j, preferred.Place, &sc.mode)
	sc.nodeSlotPrice = float64(place.GPUsPerNode) * (w.table.Sums(place.Pool)[sc.horizon]/float64(sc.horizon) + minSlotPrice)
	if !w.repairing {
		sc.strandedWeight = strandedLoss * w.options.priceScale * float64(place.GPUsPerNode)
	}
	return sc
}

// scoreAt returns the priced cost of a start, or infinity if the job is better off without a run.
func (sc *scorer) scoreAt(start int) float64 {
	cost := sc.mode.Cost(start)
	if cost > sc.maxCost {
		return math.Inf(1)
	}
	return cost + sc.runningPrice + sc.priceScale*sc.tariff.Price(start, min(start+sc.mode.Length, sc.horizon))
}

// dropLateStarts lowers need.Last past the starts that, going by a few samples, cannot beat a score.
func (sc *scorer) dropLateStarts(score float64) {
	stride := 1 + sc.horizon/narrowSamples
	keep := max(sc.need.First, sc.preferredStart, sc.mode.NoChurnFirst)
	for sc.need.Last-stride >= keep && sc.scoreAt(sc.need.Last-stride) >= score && sc.scoreAt(sc.need.Last) >= score {
		sc.need.Last -= stride
	}
}

// bestStart returns a good start from first to last, and its score. It compares the first start with at most one later
// one: the first that costs no churn, or else the preferred start if the move may delay runs.
func (w *worker) bestStart(sc *scorer, first, last int) (start int, score float64) {
	score = sc.scoreAt(first)
	later := first
	switch {
	case first < sc.mode.NoChurnFirst && sc.mode.NoChurnFirst <= min(last, sc.mode.NoChurnLast):
		later = sc.mode.NoChurnFirst
	case w.options.mayDelay:
		later = min(sc.preferredStart, last)
	}
	if later > first {
		if laterScore := sc.scoreAt(later); laterScore < score {
			return later, laterScore
		}
	}
	return first, score
}

// waste estimates the price of what a run leaves hard to use on one node (fragmentation): the GPUs that it strands,
// short gaps before and after it, and the spare GPUs beside it. It is negative if the run uses stranded GPUs.
func (w *worker) waste(sc *scorer, window *timeline.Window, start int) float64 {
	// The run lies in a gap, a time in which the node has room for it, from window.Opens up to window.Closes. If the
	// gap lasts to the horizon, the run strands the time before it. If not, the gap's GPUs were stranded already.
	gapCloses := int(window.Closes) < sc.horizon
	stranded := sc.strandedWeight * (sc.peaks[start] - sc.peaks[window.Opens])
	if gapCloses {
		stranded = -sc.strandedRefund(start)
	}
	gapSlots := min(int32(start)-window.Opens, longestGap)
	if w.placingLargeJobs() {
		return stranded + w.pausePenalties.onNode(window.Node, start) + largeGapDiscount*gapLoss*float64(gapSlots)*sc.nodeSlotPrice
	}
	if gapCloses {
		gapSlots += min(window.Closes-int32(start+sc.mode.Length), longestGap)
	}
	lostSlots := gapLoss * float64(gapSlots)
	if spare := int(window.Free) - sc.need.GPUs; spare > 0 {
		lostSlots += spareLoss * float64(min(sc.mode.Length, sc.horizon-start)) * float64(spare) / float64(window.Free)
	}
	return stranded + lostSlots*sc.nodeSlotPrice
}

// strandedRefund returns the peak price that a run need not pay on a node whose GPUs are stranded. The waste on any
// node is at least the negative of this, so a start can be ruled out before its waste is worked out.
func (sc *scorer) strandedRefund(start int) float64 {
	if start+sc.mode.Length >= sc.horizon {
		return 0
	}
	return sc.strandedWeight * (sc.peaks[start+sc.mode.Length] - sc.peaks[start])
}

// noise returns a random addition to the score of a run on one node.
func (w *worker) noise(sc *scorer, start int) float64 {
	return w.options.noise * w.uniform() * sc.nodeSlotPrice * float64(min(sc.mode.Length, sc.horizon-start))
}
