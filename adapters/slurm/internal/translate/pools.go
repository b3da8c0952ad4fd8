package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"dayahead/model"
)

// pool is a group of model nodes. A model node is the GPUs of one type in a host, which is a node as Slurm knows it.
// The nodes of a pool have the same GPUs, lie under one top switch (a fabric), and have about the same CPUs and
// memory (a shape). members are in the order of their names.
type pool struct {
	poolKind
	name    string
	members []*modelNode
}

// poolKind is what the nodes of a pool always have in common. gpus counts those of one node.
type poolKind struct {
	gpuType string
	gpus    int
	cloud   bool
}

// unknownFabric stands for the fabric in a pool's name, if the pool's nodes have no top switch while others of their
// kind have one.
const unknownFabric = "apart"

// formPools gives each model node its pool, and puts the pools into the state's only site.
func (t *translator) formPools() {
	kinds := map[poolKind][]*modelNode{}
	for _, h := range t.hosts {
		for _, node := range h.modelNodes {
			k := poolKind{node.gpuType(), node.gpus, hasAny(h.States, "CLOUD")}
			kinds[k] = append(kinds[k], node)
		}
	}
	for k, modelNodes := range kinds {
		t.pools = append(t.pools, t.poolsOf(k, modelNodes)...)
	}
	slices.SortFunc(t.pools, func(a, b *pool) int { return compareNames(a.name, b.name) })
	site := model.Site{Name: t.Cluster}
	for _, p := range t.pools {
		site.Pools = append(site.Pools, p.model())
		if p.cloud {
			t.state.Cloud = append(t.state.Cloud, p.name)
		}
	}
	t.state.Sites = []model.Site{site}
}

// poolsOf splits the nodes of one kind into pools: by fabric, since Slurm starts no job across fabrics, and by CPUs
// and memory. A fabric is the racks below one top switch.
//
// The largest pool has a plain name, such as "8xh100", so that a few new nodes do not rename it. The others get a
// suffix that says how they differ, such as "8xh100-96cpu-1024g".
func (t *translator) poolsOf(k poolKind, modelNodes []*modelNode) []*pool {
	fabrics := map[string][]*modelNode{}
	for _, node := range modelNodes {
		fabrics[node.fabric] = append(fabrics[node.fabric], node)
	}
	var pools []*pool
	for _, fabric := range slices.Sorted(maps.Keys(fabrics)) {
		shapes := byShape(fabrics[fabric])
		for _, group := range shapes {
			p := &pool{poolKind: k, members: group}
			if len(fabrics) > 1 {
				p.name = "-" + cmp.Or(fabric, unknownFabric)
			}
			if len(shapes) > 1 {
				// The name has the memory in gigabytes.
				p.name += fmt.Sprintf("-%dcpu-%dg", group[0].cpus(), group[0].memory()/1024)
			}
			pools = append(pools, p)
		}
	}
	// So far each name is only the suffix.
	largest := slices.MaxFunc(pools, func(a, b *pool) int { return cmp.Compare(len(a.members), len(b.members)) })
	largest.name = ""
	plain := fmt.Sprintf("%dx%s", k.gpus, k.gpuType)
	taken := map[string]bool{}
	if k.cloud {
		plain += "-cloud"
	}
	for i, p := range pools {
		p.name = plain + p.name
		if taken[p.name] {
			p.name += fmt.Sprintf("-%d", i+1)
		}
		taken[p.name] = true
		slices.SortFunc(p.members, func(a, b *modelNode) int { return compareNames(a.name, b.name) })
		for _, member := range p.members {
			member.pool = p
		}
	}
	return pools
}

// cpus and memory return the node's share of its host, in proportion to its GPUs. Memory is in megabytes.
func (node *modelNode) cpus() int   { return node.host.CPUs * node.gpus / node.host.gpus }
func (node *modelNode) memory() int { return node.host.Memory * node.gpus / node.host.gpus }

// byShape groups the nodes whose CPUs and memory are alike.
func byShape(modelNodes []*modelNode) [][]*modelNode {
	var groups [][]*modelNode
	for _, band := range groupBySize(modelNodes, (*modelNode).cpus) {
		groups = append(groups, groupBySize(band, (*modelNode).memory)...)
	}
	return groups
}

// groupBySize sorts the nodes by a size, and starts a new group wherever the size is more than poolShapeFactor
// times that of the group's first node.
func groupBySize(modelNodes []*modelNode, size func(*modelNode) int) [][]*modelNode {
	slices.SortStableFunc(modelNodes, func(a, b *modelNode) int { return cmp.Compare(size(a), size(b)) })
	var all [][]*modelNode
	first := 0
	for i := range modelNodes {
		if float64(size(modelNodes[i])) > poolShapeFactor*float64(size(modelNodes[first])) {
			all = append(all, modelNodes[first:i])
			first = i
		}
	}
	return append(all, modelNodes[first:])
}

// model returns the pool as the state has it, with its nodes in racks.
func (p *pool) model() model.Pool {
	racks := map[string][]string{}
	for _, member := range p.members {
		racks[member.rack] = append(racks[member.rack], member.name)
	}
	out := model.Pool{Name: p.name, GPUType: p.gpuType, GPUsPerNode: p.gpus}
	for _, name := range slices.SortedFunc(maps.Keys(racks), compareNames) {
		out.Racks = append(out.Racks, model.Rack{Name: name, Nodes: racks[name]})
	}
	return out
}

func nodeNames(modelNodes []*modelNode) []string {
	all := make([]string, len(modelNodes))
	for i, node := range modelNodes {
		all[i] = node.name
	}
	return all
}

// modelNodesOf returns the model nodes of all the hosts, in order.
func modelNodesOf(hosts []*host) []*modelNode {
	var modelNodes []*modelNode
	for _, h := range hosts {
		modelNodes = append(modelNodes, h.modelNodes...)
	}
	return modelNodes
}
