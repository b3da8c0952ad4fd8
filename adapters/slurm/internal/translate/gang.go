package translate

import (
	"cmp"
	"maps"
	"slices"

	"dayahead/adapters/internal/notation"
)

// gangSize returns on how many nodes to plan a job, or zero if no pool can hold it. A gang has one
// shape in all pools, so it takes the one that Slurm would give it in the pool where it has most room.
func gangSize(d demand, parts []*part) int {
	best, bestRank := 0, []int(nil)
	for _, members := range byPool(parts) {
		nodes, fitting := fewestNodes(d, members)
		if nodes == 0 {
			continue
		}
		rank := []int{1, 1, fitting * members[0].gpus, -nodes}
		if d.maxNodes > 0 && nodes > d.maxNodes {
			rank[0] = 0
		}
		if members[0].pool.cloud {
			rank[1] = 0
		}
		if slices.Compare(rank, bestRank) > 0 {
			best, bestRank = nodes, rank
		}
	}
	return best
}

// fewestNodes returns the least number of the nodes that holds the job, and how many of them are fit for that.
func fewestNodes(d demand, parts []*part) (nodes, fitting int) {
	most := len(parts)
	if d.gpus > 0 && d.gpusPerNode == 0 {
		most = min(most, max(d.nodes, d.gpus)) // each node has a GPU
	}
	last := need{gpus: -1}
	for nodes = d.nodes; nodes <= most; nodes++ {
		n := d.on(nodes)
		if n == last {
			continue
		}
		last, fitting = n, 0
		for _, p := range parts {
			if n.fits(p) {
				fitting++
			}
		}
		if fitting >= nodes {
			return nodes, fitting
		}
	}
	return 0, 0
}

// acrossPools reports whether Slurm could run the job on the nodes of several pools together.
func acrossPools(d demand, parts []*part) bool {
	n := need{gpus: d.gpusPerNode, cpus: d.cpusPerNode, memory: d.memoryPerNode}
	gpusOn := map[*host]int{}
	for _, p := range parts {
		gpusOn[p.host] += p.gpus
	}
	hosts, gpus := 0, 0
	for h, has := range gpusOn {
		if has >= n.gpus && n.fitsHost(h) {
			hosts, gpus = hosts+1, gpus+has
		}
	}
	return len(byPool(parts)) > 1 && hosts >= d.nodes && gpus >= d.gpus
}

// meetAlike makes sure that any gang of a pool's nodes shares one of the alternatives in "[a|b]":
// as they are, by keeping to one rack, or else by keeping only the nodes of the commonest alternative.
func meetAlike(parts []*part, alternatives []notation.Constraint, nodes int) (kept []*part, oneRack bool) {
	if nodes <= 1 || len(alternatives) < 2 {
		return parts, false
	}
	commonest := func(parts []*part) (best []*part) {
		for _, a := range alternatives {
			if meeting := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !a.Allows(p.host.Features) }); len(meeting) > len(best) {
				best = meeting
			}
		}
		return best
	}
	if kept = commonest(parts); len(kept) == len(parts) {
		return parts, false
	}
	largest := 0
	for _, rack := range byRack(parts) {
		if len(commonest(rack)) < len(rack) {
			return kept, false
		}
		largest = max(largest, len(rack))
	}
	if largest < nodes {
		return kept, false
	}
	return parts, true
}

// byRack returns the nodes of one pool by rack, the fullest first.
func byRack(parts []*part) [][]*part {
	racks := map[string][]*part{}
	for _, p := range parts {
		racks[p.rack] = append(racks[p.rack], p)
	}
	return slices.SortedFunc(maps.Values(racks), func(a, b []*part) int { return cmp.Compare(len(b), len(a)) })
}

// maxRacks returns the locality that --switches or a block topology asks for, or zero.
// It is never less than the gang needs, since Slurm drops --switches after a while.
func (t *translator) maxRacks(d demand, nodes int, usable []*part) int {
	asked := d.switches
	if size := t.Topology.BlockSize; size > 0 {
		asked = divideUp(nodes, min(size, cmp.Or(d.segment, size)))
	}
	if asked == 0 {
		return 0
	}
	needed := nodes
	for _, members := range byPool(usable) {
		racks, held := 0, 0
		for _, rack := range byRack(members) {
			if held < nodes {
				racks, held = racks+1, held+len(rack)
			}
		}
		needed = min(needed, racks)
	}
	return max(asked, needed)
}
