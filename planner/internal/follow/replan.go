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

// NeedsReplan reports whether a tick should repair the plan before it steers. That is so if:
//
//   - a new slot has begun, and a job waits or a planned pause is due;
//   - a job has started on rented GPUs;
//   - a job that the plan has as running is back in the queue, from a pause or with its old placement;
//   - under budgets, a new short job has waited for half a tick, and so found no headroom; or
//   - a job that is new in the queue, or back in it, has too little time before its deadline to wait for the next slot.
func (p *Plan) NeedsReplan(v steer.View) bool {
	newSlot := v.Now.Sub(v.Snapshot.Now) >= time.Duration(v.Snapshot.Policy.Slot)
	for i := range v.Jobs {
		j := &v.Jobs[i]
		switch o := j.Observed; {
		case o.LeftAlone != "": // The plan does not cover this job.
		case o.Phase == model.PhaseRunning:
			if newSlot && !j.Entry.Pause.IsZero() && !j.Entry.Pause.After(v.Now) {
				return true
			}
			if j.Planned != nil && j.Planned.Running == nil && p.rented[j.Entry.Pool] {
				return true // A replan counts the rent, which would be missed if the job ended before the next cycle.
			}
		case o.Phase != model.PhaseWaiting || o.GPUsPerNode == 0: // The cases below are for jobs that wait for GPUs.
		case newSlot, isBackFromSteering(j):
			return true
		// A snapshot has Teams only under budgets.
		case j.Planned == nil && v.Snapshot.Teams != nil && settings.IsShort(&p.Maker.Config.Sharing, o) && v.Now.Sub(o.ID.Submitted) >= v.Tick/2:
			return true
		case j.Planned == nil || j.Planned.Running != nil: // The job is new in the queue, or back in it.
			if job, err := p.Maker.Job(v.Now, *o); err == nil && hasLittleSlack(&job, v.Now, v.ReplanSlack()) {
				return true
			}
		}
	}
	return false
}

// isBackFromSteering reports whether a job that is back in the queue could start again in the wrong place or too soon.
// The plan still has such a job as running. It either has its old placement, or was paused on a cluster that could
// start it again before Dayahead's next write.
func isBackFromSteering(j *steer.Job) bool {
	plannedAsRunning := j.Planned != nil && j.Planned.Running != nil
	return plannedAsRunning && (j.Observed.Steering.Pools != nil || j.Paused && j.StartsBetweenWrites)
}

// hasLittleSlack reports whether a job that started now, at speed 1, would end less than slack before its deadline and its margin.
func hasLittleSlack(job *model.Job, now time.Time, slack time.Duration) bool {
	return !job.Deadline.IsZero() && job.Deadline.Sub(now) < time.Duration(job.Work+job.DeadlineMargin)+slack
}

// FreedGPUWatch notices GPUs that come free between two ticks. Its zero value is ready for use.
type FreedGPUWatch struct {
	// held is the number of GPUs that jobs other than short ones held at the last tick.
	held int
}

// CameFree reports whether, under budgets, jobs hold fewer GPUs than at the last call while another job waits. That calls for a replan:
// the scheduler would otherwise give the GPUs out in its own order, or keep them for a gang. Call it once a tick.
func (w *FreedGPUWatch) CameFree(v steer.View, sharing *settings.Sharing) bool {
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
