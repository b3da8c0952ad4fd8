package steer

import "dayahead/model"

// capUse is how much of a cap the running jobs take.
type capUse struct{ gpus, jobs int }

// barred reports whether the scheduler would not start a job now, whatever were free: it waits for
// another job, or is at one of the site's limits. Nothing is paused, reserved or rented for such a job,
// nor for one that yields.
func (r *round) barred(j *job) bool {
	if len(j.Observed.After) > 0 || r.yields(j) {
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
