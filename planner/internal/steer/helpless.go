package steer

import (
	"slices"

	"dayahead/model"
)

// A job that Dayahead cannot boost would never reach the head of a queue in which others are always boosted. Such a job is
// helpless once it has waited for all its patience, or at once if its scheduler would cancel it at a deadline. A job
// behind it is then boosted only if it has a deadline, was paused, or has others paused for it. Under budgets, the teams'
// turns decide instead.

// helplessKey stands for the jobs of one level of the site's order that compete for one pool.
type helplessKey struct {
	siteLevel
	pool string
}

// isBehindHelplessJob reports whether a helpless job of j's tier and rank is ahead of j, and competes for a pool that j wants.
func (r *round) isBehindHelplessJob(j *job) bool {
	return r.Snapshot.Teams == nil && slices.ContainsFunc(j.wantedPools(), func(pool string) bool {
		first := r.firstHelplessJob(helplessKey{j.siteLevel(), pool})
		return first != nil && first != j && first.isAheadInQueue(j)
	})
}

// firstHelplessJob returns the helpless job that is furthest ahead among some jobs, or nil.
func (r *round) firstHelplessJob(among helplessKey) *job {
	if first, known := r.helpless[among]; known {
		return first
	}
	var first *job
	for i := range r.jobs {
		j := &r.jobs[i]
		isCandidate := j.siteLevel() == among.siteLevel && r.isHelpless(j) && r.competesFor(j, among.pool)
		if isCandidate && (first == nil || j.isAheadInQueue(first)) {
			first = j
		}
	}
	r.helpless[among] = first
	return first
}

func (r *round) isHelpless(j *job) bool {
	o := j.Observed
	if o.LeftAlone == "" && j.allows(model.ActionPriority) {
		return false
	}
	waited := r.Now.Sub(later(o.ID.Submitted, o.NotBefore))
	return !o.Deadline.IsZero() || r.Patience > 0 && waited >= r.Patience
}
