package model

import (
	"maps"
	"time"
)

// Resources are amounts of what a node counts beside GPUs, by name. Any name other than the two below is the
// scheduler's own, such as "scratch" or "rdma/hca", and is in the scheduler's unit.
type Resources map[string]int64

// The resources that every scheduler counts.
const (
	// MilliCPUs are thousandths of a CPU.
	MilliCPUs = "millicpus"
	// MemoryMB is host memory, in units of 2^20 bytes.
	MemoryMB = "memory_mb"
)

// AllOfIt is the amount that stands for as much as the node has, in what a job needs or holds.
const AllOfIt = -1

// Occupant is a job or a reservation that is outside the plan, but takes resources of nodes for a time. Any GPUs that
// it holds are in a Block.
type Occupant struct {
	Nodes []string  `json:"nodes"`
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// Resources is what it takes of each node.
	Resources Resources `json:"resources,omitzero"`
	// WholeRacks says that no other job may use the racks of its nodes.
	WholeRacks bool   `json:"whole_racks,omitzero"`
	Reason     string `json:"reason,omitzero"`
}

// ResourcesOf returns what one of the pool's nodes has. A resource that is absent is not counted on that node, so a
// job may need any amount of it there.
func (p *Pool) ResourcesOf(node string) Resources {
	if own, differs := p.NodeResources[node]; differs {
		return own
	}
	return p.Resources
}

// mostResources returns, for each resource, the most that any of the pool's nodes has, so a job that needs more fits none.
// It leaves out a resource that some node does not count, since any amount fits that node.
func (p *Pool) mostResources() Resources {
	most := maps.Clone(p.Resources)
	for _, own := range p.NodeResources {
		for name := range most {
			if size, counted := own[name]; counted {
				most[name] = max(most[name], size)
			} else {
				delete(most, name)
			}
		}
	}
	return most
}

// HeldOn returns the resources that a running job holds on one of its nodes. They are its Needs, unless its run lists others.
func (j *Job) HeldOn(node string) Resources {
	if held, differs := j.Running.Resources[node]; differs {
		return held
	}
	return j.Needs
}

// FillsNodes reports whether a job leaves no real room for another on its nodes in a pool: it takes all their GPUs, or
// leaves less than one GPU's part of their CPUs or host memory. On nodes of 8 GPUs and 64 CPUs, a job of 57 CPUs does.
func (j *Job) FillsNodes(p *Pool) bool {
	for _, name := range []string{MilliCPUs, MemoryMB} {
		if size := p.Resources[name]; size > 0 && size-j.Needs.Of(name, size) < size/int64(p.GPUsPerNode) {
			return true
		}
	}
	return j.TakesIn(p.Name) >= p.GPUsPerNode
}

// Of returns r's amount of the named resource. size is how much of it the node has, which is the result for AllOfIt.
func (r Resources) Of(name string, size int64) int64 {
	if r[name] == AllOfIt {
		return size
	}
	return r[name]
}

// Lacks returns the name of a resource of which a node has too little left for needs, or "" if it has enough of all.
// r is what the node has in all, and each of taken is what another job or an occupant holds there.
// If several resources are short, Lacks returns the first in the alphabet.
func (r Resources) Lacks(needs Resources, taken ...Resources) (lacking string) {
	if len(needs) == 0 {
		return ""
	}
	for name, size := range r {
		needed := needs.Of(name, size)
		left := size
		for _, other := range taken {
			left -= other.Of(name, size)
		}
		if needed > 0 && needed > left && (lacking == "" || name < lacking) {
			lacking = name
		}
	}
	return lacking
}

// ResourceWord returns how a message names a resource.
func ResourceWord(name string) string {
	switch name {
	case MilliCPUs:
		return "CPUs"
	case MemoryMB:
		return "host memory"
	}
	return name
}
