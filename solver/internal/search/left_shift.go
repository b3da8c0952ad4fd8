package search

import "slices"

// leftShift starts runs earlier on their own nodes, wherever the present move of the search has made room. Scheduling
// calls this a local left shift. A gang that shifts makes room on all its nodes, so those are looked at in turn.
func (w *worker) leftShift() {
	w.nodeList = w.nodeList[:0]
	for i := range w.undoLog {
		w.listChangedNodes(&w.undoLog[i])
	}
	// The list grows while it is read.
	for next := 0; next < len(w.nodeList); {
		node := w.nodeList[next]
		next++
		w.isListed[node] = false
		w.effort += 2 * len(w.newRunsOn[node]) // An estimate of this step's CPU time.
		for _, j := range slices.Backward(w.newRunsOn[node]) {
			if w.Runs[j].Start > 0 && w.shiftRun(int(j), node) {
				w.listNodes(w.Nodes(int(j)))
			}
		}
	}
}

// shiftRun starts a job's new run as early as its nodes, the jobs that it waits for and its caps allow, unless that
// costs more in churn than it saves. It reports whether the run moved. node is one of the run's nodes. It is looked at
// first, which is often enough to rule a shift out.
func (w *worker) shiftRun(j int, node int32) bool {
	job, run := &w.problem.Jobs[j], w.Runs[j]
	place := &job.Places[run.Place]
	start := w.free.FreeSince(node, run.Start, place.GPUsPerNode, place.Demand)
	if start == run.Start || !w.region.owns(j) {
		return false
	}
	mode := job.Mode(run.Pause, run.Place)
	start = max(start, mode.Earliest, w.predecessorsEnd(j))
	start = max(start, w.usage.lastFull(j, start, run.Start)+1)
	for _, other := range w.Nodes(j) {
		if start >= run.Start {
			return false
		}
		start = max(start, w.free.FreeSince(other, run.Start, place.GPUsPerNode, place.Demand))
	}
	// NoChurnFirst is the earliest start that is near enough to the last plan's to cost no churn.
	if start < mode.NoChurnFirst && mode.NoChurnFirst <= run.Start && mode.Cost(mode.NoChurnFirst) <= mode.Cost(start) {
		start = mode.NoChurnFirst
	}
	if start >= run.Start {
		return false
	}
	run.Start = start
	w.pickedNodes = append(w.pickedNodes[:0], w.Nodes(j)...)
	w.set(j, run.Choice, w.pickedNodes)
	return true
}

// listChangedNodes adds to w.nodeList the nodes on which the present move has changed a job.
func (w *worker) listChangedNodes(old *savedRun) {
	if !w.hasChanged(old) {
		return
	}
	w.listNodes(w.nodesBefore(old))
	w.listNodes(w.Nodes(old.job))
	if w.Runs[old.job].Pause != old.run.Pause {
		w.listNodes(w.problem.Jobs[old.job].Running.Nodes)
	}
}

// listNodes appends to w.nodeList the nodes that are not in it yet. Whoever reads the list must clear w.isListed.
func (w *worker) listNodes(nodes []int32) {
	for _, node := range nodes {
		if !w.isListed[node] {
			w.nodeList = append(w.nodeList, node)
			w.isListed[node] = true
		}
	}
}
