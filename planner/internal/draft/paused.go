package draft

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/times"
)

// checkpointEnd returns when a job that was signalled is expected to free its nodes. It is false for any
// other job, and for one that has taken three times as long as it should: that one counts as staying.
func (m *Maker) checkpointEnd(o *model.Observed) (time.Time, bool) {
	at, paused := m.Facts.Pauses.Of(o)
	takes := time.Duration(m.Config.Policy.Pause.Checkpoint)
	if !paused || o.Phase == model.PhaseWaiting || m.Fleet.Now.After(at.Add(3*takes+time.Duration(m.Config.Tick))) {
		return time.Time{}, false
	}
	return times.Whole(at.Add(max(takes, m.Fleet.Now.Sub(at)+time.Second))), true
}

// resumed returns a job that is writing its checkpoint as the waiting job that it is about to be, so
// that its way back stays in the plan. It is nil for any other job.
func (m *Maker) resumed(c *fleet.Cluster, o *model.Observed) *model.Observed {
	end, stopping := m.checkpointEnd(o)
	if !stopping || o.LeftAlone != "" {
		return nil
	}
	at, _ := m.Facts.Pauses.Of(o)
	next := *o
	next.Phase, next.Holds, next.NotBefore = model.PhaseWaiting, nil, end
	if !o.Started.IsZero() {
		next.Earlier += times.Scale(max(0, at.Sub(o.Started)), m.Fleet.SpeedOf(c, o))
	}
	return &next
}

// notBefore returns a waiting job's earliest start. Steering lifts the scheduler's wait after a requeue
// from a job that it paused, so the plan does not sit that out after a quick checkpoint, or with a short slot.
func (m *Maker) notBefore(o *model.Observed) time.Time {
	const longestRequeueWait = 5 * time.Minute
	at, paused := m.Facts.Pauses.Of(o)
	if !paused || o.Restarts == 0 || !o.Started.IsZero() || o.NotBefore.Sub(m.Fleet.Now) > longestRequeueWait {
		return o.NotBefore
	}
	if policy := &m.Config.Policy; m.Fleet.Now.Before(at.Add(time.Duration(policy.Pause.Checkpoint))) || time.Duration(policy.Slot) < longestRequeueWait {
		return time.Time{}
	}
	return o.NotBefore
}
