package search

import (
	"math"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// A place is a pool in which a job may start. A run's priced cost is the job's own cost plus the dual price of its
// GPUs, and the job's preferred run in a place is the one with the least priced cost there.

// eject forces a job into one of its preferred places, and removes the jobs that are in its way. The literature calls
// this an ejection, or insertion with ejection. It is how a gang gets racks that removing a few neighbouring jobs
// would never clear.
// It returns false if it finds no such place; the caller must then roll back.
func (w *worker) eject(j int) bool {
	preferred := w.samplePreferredRun(j)
	if preferred == nil {
		return false
	}
	w.unassign(j)
	w.removeDependents(j)
	if !w.forceIn(j, preferred) {
		return false
	}
	// The jobs that came after job j on its old nodes may now do better, so one is removed from each node.
	old := w.undoLog[0] // Job j as it was, since the move changed it first.
	vacated := area{from: old.run.Start, until: w.problem.Horizon, gangSize: w.problem.Jobs[j].Nodes}
	for i := old.nodesFrom; i < old.nodesUntil; i++ {
		w.ruinNode(w.savedNodes[i], vacated, len(w.removed)+1)
	}
	// Let a few jobs from elsewhere compete for the room.
	w.pullInterested()
	return true
}

// forceIn gives an unassigned job a run in the place of the preferred run, and removes the jobs in its way. Of a few
// random starts, it takes the one with the least priced cost and eviction cost. It returns false if it fails, and may
// then have removed some jobs already.
func (w *worker) forceIn(j int, preferred *prices.PricedChoice) bool {
	_, lastPause := w.bestWithoutRun(j)
	c := dense.Choice{Pause: min(preferred.Pause, lastPause), Place: preferred.Place, Start: dense.None}
	sc := w.newScorer(j, c.Pause, preferred)
	least := math.Inf(1)
	for range ejectStarts {
		start := w.sampleStart(j, c.Place, &sc)
		// need.First and need.Last are the earliest and the latest start that the job is allowed.
		if start < sc.need.First || start > sc.need.Last {
			continue
		}
		if score := sc.scoreAt(start) + w.pickNodesToClear(j, c.Place, &sc, start); score < least {
			c.Start, least = start, score
			w.nodeList = append(w.nodeList[:0], w.pickedNodes...)
		}
	}
	if c.Start == dense.None {
		return false
	}
	if w.problem.Jobs[j].Running != nil {
		w.set(j, dense.WithoutRun(c.Pause), nil)
	}
	if demand := sc.need.Demand; demand != nil {
		if !w.removeNewRivals(w.nodeList, demand, c.Start, c.Start+sc.mode.Length) {
			return false
		}
		w.pauseRivals(w.nodeList, demand, c.Start)
	}
	for _, node := range w.nodeList {
		if !w.clearNode(node, c.Start, &sc) {
			return false
		}
	}
	w.set(j, c, w.nodeList)
	w.evictFromCaps(j)
	return true
}

// sampleStart draws a start for a forced run. One time in four it is the preferred start, and one time in four a start
// that meets the deadline. Otherwise it is a slot near the preferred start in which a random node's use changes.
func (w *worker) sampleStart(j, place int, sc *scorer) int {
	target := sc.preferredStart
	switch w.intN(4) {
	case 0:
		// Half of the time, leave running jobs the time to write a checkpoint.
		return max(target, sc.need.First, w.intN(2)*w.problem.CheckpointSlots)
	case 1:
		// End before the deadline's margin. If that leaves too little time, and sometimes anyway, just meet the
		// deadline.
		last := sc.mode.LastSafe()
		if last < max(sc.need.First, w.problem.CheckpointSlots) || w.intN(4) == 0 {
			last = sc.mode.LastOnTime()
		}
		if last >= sc.need.First && last <= sc.need.Last {
			return sc.need.First + w.intN(last-sc.need.First+1)
		}
		target = w.intN(sc.horizon) // No deadline binds, or it cannot be met.
	default:
		spread := 1 + w.intN(sc.horizon/4+1)
		target += w.intN(2*spread) - spread
	}
	nodes := w.region.pools[w.problem.Jobs[j].Places[place].Pool].nodes
	return max(w.nearestChange(nodes[w.intN(len(nodes))], target), sc.need.First)
}

// nearestChange returns the slot nearest to target in which a job on a node ends or the node's free GPUs change.
// Slot 0 counts as such a slot.
func (w *worker) nearestChange(node int32, target int) int {
	nearest := 0
	consider := func(slot int) {
		if slot < w.problem.Horizon && abs(slot-target) < abs(nearest-target) {
			nearest = slot
		}
	}
	for _, step := range w.free.Steps(node) {
		consider(int(step.At))
	}
	for _, j := range w.newRunsOn[node] {
		consider(w.Runs[j].End)
	}
	for _, j := range w.runningOn[node] {
		consider(w.problem.Jobs[j].Running.End)
	}
	return nearest
}

func abs(n int) int { return max(n, -n) }
