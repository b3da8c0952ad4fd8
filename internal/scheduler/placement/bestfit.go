package placement

import (
	"math"
	"slices"
)

// candidate is a node with room for a job. The lower its misfit, the better: that is the GPUs which the node has free
// at the job's start, or those which must be taken from other jobs.
type candidate struct {
	*Node
	misfit int
}

// choose picks a job's nodes among tl.candidates, or returns nil if those cannot hold the job. It takes the job's
// reserved nodes first, then the fullest nodes, and among equals those in the racks with the fewest candidates, so
// that whole nodes and racks stay free. The next search overwrites the result.
func (tl *Timeline) choose(g *Gang, p *Pool) []*Node {
	if len(tl.candidates) < g.Nodes {
		return nil
	}
	if g.Reservation != nil {
		notReserved := func(c candidate) bool { return !c.reservedFor(g) }
		if nodes := tl.chooseAmong(slices.DeleteFunc(slices.Clone(tl.candidates), notReserved), g, p); nodes != nil {
			return nodes
		}
	}
	return tl.chooseAmong(tl.candidates, g, p)
}

// chooseAmong is choose for a given list of candidates, which it may change.
func (tl *Timeline) chooseAmong(candidates []candidate, g *Gang, p *Pool) []*Node {
	maxRacks := g.In(p).MaxRacks
	if !racksHold(tl.countByRack(candidates, p), g.Nodes, maxRacks) {
		return nil
	}
	// racksHold may have reordered the counts, so they are taken again.
	if maxRacks > 0 && g.Nodes > 1 {
		racks := fewestRacks(tl.countByRack(candidates, p), g.Nodes)
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !slices.Contains(racks, c.Rack) })
	}
	byRack := tl.countByRack(candidates, p)
	// A rank packs what decides a candidate's turn into one number, with its index last. Numbers sort fastest.
	const indexBits = 21
	tl.ranks = tl.ranks[:0]
	for i, c := range candidates {
		rank := int64(c.misfit)<<(2*indexBits) | int64(byRack[c.Rack])<<indexBits | int64(i)
		if c.reservedFor(g) {
			rank += math.MinInt64
		}
		tl.ranks = append(tl.ranks, rank)
	}
	if g.Nodes == 1 {
		tl.ranks[0] = slices.Min(tl.ranks)
	} else {
		slices.Sort(tl.ranks)
	}
	tl.chosen = tl.chosen[:0]
	for _, rank := range tl.ranks[:g.Nodes] {
		tl.chosen = append(tl.chosen, candidates[rank&(1<<indexBits-1)].Node)
	}
	return tl.chosen
}

// countByRack returns the number of candidates in each of a pool's racks. The next call overwrites the result.
func (tl *Timeline) countByRack(candidates []candidate, p *Pool) []int {
	tl.byRack = append(tl.byRack[:0], make([]int, p.racks)...)
	for _, c := range candidates {
		tl.byRack[c.Rack]++
	}
	return tl.byRack
}

// fewestRacks returns the indexes of the fewest racks that together hold a number of nodes. byRack has the usable nodes
// in each rack, and is overwritten. The racks with most room are taken until one can hold the rest, and then the
// smallest rack that can. For 9 nodes and racks with room for 8, 5 and 2, those are the 8 and the 2.
func fewestRacks(byRack []int, nodes int) []int {
	var racks []int
	for nodes > 0 {
		best := 0
		for r, count := range byRack {
			// While the best rack cannot hold the remaining nodes, a larger one wins. Once it can, a smaller one that
			// also can wins.
			if count > byRack[best] && byRack[best] < nodes || count >= nodes && count < byRack[best] {
				best = r
			}
		}
		racks = append(racks, best)
		nodes -= byRack[best]
		byRack[best] = 0
	}
	return racks
}
