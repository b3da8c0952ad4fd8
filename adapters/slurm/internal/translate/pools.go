package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"dayahead/model"
)

type pool struct {
	kind
	name  string
	parts []*part
}

// kind is what the nodes of a pool always have in common.
type kind struct {
	gpuType string
	gpus    int
	cloud   bool
}

// alike is by what factor CPUs or memory may differ within a pool. A run never spans pools, so a
// split costs more than planning with the smallest node's shape does.
const alike = 1.4

// The racks of nodes that no topology places.
const (
	onlyRack  = "all"
	strayRack = "unplaced"
)

func (t *translator) formPools() {
	kinds := map[kind][]*part{}
	strays := 0
	for _, h := range t.hosts {
		for _, p := range h.parts {
			if p.rack = t.Topology.Rack[h.Name]; len(t.Topology.Rack) == 0 {
				p.rack = onlyRack
			} else if p.rack == "" {
				p.rack = strayRack
				strays++
			}
			k := kind{p.gpuType(), p.gpus, hasAny(h.States, "CLOUD")}
			kinds[k] = append(kinds[k], p)
		}
	}
	if strays > 0 {
		t.warn("the topology lacks %d of the GPU nodes; they count as one rack, %q", strays, strayRack)
	}
	for k, parts := range kinds {
		t.pools = append(t.pools, t.poolsOf(k, parts)...)
	}
	slices.SortFunc(t.pools, func(a, b *pool) int { return byName(a.name, b.name) })
	site := model.Site{Name: t.Cluster}
	for _, p := range t.pools {
		site.Pools = append(site.Pools, p.model())
		if p.cloud {
			t.state.Cloud = append(t.state.Cloud, p.name)
		}
	}
	t.state.Sites = []model.Site{site}
}

// poolsOf splits nodes of one kind by fabric, since Slurm starts no job across fabrics, and by shape.
// The largest pool has the plain name, so that a few new nodes do not rename it.
func (t *translator) poolsOf(k kind, parts []*part) []*pool {
	fabrics := map[string][]*part{}
	for _, p := range parts {
		fabric := t.Topology.Fabric[p.rack]
		fabrics[fabric] = append(fabrics[fabric], p)
	}
	var pools []*pool
	for _, fabric := range slices.Sorted(maps.Keys(fabrics)) {
		shapes := byShape(fabrics[fabric])
		for _, group := range shapes {
			p := &pool{kind: k, parts: group}
			if len(fabrics) > 1 {
				p.name = "-" + cmp.Or(fabric, "apart")
			}
			if len(shapes) > 1 {
				p.name += fmt.Sprintf("-%dcpu-%dg", group[0].cpus(), group[0].memory()/1024)
			}
			pools = append(pools, p)
		}
	}
	slices.MaxFunc(pools, func(a, b *pool) int { return cmp.Compare(len(a.parts), len(b.parts)) }).name = ""
	plain, taken := fmt.Sprintf("%dx%s", k.gpus, k.gpuType), map[string]bool{}
	if k.cloud {
		plain += "-cloud"
	}
	for i, p := range pools {
		if p.name = plain + p.name; taken[p.name] {
			p.name += fmt.Sprintf("-%d", i+1)
		}
		taken[p.name] = true
		slices.SortFunc(p.parts, func(a, b *part) int { return byName(a.name, b.name) })
		for _, member := range p.parts {
			member.pool = p
		}
	}
	return pools
}

func (p *part) cpus() int   { return p.host.CPUs * p.gpus / p.host.gpus }
func (p *part) memory() int { return p.host.Memory * p.gpus / p.host.gpus }

func byShape(parts []*part) [][]*part {
	var groups [][]*part
	for _, band := range bands(parts, (*part).cpus) {
		groups = append(groups, bands(band, (*part).memory)...)
	}
	return groups
}

// bands sorts the parts by a size, and cuts where one is no longer like the first of its band.
func bands(parts []*part, size func(*part) int) [][]*part {
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(size(a), size(b)) })
	var all [][]*part
	first := 0
	for i := range parts {
		if float64(size(parts[i])) > alike*float64(size(parts[first])) {
			all, first = append(all, parts[first:i]), i
		}
	}
	return append(all, parts[first:])
}

func (p *pool) model() model.Pool {
	racks := map[string][]string{}
	for _, member := range p.parts {
		racks[member.rack] = append(racks[member.rack], member.name)
	}
	out := model.Pool{Name: p.name, GPUType: p.gpuType, GPUsPerNode: p.gpus}
	for _, name := range slices.SortedFunc(maps.Keys(racks), byName) {
		out.Racks = append(out.Racks, model.Rack{Name: name, Nodes: racks[name]})
	}
	return out
}

func names(parts []*part) []string {
	all := make([]string, len(parts))
	for i, p := range parts {
		all[i] = p.name
	}
	return all
}

func partsOf(hosts []*host) []*part {
	var parts []*part
	for _, h := range hosts {
		parts = append(parts, h.parts...)
	}
	return parts
}
