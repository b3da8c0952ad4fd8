package steer

import (
	"slices"
	"time"
)

// lastStart returns when a job should have started, if its scheduler cancels it once its limit no
// longer fits before its deadline.
func (j *job) lastStart() (time.Time, bool) {
	return j.Observed.Deadline.Add(-j.Observed.Limit - reaction), !j.Observed.Deadline.IsZero()
}

// findEndangered returns the waiting jobs that their scheduler would cancel if the plan came true.
// Under budgets that counts only for a job whose deadline does.
func (r *round) findEndangered() (endangered []*job) {
	for _, j := range r.waiting {
		start := r.Now.Add(time.Duration(r.Snapshot.Policy.Horizon))
		if j.pool != nil {
			start = j.Entry.Start
		}
		if last, cancels := j.lastStart(); cancels && start.After(last) && (j.Planned.Charge == "" || !j.Planned.Deadline.IsZero()) {
			endangered = append(endangered, j)
		}
	}
	return endangered
}

func (r *round) isEndangered(j *job) bool { return slices.Contains(r.endangered, j) }

// yields reports whether a job stands in the queue behind an endangered one that could use its pool.
// Such a job is not helped past it.
func (r *round) yields(j *job) bool {
	return j.pool != nil && slices.ContainsFunc(r.endangered, func(e *job) bool {
		a, b := e.Observed, j.Observed
		ahead := a.Priority > b.Priority || a.Priority == b.Priority && !a.ID.Submitted.After(b.ID.Submitted)
		return e != j && (a.Tier > b.Tier || a.Tier == b.Tier && ahead) && slices.Contains(e.Home, j.pool.Name)
	})
}
