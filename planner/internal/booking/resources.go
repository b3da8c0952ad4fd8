package booking

import (
	"slices"

	"dayahead/model"
)

// This file adds what a node counts beside GPUs, and whole racks, to the board.

// occupant is a time in which something outside the plan takes resources of a node. Its span has no GPUs.
type occupant struct {
	span
	resources model.Resources
}

func (b *Board) addOccupant(from model.Occupant) {
	o := occupant{span{from: b.grid.Containing(from.From), until: b.grid.AtOrAfter(from.Until)}, from.Resources}
	var nodes []*node
	for _, name := range from.Nodes {
		if n := b.nodes[name]; n != nil && o.from < o.until {
			n.occupants = append(n.occupants, o)
			nodes = append(nodes, n)
		}
	}
	if from.WholeRacks {
		blockRacks(nodes, o.span)
	}
}

// blockRacks takes all GPUs of the racks that hold some nodes, for a time.
func blockRacks(nodes []*node, during span) {
	blocked := map[*node]bool{}
	for _, n := range nodes {
		if blocked[n] {
			continue
		}
		during.gpus = n.pool.GPUsPerNode
		for _, mate := range nodesWhere(n.pool.nodes, func(other *node) bool { return other.rack == n.rack }) {
			mate.blocks = append(mate.blocks, during)
			blocked[mate] = true
		}
	}
}

// wantsWholeRacks reports whether a job would have racks of a pool to itself. The board finds no start for such a job,
// since it looks only at the job's own nodes.
func (j *job) wantsWholeRacks(p *pool) bool { return j.RackRules[p.Name].WholeRacks }

// hasResources reports whether a node has enough of all but GPUs for a new run of a job, once others have taken theirs.
func (n *node) hasResources(j *job, taken ...model.Resources) bool {
	return n.pool.ResourcesOf(n.name).Lacks(j.Needs, taken...) == ""
}

// hasRoomFor reports whether a job fits a node beside all that runs there, is booked there by Fill or Pack, or occupies it.
// Blocks do not count.
func (n *node) hasRoomFor(j *job) bool {
	if n.freeGPUs() < j.TakesIn(n.pool.Name) {
		return false
	}
	var taken []model.Resources
	for _, other := range n.running {
		taken = append(taken, other.HeldOn(n.name))
	}
	for _, other := range n.booked {
		taken = append(taken, other.Needs)
	}
	for _, o := range n.occupants {
		taken = append(taken, o.resources)
	}
	return n.hasResources(j, taken...)
}

// isOccupied reports whether occupants now take more than one GPU's part of some resource of a node. The node would then
// not be wholly free without its jobs. The little that daemons take of every node does not count.
func (n *node) isOccupied() bool {
	for name, size := range n.pool.ResourcesOf(n.name) {
		var taken int64
		for _, o := range n.occupants {
			if o.from <= 0 {
				taken += o.resources.Of(name, size)
			}
		}
		if taken > size/int64(n.pool.GPUsPerNode) {
			return true
		}
	}
	return false
}

// crowdedTimes returns the times of those occupants of a node that a job cannot be sure to fit beside. Each is judged
// together with all that end no sooner.
func (n *node) crowdedTimes(j *job) (times []span) {
	latestFirst := slices.SortedStableFunc(slices.Values(n.occupants), func(a, b occupant) int { return b.until - a.until })
	var taken []model.Resources
	for _, o := range latestFirst {
		taken = append(taken, o.resources)
		if !n.hasResources(j, taken...) {
			times = append(times, o.span)
		}
	}
	return times
}
