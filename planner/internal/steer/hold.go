package steer

import (
	"cmp"
	"slices"
	"time"

	"dayahead/model"
)

// chooseStartTime holds a waiting job that must not start yet, or lets a paused job resume without the delay that its
// scheduler puts on a requeued job. The result goes into j.want, which has the values that the job's levers should have.
//
// A job's release is when the scheduler should be allowed to start its planned run.
func (r *round) chooseStartTime(j *job) {
	reserved := j.want.Reservation != nil
	switch {
	case reserved && !r.releasedWithin(j, r.lookAhead):
		// The scheduler puts a job with a reservation before all others, so the job would take any nodes that come free.
		r.hold(j, "its nodes are booked for "+formatTime(j.releaseAt))
	case r.isHeldOverBudget(j):
		r.hold(j, "it is beyond its team's budget and cannot be paused, so it waits for GPUs that no other job needs")
	case j.Paused && reserved && r.anotherStartsFirst(j):
		r.hold(j, "it was paused for a job that has yet to start")
	case j.Paused && j.Observed.NotBefore.After(r.Now) && r.mayResumeNow(j):
		j.want.StartTime = r.Now
		j.setReason(model.ActionStartTime, "it resumes without the scheduler's wait after a requeue")
	}
}

// mayResumeNow reports whether a paused job should compete for nodes again: its release is within a slot, or it depends
// on its boost and no other job is about to start on its nodes first.
func (r *round) mayResumeNow(j *job) bool {
	return r.releasedWithin(j, r.slotLength) || r.resumesByBoost(j) && !r.anotherStartsFirst(j)
}

// resumesByBoost reports whether a paused job can have no reservation, and so must get its nodes back by being first in the queue.
// It is true only from resumeLookAhead before the job's release.
func (r *round) resumesByBoost(j *job) bool {
	return j.Paused && !j.allows(model.ActionReservation) && r.releasedWithin(j, r.resumeLookAhead)
}

// anotherStartsFirst reports whether another waiting job is about to start on j's planned nodes, before j.
// "About to" is no later than a job could start if another were paused for it now.
func (r *round) anotherStartsFirst(j *job) bool {
	startsFirst := func(run *nodeRun) bool {
		return run.planned && run.job.isQueued() && run.from.Before(j.Entry.Start) && !run.from.After(r.freeIfPausedNow())
	}
	return slices.ContainsFunc(j.Entry.Nodes, func(node string) bool { return slices.ContainsFunc(r.runsOn(node), startsFirst) })
}

// hold keeps a job from starting until its release time, but for no less than shortestHold and no more than longestHold.
// It sets no hold if that could get the job cancelled by its scheduler, or if the job's own begin time is no sooner.
func (r *round) hold(j *job, reason string) {
	o := j.Observed
	latest := r.Now.Add(r.longestHold)
	// A job with no planned run has no release, and gets the longest hold.
	until := cmp.Or(j.releaseAt, latest)
	until = later(until, r.Now.Add(r.shortestHold))
	until = earlier(until, latest).Truncate(time.Second)

	// To spare a write, the hold in force stays while it has long enough to run, or ends only a little before the new one.
	inForce := o.Steering.StartTime
	renewBy := earlier(r.Now.Add(r.renewHoldWhenLeft), until.Add(-r.shortestHold/2))
	if inForce.After(renewBy) && !inForce.After(until) {
		until = inForce
	}

	nearCancellation := !o.Deadline.IsZero() && until.Add(o.Limit+r.longestHold).After(o.Deadline)
	if r.risksCancellation(j) || nearCancellation || !until.After(o.NotBefore) {
		return
	}
	j.want.StartTime = until
	j.setReason(model.ActionStartTime, reason)
}
