package dense

import (
	"slices"

	"dayahead/model"
)

// masks makes each job's mask: a flag for each node, set if a new run of the job may use the node. Jobs that may use
// the same nodes share one mask.
type masks struct {
	problem *Problem
	made    map[maskKey][]bool
}

// maskKey is all that decides a mask. nodeSet and excluded are names of node sets, or empty.
type maskKey struct {
	nodeSet, excluded string
	// offHeadroom says that the job may not use the nodes that are kept for short jobs.
	offHeadroom bool
}

// of returns a job's mask, and the one that it would have if it excluded no nodes. Nil stands for all nodes.
func (m masks) of(job *model.Job) (mask, withExcluded []bool) {
	headroom := m.problem.Snapshot.Headroom
	offHeadroom := headroom != nil && !headroom.Admits(job)
	return m.withKey(maskKey{job.NodeSet, job.Excluded, offHeadroom}), m.withKey(maskKey{job.NodeSet, "", offHeadroom})
}

func (m masks) withKey(key maskKey) []bool {
	if mask, ok := m.made[key]; ok || key == (maskKey{}) {
		return mask
	}
	s := m.problem.Snapshot
	var mask []bool
	switch {
	case key.excluded != "":
		mask = m.changed(m.withKey(maskKey{key.nodeSet, "", key.offHeadroom}), s.NodeSets[key.excluded], false)
	case key.offHeadroom:
		mask = m.changed(m.withKey(maskKey{nodeSet: key.nodeSet}), s.Headroom.Nodes, false)
	default:
		mask = m.changed(make([]bool, len(m.problem.Nodes)), s.NodeSets[key.nodeSet], true)
	}
	m.made[key] = mask
	return mask
}

// changed returns a copy of a mask in which some nodes have the given flag.
func (m masks) changed(mask []bool, nodes []string, allowed bool) []bool {
	if mask == nil {
		mask = slices.Repeat([]bool{true}, len(m.problem.Nodes))
	} else {
		mask = slices.Clone(mask)
	}
	for _, node := range nodes {
		mask[m.problem.NodeIndex[node]] = allowed
	}
	return mask
}

// Shape is all that decides on which nodes of a pool a gang has room. It can be a map key.
type Shape struct {
	Pool, Nodes, GPUsPerNode int
	Demand                   *Demand
	Racks                    RackLimit
	mask                     *bool
}

// ShapeIn returns the job's shape in one of its places, on the nodes of a mask: its Mask, or its WideMask.
func (j *Job) ShapeIn(place *Place, mask []bool) Shape {
	return Shape{place.Pool, j.Nodes, place.GPUsPerNode, place.Demand, place.Racks, firstFlag(mask)}
}

// firstFlag returns a pointer that is equal for the jobs which share a mask.
func firstFlag(mask []bool) *bool {
	if len(mask) == 0 {
		return nil
	}
	return &mask[0]
}
