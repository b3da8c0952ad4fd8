package planner

import (
	"time"

	"dayahead/model"
)

// pauses has the last signal that Dayahead sent to each job.
type pauses map[jobKey]signal

type signal struct {
	at time.Time
	// successor is the job that was to get the nodes, as the snapshot names it.
	successor string
}

func (p pauses) add(id model.JobID, at time.Time, successor string) {
	p[keyOf(id)] = signal{at, successor}
}

// of returns when a job was signalled, if it has not started again since.
func (p pauses) of(o *model.Observed) (time.Time, bool) {
	if len(p) == 0 || o.Phase == model.PhaseEnded {
		return time.Time{}, false
	}
	last, ok := p[keyOf(o.ID)]
	return last.at, ok && (o.Phase == model.PhaseWaiting || !o.Started.After(last.at))
}

// ever reports whether Dayahead has paused a job at any time.
func (p pauses) ever(o *model.Observed) bool {
	_, ok := p[keyOf(o.ID)]
	return ok
}

// forget drops the jobs of a cluster that are gone.
func (p pauses) forget(state *model.State) {
	if len(p) == 0 {
		return
	}
	kept := map[jobKey]bool{}
	for i := range state.Jobs {
		if o := &state.Jobs[i]; o.Phase != model.PhaseEnded && p.ever(o) {
			kept[keyOf(o.ID)] = true
		}
	}
	for job := range p {
		if job.cluster == state.Cluster && !kept[job] {
			delete(p, job)
		}
	}
}

// checkpointEnd returns when a job that was signalled is expected to free its nodes. It is false for any
// other job, and for one that has taken three times as long as it should: that one counts as staying.
func (m *Maker) checkpointEnd(o *model.Observed) (time.Time, bool) {
	at, paused := m.pauses.of(o)
	takes := time.Duration(m.config.Policy.Pause.Checkpoint)
	if !paused || o.Phase == model.PhaseWaiting || m.now.After(at.Add(3*takes+time.Duration(m.config.Tick))) {
		return time.Time{}, false
	}
	return whole(at.Add(max(takes, m.now.Sub(at)+time.Second))), true
}

// resumed returns a job that is writing its checkpoint as the waiting job that it is about to be, so
// that its way back stays in the plan. It is nil for any other job.
func (m *Maker) resumed(c *cluster, o *model.Observed) *model.Observed {
	end, stopping := m.checkpointEnd(o)
	if !stopping || o.LeftAlone != "" {
		return nil
	}
	at, _ := m.pauses.of(o)
	next := *o
	next.Phase, next.Holds, next.NotBefore = model.PhaseWaiting, nil, end
	if !o.Started.IsZero() {
		next.Earlier += scale(max(0, at.Sub(o.Started)), m.speedOf(c, o))
	}
	return &next
}

// notBefore returns a waiting job's earliest start. Steering lifts the scheduler's wait after a requeue
// from a job that it paused, so the plan does not sit that out after a quick checkpoint, or with a short slot.
func (m *Maker) notBefore(o *model.Observed) time.Time {
	const longestRequeueWait = 5 * time.Minute
	at, paused := m.pauses.of(o)
	if !paused || o.Restarts == 0 || !o.Started.IsZero() || o.NotBefore.Sub(m.now) > longestRequeueWait {
		return o.NotBefore
	}
	if policy := &m.config.Policy; m.now.Before(at.Add(time.Duration(policy.Pause.Checkpoint))) || time.Duration(policy.Slot) < longestRequeueWait {
		return time.Time{}
	}
	return o.NotBefore
}
