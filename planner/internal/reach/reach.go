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
	// NodeSet names Nodes in the snapshot. It is empty if Nodes are all the nodes of Sites.
	NodeSet string
	Nodes   []string
	// Sites is nil if it would list all sites.
	Sites []string
	Pools []Pool
	// GPUs counts those of Nodes.
	GPUs float64
	// SentToCloud says that the owner submitted the job to priced cloud nodes.
	SentToCloud bool
}

// Pool is a pool of which a job may use some nodes.
type Pool struct {
	*fleet.Pool
	// Home says that the job's scheduler would use some of those nodes without Dayahead.
	Home bool
	// racks counts the usable nodes of each rack, most first.
	racks []int
}

// HasNodes reports whether the job may use at least so many nodes of the pool.
func (p Pool) HasNodes(count int) bool { return racksNeeded(p.racks, count) <= len(p.racks) }

// Holds reports whether the pool could hold the gang if it were empty.
func (p Pool) Holds(job *model.Job) bool {
	racks := job.MaxRacks
	if racks == 0 {
		sizes := make([]int, len(p.Racks))
		for i, rack := range p.Racks {
			sizes[i] = len(rack.Nodes)
		}
		racks = racksNeeded(mostFirst(sizes), job.Nodes)
	}
	return racksNeeded(p.racks, job.Nodes) <= min(racks, len(p.racks))
}

// racksNeeded returns one more than there are if all are not enough.
func racksNeeded(sizes []int, nodes int) int {
	for i, size := range sizes {
		if nodes -= size; nodes <= 0 {
			return i + 1
		}
	}
	return len(sizes) + 1
}

func mostFirst(sizes []int) []int {
	slices.Sort(sizes)
	slices.Reverse(sizes)
	return sizes
}
