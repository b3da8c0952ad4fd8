package prices

import (
	"cmp"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
)

// A choice's priced cost is the job's own cost plus the dual price of the GPUs that it uses. A job's domain is the set
// of choices that are open to it, and a place is an index in the pools that it may use.

// solveSubproblem finds a job's cheapest choice in a domain at the table's prices, and fills in the job's Preferences.
// The bound is valid only if no cheaper choice is missed. If the domain is empty, the priced cost is infinite.
// scratch has the length of a row.
func (t *Table) solveSubproblem(j int, d *domain, scratch []float64) {
	job, prefs := &t.problem.Jobs[j], &t.Preferences[j]
	noChangeCost := job.Cost(dense.NoChange) + t.RunningPrice(j, dense.None)
	prefs.Best = PricedChoice{dense.NoChange, noChangeCost}
	if !d.allowsNoChange {
		prefs.Best.PricedCost = math.Inf(1)
	}
	prefs.Runs = prefs.Runs[:0]
	firstPause, lastPause := dense.None, dense.None
	// pausedCost is the least priced cost of a choice with a pause.
	pausedCost := math.Inf(1)
	if job.Pausable() {
		firstPause, lastPause = job.Running.FirstPause, job.Running.LatestPauseSlot
		allowsPauseOnly := t.cheapestPauseOnly(j)
		prefs.BestPause = allowsPauseOnly.Pause
		pausedCost = allowsPauseOnly.PricedCost
		if d.allowsPauseOnly {
			prefs.Best = cheaper(prefs.Best, allowsPauseOnly)
		}
	}
	for place, starts := range d.starts {
		if len(starts) == 0 {
			continue
		}
		// Try the last pause and then the first, each by itself, and then those in between. A waiting job has
		// dense.None.
		runs := runsInPlace{t, j, place, starts, t.sumsPerGPU(j, place, scratch)}
		best := runs.cheapest(lastPause, lastPause, math.Inf(1))
		if lastPause > firstPause {
			best = cheaper(best, runs.cheapest(firstPause, firstPause, best.PricedCost))
			best = runs.bisectPauses(firstPause+1, lastPause-1, best)
		}
		if best.Start != dense.None {
			prefs.Best = cheaper(prefs.Best, best)
			prefs.Runs = append(prefs.Runs, best)
			pausedCost = min(pausedCost, best.PricedCost)
		}
	}
	slices.SortFunc(prefs.Runs, func(a, b PricedChoice) int { return cmp.Compare(a.PricedCost, b.PricedCost) })
	secondBest := noChangeCost
	if len(prefs.Runs) > 1 {
		secondBest = min(secondBest, prefs.Runs[1].PricedCost)
	}
	prefs.Regret = max(0, secondBest-prefs.Best.PricedCost)
	if job.Pausable() {
		prefs.PauseLoss = max(0, pausedCost-prefs.Best.PricedCost)
	}
}

// cheapestPauseOnly returns a pausable job's cheapest pause with no new run after it.
func (t *Table) cheapestPauseOnly(j int) PricedChoice {
	job := &t.problem.Jobs[j]
	best := PricedChoice{PricedCost: math.Inf(1)}
	for pause := job.Running.FirstPause; pause <= job.Running.LatestPauseSlot; pause++ {
		c := dense.WithoutRun(pause)
		best = cheaper(best, PricedChoice{c, job.Cost(c) + t.RunningPrice(j, pause)})
	}
	return best
}

// cheaper returns the choice with the lower priced cost, or a if they are equal.
func cheaper(a, b PricedChoice) PricedChoice {
	if b.PricedCost < a.PricedCost {
		return b
	}
	return a
}

// runsInPlace is the new runs that are open to one job in one place.
type runsInPlace struct {
	table    *Table
	j, place int
	starts   []startRange
	// sums has the prefix sums of the prices that the job pays there, for one of its GPUs.
	sums []float64
}

// bisectPauses improves on best with the runs that follow a pause from slot first to slot last. It is a branch and
// bound: the range is halved for as long as its lower bound says that it might hold the job's cheapest choice.
func (runs *runsInPlace) bisectPauses(first, last int, best PricedChoice) PricedChoice {
	if first > last {
		return best
	}
	lowerBound := runs.cheapest(first, last, min(best.PricedCost, runs.table.Preferences[runs.j].Best.PricedCost))
	if first == last || lowerBound.Start == dense.None {
		return cheaper(best, lowerBound)
	}
	middle := (first + last) / 2
	best = runs.bisectPauses(first, middle, best)
	return runs.bisectPauses(middle+1, last, best)
}

// cheapest returns the cheapest of the runs. If none has a priced cost under cutoff, Start is dense.None.
//
// The result is exact if firstPause equals lastPause. Otherwise it is a lower bound for all pauses in that range:
// the job gives up its nodes at the first pause, but is credited with the work up to the last.
func (runs *runsInPlace) cheapest(firstPause, lastPause int, cutoff float64) PricedChoice {
	t, j, place, sums := runs.table, runs.j, runs.place, runs.sums
	job, horizon := &t.problem.Jobs[j], t.problem.Horizon
	mode := job.Mode(lastPause, place)
	// extra is the part of the priced cost that comes from the present nodes and is not in mode.Cost.
	extra := t.RunningPrice(j, firstPause)
	if firstPause != lastPause {
		mode.Earliest = job.Mode(firstPause, place).Earliest
		extra += job.MinRunningCost(firstPause, lastPause) - job.RunningCost(lastPause)
	}
	gpus := float64(job.Nodes * job.Places[place].GPUsPerNode)
	best := PricedChoice{dense.Choice{Pause: lastPause, Place: place, Start: dense.None}, math.Inf(1)}
	for _, r := range runs.starts {
		// The run must end by r.end, unless the nodes stay free up to the horizon.
		if r.end < horizon {
			r.last = min(r.last, r.end-mode.Length)
		}
		// Each turn takes one linear piece of the job's cost.
		for next := max(r.first, mode.Earliest); next <= r.last; {
			first, last := next, min(r.last, mode.LinearUntil(next))
			next = last + 1
			cost := mode.Cost(first)
			if cost+extra >= cutoff {
				continue
			}
			slope := 0.0
			if last > first {
				slope = (mode.Cost(last) - cost) / float64(last-first) / gpus
			}
			if start := cheapestStart(sums, first, last, mode.Length, slope, (cutoff-cost-extra)/gpus); start != dense.None {
				best.Start = start
				best.PricedCost = mode.Cost(start) + gpus*(sums[min(start+mode.Length, horizon)]-sums[start]) + extra
				cutoff = best.PricedCost
			}
		}
	}
	return best
}

// cheapestStart returns the start from first to last at which one GPU for length slots is cheapest, if each slot of
// delay after first costs slope, which is not negative. It returns dense.None if no start costs less than cutoff. sums
// has the prefix sums of the pool's prices.
func cheapestStart(sums []float64, first, last, length int, slope, cutoff float64) int {
	best, horizon := dense.None, len(sums)-1
	for from := first; from <= last; from += startStride {
		to := min(from+startStride-1, last)
		delay := slope * float64(from-first)
		if delay >= cutoff {
			break
		}
		// Every start in this stride pays for the slots from the stride's last start to its first end.
		if delay+sums[min(from+length, horizon)]-sums[to] >= cutoff {
			continue
		}
		for start := from; start <= to; start++ {
			if cost := delay + sums[min(start+length, horizon)] - sums[start]; cost < cutoff {
				best, cutoff = start, cost
			}
			delay += slope
		}
	}
	return best
}
