package search

import "dayahead/solver/internal/dense"

// restoreRuns gives jobs without a new run the run that they have in an older assignment, earliest first. It returns the
// jobs whose old run no longer fits.
func (w *worker) restoreRuns(jobs []int, old *Assignment) (displaced []int) {
	var order []keyedJob
	for _, j := range jobs {
		if start := old.Runs[j].Start; start != dense.None {
			order = append(order, keyedJob{j, float64(start)})
		}
	}
	sortByKey(order)
	for _, next := range order {
		j := next.job
		if w.Runs[j].Pause == old.Runs[j].Pause && w.fits(j, old.Runs[j].Choice, old.Nodes(j)) {
			w.set(j, old.Runs[j].Choice, old.Nodes(j))
		} else if w.deferred(j) {
			displaced = append(displaced, j)
		}
	}
	return displaced
}

// restoreOrInsert is restoreRuns, but gives each displaced job the best run that is left.
func (w *worker) restoreOrInsert(jobs []int, old *Assignment) {
	for _, j := range w.restoreRuns(jobs, old) {
		w.insertIfDeferred(j)
	}
	w.commit()
}
