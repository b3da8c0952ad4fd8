package steer

import (
	"slices"
	"time"

	"dayahead/model"
)

// choosePauses decides which of the plan's due pauses are carried out now. A pause is carried out for a successor, the
// waiting job that is to start in the paused one's place, or for the running job's own sake. Any other pause is put off:
// the job works on meanwhile, and room may come by itself.
func (r *round) choosePauses() {
	// Only a fresh plan, made from this same read, may pause.
	if !r.Fresh {
		return
	}
	for i := range r.jobs {
		running := &r.jobs[i]
		if !running.isPauseDue(r.Now) || !running.allows(model.ActionPause) {
			continue
		}
		if successor := r.successorOf(running); successor != nil {
			successor.toPause = append(successor.toPause, running)
			running.setReason(model.ActionPause, "it makes room for job "+successor.Planned.ID)
		} else if reason := r.ownReasonToPause(running); reason != "" {
			running.toPause = append(running.toPause, running)
			running.setReason(model.ActionPause, reason)
		}
	}
}

// isPauseDue reports whether the job runs, and the time of the pause in its Entry, its part of the plan, has come.
func (j *job) isPauseDue(now time.Time) bool {
	return j.isRunning() && !j.Entry.Pause.IsZero() && !j.Entry.Pause.After(now)
}

// successorOf returns a waiting job that needs a running job's nodes. Failing that, it returns one that needs the room
// which the running job takes in a cap, or else nil.
func (r *round) successorOf(running *job) *job {
	run := running.Planned.Running
	for _, node := range r.pools[run.Pool].nodesTakenBy(running.Planned, run.Nodes) {
		if j := r.successorOn(node, running); j != nil {
			return j
		}
	}
	for _, j := range r.waiting {
		if j.plannedPool != nil && shareAny(running.Planned.Caps, j.Planned.Caps) && r.needsPauseNow(j, running) {
			return j
		}
	}
	return nil
}

// successorOn returns the job that should be first to have one of a running job's nodes, or nil. If several short runs
// are planned there right after the pause, one with a deadline goes first, since the end of the others is only a forecast.
func (r *round) successorOn(node string, running *job) (first *job) {
	for _, run := range r.runsOn(node) {
		if !run.planned || !r.needsPauseNow(run.job, running) {
			continue
		}
		if first == nil || !first.hasDeadline() && run.job.hasDeadline() {
			first = run.job
		}
	}
	return first
}

// needsPauseNow reports whether j is planned to start right after a running job's pause, would really start then,
// and cannot wait. No job is paused for one of a lower tier or rank.
func (r *round) needsPauseNow(j, running *job) bool {
	start := j.Entry.Start
	if !j.isQueued() || !start.After(running.Entry.Pause) || start.After(r.freeIfPausedNow()) {
		return false
	}
	outranked := running.Prefix == j.Prefix && Outranks(running.Observed, j.Observed)
	return j.hasDataBy(j.plannedPool, start) && !r.canWaitASlot(j) && !r.cannotTakeNodes(j) && r.canBeGivenNodes(j) && !outranked
}

// canWaitASlot reports whether a job that needs only part of a node would still meet its deadline after the next replan.
// Such a job is likely to get the place of one that ends by itself, with no pause.
func (r *round) canWaitASlot(j *job) bool {
	return !j.needsWholeNodes() && j.hasDeadline() && j.deadlineSlack() > r.slotLength
}

// ownReasonToPause returns why a running job should be paused now although it has no successor, or "" if it should not.
func (r *round) ownReasonToPause(j *job) string {
	run := j.Planned.Running
	// An entry has a reason if a booking or a drain fixed its pause. Only a pause that is booked for a gang needs a successor.
	if j.Entry.Reason != "" && !r.isPausedForGang(j) {
		return j.Entry.Reason
	}
	for _, b := range r.Snapshot.Blocks {
		if b.Kills && b.From.Before(r.freeIfPausedNow().Add(r.lookAhead)) && shareAny(b.Nodes, run.Nodes) {
			return "it would be lost when its nodes go down at " + formatTime(b.From)
		}
	}
	if j.plannedPool == nil || j.plannedPool.Name == run.Pool || !j.allows(model.ActionPlacement) {
		return ""
	}
	// The plan resumes the job in another pool. It is paused no sooner than its checkpoint and the copy of its data require.
	ready := r.freeIfPausedNow()
	if j.plannedPool.site != r.pools[run.Pool].site {
		ready = ready.Add(j.copyTime() + r.slotLength)
	}
	if j.Entry.Start.After(ready) {
		return ""
	}
	return "it moves to " + j.plannedPool.Name
}

// isPausedForGang reports whether a running job's pause is booked, and a gang is booked on its nodes right after.
func (r *round) isPausedForGang(j *job) bool {
	if j.Planned.Booked == nil {
		return false
	}
	rightAfter := j.Entry.Pause.Add(r.checkpointTime() + r.slotLength)
	return slices.ContainsFunc(r.Snapshot.Jobs, func(gang model.Job) bool {
		b := gang.Booked
		return gang.Running == nil && gang.Nodes > 1 && b != nil && b.Start.Before(rightAfter) && shareAny(b.Nodes, j.Planned.Running.Nodes)
	})
}
