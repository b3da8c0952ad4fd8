package steer

import (
	"slices"
	"time"

	"dayahead/model"
)

// may reports whether a lever is neither off for the job, nor unsafe by its cluster's own account.
func (j *job) may(kind model.ActionKind) bool {
	return !slices.Contains(j.Off, kind) && !slices.Contains(j.Observed.Cannot, kind)
}

// reachable reports whether the job can get into its planned pool.
func (j *job) reachable() bool {
	return j.may(model.ActionPlacement) || slices.Contains(j.Home, j.Entry.Pool)
}

func (j *job) bookable() bool { return j.may(model.ActionReservation) && j.reachable() && !j.away() }

// canBeStarted reports whether nodes that a pause frees can be given to the job.
func (j *job) canBeStarted() bool {
	return j.reachable() && (j.may(model.ActionPriority) || j.may(model.ActionReservation) && j.wholeNodes())
}

// keepOff drops the wishes for levers that are off. A hold goes too where it would wait for a place that
// the job cannot get, or cost a gang the scheduler's protection with no reservation to make up for it.
func (j *job) keepOff(now time.Time) {
	if !j.may(model.ActionCopy) {
		j.copyTo = ""
	}
	if !j.may(model.ActionPlacement) {
		j.want.Pools = nil
	}
	harmful := !j.squats() && (!j.reachable() || j.Planned.Nodes > 1 && !j.may(model.ActionReservation))
	holds := j.want.StartTime.After(now)
	// Ending the wait after a requeue is safe even where holding a job back is not.
	if slices.Contains(j.Off, model.ActionStartTime) || holds && (harmful || !j.may(model.ActionStartTime)) {
		j.want.StartTime = time.Time{}
	}
}
