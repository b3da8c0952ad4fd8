package steer

import (
	"slices"
	"time"

	"dayahead/model"
)

// pause gives each job whose pause is due to the start that it serves. A pause that serves none yet
// waits: until then the job works on, and room may come by itself.
func (r *round) pause() {
	if !r.Fresh {
		return
	}
	for i := range r.jobs {
		v := &r.jobs[i]
		if !v.pauseDue(r.Now) || !v.may(model.ActionPause) {
			continue
		}
		if successor := r.successor(v); successor != nil {
			successor.victims = append(successor.victims, v)
			v.because(model.ActionPause, "it makes room for job "+successor.Planned.ID)
		} else if reason := r.ownReason(v); reason != "" {
			v.victims = append(v.victims, v)
			v.because(model.ActionPause, reason)
		}
	}
}

func (j *job) pauseDue(now time.Time) bool {
	return j.running() && !j.Entry.Pause.IsZero() && !j.Entry.Pause.After(now)
}

// freed returns the latest start for which a pause is needed now.
func (r *round) freed() time.Time {
	return r.Now.Add(time.Duration(r.Snapshot.Policy.Pause.Checkpoint) + r.slot/2)
}

// successor returns a waiting job that needs a victim's nodes, or its part of a cap, or nil.
func (r *round) successor(v *job) *job {
	for _, node := range v.Planned.Running.Nodes {
		if first := r.firstOn(node, v); first != nil {
			return first
		}
	}
	shared := func(name string) bool { return slices.Contains(v.Planned.Caps, name) }
	for _, j := range r.waiting {
		if len(v.Planned.Caps) > 0 && j.pool != nil && slices.ContainsFunc(j.Planned.Caps, shared) && r.follows(j, v) {
			return j
		}
	}
	return nil
}

// firstOn returns the job that should have a victim's node first, or nil. Where short runs are planned one after
// the other, one with a deadline goes before one without, whose end is only an estimate.
func (r *round) firstOn(node string, v *job) (first *job) {
	for _, s := range r.staysOn(node) {
		if !s.planned || !r.follows(s.job, v) {
			continue
		}
		if first == nil || first.Planned.Deadline.IsZero() && !s.job.Planned.Deadline.IsZero() {
			first = s.job
		}
	}
	return first
}

// follows reports whether a job is planned to start right after a pause, can do so, and cannot wait.
// No job is paused for one that it outranks.
func (r *round) follows(j, v *job) bool {
	start := j.Entry.Start
	return j.queued() && start.After(v.Entry.Pause) && !start.After(r.freed()) && r.dataBy(j, j.pool, start) && !r.canWait(j) &&
		!r.barred(j) && j.canBeStarted() && (v.Prefix != j.Prefix || !Outranks(v.Observed, j.Observed))
}

// canWait reports whether a job that shares nodes would still meet its deadline after the next fitting.
// Such a job is likely to get the place of one that ends by itself.
func (r *round) canWait(j *job) bool {
	return !j.wholeNodes() && !j.Planned.Deadline.IsZero() && r.slack(j) > r.slot
}

// slack returns how much later the planned run could be, and still keep its margin.
func (r *round) slack(j *job) time.Duration {
	return j.Planned.Deadline.Sub(j.Entry.End) - time.Duration(j.Planned.DeadlineMargin)
}

func (j *job) wholeNodes() bool {
	return j.Planned.Nodes > 1 || j.Planned.TakesIn(j.pool.Name) == j.pool.GPUsPerNode
}

// ownReason says why a job is paused for its own sake, if it is.
func (r *round) ownReason(v *job) string {
	run := v.Planned.Running
	// What is settled needs no successor, unless it is a pause for a gang.
	if v.Entry.Reason != "" && !r.isInTheWay(v) {
		return v.Entry.Reason
	}
	for _, b := range r.Snapshot.Blocks {
		if b.Kills && b.From.Before(r.freed().Add(r.due)) && slices.ContainsFunc(b.Nodes, func(node string) bool { return slices.Contains(run.Nodes, node) }) {
			return "it would be lost when its nodes go down at " + clock(b.From)
		}
	}
	if v.pool == nil || v.pool.Name == run.Pool || !v.may(model.ActionPlacement) {
		return ""
	}
	arrives := r.freed()
	if v.pool.site != r.pools[run.Pool].site {
		arrives = arrives.Add(copyTime(v, v.pool) + r.slot)
	}
	if v.Entry.Start.After(arrives) {
		return ""
	}
	return "it moves to " + v.pool.Name
}

// isInTheWay reports whether a running job's pause is booked for a gang that starts right after it.
func (r *round) isInTheWay(v *job) bool {
	return v.Planned.Booked != nil && slices.ContainsFunc(r.Snapshot.Jobs, func(gang model.Job) bool {
		b := gang.Booked
		return gang.Running == nil && b != nil && b.Start.Before(v.Entry.Pause.Add(time.Duration(r.Snapshot.Policy.Pause.Checkpoint)+r.slot)) &&
			slices.ContainsFunc(b.Nodes, func(node string) bool { return slices.Contains(v.Planned.Running.Nodes, node) }) && gang.Nodes > 1
	})
}
