package placement

import (
	"slices"
	"sort"
)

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
		tl.Effort += len(p.Nodes)
		for i, n := range p.Nodes {
			if first || tl.starts[i] < at {
				tl.starts[i] = tl.firstStart(n, g, at, length)
			}
		}
		next := tl.firstChance(g, p, before)
		if next == at {
			tl.candidates = tl.candidates[:0]
			for i, n := range p.Nodes {
				if tl.starts[i] == at {
					tl.candidates = append(tl.candidates, candidate{n, tl.FreeAt(n, at)})
				}
			}
			return Slot{Pool: p, Nodes: slices.Clone(tl.choose(g, p)), Start: at, End: at + length}, true
		}
		at = next
	}
	return Slot{}, false
}

// firstChance returns the first time by which enough nodes, within the gang's limit on racks, have had their start in
// tl.starts. No slot can begin sooner. It need not find a time that is not before the given one.
func (tl *Timeline) firstChance(g *Gang, p *Pool, before int64) int64 {
	if g.Nodes == 1 && len(tl.starts) > 0 {
		return slices.Min(tl.starts)
	}
	tl.sortedStarts = tl.sortedStarts[:0]
	for _, start := range tl.starts {
		if start < before {
			tl.sortedStarts = append(tl.sortedStarts, start)
		}
	}
	if len(tl.sortedStarts) < max(1, g.Nodes) {
		return Never
	}
	slices.Sort(tl.sortedStarts)
	chances := slices.Compact(tl.sortedStarts[max(1, g.Nodes)-1:])
	maxRacks := g.In(p).MaxRacks
	if maxRacks == 0 {
		return chances[0]
	}
	first := sort.Search(len(chances), func(k int) bool {
		tl.byRack = append(tl.byRack[:0], make([]int, p.racks)...)
		for i, n := range p.Nodes {
			if tl.starts[i] <= chances[k] {
				tl.byRack[n.Rack]++
			}
		}
		return racksHold(tl.byRack, g.Nodes, maxRacks)
	})
	if first == len(chances) {
		return Never
	}
	return chances[first]
}
