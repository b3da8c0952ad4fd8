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

// fitKey is all that decides where a job fits. The jobs of a queue have few distinct keys, so fits are cached by it.
//
// In this file, a host is a node as Slurm knows it, a modelNode is a host's GPUs of one type, and a demand is what a
// job asks for.
type fitKey struct {
	demand
	// partitions are the job's, sorted and joined with commas.
	partitions string
	// fixedSize says that the gang has exactly demand.nodes nodes, as that of a running job has.
	fixedSize bool
}

// fit is how a job fits the fleet: on how many nodes it is planned, what it takes of each, and which nodes it
// may have.
type fit struct {
	// nodes is the size of the job's gang, and racks how it may lie in each pool.
	nodes int
	racks rackFit
	// gpusByPool is how many GPUs the job is given of each node, for each pool in which it fits.
	gpusByPool map[string]int
	// needs is what the job takes of each node beside GPUs, and usable has the nodes that fit it.
	needs  model.Resources
	usable []*modelNode
	// allowed names the nodes that the job may have. Nil means any node.
	allowed []string
	// allowedJoined is allowed, joined with commas. The state lists the allowed nodes once, as a named node set.
	// setName is the name to give that set, if it is new.
	allowedJoined, setName string
	// excluded names, in order, the nodes that the job may not have although usable and allowed list them. excludedName
	// is the name to give their set.
	excluded     []string
	excludedName string
	// onlyGPUHosts is true if the job can run only on hosts with GPUs, even if it asks for no GPU.
	onlyGPUHosts bool
	// leftAlone says why the job cannot be planned. It is empty if the job can be.
	leftAlone string
}

// setSize sets a job's size. GPUsPerNode is the least that the job takes of a node in any pool. Takes has its GPUs
// per node for each pool in which it takes more.
func (f fit) setSize(o *model.Observed) {
	o.Needs = f.needs
	if len(f.gpusByPool) == 0 {
		return
	}
	o.Nodes = f.nodes
	f.racks.setRules(o)
	o.GPUsPerNode = slices.Min(slices.Collect(maps.Values(f.gpusByPool)))
	for pool, n := range f.gpusByPool {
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
	if f, known := t.fits[key]; known {
		return f
	}
	f, ok := t.fitWithFewExcluded(key)
	if !ok {
		f = t.allowedSets.share(t.findFit(key))
	}
	t.fits[key] = f
	return f
}

// findFit works out how a job fits the fleet.
func (t *translator) findFit(key fitKey) fit {
	d := key.demand
	if t.nodesGuessed { // The nodes were not read, but made up from the running jobs.
		return fitWithoutNodes(d)
	}
	a := t.applicantOf(d, key.partitions)
	filter, err := t.filterHosts(d, key.partitions)
	fitsWithoutGPUs := func(h *host) bool { return h.gpus == 0 && h.couldHold(&d) }
	f := fit{onlyGPUHosts: len(filter.hosts) > 0 && !slices.ContainsFunc(filter.hosts, fitsWithoutGPUs)}
	if d.gpus == 0 && f.onlyGPUHosts {
		f.needs = d.perNode(d.nodes).resources() // The job competes for these with the jobs that are planned.
	}
	// A job that asks for no GPU gets some all the same, if it takes whole nodes and can run only on hosts with GPUs.
	getsGPUs := d.gpus > 0 || f.onlyGPUHosts && a.takesWholeNodes()
	if err != nil || !getsGPUs {
		f.leftAlone = cmp.Or(reasonOf(err), "it uses no GPU")
		return f
	}
	// Narrow the nodes to those with the right type of GPU, then to those that are large enough, and then to the
	// pools that have enough of them.
	modelNodes := modelNodesOf(filter.hosts)
	typed := slices.DeleteFunc(slices.Clone(modelNodes), func(node *modelNode) bool {
		return d.gpuType != "" && node.gresType != d.gpuType
	})
	f.nodes = d.nodes
	if !key.fixedSize {
		f.nodes = a.gangSize(typed)
	}
	fitting := a.fitting(typed, max(1, f.nodes))
	f.gpusByPool = map[string]int{}
	var usable []*modelNode
	for _, members := range byPool(fitting) {
		// Under a constraint such as "[a|b]", all nodes of a run must have the same one of the features. oneRack
		// says that only staying in one rack ensures this.
		members, oneRack := meetAlternatives(members, filter.alternatives, f.nodes)
		// A size of 0 means that gangSize found no pool that holds the job.
		if f.nodes == 0 || len(members) < f.nodes {
			continue
		}
		members = t.fitRacks(&f, key, members, oneRack)
		usable = append(usable, members...)
		for _, member := range members {
			f.gpusByPool[member.pool.name] = max(f.gpusByPool[member.pool.name], a.gpusTaken(member, f.nodes))
		}
	}
	if len(usable) == 0 {
		f.leftAlone = cmp.Or(f.racks.whyNot, noFitReason(a, typed))
		return f
	}
	f.leftAlone = a.unmodelledShape(usable, f.nodes)
	f.needs = a.needs(usable, f.nodes)
	f.usable = usable
	f.allowed = nodeSetOf(d, modelNodes, usable)
	// The name tells people what the set is, such as "gpu & a100 fit for 2x8".
	f.setName = filter.name
	if len(f.allowed) < len(modelNodes) {
		f.setName += fmt.Sprintf(" fit for %dx%d", f.nodes, d.perNode(f.nodes).gpus)
	}
	f.allowedJoined = strings.Join(f.allowed, ",")
	return f
}

// fitWithoutNodes is the fit of a job whose cluster's nodes are not known. Its pools are not known either, so the
// GPUs stand under the pool "".
func fitWithoutNodes(d demand) fit {
	if d.gpus == 0 {
		return fit{leftAlone: "it uses no GPU"}
	}
	if d.gpusPerNode == 0 {
		d.nodes = max(d.nodes, divideUp(d.gpus, assumedGPUsPerNode))
	}
	need := d.perNode(d.nodes)
	return fit{nodes: d.nodes, gpusByPool: map[string]int{"": need.gpus}, needs: need.resources()}
}

// nodeSetOf returns the names of the nodes in a job's node set. Those are the usable nodes, and also those of
// modelNodes with another type of GPU than the job asks for. The job's type rules those out anyway, and with them
// more jobs share one set.
func nodeSetOf(d demand, modelNodes, usable []*modelNode) []string {
	use := make(map[*modelNode]bool, len(usable))
	for _, node := range usable {
		use[node] = true
	}
	// The planner goes by the pool's type, which may come from a feature. Slurm does not match that against --gres, so
	// a node of such a pool must stay out of the set although its type seems right.
	return nodeNames(slices.DeleteFunc(slices.Clone(modelNodes), func(node *modelNode) bool {
		return !use[node] && (d.gpuType == "" || node.pool.gpuType == d.gpuType)
	}))
}

// byPool groups nodes by their pool, in the order of the pools' names.
func byPool(modelNodes []*modelNode) [][]*modelNode {
	groups := map[*pool][]*modelNode{}
	for _, node := range modelNodes {
		groups[node.pool] = append(groups[node.pool], node)
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b []*modelNode) int {
		return compareNames(a[0].pool.name, b[0].pool.name)
	})
}

// noFitReason says why a job fits in no pool, given the nodes that it may use.
func noFitReason(a *applicant, modelNodes []*modelNode) string {
	kind := strings.TrimSpace(excerpt.Of(a.gpuType) + " GPUs")
	if len(modelNodes) == 0 {
		return "no node has " + kind + " and meets its partition, features and node lists"
	}
	switch {
	case !a.acrossPools(modelNodes):
		return a.lackReason(modelNodes, kind)
	case !a.withinATopSwitch(modelNodes):
		return "no top switch has enough nodes that fit it, and Slurm starts no job across top switches"
	}
	return "it fits only across pools, and a planned run stays in one"
}

// nodeSet returns the name of the node set with a fit's allowed nodes, and adds the set to the state if it is new.
// Jobs with the same nodes share one set. It returns "" if any node is allowed.
func (t *translator) nodeSet(f fit) string {
	if f.allowed == nil {
		return ""
	}
	if f.allowedJoined == "" { // Only findFit fills it in.
		f.allowedJoined = strings.Join(f.allowed, ",")
	}
	if name, ok := t.setNames[f.allowedJoined]; ok {
		return name
	}
	if t.state.NodeSets == nil {
		t.state.NodeSets = map[string][]string{}
	}
	// The name of a filter without partitions begins with a separator.
	base := cmp.Or(strings.TrimLeft(f.setName, " &"), "all")
	name := base
	for n := 2; t.state.NodeSets[name] != nil; n++ {
		name = fmt.Sprintf("%s (%d)", base, n)
	}
	t.state.NodeSets[name] = f.allowed
	t.setNames[f.allowedJoined] = name
	return name
}
