package sim

import (
	"cmp"
	"slices"
)

// candidate is a node with room for a job, and the GPUs that it has free at the start.
type candidate struct {
	*Node
	free int
}

// choose picks a job's nodes among the board's candidates, or returns nil if they will not do.
// It takes the job's reserved nodes first, then the fullest nodes, then those in the fullest racks,
// so that whole nodes and racks stay free.
func (b *board) choose(t *Ticket, p *Pool) []*Node {
	if len(b.candidates) < t.Nodes {
		return nil
	}
	if t.reservation != nil {
		others := func(c candidate) bool { return !c.reservedFor(t) }
		if nodes := b.chooseAmong(slices.DeleteFunc(slices.Clone(b.candidates), others), t, p); nodes != nil {
			return nodes
		}
	}
	return b.chooseAmong(b.candidates, t, p)
}

func (b *board) chooseAmong(candidates []candidate, t *Ticket, p *Pool) []*Node {
	if !holdsGang(b.countByRack(candidates, p), t) {
		return nil
	}
	if t.MaxRacks > 0 && t.Nodes > 1 {
		racks := fewestRacks(b.countByRack(candidates, p), t.Nodes)
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !slices.Contains(racks, c.Rack) })
	}
	byRack := b.countByRack(candidates, p)
	better := func(x, y candidate) int {
		if t.reservation != nil && x.reservedFor(t) != y.reservedFor(t) {
			if x.reservedFor(t) {
				return -1
			}
			return 1
		}
		return cmp.Or(x.free-y.free, byRack[x.Rack]-byRack[y.Rack])
	}
	b.chosen = b.chosen[:0]
	if t.Nodes == 1 {
		b.chosen = append(b.chosen, slices.MinFunc(candidates, better).Node)
		return b.chosen
	}
	slices.SortStableFunc(candidates, better)
	for _, c := range candidates[:t.Nodes] {
		b.chosen = append(b.chosen, c.Node)
	}
	return b.chosen
}

func (b *board) countByRack(candidates []candidate, p *Pool) []int {
	b.byRack = append(b.byRack[:0], make([]int, len(p.Racks))...)
	for _, c := range candidates {
		b.byRack[c.Rack]++
	}
	return b.byRack
}

// fewestRacks takes the racks with most room until one can hold the rest, and then the smallest
// such. It uses up the counts.
func fewestRacks(byRack []int, nodes int) []int {
	var racks []int
	for nodes > 0 {
		best := 0
		for r, count := range byRack {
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
