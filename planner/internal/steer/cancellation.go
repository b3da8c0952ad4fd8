package steer

import (
	"slices"
	"time"
)

// Slurm cancels a waiting job once its time limit no longer fits before its --deadline. This file finds the jobs that
// the plan puts at risk of that. Steering neither holds such a job nor helps another past it.

// lastSafeStart returns the latest start at which the job's scheduler will not yet have cancelled it. For a deadline of
// 18:00 and a limit of 2 hours that is 15:58, since reactionTime allows 2 minutes for the start.
// It returns false if the scheduler knows no deadline for the job.
func (j *job) lastSafeStart() (time.Time, bool) {
	return j.Observed.Deadline.Add(-j.Observed.Limit - reactionTime), !j.Observed.Deadline.IsZero()
}

// findAtRisk returns the waiting jobs that their scheduler would cancel if the plan came true.
// It leaves out a job whose deadline the budgets ignore. Otherwise any team could pass the others by setting deadlines.
func (r *round) findAtRisk() (atRisk []*job) {
	for _, j := range r.waiting {
		// A job with no planned run starts at the horizon at the soonest.
		start := r.Now.Add(time.Duration(r.Snapshot.Policy.Horizon))
		if j.plannedPool != nil {
			start = j.Entry.Start
		}
		// Without budgets, Charge is empty. With them, hasDeadline says whether the plan has kept the deadline.
		deadlineCounts := j.Planned.Charge == "" || j.hasDeadline()
		if last, ok := j.lastSafeStart(); ok && start.After(last) && deadlineCounts {
			atRisk = append(atRisk, j)
		}
	}
	return atRisk
}

func (r *round) risksCancellation(j *job) bool { return slices.Contains(r.atRisk, j) }

// isBehindJobAtRisk reports whether a job at risk of cancellation is ahead of j in the queue, and could use a pool that j wants.
func (r *round) isBehindJobAtRisk(j *job) bool {
	return slices.ContainsFunc(r.atRisk, func(other *job) bool {
		return other != j && other.isAheadInQueue(j) && shareAny(other.Home, j.wantedPools())
	})
}

// isAheadInQueue reports whether the scheduler, without boosts, takes j no later than another job: by tier, priority and submission.
func (j *job) isAheadInQueue(other *job) bool {
	a, b := j.Observed, other.Observed
	switch {
	case a.Tier != b.Tier:
		return a.Tier > b.Tier
	case a.Priority != b.Priority:
		return a.Priority > b.Priority
	}
	return !a.ID.Submitted.After(b.ID.Submitted)
}
