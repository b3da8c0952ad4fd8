package search

// ejectionChain extends the present move into an ejection chain (Glover, 1996). While one displaced job loses much of
// what the move's first job has gained, that job is forced in elsewhere, and displaces others that may lose less.
// Gains and losses are in priced cost: a job's own cost plus the dual price of its GPUs. A move is one step of the
// search, and w.undoLog has each job that it has changed, as the job was before.
//
// For example, a gang gains 100 and displaces three jobs, which lose 90, 10 and 5. The job that loses 90 is forced in again.
func (w *worker) ejectionChain() {
	firstJob := w.undoLog[0].job
	gain := -w.pricedLoss(&w.undoLog[0])
	if gain <= minChainGain*w.gpuPrice(firstJob, &w.Runs[firstJob]) {
		return
	}
	// previous and worst are indexes in w.undoLog. 0, the first job's, stands for none.
	previous := 0
	for range maxChainLinks {
		// Only a job that loses more than a third of the gain is worth a link.
		worst, worstLoss := 0, gain/3
		netLoss := -gain
		for i := 1; i < len(w.undoLog); i++ {
			loss := w.pricedLoss(&w.undoLog[i])
			netLoss += loss
			if loss > worstLoss && i != previous {
				worst, worstLoss = i, loss
			}
		}
		// The move is good enough if it keeps more than half of the gain. It is hopeless if its net loss is more than
		// three times what the worst job could win back.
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
	return w.problem.ToCurrency(now.Cost-old.run.Cost) + w.gpuPrice(old.job, now) - w.gpuPrice(old.job, &old.run)
}

// ejectAgain is one link of a chain. It takes a job that the present move has already changed, and forces it into one
// of the pools where its priced cost is low. It then inserts the jobs that were in its way again.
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
		// The job takes any run that beats having none. Only while the large jobs are placed alone do the prices
		// decide.
		w.insert(j, !w.placingLargeJobs())
	}
	for _, r := range w.removed[removedBefore:] {
		w.insert(r.job, false) // The prices may leave the job without a run.
		if !w.placingLargeJobs() {
			w.insertIfDeferred(r.job)
		}
	}
}
