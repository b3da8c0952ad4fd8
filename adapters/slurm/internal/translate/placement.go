package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayahead/internal/excerpt"
	"dayahead/model"
)

// placementKey is all that decides where a job fits. A queue has few distinct ones.
type placementKey struct {
	demand
	// partitions are sorted, with commas.
	partitions string
	// fixed keeps the demand's number of nodes, for a job that already runs.
	fixed bool
}

// placement is a job's gang, and the nodes that it may have.
type placement struct {
	nodes, maxRacks int
	// takes is by pool.
	takes map[string]int
	// allowed is nil for any node. content is the same as one string.
	allowed          []string
	content, setName string
	// onlyGPUNodes says that the job can run nowhere else, even if it asks for no GPU.
	onlyGPUNodes bool
	objection    string
}

func (p placement) fill(o *model.Observed) {
	if len(p.takes) == 0 {
		return
	}
	o.Nodes, o.MaxRacks, o.GPUsPerNode = p.nodes, p.maxRacks, slices.Min(slices.Collect(maps.Values(p.takes)))
	for pool, n := range p.takes {
		if n > o.GPUsPerNode {
			if o.Takes == nil {
				o.Takes = map[string]int{}
			}
			o.Takes[pool] = n
		}
	}
}

func (t *translator) place(key placementKey) placement {
	p, ok := t.placements[key]
	if !ok {
		p = t.newPlacement(key)
		t.placements[key] = p
	}
	return p
}

func (t *translator) newPlacement(key placementKey) placement {
	d := key.demand
	if t.guessed {
		return unplaced(d)
	}
	for name := range strings.SplitSeq(key.partitions, ",") {
		d.exclusive = d.exclusive || t.partitions[name] != nil && t.partitions[name].Exclusive
	}
	c, err := t.candidates(d, key.partitions)
	p := placement{onlyGPUNodes: len(c.hosts) > 0 && !slices.ContainsFunc(c.hosts, func(h *host) bool {
		return h.gpus == 0 && need{cpus: d.cpusPerNode, memory: d.memoryPerNode}.fitsHost(h)
	})}
	if p.objection = reasonOf(err); err != nil || d.gpus == 0 && !p.onlyGPUNodes {
		p.objection = cmp.Or(p.objection, "it uses no GPU")
		return p
	}
	parts := partsOf(c.hosts)
	typed := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return d.gpuType != "" && p.gresType != d.gpuType })
	if p.nodes = d.nodes; !key.fixed {
		p.nodes = gangSize(d, typed)
	}
	n := d.on(max(1, p.nodes))
	fitting := slices.DeleteFunc(slices.Clone(typed), func(p *part) bool { return !n.fits(p) })
	p.takes = map[string]int{}
	var usable []*part
	for _, members := range byPool(fitting) {
		members, oneRack := meetAlike(members, c.alike, p.nodes)
		if p.nodes == 0 || len(members) < p.nodes {
			continue
		}
		usable = append(usable, members...)
		for _, member := range members {
			p.takes[member.pool.name] = max(p.takes[member.pool.name], t.takes(d, p.nodes, member))
		}
		if oneRack {
			p.maxRacks = 1
		}
	}
	if len(usable) == 0 {
		p.objection = misfit(d, typed)
		return p
	}
	p.maxRacks = cmp.Or(p.maxRacks, t.maxRacks(d, p.nodes, usable))
	p.allowed, p.setName = setOf(d, parts, usable), c.name
	if len(p.allowed) < len(parts) {
		p.setName += fmt.Sprintf(" fit for %dx%d", p.nodes, n.gpus)
	}
	p.content = strings.Join(p.allowed, ",")
	return p
}

// unplaced is the placement of a job whose cluster's nodes are not known.
func unplaced(d demand) placement {
	const usualGPUsPerNode = 8
	if d.gpus == 0 {
		return placement{objection: "it uses no GPU"}
	}
	if d.gpusPerNode == 0 {
		d.nodes = max(d.nodes, divideUp(d.gpus, usualGPUsPerNode))
	}
	return placement{nodes: d.nodes, takes: map[string]int{"": d.on(d.nodes).gpus}}
}

// setOf lists the usable nodes, and those that the job's GPU type rules out anyway, so that more jobs share a set.
func setOf(d demand, parts, usable []*part) []string {
	use := make(map[*part]bool, len(usable))
	for _, p := range usable {
		use[p] = true
	}
	return names(slices.DeleteFunc(slices.Clone(parts), func(p *part) bool {
		return !use[p] && (d.gpuType == "" || p.pool.gpuType == d.gpuType)
	}))
}

func byPool(parts []*part) [][]*part {
	groups := map[*pool][]*part{}
	for _, p := range parts {
		groups[p.pool] = append(groups[p.pool], p)
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b []*part) int { return byName(a[0].pool.name, b[0].pool.name) })
}

// misfit says why a job fits in no pool.
func misfit(d demand, parts []*part) string {
	kind := strings.TrimSpace(excerpt.Of(d.gpuType) + " GPUs")
	if len(parts) == 0 {
		return "no node has " + kind + " and meets its partition, features and node lists"
	}
	if acrossPools(d, parts) {
		return "it fits only across pools, and a planned run stays in one"
	}
	n := d.on(d.nodes)
	return fmt.Sprintf("it fits no nodes that it may use: it needs %d %s, %d CPUs and %d MB on each of %d", n.gpus, kind, n.cpus, n.memory, d.nodes)
}
