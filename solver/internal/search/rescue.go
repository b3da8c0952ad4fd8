package search

// rescueLateJobs applies when the present move of the search has brought its first job from late to on time. Each job
// that the move has made late is then forced in again, by evicting others. So a gang can displace jobs with deadlines,
// if they in turn can displace others.
func (w *worker) rescueLateJobs() {
	// The undo log has each job that the move has changed, with its run before the move.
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
