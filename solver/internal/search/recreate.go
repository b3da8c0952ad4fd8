package search

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// A move is one step of the search, which removes a few jobs from the plan and inserts them again. A job's preferred
// choice is the one that is cheapest at the dual prices, if no other job is in its way.

// recreate inserts the removed jobs again, greedily and in an order that is drawn at random. It is the second half of
// ruin and recreate, and ends the other kinds of move too. It then tries to make good what the displaced jobs have lost.
func (w *worker) recreate() {
	order := insertionOrders[w.intN(len(insertionOrders))]
	for i := range w.removed {
		w.removed[i].key = w.insertionKey(w.removed[i].job, order)
	}
	sortByKey(w.removed)
	w.sortByChain(w.removed)
	if w.options.local {
		w.findLocalNodes()
	}
	for _, r := range w.removed {
		w.insert(r.job, false) // The prices may leave the job without a run.
	}
	if w.placingLargeJobs() {
		w.ejectionChain()
		return
	}
	w.leftShift()
	for _, r := range w.removed {
		w.insertIfDeferred(r.job)
	}
	w.rescueLateJobs()
	if !w.repairing {
		w.ejectionChain()
	}
}

// insertIfDeferred gives a deferred job any run that costs it no more than having none, whatever the prices say.
func (w *worker) insertIfDeferred(j int) {
	if w.deferred(j) {
		w.unassign(j)
		w.insert(j, true)
	}
}

// findLocalNodes fills w.localNodes with the nodes of each chunk in which the move has changed a job. A chunk is a rack,
// or a part of a large one.
func (w *worker) findLocalNodes() {
	w.nodeList = append(w.nodeList[:0], w.savedNodes...)
	for _, old := range w.undoLog {
		if running := w.problem.Jobs[old.job].Running; running != nil {
			w.nodeList = append(w.nodeList, running.Nodes...)
		}
		w.nodeList = append(w.nodeList, w.Nodes(old.job)...)
	}
	slices.Sort(w.nodeList)
	for pool := range w.localNodes {
		w.localNodes[pool] = w.localNodes[pool][:0]
	}
	partition := w.region.partition
	addedUntil := 0
	for _, node := range w.nodeList {
		if chunk := &partition.chunkOf[node]; chunk.End > addedUntil {
			w.localNodes[chunk.Pool] = append(w.localNodes[chunk.Pool], partition.allNodes[chunk.First:chunk.End]...)
			addedUntil = chunk.End
		}
	}
}

// insertionOrder is a rule for which removed job is inserted first.
type insertionOrder int

const (
	earliestPreferredStart insertionOrder = iota
	mostGPUs
	// mostToLose goes by what a pause costs a running job, and by what having no run costs a waiting job.
	mostToLose
	randomOrder
)

// insertionOrders lists each order as often as it is to be drawn.
var insertionOrders = [...]insertionOrder{
	earliestPreferredStart, earliestPreferredStart, earliestPreferredStart, mostGPUs, mostGPUs, mostGPUs, mostToLose, randomOrder,
}

// insertionKey returns a job's key in an order, with some noise. The lowest key is inserted first.
func (w *worker) insertionKey(j int, order insertionOrder) float64 {
	job, prefs := &w.problem.Jobs[j], &w.table.Preferences[j]
	// The noise is up to a sixteenth of the horizon, either way.
	start := w.preferredStart(j) + (w.uniform()-0.5)*float64(w.problem.Horizon)/8
	switch order {
	case earliestPreferredStart:
		return start
	case mostGPUs:
		return start/float64(4*w.problem.Horizon) - float64(job.GPUs) // The start only breaks ties.
	case mostToLose:
		if job.Running != nil {
			return -prefs.PauseLoss * (0.5 + w.uniform())
		}
		return (prefs.Best.PricedCost - job.Cost(dense.NoChange)) * (0.5 + w.uniform())
	}
	return w.uniform()
}

// preferredStart returns the start of a job's preferred choice, to sort jobs by. It is 0 for a job that prefers to run
// on. For a job that prefers no run, it is halfway from the start of the job's cheapest run to the horizon.
func (w *worker) preferredStart(j int) float64 {
	prefs := &w.table.Preferences[j]
	switch {
	case prefs.Best.Start != dense.None:
		return float64(prefs.Best.Start)
	case w.problem.Jobs[j].Running != nil && prefs.Best.Pause == dense.None:
		return 0
	case len(prefs.Runs) > 0:
		return float64(prefs.Runs[0].Start+w.problem.Horizon) / 2
	}
	return float64(w.problem.Horizon)
}
