package search

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// A move is one step of the search. It removes jobs from the plan, and recreate then inserts them again. A job's
// preferred runs are those that are cheapest at the dual prices, if no other job is in its way.

// ruin removes a job and its neighbourhood: jobs that are close to it in nodes and time. It is the first half of ruin
// and recreate (Schrimpf and others, 2000), in the form known as related removal (Shaw, 1998).
//
// It clears an area around the job's own run, and further areas where the removed jobs would prefer to run, so that
// jobs can swap places.
func (w *worker) ruin(first int) {
	// total is about how many jobs to remove. Each area gets an equal part of that number.
	total := 2 + w.intN(maxRemoved-2)
	areas := 1 + w.intN(maxAreas)
	w.ruinAround(first, total/areas)
	for area := 2; area <= areas; area++ {
		j := first
		if area > 2 {
			j = w.removed[w.intN(len(w.removed))].job
		}
		if preferred := w.samplePreferredRun(j); preferred != nil {
			job := &w.problem.Jobs[j]
			nodes := w.region.pools[job.Places[preferred.Place].Pool].nodes
			w.ruinArea(w.region.single(nodes[w.intN(len(nodes))]), job.Nodes, preferred.Start, area*total/areas)
		}
	}
	w.pullInterested()
}

// ruinAround removes a job, and then others near its new or its present run, until the move has removed limit jobs.
func (w *worker) ruinAround(j, limit int) {
	job := &w.problem.Jobs[j]
	nodes, from := w.Nodes(j), w.Runs[j].Start
	if job.Running != nil && (from == dense.None || w.intN(2) == 0) {
		nodes, from = job.Running.Nodes, 0
	}
	w.nodeList = append(w.nodeList[:0], nodes...)
	w.remove(j)
	if len(w.nodeList) > 0 {
		w.ruinArea(w.nodeList, job.Nodes, from, limit)
	}
}

// area says which jobs a ruin removes from a node.
type area struct {
	// A job is removed only if it is on the node at some time from slot from up to slot until.
	from, until int
	// running says that jobs which run on are removed too. Jobs that are to be paused always are.
	running bool
	// gangSize is the number of nodes of the job that the room is for.
	gangSize int
}

// ruinArea makes room for a gang of gangSize nodes from about slot from on. It removes jobs first from the given nodes,
// and then from others in the same rack, until the move has removed about limit jobs.
func (w *worker) ruinArea(nodes []int32, gangSize, from, limit int) {
	a := area{from: from, until: w.problem.Horizon, gangSize: gangSize}
	// One area in four starts now, one ends within half the horizon, and all start up to an eighth of the horizon early.
	switch w.intN(4) {
	case 0:
		a.from = 0
	case 1:
		a.until = from + 1 + w.intN(w.problem.Horizon/2+1)
	}
	a.from -= 1 + w.intN(w.problem.Horizon/8+1)
	a.running = w.uniform() < runningShare
	for _, node := range nodes {
		w.ruinNode(node, a, limit+len(nodes))
	}
	rack := w.region.racks[w.problem.Nodes[nodes[0]].Rack]
	moreNodes := gangSize - len(nodes) + w.intN(2)
	if w.uniform() < rackShare {
		moreNodes = len(rack)
	}
	first := w.intN(len(rack))
	for i := 0; i < min(moreNodes, len(rack)) && len(w.removed) < limit; i++ {
		w.ruinNode(rack[(first+i)%len(rack)], a, limit)
	}
}

// ruinNode removes an area's jobs from one node, until the move has removed limit jobs. It mostly spares gangs that are
// much larger than the one that the room is for, since they would only go back to the same nodes.
func (w *worker) ruinNode(node int32, a area, limit int) {
	spared := func(j int32) bool {
		return len(w.removed) >= limit || w.intN(w.problem.Jobs[j].Nodes) >= spareFactor*a.gangSize
	}
	for _, j := range slices.Backward(w.newRunsOn[node]) { // removing a job reorders those after it
		if w.Runs[j].End > a.from && w.Runs[j].Start < a.until && !spared(j) {
			w.remove(int(j))
		}
	}
	for _, j := range w.runningOn[node] {
		if w.problem.Jobs[j].Running.End > a.from && (a.running || w.Runs[j].Pause != dense.None) && !spared(j) {
			w.remove(int(j))
		}
	}
}

// pullInterested removes a few jobs from elsewhere, mostly deferred ones, so that they compete in recreate for the room
// that the move has made. It draws them from the jobs that are interested in the pool: about as cheap there as
// anywhere.
func (w *worker) pullInterested() {
	changed := len(w.undoLog)
	for range w.intN(maxPulled + 1) {
		old := &w.undoLog[w.intN(changed)]
		job := &w.problem.Jobs[old.job]
		var pool int
		switch {
		case old.run.Start != dense.None:
			pool = job.Places[old.run.Place].Pool
		case job.Running != nil:
			pool = job.Running.Pool
		default:
			continue
		}
		interested := w.region.pools[pool].interested
		for try := 0; try < pullTries && len(interested) > 0; try++ {
			j := interested[w.intN(len(interested))]
			if w.problem.Jobs[j].Nodes > 2*job.Nodes {
				continue // It is too large for the room.
			}
			if w.deferred(j) || try == 0 && w.uniform() < pullPlacedShare {
				w.remove(j)
				break
			}
		}
	}
}
