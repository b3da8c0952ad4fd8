package search

import (
	"cmp"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// The side constraints are caps, chains of jobs that wait for each other, and the spending limits on rent and pauses.
// They tie together jobs that share no node. Inserting a job keeps them as far as that job goes. Whatever else a
// move, one step of the search, breaks is found by keepsConstraints, and the move is rolled back. A job's predecessors
// must end before it starts, and its dependents wait for it.

// end returns the slot after a job's last. For a deferred job, that is past the horizon.
func (s *state) end(j int) int {
	job, run := &s.problem.Jobs[j], &s.Runs[j]
	switch {
	case run.Start != dense.None:
		return run.End
	case job.Running != nil && run.Pause == dense.None:
		return job.Running.End
	}
	return s.problem.Horizon + 1
}

// predecessorsEnd returns the first slot in which all of a job's predecessors have ended.
func (s *state) predecessorsEnd(j int) int {
	latest := 0
	for _, other := range s.problem.Jobs[j].Predecessors {
		latest = max(latest, s.end(other))
	}
	return latest
}

// narrowToConstraints narrows the starts of a job's new run to those between its predecessors and its dependents.
// It leaves no start if the run would exceed the limit on rent.
func (s *state) narrowToConstraints(j, place int, need *timeline.Need) {
	job := &s.problem.Jobs[j]
	need.First = max(need.First, s.predecessorsEnd(j))
	for _, next := range job.Dependents {
		if start := s.Runs[next].Start; start != dense.None {
			need.Last = min(need.Last, start-need.Length)
		}
	}
	if s.usage.rent+job.RentOf(place, need.Length) > s.problem.RentBudget {
		need.Last = dense.None
	}
}

// keepsConstraints reports whether the present move has broken no side constraint.
func (w *worker) keepsConstraints() bool {
	if w.usage.rent > w.problem.RentBudget {
		return false
	}
	// While a new plan has only its large jobs placed, all other running jobs count as paused, so the limit on
	// pauses is enforced later.
	if !w.placingLargeJobs() && w.usage.pausedGPUs > w.problem.PauseBudget {
		return false
	}
	for i := range w.undoLog {
		if !w.keepsCapsAndChain(w.undoLog[i].job) {
			return false
		}
	}
	return true
}

// keepsCapsAndChain reports whether none of a job's caps is broken, and neither the job nor a dependent starts too early.
func (s *state) keepsCapsAndChain(j int) bool {
	job := &s.problem.Jobs[j]
	for _, demand := range job.CapDemands {
		// Look at every slot, from 0 on.
		if s.usage.firstBroken(demand.Cap, 0) != dense.None {
			return false
		}
	}
	tooEarly := func(j int) bool { return s.Runs[j].Start != dense.None && s.Runs[j].Start < s.predecessorsEnd(j) }
	return !tooEarly(j) && !slices.ContainsFunc(job.Dependents, tooEarly)
}

// evictFromCaps removes other jobs until none of job j's caps is broken, as far as there are jobs to remove.
func (w *worker) evictFromCaps(j int) {
	for _, demand := range w.problem.Jobs[j].CapDemands {
		members := w.problem.Caps[demand.Cap].Jobs
		first := w.intN(len(members))
		slot := w.usage.firstBroken(demand.Cap, 0)
		// The first pass over the cap's jobs removes only new runs. The second also pauses running jobs.
		for i := 0; i < 2*len(members) && slot != dense.None; i++ {
			other := members[(first+i)%len(members)]
			job, run := &w.problem.Jobs[other], &w.Runs[other]
			inNewRun := run.Start != dense.None && run.Start <= slot && slot < run.End
			inPresentRun := job.Running != nil && slot < job.VacatesAt(run.Pause)
			if inNewRun || i >= len(members) && inPresentRun {
				w.remove(other)
				slot = w.usage.firstBroken(demand.Cap, slot)
			}
		}
	}
}

// unassignBrokenChain takes the runs from the jobs that now start before job j ends, and from those that wait for them.
func (s *state) unassignBrokenChain(j int) {
	for _, next := range s.problem.Jobs[j].Dependents {
		if start := s.Runs[next].Start; start != dense.None && start < s.end(j) {
			s.unassign(next)
			s.unassignBrokenChain(next)
		}
	}
}

// sortByChain puts each job after its predecessors. Jobs at the same depth in their chains keep their order.
func (w *worker) sortByChain(jobs []keyedJob) {
	if w.problem.Chained {
		slices.SortStableFunc(jobs, func(a, b keyedJob) int {
			return cmp.Compare(w.problem.Jobs[a.job].ChainDepth, w.problem.Jobs[b.job].ChainDepth)
		})
	}
}

// enforcePauseLimit cancels pauses until the limit on paused GPUs holds, starting with the jobs that lose most for each
// GPU. It then places anew the runs that were in their way.
func (w *worker) enforcePauseLimit() {
	if w.usage.pausedGPUs <= w.problem.PauseBudget {
		return
	}
	var paused []keyedJob
	for _, j := range w.region.jobs {
		if w.Runs[j].Pause != dense.None {
			paused = append(paused, keyedJob{j, -w.table.Preferences[j].PauseLoss / float64(w.problem.Jobs[j].GPUs)})
		}
	}
	sortByKey(paused)
	for _, next := range paused {
		if w.usage.pausedGPUs > w.problem.PauseBudget {
			w.set(next.job, dense.NoChange, nil)
		}
	}
	old := w.clone()
	w.clearRuns()
	w.restoreOrInsert(w.region.jobs, old)
}
