package search

import "math"

// Annealing says how readily a move that raises the cost is accepted.
type Annealing struct {
	// Temperature is that of simulated annealing, as a share of the mean cost of a job.
	Temperature float64
	// IdleCredit is the share of their price that idle GPUs are taken to be worth, since later moves will fill them.
	// At 0 a move is judged by its true cost, and at 1 by its priced cost. Without the credit, a move that clears racks
	// for a gang costs now and pays only later, and is seldom accepted.
	IdleCredit float64
}

// At returns the values at some progress, from 0 to 1, of an anneal that begins with a. The temperature falls
// geometrically, and the credit falls to 0 before the end.
func (a Annealing) At(progress float64) Annealing {
	return Annealing{
		Temperature: a.Temperature * math.Pow(finalTemperature, progress),
		IdleCredit:  a.IdleCredit * max(0, 1-progress*progress/(creditEndsAt*creditEndsAt)),
	}
}

// accept ends a move that changes the cost by delta, by the Metropolis rule: it commits a move that loses nothing, and
// a losing one with probability exp(-delta/temperature). A move that breaks a side constraint is always rolled back.
func (w *worker) accept(delta, temperature float64) (accepted bool) {
	cheapEnough := delta <= 0 || delta < -temperature*math.Log(w.uniform())
	if cheapEnough && (!w.constrained || w.keepsConstraints()) {
		w.commit()
		return true
	}
	w.rollback()
	return false
}

// acceptWithCredit is accept with a credit for idle GPUs. It adds to delta the share idleCredit of the price of the GPUs
// that the move has newly taken or stranded. It returns what the move gained by that measure, or 0 after a rollback.
func (w *worker) acceptWithCredit(delta, idleCredit, temperature float64) (gain float64) {
	w.nodeList = w.nodeList[:0]
	if idleCredit > 0 {
		for i := range w.saved {
			old := &w.saved[i]
			delta += idleCredit * (w.price(old.job, &w.Runs[old.job]) - w.price(old.job, &old.run))
			w.queueChangedNodes(old)
		}
	}
	for _, node := range w.nodeList {
		w.isQueued[node] = false
		delta += idleCredit * (w.stranded(node) - w.strandedBefore[node])
	}
	if !w.accept(delta, temperature) {
		return 0
	}
	for _, node := range w.nodeList {
		w.strandedBefore[node] = w.stranded(node)
	}
	return -delta
}
