package booking

import "slices"

// This file finds room on nodes, for every kind of booking.

// freeGPUs returns the GPUs of a node that no running job holds, and that neither Fill nor Pack has booked.
func (n *node) freeGPUs() int {
	free := n.pool.GPUsPerNode
	for _, j := range n.running {
		free -= j.TakesIn(n.pool.Name) // The GPUs that the job takes of each of its nodes.
	}
	for _, j := range n.booked {
		free -= j.TakesIn(n.pool.Name)
	}
	return free
}

// firstUnblockedSlot returns the first slot in which no block holds any GPU of the node: the first clear start,
// from slot 0 on, of a run of 1 slot with no time limit.
func (n *node) firstUnblockedSlot() int { return firstClearStart(n.blocks, 0, 1, 0) }

// firstClearStart returns the first slot, from start on, at which a run can begin that meets none of the spans.
// A span is a time in which a block or a gang has the node. length is the run's forecast, and limit its time limit or 0,
// both in slots.
func firstClearStart(spans []span, start, length, limit int) int {
	for moved := true; moved; {
		moved = false
		for _, s := range spans {
			if s.meets(start, length, limit) {
				start = s.until
				moved = true
			}
		}
	}
	return start
}

// pickNodes returns as many of the candidates as a job needs, or nil if there are too few. The candidates are of one
// pool, with the best first. A job that may span only some racks gets the racks that have the most candidates.
func (b *Board) pickNodes(j *job, candidates []*node) []*node {
	if len(candidates) < j.Nodes {
		return nil
	}
	if p := candidates[0].pool; b.isRackBound(j, p) {
		inRack := make([]int, len(p.Racks))
		var racks []int
		for _, n := range candidates {
			if inRack[n.rack] == 0 {
				racks = append(racks, n.rack)
			}
			inRack[n.rack]++
		}
		rule := j.RackRules[p.Name]
		for rack, count := range inRack {
			inRack[rack] = rule.Usable(count)
		}
		// Racks that can hold the whole job tie, and so stay in the order of their best node.
		slices.SortStableFunc(racks, func(x, y int) int { return min(inRack[y], j.Nodes) - min(inRack[x], j.Nodes) })
		racks = racks[:min(b.rules.MostRacks(j.Job, p.Name), len(racks))]
		candidates = nodesWhere(candidates, func(n *node) bool { return slices.Contains(racks, n.rack) })
		candidates = inWholeSegments(candidates, max(1, rule.Segment))
	}
	if len(candidates) < j.Nodes {
		return nil
	}
	return candidates[:j.Nodes]
}

// inWholeSegments groups nodes into segments of so many in one rack, and returns the nodes segment by segment. A segment
// has the place of its last node. Nodes that complete no segment are left out.
func inWholeSegments(nodes []*node, segment int) (grouped []*node) {
	begun := map[int][]*node{}
	for _, n := range nodes {
		begun[n.rack] = append(begun[n.rack], n)
		if len(begun[n.rack]) == segment {
			grouped = append(grouped, begun[n.rack]...)
			begun[n.rack] = begun[n.rack][:0]
		}
	}
	return grouped
}

// isRackBound reports whether a job's segments or its limit on racks rule out some choices of nodes in a pool.
func (b *Board) isRackBound(j *job, p *pool) bool {
	return j.RackRules[p.Name].Segment > 1 && len(p.Racks) > 1 || b.rules.MostRacks(j.Job, p.Name) < min(j.Nodes, len(p.Racks))
}

// nodesWhere returns a new slice of the nodes that pass a test, in their order.
func nodesWhere(nodes []*node, keep func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !keep(n) })
}

func sortedNames(nodes []*node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.name
	}
	slices.Sort(names)
	return names
}
