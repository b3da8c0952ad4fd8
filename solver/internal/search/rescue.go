package search

// rescueLateJobs forces in again each job that the present move has made late, if the move has brought its own first
// job from late to on time. It is an ejection chain for deadlines: a gang can displace jobs with deadlines, if they in
// turn can displace others.
func (w *worker) rescueLateJobs() {
	first := w.undoLog[0]
	if w.late(first.job, &w.Runs[first.job]) || !w.late(first.job, &first.run) {
		return
	}
	for _, old := range w.undoLog[1:] {
		if w.late(old.job, &w.Runs[old.job]) && !w.late(old.job, &old.run) && w.region.owns(old.job) {
			w.ejectAgain(old.job)
		}
	}
}

func (w *worker) late(j int, run *Run) bool { return w.problem.Jobs[j].Late(run.Choice) }
