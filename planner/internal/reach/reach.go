// Package reach works out which nodes a job may use: those that its scheduler would give it,
// and the other sites and rented nodes that it opted in to. Start at [Finder.Of].
package reach

import (
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/naming"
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

// PoolsWithout returns the pools as they are for a job that excludes some nodes. It looks at every node.
func (r *Reach) PoolsWithout(excluded []string) []Pool {
	usable := naming.Set(r.Nodes)
	for _, node := range excluded {
		delete(usable, node)
	}
	var left Reach
	for _, p := range r.Pools {
		var home map[string]bool
		if p.Home {
			home = usable
		}
		left.addPool(p.Pool, home, func(node string) bool { return usable[node] })
	}
	return left.Pools
}

// HasNodes reports whether the job may use at least count nodes of the pool.
func (p Pool) HasNodes(count int) bool {
	for _, size := range p.racks {
		count -= size
	}
	return count <= 0
}

// Holds reports whether the job's usable nodes could hold its gang in at most so many racks, if no other job ran in the pool.
func (p Pool) Holds(job *model.Job, mostRacks int) bool {
	rule := job.RackRules[p.Name]
	nodes := 0
	for _, size := range p.racks[:min(mostRacks, len(p.racks))] {
		nodes += rule.Usable(size)
	}
	return nodes >= job.Nodes
}

// sortDescending sorts sizes in place, and returns it.
func sortDescending(sizes []int) []int {
	slices.Sort(sizes)
	slices.Reverse(sizes)
	return sizes
}
