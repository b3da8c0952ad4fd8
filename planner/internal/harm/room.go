package harm

import (
	"time"

	"dayahead/model"
)

// room is what a node has free now.
type room struct {
	// gpus are those that neither a job nor a block holds. A GPU that is shared counts as held.
	gpus int
	// resources is all that the node has beside GPUs, and taken what each job and occupant has of that.
	resources model.Resources
	taken     []model.Resources
}

// fits reports whether a waiting job could start on the node.
func (r room) fits(o *model.Observed) bool {
	return r.gpus >= max(1, o.GPUsPerNode) && r.resources.Lacks(o.Needs, r.taken...) == ""
}

// inForce reports whether a period includes now. A zero until is no known end.
func inForce(from, until, now time.Time) bool {
	return !from.After(now) && (until.IsZero() || until.After(now))
}

// roomsOf returns the room of each of a cluster's nodes.
func roomsOf(state *model.State, now time.Time) map[string]room {
	nodes := nodeCount(state)
	heldGPUs := make(map[string]float64, nodes)
	taken := map[string][]model.Resources{}
	for i := range state.Jobs {
		if o := &state.Jobs[i]; o.Phase == model.PhaseRunning || o.Phase == model.PhaseStopping {
			for _, h := range o.Holds {
				heldGPUs[h.Node] += max(h.Share, float64(h.GPUs))
			}
			for node, held := range o.HeldResources {
				taken[node] = append(taken[node], held)
			}
		}
	}
	for _, o := range state.Occupants {
		if inForce(o.From, o.Until, now) {
			for _, node := range o.Nodes {
				taken[node] = append(taken[node], o.Resources)
			}
		}
	}
	rooms := make(map[string]room, nodes)
	for _, site := range state.Sites {
		for _, pool := range site.Pools {
			for _, node := range pool.Nodes() {
				rooms[node] = room{int(float64(pool.GPUsPerNode) - heldGPUs[node]), pool.ResourcesOf(node), taken[node]}
			}
		}
	}
	for _, b := range state.Blocks {
		if !inForce(b.From, b.Until, now) {
			continue
		}
		for _, node := range b.Nodes {
			r := rooms[node]
			if b.GPUs == 0 { // The block is of whole nodes.
				r.gpus = 0
			}
			r.gpus -= b.GPUs
			rooms[node] = r
		}
	}
	return rooms
}

func nodeCount(state *model.State) (nodes int) {
	for _, site := range state.Sites {
		for _, pool := range site.Pools {
			nodes += pool.Size()
		}
	}
	return nodes
}
