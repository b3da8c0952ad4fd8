package tracking

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
)

// A job is due if a plan starts it now, and nothing that Dayahead knows of keeps the scheduler from doing the same. A job
// that stays due, and still waits, is stalled: the scheduler must have a rule that the plan lacks. Plans then put the
// job off: they give it no start, and give its GPUs to others. Later a plan tries the job again, by planning it as usual.
//
// A job that stalls at another cluster, to which it was sent, is not put off. Plans avoid that site for it instead.

// Stalls has the jobs that are or have been due, and that still wait.
type Stalls map[observed.Key]stall

// stall is the record of a job that has been due. The job is stalled only once putOffUntil or avoidedUntil is set.
type stall struct {
	// firstDue is the time of the read behind the first plan in which the job was due. Putting the job off does not reset it.
	firstDue time.Time
	// duePlans counts the plans in a row in which the job has been due, and dueSince is the time of the first of those.
	// Each try counts anew.
	duePlans int
	dueSince time.Time
	// putOffUntil is when plans try the job again. It is zero until the job is found stalled.
	putOffUntil time.Time
	// putOffStatus is the scheduler's reason for the job's wait, such as "Resources", when the job was last put off.
	putOffStatus string
	// dueAway is the other cluster's site at which the job is due. It is empty if the job is due at home.
	dueAway string
	// avoidedUntil has the sites of other clusters at which the job has stalled. Copies share the map, so it is never changed.
	avoidedUntil map[string]time.Time
}

// AvoidedSites returns the sites of other clusters that a plan which is made now should not use for a job.
func (s Stalls) AvoidedSites(o *model.Observed, now time.Time) (sites []string) {
	for site, until := range s[observed.KeyOf(o.ID)].avoidedUntil {
		if o.Phase == model.PhaseWaiting && until.After(now) {
			sites = append(sites, site)
		}
	}
	slices.Sort(sites)
	return sites
}

// IsPutOff reports whether a plan that is made now should give a job no start.
func (s Stalls) IsPutOff(o *model.Observed, now time.Time) bool {
	return o.Phase == model.PhaseWaiting && s[observed.KeyOf(o.ID)].putOffUntil.After(now)
}

// Start describes one waiting job to NotePlan, whether or not the plan starts it.
type Start struct {
	Observed *model.Observed
	// Home lists the pools in which its scheduler would start it. PoolNow is the pool in which the plan starts it now,
	// or empty.
	Home    []string
	PoolNow string
	// SentTo is the site of PoolNow, if that is at another cluster and the job has been sent there.
	SentTo string
	// Free says that the job is free to start: it has no dependency on another job, and no begin time to wait for.
	Free bool
}

// NotePlan records which of the waiting jobs of one cluster are due in the plan that was made from a read at now.
// It sorts waiting into the scheduler's order.
func (t *Tracker) NotePlan(waiting []Start, now time.Time) {
	slices.SortStableFunc(waiting, func(a, b Start) int { return observed.SchedulerOrder(a.Observed, b.Observed) })
	// kept has the home pools of the jobs so far that are free to start but not due. The scheduler may be keeping the free
	// GPUs there for those jobs, so a job behind them that only waits for its turn is not due either.
	kept := map[string]bool{}
	for _, job := range waiting {
		o, key := job.Observed, observed.KeyOf(job.Observed.ID)
		if t.stalls.IsPutOff(o, now) {
			continue
		}
		held := o.Steering.StartTime.After(now) || o.NotBefore.After(now)
		behindOthers := kept[job.PoolNow] && observed.IsTurnStatus(o.Status)
		isDueAtHome := slices.Contains(job.Home, job.PoolNow) && !behindOthers
		switch s := t.stalls[key]; {
		case !held && (isDueAtHome || job.SentTo != ""):
			t.stalls[key] = s.due(job.SentTo, now)
			continue
		// The job is not due, so its count starts over. Only a job that has been stalled is remembered, so that its tries stay rare.
		case s.putOffUntil.IsZero():
			t.stalls.reset(key)
		default:
			s.duePlans = 0
			t.stalls[key] = s
		}
		if job.Free && !held {
			for _, pool := range job.Home {
				kept[pool] = true
			}
		}
	}
}

// reset forgets all about a job but the sites that it avoids.
func (s Stalls) reset(key observed.Key) {
	if avoided := s[key].avoidedUntil; avoided != nil {
		s[key] = stall{avoidedUntil: avoided}
	} else {
		delete(s, key)
	}
}

// due counts one more plan in which the job is due: at home, or at the site of another cluster if away names one.
func (s stall) due(away string, now time.Time) stall {
	if s.duePlans == 0 || s.dueAway != away {
		s.duePlans, s.dueSince, s.dueAway = 0, now, away
	}
	if away == "" {
		s.firstDue = cmp.Or(s.firstDue, now)
	}
	s.duePlans++
	return s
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
		// If nodes are reserved for the job, the watch for harm must first report that they idle, and take them back.
		triedInVain := job.duePlans >= stalledAfterPlans && f.Now.Sub(job.dueSince) >= startTimeout && o.Steering.Reservation == nil
		hadObstacle := !job.putOffUntil.IsZero() && !observed.IsTurnStatus(job.putOffStatus)
		switch {
		case triedInVain && job.dueAway != "":
			avoidedUntil := map[string]time.Time{}
			maps.Copy(avoidedUntil, job.avoidedUntil)
			avoidedUntil[job.dueAway] = f.Now.Add(longestPutOff)
			s[key] = stall{avoidedUntil: avoidedUntil}
		case triedInVain, hadObstacle && o.Status == job.putOffStatus:
			// A job that was first due 10 minutes ago is put off for 10 minutes. The time so grows with each try, up to longestPutOff.
			putOffFor := min(f.Now.Sub(job.firstDue), longestPutOff)
			s[key] = stall{firstDue: job.firstDue, putOffUntil: f.Now.Add(putOffFor), putOffStatus: o.Status, avoidedUntil: job.avoidedUntil}
		// The obstacle that the scheduler named is gone, so the job is no longer stalled.
		case hadObstacle:
			s.reset(key)
		}
	}
}
