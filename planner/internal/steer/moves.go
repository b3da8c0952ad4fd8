package steer

import (
	"cmp"
	"slices"

	"dayahead/model"
)

// undoReason explains every action that takes a lever back.
const undoReason = "the plan no longer needs it"

// jobMoves returns the moves that take each job's levers from what is in force to what is wanted. Outdated reservations
// go first, since they may be in the way of new ones. Moves with a pause go last.
func (r *round) jobMoves() []Move {
	var outdated, plain, withPauses []Move
	for i := range r.jobs {
		j := &r.jobs[i]
		if j.Observed.Phase == model.PhaseWaiting && j.Planned != nil && j.Planned.Running != nil {
			continue // The job has stopped since the plan was made. The next replan will say what it needs.
		}
		id := j.Observed.ID
		actions := r.leverActions(j)
		if old := j.Observed.Steering.Reservation; old != nil && !sameReservation(old, j.want.Reservation) {
			first := r.completeAction(j, model.Action{Kind: model.ActionReservation, Undo: true})
			// Where possible, write the new reservation over the old, and do not take the old one back first.
			// Between two writes, other jobs could start on its nodes.
			if j.StartsBetweenWrites && len(actions) > 0 && actions[0].Kind == model.ActionReservation && !r.reservationClashes(j) {
				first = actions[0]
				// A move with pauses repeats the reservation's action, so that nothing is paused if that action fails.
				if len(j.toPause) == 0 {
					actions = actions[1:]
				}
			}
			outdated = append(outdated, Move{id, []model.Action{first}})
		}
		for _, running := range j.toPause {
			actions = append(actions, r.completeAction(running, model.Action{Kind: model.ActionPause}))
		}
		switch {
		case len(j.toPause) > 0:
			withPauses = append(withPauses, Move{id, actions})
		case len(actions) > 0:
			plain = append(plain, Move{id, actions})
		}
	}
	return slices.Concat(outdated, plain, withPauses)
}

// leverActions returns an action for each of a job's levers that is not as wanted, apart from pauses and the taking back
// of a reservation. The placement comes before the boost and the end of a hold, so the job never starts in the wrong pool.
// Only a boost that the job is to take along to another cluster must come first.
func (r *round) leverActions(j *job) []model.Action {
	var actions []model.Action
	add := func(a model.Action) { actions = append(actions, r.completeAction(j, a)) }
	inForce, want := j.Observed.Steering, j.want
	// Only a fresh plan, made from this same read, may start a copy.
	if j.copyTo != "" && r.Fresh {
		add(model.Action{Kind: model.ActionCopy, Site: j.localName(j.copyTo)})
	}
	boost := model.Action{Kind: model.ActionPriority, Boost: want.Boost, Undo: want.Boost == 0}
	boostChanges := inForce.Boost != want.Boost
	if boostChanges && j.isPlannedAtOtherCluster() {
		add(boost)
	}
	// A running job's placement cannot be changed. It is taken back if the job waits again.
	if !sameSet(inForce.Pools, want.Pools) && j.Observed.Phase != model.PhaseRunning && j.Observed.Phase != model.PhaseEnded {
		add(model.Action{Kind: model.ActionPlacement, Pools: want.Pools, Undo: want.Pools == nil})
	}
	if w := want.Reservation; w != nil && !sameReservation(inForce.Reservation, w) {
		add(model.Action{Kind: model.ActionReservation, Nodes: w.Nodes, At: w.From, Expires: w.Until, Overlap: w.Overlap})
	}
	if boostChanges && !j.isPlannedAtOtherCluster() {
		add(boost)
	}
	if !inForce.StartTime.Equal(want.StartTime) {
		add(model.Action{Kind: model.ActionStartTime, At: want.StartTime, Undo: want.StartTime.IsZero()})
	}
	return actions
}

// completeAction fills in an action's job, reason and times.
func (r *round) completeAction(j *job, a model.Action) model.Action {
	a.Job = j.Observed.ID
	a.Due = r.Now
	a.Expires = cmp.Or(a.Expires, r.Now.Add(r.lookAhead))
	a.Reason = j.reasons[a.Kind]
	if a.Undo {
		a.Reason = undoReason
	}
	return a
}

// reservationClashes reports whether the scheduler would refuse a job's wanted reservation, because it shares nodes and
// time with another job's, wanted or in force, and neither allows an overlap.
func (r *round) reservationClashes(j *job) bool {
	w := j.want.Reservation
	if w.Overlap {
		return false
	}
	clashes := func(other *model.Reservation) bool {
		return other != nil && !other.Overlap && other.From.Before(w.Until) && w.From.Before(other.Until) && shareAny(other.Nodes, w.Nodes)
	}
	for i := range r.jobs {
		other := &r.jobs[i]
		if other != j && other.Prefix == j.Prefix && (clashes(other.want.Reservation) || clashes(other.Observed.Steering.Reservation)) {
			return true
		}
	}
	return false
}

// sameReservation reports whether two reservations are equal. It is false if either is nil.
func sameReservation(a, b *model.Reservation) bool {
	return a != nil && b != nil && a.From.Equal(b.From) && a.Until.Equal(b.Until) && a.Overlap == b.Overlap && sameSet(a.Nodes, b.Nodes)
}
