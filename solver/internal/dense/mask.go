package dense

import (
	"slices"

	"dayahead/model"
)

// masks hands out the nodes that jobs may use. Jobs with the same share one.
type masks struct {
	problem *Problem
	// open and fenced are by node set: for the jobs that the headroom admits, and for the others.
	open, fenced map[string][]bool
}

func (p *Problem) newMasks() masks {
	m := masks{p, map[string][]bool{}, map[string][]bool{}}
	for name, nodes := range p.Snapshot.NodeSets {
		m.open[name] = make([]bool, len(p.Nodes))
		for _, node := range nodes {
			m.open[name][p.NodeIndex[node]] = true
		}
	}
	delete(m.open, "")
	return m
}

func (m masks) of(job *model.Job) []bool {
	headroom := m.problem.Snapshot.Headroom
	if headroom == nil || headroom.Admits(job) {
		return m.open[job.NodeSet]
	}
	if m.fenced[job.NodeSet] == nil {
		mask := slices.Clone(m.open[job.NodeSet])
		if mask == nil {
			mask = slices.Repeat([]bool{true}, len(m.problem.Nodes))
		}
		for _, node := range headroom.Nodes {
			mask[m.problem.NodeIndex[node]] = false
		}
		m.fenced[job.NodeSet] = mask
	}
	return m.fenced[job.NodeSet]
}

// MaskKey is equal for jobs that share a mask.
func (j *Job) MaskKey() *bool {
	if len(j.Mask) == 0 {
		return nil
	}
	return &j.Mask[0]
}
