package steer

import (
	"cmp"
	"slices"

	"dayahead/model"
)

// differences returns the moves that take each job's levers from what they are to what they should be.
// Reservations that are in the way go first, and pauses last.
func (r *round) differences() []Move {
	var first, middle, last []Move
	for i := range r.jobs {
		j := &r.jobs[i]
		if j.Observed.Phase == model.PhaseWaiting && j.Planned != nil && j.Planned.Running != nil {
			continue // It has stopped since the plan was made. The next fitting will say what it needs.
		}
		has, id := j.Observed.Steering, j.Observed.ID
		actions := r.actionsOf(j)
		if has.Reservation != nil && !sameReservation(has.Reservation, j.want.Reservation) {
			change := r.action(j, model.Action{Kind: model.ActionReservation, Undo: true})
			// Between taking a window back and making the next, other jobs would start on its nodes.
			if j.Racing && len(actions) > 0 && actions[0].Kind == model.ActionReservation && !r.clashes(j) {
				if change = actions[0]; len(j.victims) == 0 {
					actions = actions[1:]
				}
			}
			first = append(first, Move{id, []model.Action{change}})
		}
		for _, v := range j.victims {
			actions = append(actions, r.action(v, model.Action{Kind: model.ActionPause}))
		}
		switch {
		case len(j.victims) > 0:
			last = append(last, Move{id, actions})
		case len(actions) > 0:
			middle = append(middle, Move{id, actions})
		}
	}
	return slices.Concat(first, middle, last)
}

// actionsOf orders a job's actions so that it is never free to start in the wrong place.
func (r *round) actionsOf(j *job) []model.Action {
	var actions []model.Action
	add := func(a model.Action) { actions = append(actions, r.action(j, a)) }
	has, want := j.Observed.Steering, j.want
	if j.copyTo != "" && r.Fresh {
		add(model.Action{Kind: model.ActionCopy, Site: j.local([]string{j.copyTo})[0]})
	}
	// A running job's placement cannot be changed. It is taken back if the job waits again.
	if !sameSet(has.Pools, want.Pools) && j.Observed.Phase != model.PhaseRunning && j.Observed.Phase != model.PhaseEnded {
		add(model.Action{Kind: model.ActionPlacement, Pools: want.Pools, Undo: want.Pools == nil})
	}
	if w := want.Reservation; w != nil && !sameReservation(has.Reservation, w) {
		add(model.Action{Kind: model.ActionReservation, Nodes: w.Nodes, At: w.From, Expires: w.Until, Overlap: w.Overlap})
	}
	if has.Boost != want.Boost {
		add(model.Action{Kind: model.ActionPriority, Boost: want.Boost, Undo: want.Boost == 0})
	}
	if !has.StartTime.Equal(want.StartTime) {
		add(model.Action{Kind: model.ActionStartTime, At: want.StartTime, Undo: want.StartTime.IsZero()})
	}
	return actions
}

func (r *round) action(j *job, a model.Action) model.Action {
	a.Job, a.Due, a.Reason = j.Observed.ID, r.Now, j.reasons[a.Kind]
	if a.Undo {
		a.Reason = "the plan no longer needs it"
	}
	a.Expires = cmp.Or(a.Expires, r.Now.Add(r.due))
	return a
}

// clashes reports whether the job's new window meets another's, present or new, where a scheduler would refuse that.
func (r *round) clashes(j *job) bool {
	w := j.want.Reservation
	if w.Overlap {
		return false
	}
	meets := func(other *model.Reservation) bool {
		return other != nil && !other.Overlap && other.From.Before(w.Until) && w.From.Before(other.Until) &&
			slices.ContainsFunc(other.Nodes, func(node string) bool { return slices.Contains(w.Nodes, node) })
	}
	for i := range r.jobs {
		if o := &r.jobs[i]; o != j && o.Prefix == j.Prefix && (meets(o.want.Reservation) || meets(o.Observed.Steering.Reservation)) {
			return true
		}
	}
	return false
}

func sameReservation(a, b *model.Reservation) bool {
	return a != nil && b != nil && a.From.Equal(b.From) && a.Until.Equal(b.Until) && a.Overlap == b.Overlap && sameSet(a.Nodes, b.Nodes)
}
