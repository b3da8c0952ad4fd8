// Package reach works out which nodes a job may use: those that its scheduler would give it,
// and the other sites and rented nodes that it opted in to. Start at [Finder.Of].
package reach

import (
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
)

// Reach is the nodes that a job may use. Jobs with the same reach share one value.
type Reach struct {
	// NodeSet is the name under which the snapshot lists Nodes. It is empty if Nodes are all the nodes of Sites, since the
	// job then needs no node set.
	NodeSet string
	Nodes   []string
	// Sites are the sites of Nodes, or nil if those are all sites of the fleet.
	Sites []string
	Pools []Pool
	// GPUs is the number of GPUs on Nodes.
	GPUs float64
	// SentToCloud says that the job's home includes rented nodes whose price is known: its owner submitted it there.
	SentToCloud bool
}

// Pool is a pool of which a job may use some nodes.
type Pool struct {
	*fleet.Pool
	// Home says that the job's scheduler would use some of those nodes without Dayahead.
	Home bool
	// racks has, for each rack, the number of nodes that the job may use, in descending order.
	racks []int
}

// HasNodes reports whether the job may use at least count nodes of the pool.
func (p Pool) HasNodes(count int) bool { return racksNeeded(p.racks, count) <= len(p.racks) }

// Holds reports whether the job's usable nodes could hold its gang within its limit on racks, if no other job ran in the
// pool. A job.MaxRacks of zero allows as many racks as the gang would need if it could use the whole pool.
func (p Pool) Holds(job *model.Job) bool {
	racks := job.MaxRacks
	if racks == 0 {
		sizes := make([]int, len(p.Racks))
		for i, rack := range p.Racks {
			sizes[i] = len(rack.Nodes)
		}
		racks = racksNeeded(sortDescending(sizes), job.Nodes)
	}
	return racksNeeded(p.racks, job.Nodes) <= min(racks, len(p.racks))
}

// racksNeeded returns how many racks it takes to hold a number of nodes, filling the racks in the order of sizes. Racks of
// 4, 3 and 1 nodes hold 6 nodes in 2. If all racks together are too small, it returns len(sizes)+1.
func racksNeeded(sizes []int, nodes int) int {
	for i, size := range sizes {
		nodes -= size
		if nodes <= 0 {
			return i + 1
		}
	}
	return len(sizes) + 1
}

// sortDescending sorts sizes in place, and returns it.
func sortDescending(sizes []int) []int {
	slices.Sort(sizes)
	slices.Reverse(sizes)
	return sizes
}
