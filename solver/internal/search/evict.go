package search

import (
	"math"
	"slices"

	"dayahead/solver/internal/dense"
)

// A forced run is one that is put in by evicting the jobs in its way. A place is a pool in which a job may start, and a
// job's priced cost is its own cost plus the dual price of its GPUs. A job may not be evicted if it belongs to another
// worker's region of the fleet, or if the present move of the search has changed it already.

// pickNodesToClear writes to w.pickedNodes the nodes on which a forced run at start would cost other jobs least, and
// returns that cost. It returns infinity if not enough nodes can be cleared.
func (w *worker) pickNodesToClear(j, place int, sc *scorer, start int) float64 {
	job := &w.problem.Jobs[j]
	need := sc.need
	need.First, need.Last = start, start
	// Each window is a node on which the run would fit at start, if every job that can move made way.
	w.windows = w.fixedTimeline.Windows(w.windows[:0], w.region.pools[job.Places[place].Pool].nodes, &need)
	w.effort += 6 * len(w.windows) // An estimate of this step's CPU time.
	if len(w.windows) < job.Nodes {
		return math.Inf(1)
	}
	w.scoredNodes = w.scoredNodes[:0]
	for i := range w.windows {
		node := w.windows[i].Node
		if cost := w.evictionCost(node, sc, start); cost < math.Inf(1) {
			w.scoredNodes = append(w.scoredNodes, scoredNode{node, cost + 2*w.noise(sc, start)})
		}
	}
	return w.pickNodes(job.Nodes, job.Places[place].Racks)
}

// evictionCost estimates the cost of clearing one node for a run at start: the node's share of what each evicted job
// loses, and the idle gap that is left before the run. It is infinite if a job in the way may not be removed.
func (w *worker) evictionCost(node int32, sc *scorer, start int) float64 {
	cost := 0.0
	end := start + sc.mode.Length
	// busyUntil is where the idle gap before the run begins.
	busyUntil := w.fixedTimeline.FreeSince(node, start, sc.need.GPUs, sc.need.Demand)
	for _, other := range w.newRunsOn[node] {
		j, run := int(other), &w.Runs[other]
		switch {
		case run.End <= start:
			busyUntil = max(busyUntil, run.End)
		case run.Start >= end: // It starts after the forced run, and is not in the way.
		case !w.region.owns(j) || w.changedInMove[j]:
			return math.Inf(1)
		default:
			job := &w.problem.Jobs[j]
			loss := evictionLoss * w.table.RunPrice(j, run.Place, run.Start, run.End) / float64(job.Nodes)
			if job.HasDeadline || job.Nodes > hardToPlaceNodes {
				loss *= hardToPlaceFactor
			}
			cost += loss + regretLoss*w.regretIn(j, run.Place)/float64(job.Nodes)
		}
	}
	if w.placingLargeJobs() {
		cost += w.pausePenalties.onNode(node, start)
	}
	for _, other := range w.runningOn[node] {
		j, job := int(other), &w.problem.Jobs[other]
		vacates := job.VacatesAt(w.Runs[j].Pause)
		switch {
		case vacates <= start:
			busyUntil = max(busyUntil, vacates)
		case !w.region.owns(j) || w.changedInMove[j]:
			return math.Inf(1)
		default:
			loss := w.table.Preferences[j].PauseLoss + evictionLoss*w.table.RunningPrice(j, dense.None)
			if w.options.protectDeadlines && job.HasDeadline {
				costWithoutRun := job.Cost(dense.WithoutRun(job.Running.FirstPause))
				loss += lateRisk * (costWithoutRun - w.problem.ToCurrency(w.Runs[j].Cost))
			}
			cost += loss / float64(job.Nodes)
			busyUntil = max(busyUntil, min(start, job.VacatesAt(job.Running.LatestPauseSlot)))
		}
	}
	// GPUs that idle through a peak of the prices, and are taken after it, are stranded: no long run can use them.
	cost += sc.strandedWeight * (sc.peaks[start] - sc.peaks[min(start, busyUntil)])
	if w.placingLargeJobs() {
		return cost // Small jobs will fill the gap.
	}
	return cost + gapLoss*float64(min(start-busyUntil, longestEjectionGap))*sc.nodeSlotPrice
}

// regretIn returns the priced cost that a job loses if it has to leave a place. That is its regret, the step to its
// second-best choice, if the place is its best, and otherwise 0. A quick repair of the plan ignores regret.
func (w *worker) regretIn(j, place int) float64 {
	prefs := &w.table.Preferences[j]
	if w.repairing || place != prefs.Best.Place {
		return 0
	}
	return prefs.Regret
}

// clearNode removes jobs from a node until the scorer's run fits there at start: first new runs, and then the running
// jobs that lose least by a pause. It returns false if the run still does not fit.
func (w *worker) clearNode(node int32, start int, sc *scorer) bool {
	end := start + sc.mode.Length
	for _, j := range slices.Backward(w.newRunsOn[node]) { // removing a job reorders those after it
		if w.Runs[j].End > start && w.Runs[j].Start < end && !w.free.Fits(node, start, &sc.need) {
			w.remove(int(j))
		}
	}
	for !w.free.Fits(node, start, &sc.need) {
		cheapest, least := dense.None, math.Inf(1)
		for _, other := range w.runningOn[node] {
			j := int(other)
			if w.changedInMove[j] || !w.region.owns(j) || w.problem.Jobs[j].VacatesAt(w.Runs[j].Pause) <= start {
				continue
			}
			if loss := w.table.Preferences[j].PauseLoss * (1 + w.uniform()); loss < least {
				cheapest, least = j, loss
			}
		}
		if cheapest == dense.None {
			return false
		}
		w.remove(cheapest)
	}
	return true
}
