package steer

import (
	"slices"
	"time"

	"dayahead/model"
)

// This file says which levers may be used on a job, and what follows where one may not.
// A job's want has the values that its levers should have, and its Entry is its next run in the plan.

// allows reports whether a lever may be set on the job: the planner has not switched it off, and the job's cluster
// does not report it as useless or unsafe.
func (j *job) allows(kind model.ActionKind) bool {
	return !slices.Contains(j.Off, kind) && !slices.Contains(j.Observed.Cannot, kind)
}

// canReachPlannedPool reports whether the job's planned pool is among its home pools, or a placement can take it there.
func (j *job) canReachPlannedPool() bool {
	return j.allows(model.ActionPlacement) || slices.Contains(j.Home, j.Entry.Pool)
}

// canHaveReservation reports whether the job's planned nodes can be reserved for it.
func (j *job) canHaveReservation() bool {
	return j.allows(model.ActionReservation) && j.canReachPlannedPool() && !j.isPlannedAtOtherCluster() && !j.needsOtherNodesEmpty()
}

// canBeGivenNodes reports whether a boost or a reservation can give the job the nodes that a pause frees.
func (r *round) canBeGivenNodes(j *job) bool {
	hasLever := j.allows(model.ActionPriority) || j.allows(model.ActionReservation) && j.needsWholeNodes()
	if j.isPlannedAtOtherCluster() {
		hasLever = r.goesFirstAtOtherCluster(j)
	}
	return hasLever && j.canReachPlannedPool() && !j.needsOtherNodesEmpty()
}

// dropDisallowed removes a wanted copy, placement or start time whose lever is not allowed.
//
// It also removes a hold that would only do harm: the job would wait for a pool that it cannot get into, or a gang would
// lose the nodes that backfill keeps for it, with no reservation to make up for them. Neither applies to a job that is held
// because it is beyond its team's budget.
func (r *round) dropDisallowed(j *job) {
	if !j.allows(model.ActionCopy) {
		j.copyTo = ""
	}
	if !j.allows(model.ActionPlacement) {
		j.want.Pools = nil
	}
	unprotectedGang := j.Planned.Nodes > 1 && !j.allows(model.ActionReservation)
	holdHarms := !r.isHeldOverBudget(j) && (!j.canReachPlannedPool() || unprotectedGang)
	// A start time of now is no hold: it ends the scheduler's wait after a requeue. That is safe even where a hold is not,
	// so it is removed only if the planner has switched the lever off.
	isHold := j.want.StartTime.After(r.Now)
	if slices.Contains(j.Off, model.ActionStartTime) || isHold && (holdHarms || !j.allows(model.ActionStartTime)) {
		j.want.StartTime = time.Time{}
	}
}
