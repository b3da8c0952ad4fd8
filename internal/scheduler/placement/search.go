package placement

import "slices"

// request is what a gang asks of a pool for length seconds. Once a request has failed, any larger one fails too in the
// same round.
type request struct {
	nodes int
	Shape
	needs         Resources
	length, limit int64
	allowed       *NodeSet
	preempts      Classes
}

// atLeast reports whether r is at least as hard to meet as other in every respect. Fewer racks are harder.
func (r *request) atLeast(other *request) bool {
	return r.nodes >= other.nodes && r.GPUsPerNode >= other.GPUsPerNode && r.length >= other.length && r.limit >= other.limit &&
		(other.allowed == nil || r.allowed == other.allowed) &&
		(other.MaxRacks == 0 || r.MaxRacks != 0 && r.MaxRacks <= other.MaxRacks) &&
		r.preempts&^other.preempts == 0 && r.needs.covers(other.needs)
}

// FitNow returns nodes of a pool on which a job can run for length seconds from now, or nil. The next search
// overwrites the result.
func (tl *Timeline) FitNow(g *Gang, p *Pool, length int64) []*Node {
	if !p.hasFree(g.Nodes, g.In(p).GPUsPerNode) {
		return nil
	}
	return tl.search(g, p, length, 0, func() {
		for n := range p.unfilledNodes() {
			tl.Effort++
			if !g.HasRoomOn(n) || !g.MayUse(n) || !n.IsOpen(g, tl.now) {
				continue
			}
			// A node without steps has no bookings in this round, so the GPUs that are free now stay free.
			if n.stepsRound != tl.round || tl.firstStart(n, g, tl.now, length) == tl.now {
				tl.candidates = append(tl.candidates, candidate{n, n.free})
			}
		}
	})
}

// search has findCandidates list the nodes with room in tl.candidates, and chooses among them. It spares that work if a
// request that is no harder has failed in this round. A job with reserved nodes may fit where others did not.
func (tl *Timeline) search(g *Gang, p *Pool, length int64, preempts Classes, findCandidates func()) []*Node {
	if p.failedRound != tl.round {
		p.failedRound = tl.round
		p.failed = p.failed[:0]
	}
	asked := request{g.Nodes, g.In(p), g.Needs, length, g.Limit, g.Allowed, preempts}
	for i := 0; i < len(p.failed) && g.Reservation == nil; i++ {
		if asked.atLeast(&p.failed[i]) {
			return nil
		}
	}
	tl.candidates = tl.candidates[:0]
	findCandidates()
	nodes := tl.choose(g, p)
	if nodes == nil && g.Reservation == nil {
		p.failed = append(p.failed, asked)
	}
	return nodes
}

// Earliest finds a job's first slot of length seconds in a pool, among those that start in [from, before). It goes by
// GPUs alone, and not by the other resources.
func (tl *Timeline) Earliest(g *Gang, p *Pool, from, before, length int64) (Slot, bool) {
	// starts has the first possible start on each node. at jumps forward until enough nodes have their start there.
	tl.starts = append(tl.starts[:0], make([]int64, len(p.Nodes))...)
	for at, first := from, true; at < before; first = false {
		tl.candidates, tl.laterStarts = tl.candidates[:0], tl.laterStarts[:0]
		tl.Effort += len(p.Nodes)
		for i, n := range p.Nodes {
			if first || tl.starts[i] < at {
				tl.starts[i] = tl.firstStart(n, g, at, length)
			}
			if tl.starts[i] == at {
				tl.candidates = append(tl.candidates, candidate{n, tl.FreeAt(n, at)})
			} else if tl.starts[i] < before {
				tl.laterStarts = append(tl.laterStarts, tl.starts[i])
			}
		}
		if nodes := tl.choose(g, p); nodes != nil {
			return Slot{Pool: p, Nodes: slices.Clone(nodes), Start: at, End: at + length}, true
		}
		// No start can work before enough further nodes have room.
		lacking := max(1, g.Nodes-len(tl.candidates))
		switch {
		case lacking > len(tl.laterStarts):
			return Slot{}, false
		case lacking == 1:
			at = slices.Min(tl.laterStarts)
		default:
			slices.Sort(tl.laterStarts)
			at = tl.laterStarts[lacking-1]
		}
	}
	return Slot{}, false
}
