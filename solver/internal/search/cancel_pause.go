package search

import "dayahead/solver/internal/dense"

// cancelPause lets job j, which was to be paused, run on. It removes the new runs that are then in its way, latest
// first, as well as the jobs that wait for it or overfill its caps. It returns false if a run in its way belongs to
// another region, a part of the fleet that this worker may not change. The caller must then roll back.
func (w *worker) cancelPause(j int) bool {
	job := &w.problem.Jobs[j]
	from := job.VacatesAt(w.Runs[j].Pause)
	w.set(j, dense.NoChange, nil)
	for _, node := range job.Running.Nodes {
		for {
			other := w.latestOverfillingRun(node, from, job.Running.End)
			if other == dense.None {
				break
			}
			if !w.region.owns(other) {
				return false
			}
			w.remove(other)
		}
	}
	if demands := job.Running.Demands; demands != nil && !w.removeNewRivals(job.Running.Nodes, demands[0], from, job.Running.End) {
		return false
	}
	w.removeDependents(j)
	w.evictFromCaps(j)
	return true
}

// latestOverfillingRun looks at the new runs that are on a node while it is overfull, between two slots. It returns the
// job whose run starts last, or dense.None.
func (w *worker) latestOverfillingRun(node int32, from, until int) int {
	latest := dense.None
	for _, j := range w.newRunsOn[node] {
		run := &w.Runs[j]
		// The node is overfull where it has fewer than 0 GPUs free, or less than 0 of something else that the run needs.
		overfullAt := w.free.FreeUntil(node, max(from, run.Start), 0)
		if demand := w.demandOf(int(j)); demand != nil {
			overfullAt = min(overfullAt, w.free.OverdrawnAt(node, max(from, run.Start), demand, nil))
		}
		if overfullAt < min(run.End, until, w.problem.Horizon) && (latest == dense.None || run.Start > w.Runs[latest].Start) {
			latest = int(j)
		}
	}
	return latest
}
