package follow

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/steer"
)

// HasClustersOf reports whether a read reached the same clusters as the read that the plan was made from.
func (p *Plan) HasClustersOf(states []model.State) bool {
	return slices.EqualFunc(states, p.Fleet().Clusters, func(s model.State, c *fleet.Cluster) bool { return s.Cluster == c.Cluster })
}

// NeedsReplan holds once a slot while jobs wait or a pause is due, and at once for a new job whose
// deadline leaves little time, a short one that found no headroom, or one that is back in the queue from a pause or with its old placement.
func (p *Plan) NeedsReplan(v steer.View) bool {
	newSlot := v.Now.Sub(v.Snapshot.Now) >= time.Duration(v.Snapshot.Policy.Slot)
	for i := range v.Jobs {
		j := &v.Jobs[i]
		switch o := j.Observed; {
		case o.LeftAlone != "":
		case o.Phase == model.PhaseRunning:
			if newSlot && !j.Entry.Pause.IsZero() && !j.Entry.Pause.After(v.Now) {
				return true
			}
			if j.Planned != nil && j.Planned.Running == nil && p.rented[j.Entry.Pool] {
				return true // Its rent is counted even if it ends before the next cycle.
			}
		case o.Phase != model.PhaseWaiting || o.GPUsPerNode == 0:
		case newSlot, j.Planned != nil && j.Planned.Running != nil && (o.Steering.Pools != nil || j.Paused && j.Racing):
			return true
		case j.Planned == nil && v.Snapshot.Teams != nil && settings.IsShort(&p.Maker.Config.Sharing, o) && v.Now.Sub(o.ID.Submitted) >= v.Tick/2:
			return true
		case j.Planned == nil || j.Planned.Running != nil:
			if job, err := p.Maker.Job(v.Now, *o); err == nil && pressing(&job, v.Now, v.Pressing()) {
				return true
			}
		}
	}
	return false
}

// pressing reports whether a job has so little slack at speed 1 that it should not wait for the next slot.
func pressing(job *model.Job, now time.Time, slack time.Duration) bool {
	return !job.Deadline.IsZero() && job.Deadline.Sub(now) < time.Duration(job.Work+job.DeadlineMargin)+slack
}

// RoomWatch notices GPUs that come free between two ticks. Its zero value is ready for use.
type RoomWatch struct {
	// held is the GPUs that all but short jobs had at the last tick.
	held int
}

// CameFree reports whether, under budgets, a job that waits could take GPUs that the plan thought were held.
// The scheduler would give them out by its own order, or keep them for a gang.
func (w *RoomWatch) CameFree(v steer.View, sharing *settings.Sharing) bool {
	if v.Snapshot.Teams == nil {
		return false
	}
	held, waiting := 0, false
	for i := range v.Jobs {
		switch o := v.Jobs[i].Observed; {
		case o.Phase == model.PhaseWaiting:
			waiting = waiting || o.LeftAlone == "" && o.GPUsPerNode > 0
		case o.Phase != model.PhaseEnded && !settings.IsShort(sharing, o):
			held += observed.GPUs(o)
		}
	}
	fell := held < w.held
	w.held = held
	return waiting && fell
}
