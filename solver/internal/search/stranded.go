package search

// Prices have peaks, in the slots that long runs compete for. GPUs that are free at a peak but taken
// later are stranded: only short runs fit there, and those have cheaper places. So a move pays for
// the peaks that it strands, and a run that uses stranded GPUs does not pay for the peak.

// strandedShare is how much of a peak's price is taken to be lost so.
const strandedShare = 0.8

// stranded returns what is lost on a node.
func (w *worker) stranded(node int32) float64 {
	steps := w.free.Steps(node)
	peaks := w.table.Peaks(w.problem.Nodes[node].Pool)
	lost, lasting := 0.0, max(0, steps[len(steps)-1].Free)
	for i := len(steps) - 2; i >= 0; i-- {
		free := max(0, steps[i].Free)
		lasting = min(lasting, free)
		lost += float64(free-lasting) * (peaks[steps[i+1].At] - peaks[steps[i].At])
	}
	return strandedShare * lost
}

// countStranded begins a series of moves that are judged by prices.
func (w *worker) countStranded() {
	for i := range w.region.pools {
		for _, node := range w.region.pools[i].nodes {
			w.lost[node] = w.stranded(node)
		}
	}
}

// judgeAtPrices is judge for a move whose GPUs count for a share of their price. It is given what
// else the move costs, and returns its gain.
func (w *worker) judgeAtPrices(delta, credit, temperature float64) (gain float64) {
	w.touched = w.touched[:0]
	for i := 0; credit > 0 && i < len(w.saved); i++ {
		s := &w.saved[i]
		delta += credit * (w.price(s.job, &w.Runs[s.job]) - w.price(s.job, &s.run))
		w.touchChanged(s)
	}
	for _, node := range w.touched {
		w.isTouched[node] = false
		delta += credit * (w.stranded(node) - w.lost[node])
	}
	if !w.judge(delta, temperature) {
		return 0
	}
	for _, node := range w.touched {
		w.lost[node] = w.stranded(node)
	}
	return -delta
}
