package draft

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/times"
)

// checkpointEnd returns when a job that Dayahead has signalled to pause is expected to free its nodes. It returns false for a job
// that was not signalled or is back in the queue. It also returns false once the job has taken checkpointOverrun times the
// configured checkpoint time, plus a tick: the job is then expected to keep running.
func (m *Maker) checkpointEnd(o *model.Observed) (time.Time, bool) {
	signalledAt, paused := m.Facts.Pauses.SignalledAt(o)
	checkpointTime := time.Duration(m.Config.Policy.Pause.Checkpoint)
	giveUpAt := signalledAt.Add(checkpointOverrun*checkpointTime + time.Duration(m.Config.Tick))
	if !paused || o.Phase == model.PhaseWaiting || m.Fleet.Now.After(giveUpAt) {
		return time.Time{}, false
	}
	// A checkpoint that is overdue is expected to end a second from now.
	return times.WholeSecond(signalledAt.Add(max(checkpointTime, m.Fleet.Now.Sub(signalledAt)+time.Second))), true
}

// asRequeued returns a copy of a job that is writing its checkpoint, changed into the waiting job that it is about to be.
// Planning that copy keeps the job's next run in the plan. For any other job, asRequeued returns nil.
func (m *Maker) asRequeued(c *fleet.Cluster, o *model.Observed) *model.Observed {
	end, stopping := m.checkpointEnd(o)
	if !stopping || o.LeftAlone != "" {
		return nil
	}
	signalledAt, _ := m.Facts.Pauses.SignalledAt(o)
	next := *o
	next.Phase = model.PhaseWaiting
	next.Holds = nil
	next.NotBefore = end
	if !o.Started.IsZero() {
		// Earlier is the work that checkpoints have saved. This one adds the present run, up to the signal.
		next.Earlier += times.Scale(max(0, signalledAt.Sub(o.Started)), m.Fleet.SpeedOf(c, o))
	}
	return &next
}

// notBefore returns a waiting job's earliest start, which may be zero or in the past.
//
// A scheduler makes a requeued job wait for a few minutes, but steering lifts that wait from a job that Dayahead paused. The
// plan therefore ignores the wait if the checkpoint was quicker than configured, or if a slot is shorter than such a wait
// can be.
func (m *Maker) notBefore(o *model.Observed) time.Time {
	signalledAt, paused := m.Facts.Pauses.SignalledAt(o)
	// Keep a time that is not the scheduler's wait after one of Dayahead's pauses. One far ahead is the owner's begin time.
	if !paused || o.Restarts == 0 || !o.Started.IsZero() || o.NotBefore.Sub(m.Fleet.Now) > longestRequeueWait {
		return o.NotBefore
	}
	policy := &m.Config.Policy
	checkpointWasQuick := m.Fleet.Now.Before(signalledAt.Add(time.Duration(policy.Pause.Checkpoint)))
	if checkpointWasQuick || time.Duration(policy.Slot) < longestRequeueWait {
		return time.Time{}
	}
	return o.NotBefore
}
