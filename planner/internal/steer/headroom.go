package steer

import (
	"strings"
	"time"

	"dayahead/model"
)

// Lane is the headroom of a cluster, as it is.
type Lane struct {
	Cluster, Prefix string
	Has             *model.Reservation
	// Off says that none may be set. What is in force is taken back.
	Off bool
}

// headroom keeps each cluster's window just beyond the limit of a short job. So it never begins while Dayahead runs.
func (r *round) headroom() (moves []Move) {
	for _, lane := range r.Lanes {
		a := model.Action{Job: model.HeadroomOf(lane.Cluster), Kind: model.ActionHeadroom, Due: r.Now, Expires: r.Now.Add(r.due)}
		h := r.Snapshot.Headroom
		for i := 0; h != nil && !lane.Off && i < len(h.Nodes); i++ {
			if node, own := strings.CutPrefix(h.Nodes[i], lane.Prefix); own {
				a.Nodes = append(a.Nodes, node)
			}
		}
		if a.Nodes == nil {
			if a.Undo, a.Reason = true, "the plan no longer needs it"; lane.Has != nil {
				moves = append(moves, Move{a.Job, []model.Action{a}})
			}
			continue
		}
		// A scheduler reckons in minutes.
		nearest := r.Now.Add(time.Duration(h.Limit) + r.Tick + reaction)
		if lane.Has != nil && sameSet(lane.Has.Nodes, a.Nodes) && lane.Has.From.After(nearest) {
			continue
		}
		a.At = nearest.Add(max(2*r.slot, 3*r.Tick)).Truncate(time.Second)
		a.Expires, a.Reason = a.At.Add(reaction), "it keeps nodes for jobs with a time limit of at most "+h.Limit.String()
		moves = append(moves, Move{a.Job, []model.Action{a}})
	}
	return moves
}
