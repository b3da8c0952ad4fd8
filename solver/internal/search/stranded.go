package search

// Prices have peaks, in the slots that long runs compete for. GPUs that are free during a peak but taken later are
// stranded: only short runs fit there, and those have cheaper places. For example, a node that is free through the
// afternoon's peak but has a gang from 18:00 is of no use to a 12-hour job.
//
// The peak price is the part of a dual price that is above its pool's median. A move of the search pays the peak price
// of the GPUs that it strands, and a run on stranded GPUs does not pay it.

// strandingLoss returns the loss from the stranded GPUs of a node.
func (w *worker) strandingLoss(node int32) float64 {
	steps := w.free.Steps(node)
	// peaks has the prefix sums of the peak price of one GPU, by slot.
	peaks := w.table.Peaks(w.problem.Nodes[node].Pool)
	peakPrice := 0.0
	// Going backwards in time, freeToHorizon is the GPUs that stay free from step i to the horizon.
	freeToHorizon := max(0, steps[len(steps)-1].Free)
	for i := len(steps) - 2; i >= 0; i-- {
		free := max(0, steps[i].Free)
		freeToHorizon = min(freeToHorizon, free)
		peakPrice += float64(free-freeToHorizon) * (peaks[steps[i+1].At] - peaks[steps[i].At])
	}
	return strandedLoss * peakPrice
}

// measureStranded fills in w.strandingLossBefore for the region. Call it before a series of moves with a credit for idle GPUs.
func (w *worker) measureStranded() {
	for i := range w.region.pools {
		for _, node := range w.region.pools[i].nodes {
			w.strandingLossBefore[node] = w.strandingLoss(node)
		}
	}
}
