package search

// ejectionChain extends the present move into an ejection chain (Glover, 1996). While one displaced job loses much of
// what the move's first job has gained, that job is forced in elsewhere, and displaces others that may lose less.
// Gains and losses are in priced cost.
//
// For example, a gang gains 100 and displaces three jobs, which lose 90, 10 and 5. The job that loses 90 is forced in again.
func (w *worker) ejectionChain() {
	firstJob := w.undoLog[0].job
	gain := -w.pricedLoss(&w.undoLog[0])
	if gain <= minChainGain*w.price(firstJob, &w.Runs[firstJob]) {
		return
	}
	// previous and worst are indexes in w.undoLog. 0, the first job's, stands for none.
	previous := 0
	for range maxChainLinks {
		worst, worstLoss := 0, gain/3
		netLoss := -gain
		for i := 1; i < len(w.undoLog); i++ {
			loss := w.pricedLoss(&w.undoLog[i])
			netLoss += loss
			if loss > worstLoss && i != previous {
				worst, worstLoss = i, loss
			}
		}
		goodEnough := netLoss < -gain/2
		hopeless := netLoss > 3*worstLoss
		if worst == 0 || goodEnough || hopeless || !w.region.owns(w.undoLog[worst].job) {
			return
		}
		w.ejectAgain(w.undoLog[worst].job)
		previous = worst
	}
}

// pricedLoss returns how much the present move has added to a job's priced cost.
func (w *worker) pricedLoss(old *savedRun) float64 {
	now := &w.Runs[old.job]
	if now.Choice == old.run.Choice {
		return 0
	}
	return w.problem.Currency(now.Cost-old.run.Cost) + w.price(old.job, now) - w.price(old.job, &old.run)
}

// ejectAgain is one link of a chain. It forces a job that the present move has already changed into one of its
// preferred places, and inserts the jobs that were in its way again.
func (w *worker) ejectAgain(j int) {
	preferred := w.samplePreferredRun(j)
	if preferred == nil {
		return
	}
	removedBefore := len(w.removed)
	w.options.local = false
	w.options.protectDeadlines = true
	w.unassign(j)
	if !w.forceIn(j, preferred) {
		w.unassign(j)
		w.insert(j, !w.placingLarge())
	}
	for _, r := range w.removed[removedBefore:] {
		w.insert(r.job, false)
		if !w.placingLarge() {
			w.insertIfDeferred(r.job)
		}
	}
}
