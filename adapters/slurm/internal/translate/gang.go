package translate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/internal/hostlist"
)

// gangSize returns on how many nodes to plan the job, or zero if no pool can hold it. modelNodes are
// those that the job may use; each is the GPUs of one type in a node of Slurm's, its host.
//
// Slurm would use the fewest nodes that hold the job, which differs between pools, but a planned job has one size. So
// the size is taken from the best pool, by these rules in order:
//   - The size is within the job's maximum of nodes.
//   - The pool is not in the cloud.
//   - The nodes that fit the job have the most GPUs together.
//   - The size is smallest.
func (a *applicant) gangSize(modelNodes []*modelNode) int {
	best := 0
	bestRank := []int(nil)
	for _, members := range byPool(modelNodes) {
		nodes, fitting := a.fewestNodes(members)
		if nodes == 0 {
			continue
		}
		// rank has one number for each of the four rules, and higher is better.
		rank := []int{1, 1, fitting * members[0].gpus, -nodes}
		if a.maxNodes > 0 && nodes > a.maxNodes {
			rank[0] = 0
		}
		if members[0].pool.cloud {
			rank[1] = 0
		}
		if slices.Compare(rank, bestRank) > 0 {
			best = nodes
			bestRank = rank
		}
	}
	return best
}

// fewestNodes returns the fewest nodes of one pool that hold the job, and how many of the pool's nodes are large
// enough at that size. Both are zero if the pool cannot hold the job.
func (a *applicant) fewestNodes(modelNodes []*modelNode) (nodes, fitting int) {
	var last nodeNeed // No real need is the zero value, so the first size is always tried.
	for nodes = a.nodes; nodes <= a.mostNodes(len(modelNodes)); nodes++ {
		if !a.allowsSize(nodes) {
			continue
		}
		n := a.perNode(nodes)
		if n == last && len(a.gres.eachJob) == 0 { // The same nodes fit, and they were already too few.
			continue
		}
		last = n
		fitting = len(a.fitting(modelNodes, nodes))
		if fitting >= nodes {
			return nodes, fitting
		}
	}
	return 0, 0
}

// allowsSize reports whether the job's list of sizes, such as "1-2,4,8", has a number of nodes. A job with no list
// allows any.
func (a *applicant) allowsSize(nodes int) bool {
	return a.layout.Sizes == "" || slices.ContainsFunc(strings.Split(a.layout.Sizes, ","), func(entry string) bool {
		sizes, err := hostlist.ParseRange(entry)
		return err == nil && sizes.First <= nodes && nodes <= sizes.Last
	})
}

// mostNodes returns over how many of a pool's nodes the job could be spread.
func (a *applicant) mostNodes(inPool int) int {
	most := 0
	for i := range a.tries {
		most = max(most, min(inPool, a.tries[i].mostNodes()))
	}
	if a.gpus > 0 && a.gpusPerNode == 0 {
		return min(most, max(a.nodes, a.gpus)) // Each node gets at least one GPU.
	}
	return most
}

// acrossPools reports whether Slurm could run the job on the nodes of several pools together.
func (a *applicant) acrossPools(modelNodes []*modelNode) bool {
	gpusOn := map[*host]int{}
	for _, node := range modelNodes {
		gpusOn[node.host] += node.gpus
	}
	hosts := 0
	gpus := 0
	for h, has := range gpusOn {
		if has >= a.gpusPerNode && h.couldHold(&a.demand) {
			hosts++
			gpus += has
		}
	}
	return len(byPool(modelNodes)) > 1 && hosts >= a.nodes && gpus >= a.gpus
}

// withinATopSwitch reports whether the nodes under some top switch could hold the job, across their pools. A node with no
// top switch of its own may be joined with any.
func (a *applicant) withinATopSwitch(modelNodes []*modelNode) bool {
	fabrics := map[string]bool{}
	for _, node := range modelNodes {
		fabrics[node.fabric] = true
	}
	for fabric := range fabrics {
		if a.acrossPools(keepNodes(modelNodes, func(node *modelNode) bool { return node.fabric == fabric || node.fabric == "" })) {
			return true
		}
	}
	return false
}

// meetAlternatives handles a constraint such as "[a|b]", under which all nodes of a run must have the same one of the
// alternatives. modelNodes are of one pool, and nodes is the gang's size. It keeps nodes so that any gang made of
// them meets the constraint, in the first of these ways that works:
//   - All the nodes have the same alternative, and all are kept.
//   - Within each rack the nodes have the same alternative, and some rack holds the gang. All are kept, and oneRack
//     is true: the gang must then stay in one rack.
//   - Only the nodes of the commonest alternative are kept.
func meetAlternatives(
	modelNodes []*modelNode, alternatives []notation.Constraint, nodes int,
) (kept []*modelNode, oneRack bool) {
	if nodes <= 1 || len(alternatives) < 2 {
		return modelNodes, false
	}
	commonest := func(modelNodes []*modelNode) (best []*modelNode) {
		for _, a := range alternatives {
			meeting := slices.DeleteFunc(slices.Clone(modelNodes), func(node *modelNode) bool {
				return !a.Allows(node.host.Features)
			})
			if len(meeting) > len(best) {
				best = meeting
			}
		}
		return best
	}
	kept = commonest(modelNodes)
	if len(kept) == len(modelNodes) {
		return modelNodes, false
	}
	largest := 0
	for _, rack := range byRack(modelNodes) {
		if len(commonest(rack)) < len(rack) {
			return kept, false
		}
		largest = max(largest, len(rack))
	}
	if largest < nodes {
		return kept, false
	}
	return modelNodes, true
}

// byRack returns the nodes of one pool by rack, the fullest first.
func byRack(modelNodes []*modelNode) [][]*modelNode {
	racks := map[string][]*modelNode{}
	for _, node := range modelNodes {
		racks[node.rack] = append(racks[node.rack], node)
	}
	return slices.SortedFunc(maps.Values(racks), func(a, b []*modelNode) int { return cmp.Compare(len(b), len(a)) })
}
