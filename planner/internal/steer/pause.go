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
		if !v.running() || v.Entry.Pause.IsZero() || v.Entry.Pause.After(r.Now) {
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

// freed returns the latest start for which a pause is needed now.
func (r *round) freed() time.Time {
	return r.Now.Add(time.Duration(r.Snapshot.Policy.Pause.Checkpoint) + r.slot/2)
}

// successor returns a waiting job that is about to start on a victim's nodes and cannot wait, or nil.
func (r *round) successor(v *job) *job {
	for _, node := range v.Planned.Running.Nodes {
		for _, s := range r.staysOn(node) {
			if j := s.job; s.planned && j.queued() && s.from.After(v.Entry.Pause) && !s.from.After(r.freed()) && r.dataBy(j, j.pool, s.from) && !r.canWait(j) {
				return j
			}
		}
	}
	return nil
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
	for _, b := range r.Snapshot.Blocks {
		if b.Kills && b.From.Before(r.freed().Add(due)) && slices.ContainsFunc(b.Nodes, func(node string) bool { return slices.Contains(run.Nodes, node) }) {
			return "it would be lost when its nodes go down at " + clock(b.From)
		}
	}
	if v.pool == nil || v.pool.Name == run.Pool {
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
