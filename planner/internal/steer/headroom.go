package steer

import (
	"strings"
	"time"

	"dayahead/model"
)

// Headroom is the state of one cluster's headroom: the nodes that are kept for short jobs.
type Headroom struct {
	// Cluster is the cluster's name. Prefix goes before its own names of nodes to give the snapshot's.
	Cluster, Prefix string
	// InForce is the reservation that keeps the headroom now, or nil.
	InForce *model.Reservation
	// Off is set if no headroom may be kept on the cluster. What is in force is taken back.
	Off bool
}

// headroomMoves keeps the snapshot's headroom on each cluster, by a reservation that never begins.
//
// A scheduler starts a job on reserved nodes only if the job's time limit ends before the reservation. So the reservation
// is kept a little more than a short job's limit ahead: with the defaults, 18 to 28 minutes ahead for a limit of 15.
// The 18 are the limit, a tick of 1 and a reactionTime of 2. Each renewal adds a headroomStep of 10.
// If Dayahead stops, the reservation begins, and ends two minutes later.
func (r *round) headroomMoves() (moves []Move) {
	for _, headroom := range r.Headrooms {
		if a, needed := r.headroomAction(headroom); needed {
			moves = append(moves, Move{a.Job, []model.Action{a}})
		}
	}
	return moves
}

// headroomAction returns the action that sets or takes back a cluster's reservation, and false if none is needed.
// For a reservation that is set, the action's At and Expires are its beginning and end.
func (r *round) headroomAction(headroom Headroom) (model.Action, bool) {
	a := model.Action{Job: model.HeadroomOf(headroom.Cluster), Kind: model.ActionHeadroom, Due: r.Now, Nodes: r.headroomNodes(headroom)}
	if a.Nodes == nil {
		a.Undo = true
		a.Expires = r.Now.Add(r.lookAhead)
		a.Reason = undoReason
		return a, headroom.InForce != nil
	}
	limit := r.Snapshot.Headroom.Limit
	// A short job must still fit at the next tick, and with a scheduler that counts in whole minutes.
	earliest := r.Now.Add(time.Duration(limit) + r.Tick + reactionTime)
	if headroom.InForce != nil && sameSet(headroom.InForce.Nodes, a.Nodes) && headroom.InForce.From.After(earliest) {
		return a, false
	}
	a.At = earliest.Add(r.headroomStep).Truncate(time.Second)
	a.Expires = a.At.Add(reactionTime)
	a.Reason = "it keeps nodes for jobs with a time limit of at most " + limit.String()
	return a, true
}

// headroomNodes returns the nodes to keep on a cluster, by the cluster's own names.
func (r *round) headroomNodes(headroom Headroom) (nodes []string) {
	if r.Snapshot.Headroom == nil || headroom.Off {
		return nil
	}
	for _, name := range r.Snapshot.Headroom.Nodes {
		if node, ours := strings.CutPrefix(name, headroom.Prefix); ours {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
