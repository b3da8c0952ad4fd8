package dense

import (
	"slices"

	"dayahead/model"
)

// masks makes each job's mask: a flag for each node, set if a new run of the job may use the node. Jobs that may use
// the same nodes share one mask.
type masks struct {
	problem *Problem
	// open has the mask of each node set, by name, for the jobs that may use the headroom's nodes. withoutHeadroom has
	// the same masks less those nodes, for the other jobs.
	open, withoutHeadroom map[string][]bool
}

func (p *Problem) newMasks() masks {
	m := masks{p, map[string][]bool{}, map[string][]bool{}}
	for name, nodes := range p.Snapshot.NodeSets {
		m.open[name] = make([]bool, len(p.Nodes))
		for _, node := range nodes {
			m.open[name][p.NodeIndex[node]] = true
		}
	}
	// A job without a node set has the name "", and must get a nil mask even if some set has that name.
	delete(m.open, "")
	return m
}

// of returns a job's mask, or nil if the job may use every node.
func (m masks) of(job *model.Job) []bool {
	headroom := m.problem.Snapshot.Headroom
	if headroom == nil || headroom.Admits(job) {
		return m.open[job.NodeSet]
	}
	if m.withoutHeadroom[job.NodeSet] == nil {
		mask := slices.Clone(m.open[job.NodeSet])
		if mask == nil {
			mask = slices.Repeat([]bool{true}, len(m.problem.Nodes))
		}
		for _, node := range headroom.Nodes {
			mask[m.problem.NodeIndex[node]] = false
		}
		m.withoutHeadroom[job.NodeSet] = mask
	}
	return m.withoutHeadroom[job.NodeSet]
}

// Shape is all that decides on which nodes of a pool a gang has room. It can be a map key.
type Shape struct {
	Pool, Nodes, GPUsPerNode int
	Demand                   *Demand
	Racks                    RackLimit
	// mask points to the first flag of the job's mask, and so is equal for jobs that share a mask.
	mask *bool
}

// ShapeIn returns the job's shape in one of its places.
func (j *Job) ShapeIn(place *Place) Shape {
	shape := Shape{Pool: place.Pool, Nodes: j.Nodes, GPUsPerNode: place.GPUsPerNode, Demand: place.Demand, Racks: place.Racks}
	if len(j.Mask) > 0 {
		shape.mask = &j.Mask[0]
	}
	return shape
}
