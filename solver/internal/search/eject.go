package search

import (
	"math"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// eject forces a job into one of its preferred places, and removes the jobs that are in its way. The literature calls
// this an ejection, or insertion with ejection. It is how a gang gets racks that no small ruin would clear.
// It returns false if it finds no such place; the caller must then roll back.
func (w *worker) eject(j int) bool {
	preferred := w.samplePreferredRun(j)
	if preferred == nil {
		return false
	}
	w.unassign(j)
	w.removeSuccessors(j)
	if !w.forceIn(j, preferred) {
		return false
	}
	// The jobs that came after it on its old nodes may now do better, so one is removed from each node.
	old := w.undoLog[0]
	vacated := area{from: old.run.Start, until: w.problem.Horizon, gangSize: w.problem.Jobs[j].Nodes}
	for i := old.from; i < old.until; i++ {
		w.ruinNode(w.savedNodes[i], vacated, len(w.removed)+1)
	}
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
		if start < sc.need.First || start > sc.need.Last {
			continue
		}
		if score := sc.at(start) + w.pickNodesToClear(j, c.Place, &sc, start); score < least {
			c.Start, least = start, score
			w.nodeList = append(w.nodeList[:0], w.picked...)
		}
	}
	if c.Start == dense.None {
		return false
	}
	if w.problem.Jobs[j].Running != nil {
		w.set(j, dense.WithoutRun(c.Pause), nil)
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
		return max(target, sc.need.First, w.intN(2)*w.problem.Checkpoint)
	case 1:
		last := sc.mode.LastSafe()
		if last < max(sc.need.First, w.problem.Checkpoint) || w.intN(4) == 0 {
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

// nearestChange returns the slot nearest to target in which a job on a node ends or the node's free GPUs change, or 0.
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
