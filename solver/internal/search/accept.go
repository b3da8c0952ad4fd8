package search

import "math"

// A move is one step of the local search. A GPU's dual price is what it is worth in that pool and slot.

// Annealing says how readily a move that raises the cost is accepted.
type Annealing struct {
	// Temperature is that of simulated annealing, as a share of the mean cost of a job.
	Temperature float64
	// IdleCredit is the share of their dual price that idle GPUs are taken to be worth, since later moves will fill
	// them. At 0 a move is judged by its true cost. At 1 it also pays the dual price of the GPUs that it takes, and
	// earns that of the GPUs that it frees. Without the credit, a move that clears racks for a gang costs now and pays
	// only later, and is seldom accepted.
	IdleCredit float64
}

// At returns the values at some progress, from 0 to 1, of an anneal that begins with a. The temperature falls
// geometrically, and the credit falls to 0 before the end.
func (a Annealing) At(progress float64) Annealing {
	return Annealing{
		Temperature: a.Temperature * math.Pow(finalTemperatureRatio, progress),
		IdleCredit:  a.IdleCredit * max(0, 1-progress*progress/(creditEndsAt*creditEndsAt)),
	}
}

// accept ends a move that changes the cost by delta, by the Metropolis rule: it commits a move that loses nothing, and
// a losing one with probability exp(-delta/temperature). A move that breaks a cap, a spending limit or the order of
// dependent jobs is always rolled back.
// temperature is a cost here: the caller has multiplied Annealing.Temperature by the mean cost of a job.
func (w *worker) accept(delta, temperature float64) (accepted bool) {
	cheapEnough := delta <= 0 || delta < -temperature*math.Log(w.uniform())
	if cheapEnough && (!w.constrained || w.keepsConstraints()) {
		if w.log != nil {
			w.log.add(&w.state)
		}
		w.commit()
		return true
	}
	w.rollback()
	return false
}

// acceptWithCredit is accept with [Annealing.IdleCredit]. The move is charged that share of the dual price for the GPUs
// that it takes, and credited for those that it frees. The same goes for GPUs that it strands, which means that it leaves
// them free in a gap too short to use. It returns what the move gained by that measure, or 0 after a rollback.
func (w *worker) acceptWithCredit(delta, idleCredit, temperature float64) (gain float64) {
	w.nodeList = w.nodeList[:0]
	if idleCredit > 0 {
		// The undo log has each job that the move has changed, as it was before.
		for i := range w.undoLog {
			old := &w.undoLog[i]
			delta += idleCredit * (w.gpuPrice(old.job, &w.Runs[old.job]) - w.gpuPrice(old.job, &old.run))
			w.listChangedNodes(old)
		}
	}
	for _, node := range w.nodeList {
		w.isListed[node] = false
		delta += idleCredit * (w.strandingLoss(node) - w.strandingLossBefore[node])
	}
	if !w.accept(delta, temperature) {
		return 0
	}
	for _, node := range w.nodeList {
		w.strandingLossBefore[node] = w.strandingLoss(node)
	}
	return -delta
}
