package fleet

import (
	"fmt"
	"maps"
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// This file counts what nodes have and pods take beside GPUs: CPUs, memory, local disk, huge pages and extended
// resources.

// resourceAmount returns the state's name for a Kubernetes resource, and a quantity in the state's unit. Memory is
// rounded down for pods as for nodes, so that pods which fill a node exactly still fit it.
func resourceAmount(name core.ResourceName, q resource.Quantity) (string, int64) {
	switch name { //nolint:exhaustive // All others keep their name and unit.
	case core.ResourceCPU:
		return model.MilliCPUs, object.Amount(q, resource.Milli)
	case core.ResourceMemory:
		return model.MemoryMB, object.Amount(q, 0) / bytesPerMB
	}
	return string(name), object.Amount(q, 0)
}

// besideGPUs returns what a list has other than GPUs. It leaves out amounts of zero, and is never nil.
func (s Settings) besideGPUs(list core.ResourceList) model.Resources {
	resources := model.Resources{}
	for name, q := range list {
		if key, amount := resourceAmount(name, q); amount > 0 && !slices.Contains(s.GPUResources, name) {
			resources[key] = amount
		}
	}
	return resources
}

// plus adds times × each to sum, and returns sum. times may be negative, and every amount stays from 0 to
// [object.MaxAmount]. sum is changed in place, or made if it is nil.
func plus(sum, each model.Resources, times int) model.Resources {
	if sum == nil {
		sum = model.Resources{}
	}
	for name, amount := range each {
		// The floats are exact up to the largest amount, and cannot overflow beyond it.
		total := float64(sum[name]) + float64(times)*float64(amount)
		sum[name] = int64(min(max(0, total), object.MaxAmount))
	}
	return sum
}

// atLeast raises each amount in most to that in other, if that is larger, and returns most. most is changed in place,
// or made if it is nil.
func atLeast(most, other model.Resources) model.Resources {
	if most == nil {
		most = model.Resources{}
	}
	for name, amount := range other {
		most[name] = max(most[name], amount)
	}
	return most
}

// only returns the amounts of the named resources that are not zero, or nil if there are none.
func only(names []string, all model.Resources) (some model.Resources) {
	for _, name := range names {
		if all[name] == 0 {
			continue
		}
		if some == nil {
			some = model.Resources{}
		}
		some[name] = all[name]
	}
	return some
}

// addResources adds to the state what each node has, what each job needs and holds, and what other pods take. It
// counts only the resources that some job with GPUs asks for, since no other can keep a planned job waiting.
func (f *Fleet) addResources(jobs []*Job) {
	names := f.countedResources(jobs)
	for _, j := range jobs {
		j.Needs = only(names, j.Needs)
		j.HeldResources = j.held.resourcesByNode(names)
	}
	if names == nil {
		return
	}
	for _, site := range f.State.Sites {
		for i := range site.Pools {
			setNodeSizes(&site.Pools[i], f.Pools[site.Pools[i].Name].Nodes, names)
		}
	}
	for _, s := range f.sites {
		for _, n := range s.nodes {
			f.addOccupant(n, model.Occupant{Reason: reasonOutsideKueue, Resources: only(names, n.outsideKueue.resources)})
			f.addOccupant(n, model.Occupant{Reason: reasonStopping, Resources: only(names, n.stopping.resources), Until: n.allFreeAt})
		}
	}
}

func (f *Fleet) addOccupant(n *Node, o model.Occupant) {
	if o.Resources != nil {
		o.Nodes = []string{n.ID}
		f.State.Occupants = append(f.State.Occupants, o)
	}
}

// countedResources returns the names of the resources that some node has, and that some job with GPUs asks for.
func (f *Fleet) countedResources(jobs []*Job) (names []string) {
	var asked, offered model.Resources
	for _, j := range jobs {
		if j.Phase != model.PhaseEnded {
			asked = atLeast(asked, j.Needs)
		}
	}
	for _, n := range f.Nodes {
		offered = atLeast(offered, n.size)
	}
	for _, name := range slices.Concat([]string{model.MilliCPUs, model.MemoryMB}, slices.Sorted(maps.Keys(asked))) {
		if asked[name] > 0 && offered[name] > 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > maxResources {
		f.warn("jobs ask for more than %d kinds of resource; the plan does not count %s and those after it", maxResources, names[maxResources])
		return names[:maxResources]
	}
	return names
}

// setNodeSizes sets a pool's Resources to what most of its nodes have of the named resources, and lists the nodes that
// differ in NodeResources. A node that lacks a resource has an entry of zero for it. A stand-in for an autoscaler's
// node has no entries if its size is unknown, so that no resource is counted on it.
func setNodeSizes(pool *model.Pool, nodes []*Node, names []string) {
	sizes := make([]model.Resources, len(nodes))
	nodesOfSize := map[string]int{}
	most := 0
	for i, n := range nodes {
		sizes[i] = model.Resources{}
		if n.size != nil {
			for _, name := range names {
				sizes[i][name] = n.size[name]
			}
		}
		key := fmt.Sprint(sizes[i])
		nodesOfSize[key]++
		if nodesOfSize[key] > most {
			most = nodesOfSize[key]
			pool.Resources = sizes[i]
		}
	}
	for i, n := range nodes {
		if maps.Equal(sizes[i], pool.Resources) {
			continue
		}
		if pool.NodeResources == nil {
			pool.NodeResources = map[string]model.Resources{}
		}
		pool.NodeResources[n.ID] = sizes[i]
	}
}

// sizeStandIns gives each node that an autoscaler would add the size of a real node in its pool, if there is one.
func (s *site) sizeStandIns() {
	for _, n := range s.nodes {
		if n.isStandIn() {
			n.size = n.Pool.Nodes[0].size // The real nodes come first in a pool.
		}
	}
}

// share is a part of a node: some of its GPUs, and of its other resources. It has nothing to do with a team's share.
type share struct {
	gpus      int
	resources model.Resources
}

// shareOf returns what one pod with the given requests takes.
func (s Settings) shareOf(requests core.ResourceList) share {
	return share{gpus: s.GPUs(requests), resources: s.besideGPUs(requests)}
}

// add adds another share so many times, which may be negative.
func (s *share) add(other share, times int) {
	s.gpus += times * other.gpus
	s.resources = plus(s.resources, other.resources, times)
}

// holds reports whether the node has room for a share, beside those that are taken.
func (n *Node) holds(wanted share, taken ...share) bool {
	var all share
	for _, other := range taken {
		all.add(other, 1)
	}
	for name, amount := range wanted.resources {
		if n.size != nil && amount > n.size[name]-all.resources[name] {
			return false
		}
	}
	return wanted.gpus+all.gpus <= n.GPUs
}
