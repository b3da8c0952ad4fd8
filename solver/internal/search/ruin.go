package search

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// The size and shape of a ruin.
const (
	mostLifted, mostAreas, mostInvited = 20, 3, 6
	// These are the shares of areas that take in running jobs, and a whole rack.
	hostShare, rackShare = 0.3, 0.3
	// pullShare is of the invitations that may go to a job which has a run.
	pullShare = 0.3
)

// takeOut lifts a job for the move in hand, unless it already is or belongs to another region.
func (w *worker) takeOut(j int) {
	if !w.isSaved[j] && w.region.owns(j) {
		w.lift(j)
		w.lifted = append(w.lifted, ranked{job: j})
		w.takeOutChain(j)
	}
}

// takeOutChain takes out the jobs that wait for a job, so that they can move with it.
func (w *worker) takeOutChain(j int) {
	for _, next := range w.problem.Jobs[j].Before {
		if len(w.lifted) < 4*mostLifted {
			w.takeOut(next)
		}
	}
}

// ruin takes out a job and its neighbours, and then the jobs around a few places where those would like to be.
func (w *worker) ruin(seed int) {
	budget := 2 + w.below(mostLifted-2)
	areas := 1 + w.below(mostAreas)
	w.ruinAround(seed, budget/areas)
	for area := 2; area <= areas; area++ {
		j := seed
		if area > 2 {
			j = w.lifted[w.below(len(w.lifted))].job
		}
		if wish := w.someWish(j); wish != nil {
			pool := w.region.pools[w.problem.Jobs[j].Places[wish.Place].Pool].nodes
			w.ruinArea(w.region.only(pool[w.below(len(pool))]), w.problem.Jobs[j].Nodes, wish.Start, area*budget/areas)
		}
	}
	w.invite()
}

// ruinAround takes out a job, and others near it until so many are lifted.
func (w *worker) ruinAround(j, lifted int) {
	job, run := &w.problem.Jobs[j], w.Runs[j]
	w.touched = append(w.touched[:0], w.Nodes(j)...)
	if job.Held != nil && (run.Start == dense.None || w.below(2) == 0) {
		w.touched, run.Start = append(w.touched[:0], job.Held.Nodes...), 0
	}
	w.takeOut(j)
	if len(w.touched) > 0 {
		w.ruinArea(w.touched, job.Nodes, run.Start, lifted)
	}
}

// ruinArea takes out jobs from about a slot on: first from the given nodes, then from their neighbours
// up to about width nodes, until so many are lifted.
func (w *worker) ruinArea(nodes []int32, width, from, lifted int) {
	until := w.problem.Horizon
	switch w.below(4) {
	case 0:
		from = 0
	case 1:
		until = from + 1 + w.below(w.problem.Horizon/2+1)
	}
	from -= 1 + w.below(w.problem.Horizon/8+1)
	hosts := w.chance() < hostShare
	for _, node := range nodes {
		w.ruinNode(node, from, until, hosts, width, lifted+len(nodes))
	}
	rack := w.region.racks[w.problem.Nodes[nodes[0]].Rack]
	more := width - len(nodes) + w.below(2)
	if w.chance() < rackShare {
		more = len(rack)
	}
	for i, first := 0, w.below(len(rack)); i < min(more, len(rack)) && len(w.lifted) < lifted; i++ {
		w.ruinNode(rack[(first+i)%len(rack)], from, until, hosts, width, lifted)
	}
}

// ruinNode mostly spares gangs that are much larger than width, since they would only go back.
func (w *worker) ruinNode(node int32, from, until int, hosts bool, width, lifted int) {
	spared := func(j int32) bool { return len(w.lifted) >= lifted || w.below(w.problem.Jobs[j].Nodes) >= 4*width }
	for _, j := range slices.Backward(w.guests[node]) { // taking one out reorders those after it
		if w.Runs[j].End > from && w.Runs[j].Start < until && !spared(j) {
			w.takeOut(int(j))
		}
	}
	for _, j := range w.hosts[node] {
		if w.problem.Jobs[j].Held.Full > from && (hosts || w.Runs[j].Pause != dense.None) && !spared(j) {
			w.takeOut(int(j))
		}
	}
}

// invite takes out a few jobs from elsewhere, mostly deferred ones, that would like the pools which the move has cleared.
func (w *worker) invite() {
	cleared := len(w.saved)
	for range w.below(mostInvited + 1) {
		s := &w.saved[w.below(cleared)]
		job := &w.problem.Jobs[s.job]
		var pool int
		switch {
		case s.run.Start != dense.None:
			pool = job.Places[s.run.Place].Pool
		case job.Held != nil:
			pool = job.Held.Pool
		default:
			continue
		}
		suitors := w.region.pools[pool].suitors
		for try := 0; try < 4 && len(suitors) > 0; try++ {
			j := suitors[w.below(len(suitors))]
			if w.problem.Jobs[j].Nodes > 2*job.Nodes {
				continue
			}
			if w.deferred(j) || try == 0 && w.chance() < pullShare {
				w.takeOut(j)
				break
			}
		}
	}
}

func (b *board) deferred(j int) bool {
	return b.Runs[j].Start == dense.None && (b.Runs[j].Pause != dense.None || b.problem.Jobs[j].Held == nil)
}
