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

// fitKey is all that decides where a job fits. A queue has few distinct ones.
type fitKey struct {
	demand
	// partitions are the job's, sorted and joined with commas.
	partitions string
	// fixedSize keeps the demand's number of nodes, for a job that already runs.
	fixedSize bool
}

// fit is how a job fits the fleet: on how many nodes it is planned, what it takes of each, and which nodes it
// may have.
type fit struct {
	// nodes is the size of the job's gang, and maxRacks the most racks that it may span. Zero means any number of
	// racks.
	nodes, maxRacks int
	// gpusByPool is how many GPUs the job takes up on each node, for each pool in which it fits.
	gpusByPool map[string]int
	// allowed names the nodes that the job may have. Nil means any node.
	allowed []string
	// allowedJoined is allowed, joined with commas. setName is the name to give the node set, if it is new.
	allowedJoined, setName string
	// onlyGPUNodes is true if the job can run only on hosts with GPUs, even if it asks for no GPU.
	onlyGPUNodes bool
	// leftAlone says why the job cannot be planned. It is empty if the job can be.
	leftAlone string
}

// fill sets a job's size. GPUsPerNode is the least that the job takes in any pool, and Takes lists the pools in
// which it takes more.
func (p fit) fill(o *model.Observed) {
	if len(p.gpusByPool) == 0 {
		return
	}
	o.Nodes = p.nodes
	o.MaxRacks = p.maxRacks
	o.GPUsPerNode = slices.Min(slices.Collect(maps.Values(p.gpusByPool)))
	for pool, n := range p.gpusByPool {
		if n > o.GPUsPerNode {
			if o.Takes == nil {
				o.Takes = map[string]int{}
			}
			o.Takes[pool] = n
		}
	}
}

// fitOf is findFit with a cache.
func (t *translator) fitOf(key fitKey) fit {
	p, ok := t.fits[key]
	if !ok {
		p = t.findFit(key)
		t.fits[key] = p
	}
	return p
}

// findFit works out how a job fits the fleet.
func (t *translator) findFit(key fitKey) fit {
	d := key.demand
	if t.guessed {
		return fitWithoutNodes(d)
	}
	for name := range strings.SplitSeq(key.partitions, ",") {
		d.exclusive = d.exclusive || t.partitions[name] != nil && t.partitions[name].Exclusive
	}
	c, err := t.filterHosts(d, key.partitions)
	fitsWithoutGPUs := func(h *host) bool {
		return h.gpus == 0 && nodeNeed{cpus: d.cpusPerNode, memory: d.memoryPerNode}.fitsHost(h)
	}
	p := fit{onlyGPUNodes: len(c.hosts) > 0 && !slices.ContainsFunc(c.hosts, fitsWithoutGPUs)}
	p.leftAlone = reasonOf(err)
	if err != nil || d.gpus == 0 && !p.onlyGPUNodes {
		p.leftAlone = cmp.Or(p.leftAlone, "it uses no GPU")
		return p
	}
	// Narrow the nodes to those with the right type of GPU, then to those that are large enough, and then to the
	// pools that have enough of them.
	modelNodes := modelNodesOf(c.hosts)
	typed := slices.DeleteFunc(slices.Clone(modelNodes), func(p *modelNode) bool {
		return d.gpuType != "" &&
			p.gresType != d.gpuType
	})
	p.nodes = d.nodes
	if !key.fixedSize {
		p.nodes = gangSize(d, typed)
	}
	n := d.perNode(max(1, p.nodes))
	fitting := slices.DeleteFunc(slices.Clone(typed), func(p *modelNode) bool { return !n.fits(p) })
	p.gpusByPool = map[string]int{}
	var usable []*modelNode
	for _, members := range byPool(fitting) {
		members, oneRack := meetAlternatives(members, c.alternatives, p.nodes)
		if p.nodes == 0 || len(members) < p.nodes {
			continue
		}
		usable = append(usable, members...)
		for _, member := range members {
			p.gpusByPool[member.pool.name] = max(p.gpusByPool[member.pool.name], t.gpusTaken(d, p.nodes, member))
		}
		if oneRack {
			p.maxRacks = 1
		}
	}
	if len(usable) == 0 {
		p.leftAlone = noFitReason(d, typed)
		return p
	}
	p.maxRacks = cmp.Or(p.maxRacks, t.maxRacks(d, p.nodes, usable))
	p.allowed = nodeSetOf(d, modelNodes, usable)
	p.setName = c.name
	if len(p.allowed) < len(modelNodes) {
		p.setName += fmt.Sprintf(" fit for %dx%d", p.nodes, n.gpus)
	}
	p.allowedJoined = strings.Join(p.allowed, ",")
	return p
}

// fitWithoutNodes is the fit of a job whose cluster's nodes are not known.
func fitWithoutNodes(d demand) fit {
	if d.gpus == 0 {
		return fit{leftAlone: "it uses no GPU"}
	}
	if d.gpusPerNode == 0 {
		d.nodes = max(d.nodes, divideUp(d.gpus, assumedGPUsPerNode))
	}
	return fit{nodes: d.nodes, gpusByPool: map[string]int{"": d.perNode(d.nodes).gpus}}
}

// nodeSetOf returns the names for a job's node set. Beside the usable nodes it keeps the nodes that the job's GPU
// type rules out anyway, so that more jobs share one set.
func nodeSetOf(d demand, modelNodes, usable []*modelNode) []string {
	use := make(map[*modelNode]bool, len(usable))
	for _, p := range usable {
		use[p] = true
	}
	return nodeNames(slices.DeleteFunc(slices.Clone(modelNodes), func(p *modelNode) bool {
		return !use[p] && (d.gpuType == "" || p.pool.gpuType == d.gpuType)
	}))
}

// byPool groups nodes by their pool, in the order of the pools' names.
func byPool(modelNodes []*modelNode) [][]*modelNode {
	groups := map[*pool][]*modelNode{}
	for _, p := range modelNodes {
		groups[p.pool] = append(groups[p.pool], p)
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b []*modelNode) int { return compareNames(a[0].pool.name, b[0].pool.name) })
}

// noFitReason says why a job fits in no pool, given the nodes that it may use.
func noFitReason(d demand, modelNodes []*modelNode) string {
	kind := strings.TrimSpace(excerpt.Of(d.gpuType) + " GPUs")
	if len(modelNodes) == 0 {
		return "no node has " + kind + " and meets its partition, features and node lists"
	}
	if acrossPools(d, modelNodes) {
		return "it fits only across pools, and a planned run stays in one"
	}
	n := d.perNode(d.nodes)
	return fmt.Sprintf("it fits no nodes that it may use: it needs %d %s, %d CPUs and %d MB on each of %d", n.gpus, kind, n.cpus, n.memory, d.nodes)
}

// nodeSet returns the name of the node set with a fit's allowed nodes, and adds the set to the state if it is new.
// Jobs with the same nodes share one set. It returns "" if any node is allowed.
func (t *translator) nodeSet(p fit) string {
	if p.allowed == nil {
		return ""
	}
	if p.allowedJoined == "" {
		p.allowedJoined = strings.Join(p.allowed, ",")
	}
	if name, ok := t.setNames[p.allowedJoined]; ok {
		return name
	}
	if t.state.NodeSets == nil {
		t.state.NodeSets = map[string][]string{}
	}
	base := cmp.Or(strings.TrimLeft(p.setName, " &"), "all")
	name := base
	for n := 2; t.state.NodeSets[name] != nil; n++ {
		name = fmt.Sprintf("%s (%d)", base, n)
	}
	t.state.NodeSets[name] = p.allowed
	t.setNames[p.allowedJoined] = name
	return name
}
