package tracking

import (
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
)

// A job is due if a plan starts it now, and nothing that Dayahead knows of keeps the scheduler from doing the same. A job
// that stays due, and still waits, is stalled: the scheduler must have a rule that the plan lacks. Plans then put the
// job off, and give its GPUs to others.

// Stalls has the jobs that are or have been due, and that still wait.
type Stalls map[observed.Key]stall

type stall struct {
	// dueSince is the read from which the first plan was made that had the job due. plans counts such plans.
	// It starts again at 1 each time that the job is put off.
	dueSince time.Time
	plans    int
	// putOffUntil is when plans try the job again. It is zero until the job is found stalled.
	// status is the scheduler's reason at that time.
	putOffUntil time.Time
	status      string
}

// IsPutOff reports whether a plan that is made now should give a job no start.
func (s Stalls) IsPutOff(o *model.Observed, now time.Time) bool {
	return o.Phase == model.PhaseWaiting && s[observed.KeyOf(o.ID)].putOffUntil.After(now)
}

// Start is a waiting job of a plan.
type Start struct {
	Observed *model.Observed
	// Home lists the pools in which its scheduler would start it. PoolNow is the pool in which the plan starts it now,
	// or empty.
	Home    []string
	PoolNow string
	// Free says that it waits neither for another job nor for a time.
	Free bool
}

// NotePlan records which of the waiting jobs of one cluster are due in the plan that was made from a read at now.
func (t *Tracker) NotePlan(waiting []Start, now time.Time) {
	slices.SortStableFunc(waiting, func(a, b Start) int { return observed.SchedulerOrder(a.Observed, b.Observed) })
	// The scheduler may be keeping the free GPUs of these pools for a job that is further ahead.
	kept := map[string]bool{}
	for _, job := range waiting {
		o, key := job.Observed, observed.KeyOf(job.Observed.ID)
		if t.stalls.IsPutOff(o, now) {
			continue
		}
		held := o.Steering.StartTime.After(now) || o.NotBefore.After(now)
		behindOthers := kept[job.PoolNow] && observed.IsTurnStatus(o.Status)
		if slices.Contains(job.Home, job.PoolNow) && !held && !behindOthers {
			s := t.stalls[key]
			if s.plans == 0 {
				s.dueSince = now
			}
			s.plans++
			t.stalls[key] = s
			continue
		}
		// A job that has been stalled is remembered, so that its tries stay rare.
		if t.stalls[key].putOffUntil.IsZero() {
			delete(t.stalls, key)
		}
		if job.Free && !held {
			for _, pool := range job.Home {
				kept[pool] = true
			}
		}
	}
}

// update puts off the jobs of a new read that have been due for too long, and forgets those that no longer wait.
func (s Stalls) update(f *fleet.Fleet, startTimeout time.Duration) {
	if len(s) == 0 {
		return
	}
	waiting := map[observed.Key]*model.Observed{}
	for _, c := range f.Clusters {
		for i := range c.Jobs {
			if o := &c.Jobs[i]; o.Phase == model.PhaseWaiting && o.LeftAlone == "" {
				waiting[observed.KeyOf(o.ID)] = o
			}
		}
	}
	maps.DeleteFunc(s, func(key observed.Key, _ stall) bool { return waiting[key] == nil })
	for key, job := range s {
		o := waiting[key]
		dueFor := f.Now.Sub(job.dueSince)
		// The job is put off for as long again as it has been due, so ever fewer plans try it.
		until := f.Now.Add(min(dueFor, longestPutOff))
		switch {
		case job.putOffUntil.IsZero():
			// If nodes are reserved for the job, the watch for harm must first report that they idle, and take them back.
			if job.plans >= stalledAfterPlans && dueFor >= startTimeout && o.Steering.Reservation == nil {
				job.putOffUntil, job.status, job.plans = until, o.Status, 1
			}
		// The scheduler still names the same obstacle, or the job has had its new try.
		case o.Status == job.status && !observed.IsTurnStatus(o.Status), job.plans > 1:
			job.putOffUntil, job.status, job.plans = until, o.Status, 1
		// The obstacle that the scheduler named is gone.
		case !observed.IsTurnStatus(job.status):
			delete(s, key)
			continue
		}
		s[key] = job
	}
}
