package search

import (
	"math"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/timeline"
)

// A gap beside a run is taken to lose a share of its price for up to so many slots, and so are spare GPUs above it.
const gapLoss, longestGap, spareLoss = 0.3, 12, 0.02

// quote scores the runs of one job in one mode.
type quote struct {
	mode        dense.Mode
	need        timeline.Need
	sums, peaks []float64
	// perPeak is what a node that strands a peak loses of its price.
	perPeak float64
	// gpus is the run's GPUs, and hold the price of the present nodes, both scaled by the style.
	gpus, hold float64
	// wished is the start that prices favour. ceiling is the job's cost without a run, which a run must beat.
	wished  int
	ceiling float64
	// perSlot is about what the run pays for a slot on one node.
	perSlot float64
	horizon int
	soonest bool
}

func (w *worker) quote(j, pause int, wish *prices.Wish) quote {
	job := &w.problem.Jobs[j]
	place := &job.Places[wish.Place]
	q := quote{
		mode: job.Mode(pause, wish.Place), sums: w.table.Sums(place.Pool), wished: wish.Start, horizon: w.problem.Horizon,
		gpus: w.style.price * float64(job.Nodes*place.Takes), hold: w.style.price * w.table.Hold(j, pause), ceiling: math.Inf(1),
	}
	q.need = w.need(j, wish.Place, &q.mode)
	q.perSlot = float64(place.Takes) * (q.sums[q.horizon]/float64(q.horizon) + 1e-4)
	if q.peaks = w.table.Peaks(place.Pool); !w.mending {
		q.perPeak = strandedShare * w.style.price * float64(place.Takes)
	}
	if q.soonest = w.style.soonest; q.soonest {
		q.perSlot, q.perPeak, q.ceiling = 0, 0, job.Cost(dense.Idle)
	}
	return q
}

// at returns the priced cost of a start, or infinity where no run would be better.
func (q *quote) at(start int) float64 {
	cost := q.mode.Cost(start)
	if q.soonest {
		return float64(start) + cost/(2*(cost+q.ceiling)+1)
	}
	if cost > q.ceiling {
		return math.Inf(1)
	}
	return cost + q.hold + q.gpus*(q.sums[min(start+q.mode.Length, q.horizon)]-q.sums[start])
}

// narrow drops the late starts that, by a few samples, cannot beat a score.
func (q *quote) narrow(score float64) {
	stride := 1 + q.horizon/16
	for keep := max(q.need.First, q.wished, q.mode.CalmFirst); q.need.Last-stride >= keep && q.at(q.need.Last-stride) >= score && q.at(q.need.Last) >= score; {
		q.need.Last -= stride
	}
}

// waste guesses the price of what a run leaves unusable on a node: short gaps beside it, and GPUs above it.
func (w *worker) waste(q *quote, window *timeline.Window, start int) float64 {
	stranded := q.perPeak * (q.peaks[start] - q.peaks[window.Opens])
	if int(window.Closes) < q.horizon {
		stranded = -q.refund(start)
	}
	if w.tolls != nil {
		return stranded + w.tolls.at(window.Node, start) + 0.1*gapLoss*float64(min(int32(start)-window.Opens, longestGap))*q.perSlot
	}
	gaps := min(int32(start)-window.Opens, longestGap)
	if int(window.Closes) < q.horizon {
		gaps += min(window.Closes-int32(start+q.mode.Length), longestGap)
	}
	waste := gapLoss * float64(gaps)
	if spare := int(window.Free) - q.need.GPUs; spare > 0 {
		waste += spareLoss * float64(min(q.mode.Length, q.horizon-start)) * float64(spare) / float64(window.Free)
	}
	return stranded + waste*q.perSlot
}

// refund returns what a run need not pay on a node whose GPUs are stranded. Waste is never less than minus that.
func (q *quote) refund(start int) float64 {
	if start+q.mode.Length >= q.horizon {
		return 0
	}
	return q.perPeak * (q.peaks[start+q.mode.Length] - q.peaks[start])
}

// cheapest returns the best of the starts from first to last that are worth a look, and its score.
func (w *worker) cheapest(q *quote, first, last int) (int, float64) {
	score, later := q.at(first), first
	switch {
	case first < q.mode.CalmFirst && q.mode.CalmFirst <= min(last, q.mode.CalmLast):
		later = q.mode.CalmFirst
	case w.style.float:
		later = min(q.wished, last)
	}
	if later > first {
		if other := q.at(later); other < score {
			return later, other
		}
	}
	return first, score
}

func (w *worker) noise(q *quote, start int) float64 {
	return w.style.noise * w.chance() * q.perSlot * float64(min(q.mode.Length, q.horizon-start))
}
