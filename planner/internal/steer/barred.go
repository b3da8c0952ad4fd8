package steer

import "dayahead/model"

// capUse is how much of a cap the running jobs take.
type capUse struct{ gpus, jobs int }

// barred reports whether a job would not get nodes that were made free for it now: it is at a limit, it yields
// to a job that its scheduler would cancel, or it is outranked. Nothing is paused or reserved for such a job.
func (r *round) barred(j *job) bool { return r.isAtLimit(j) || r.yields(j) || r.isOutranked(j) }

// isAtLimit reports whether the scheduler would not start a job now, whatever were free: it waits for
// another job, or is at one of the site's limits.
func (r *round) isAtLimit(j *job) bool {
	if len(j.Observed.After) > 0 {
		return true
	}
	for _, name := range j.Planned.Caps {
		if use := r.capUse()[name]; !r.Snapshot.Caps[name].Allows(use.gpus+j.Planned.GPUs(), use.jobs+1) {
			return true
		}
	}
	return false
}

// capUse leaves out the jobs whose pause is due, since a pause makes room in a cap too.
func (r *round) capUse() map[string]capUse {
	if r.caps != nil {
		return r.caps
	}
	r.caps = map[string]capUse{}
	for i := range r.jobs {
		j := &r.jobs[i]
		if j.Planned == nil || j.Observed.Phase != model.PhaseRunning || j.Paused || j.pauseDue(r.Now) {
			continue
		}
		for _, name := range j.Planned.Caps {
			r.caps[name] = capUse{r.caps[name].gpus + j.Planned.GPUs(), r.caps[name].jobs + 1}
		}
	}
	return r.caps
}
