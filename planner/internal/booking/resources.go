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

// blockRacks blocks all GPUs of every node that is in the same rack as one of the given nodes, for the slots of during.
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

// hasResources reports whether a node has enough CPUs, host memory and other resources for a new run of a job.
// Each of taken is what another job or an occupant holds there. GPUs are not checked.
func (n *node) hasResources(j *job, taken ...model.Resources) bool {
	return n.pool.ResourcesOf(n.name).Lacks(j.Needs, taken...) == ""
}

// hasRoomFor reports whether a node has the GPUs and the resources for a job, beside its running jobs, the jobs that Fill or
// Pack have booked there, and all its occupants, even those that come later. Blocks do not count.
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

// isOccupied reports whether occupants now take more than one GPU's part of some resource of a node: on a node of 8 GPUs
// and 64 CPUs, more than 8 CPUs. Moving its jobs away would then not free the whole node. The threshold is there so that
// the little that daemons take of every node does not count.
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

// crowdedTimes returns the spans in which a node's occupants may leave too few resources for a job. At any other time, the
// job fits beside them.
//
// It adds up the occupants, the last to end first, and returns the span of each from the one at which the job no longer
// fits. Say that a job needs 40 of 64 CPUs, and two occupants take 16 each, until slots 20 and 10. Then only the span
// that ends at 10 is returned. The sum errs on the safe side, since it includes occupants that do not overlap.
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
