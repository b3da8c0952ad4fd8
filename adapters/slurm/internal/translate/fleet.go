package translate

import (
	"cmp"
	"math"
	"slices"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// fleet is the cluster's nodes, with GPUs or without.
type fleet struct {
	// listedAsAll counts the hosts that [fleet.allHosts] has returned.
	listedAsAll int
	// hosts are in the order of their names, and hostByName has the same hosts.
	hosts      []*host
	hostByName map[string]*host
	pools      []*pool
	// nodesGuessed says that the nodes were not read, but made up from the jobs that run on them.
	nodesGuessed bool
}

// host is a node as Slurm knows it.
type host struct {
	record.Node
	// gres is what the host has, and used what Slurm reports as in use.
	gres, used notation.Resources
	// gpus counts whole GPUs of all types.
	gpus int
	// modelNodes is empty if the host has no GPUs that can be planned.
	modelNodes []*modelNode
	// otherGRES and otherUsed are the amounts of GRES other than GPUs. notConsumed names those that jobs do not use up.
	otherGRES, otherUsed map[string]int64
	notConsumed          []string
	// memoryIgnored says that Slurm starts jobs without counting their memory.
	memoryIgnored bool
	held          heldTotals
}

// modelNode is a node as the state has it: a host's GPUs of one type.
type modelNode struct {
	host *host
	// name is the host's, with the type added if the host has several: "n1" or "n1:a100".
	name string
	// gresType is the type in Slurm's GRES, and may be empty.
	gresType string
	gpus     int
	pool     *pool
	// rackedBy is the topology that gives the node its rack, or nil. fabric is the top switch that no job on the node
	// can reach beyond, or empty.
	rack, fabric string
	rackedBy     *notation.Topology
	// heldGPUs adds up the whole GPUs that jobs hold on the node, and heldShares what their shards are worth in GPUs.
	// Jobs that have ended do not count.
	heldGPUs   int
	heldShares float64
}

// readNodes makes the hosts and their model nodes. A host whose GPUs cannot be planned is listed as left alone.
func (t *translator) readNodes() {
	t.hostByName = make(map[string]*host, len(t.Nodes))
	byName := func(a, b record.Node) int { return compareNames(a.Name, b.Name) }
	for _, node := range slices.SortedStableFunc(slices.Values(t.Nodes), byName) {
		if node.Name == "" || t.hostByName[node.Name] != nil { // Slurm blanks the name of a node that it hides.
			continue
		}
		h := &host{Node: node}
		if reason := h.splitByGPUType(); reason != "" {
			t.state.LeftAlone = append(t.state.LeftAlone, model.LeftAlone{Kind: "node", ID: h.Name, Reason: reason})
		}
		t.hosts = append(t.hosts, h)
		t.hostByName[h.Name] = h
	}
	memoryIgnored := t.ignoresMemory()
	for _, h := range t.hosts {
		h.memoryIgnored = memoryIgnored
	}
	hasGPUs := func(h *host) bool { return h.gres.Named("gpu") > 0 }
	if len(t.hosts) > 0 && len(t.state.LeftAlone) == 0 && !slices.ContainsFunc(t.hosts, hasGPUs) {
		t.warn("no node has a gpu GRES, so there is nothing to plan; Slurm must know the GPUs by Gres=gpu:... in slurm.conf")
	}
}

// splitByGPUType gives the host a model node for each type of whole GPU. If the GPUs cannot be planned, it returns
// the reason instead.
func (h *host) splitByGPUType() string {
	var errTotal, errUsed error
	h.gres, errTotal = notation.ParseResources(h.GRES)
	h.used, errUsed = notation.ParseResources(h.GRESUsed)
	gpus := h.gres.Sum(notation.Resource.IsGPU)
	err := cmp.Or(errTotal, errUsed, h.readOtherGRES())
	switch {
	case err != nil:
		return "its GRES cannot be read: " + err.Error()
	case gpus == 0 && h.gres.Sum(notation.Resource.IsSlice) > 0:
		return "it has only MIG slices, and a slice is not a GPU"
	case gpus > maxGPUsPerHost:
		return "it claims more GPUs than a node can have"
	case gpus > 0 && hasAny(h.States, "FUTURE"):
		return "it is defined for the future"
	}
	h.gpus = gpus
	for _, r := range h.gres {
		if !r.IsGPU() || r.Count == 0 {
			continue
		}
		i := slices.IndexFunc(h.modelNodes, func(node *modelNode) bool { return node.gresType == r.Type })
		if i < 0 {
			i = len(h.modelNodes)
			h.modelNodes = append(h.modelNodes, &modelNode{host: h, name: h.Name, gresType: r.Type})
		}
		h.modelNodes[i].gpus += int(r.Count)
	}
	if len(h.modelNodes) > 1 {
		for _, node := range h.modelNodes {
			node.name += ":" + cmp.Or(node.gresType, Untyped)
		}
	}
	return ""
}

// gpusByNode returns how many of a list's whole GPUs fall on each of the host's model nodes, in their order. GPUs
// of no known type fill the nodes in that order.
func (h *host) gpusByNode(list notation.Resources) []int {
	counts := make([]int, len(h.modelNodes))
	rest := list.Sum(notation.Resource.IsGPU)
	for i, node := range h.modelNodes {
		counts[i] = list.Sum(func(r notation.Resource) bool { return r.IsGPU() && r.Type == node.gresType })
		rest -= counts[i]
	}
	for i, node := range h.modelNodes {
		more := max(0, min(rest, node.gpus-counts[i]))
		counts[i] += more
		rest -= more
	}
	return counts
}

// sharedGPUs returns how many GPUs the shards and MPS shares of a list are worth: 4 shards are 0.5 GPUs on a host
// with 8 shards for each GPU.
func (h *host) sharedGPUs(list notation.Resources) float64 {
	worth := 0.0
	for _, name := range []string{"shard", "mps"} {
		if all := h.gres.Named(name); all > 0 {
			worth += float64(list.Named(name)*h.gpus) / float64(all)
		}
	}
	return worth
}

// roundUpGPUs rounds a share of GPUs up to a whole number.
func roundUpGPUs(share float64) int { return int(math.Ceil(share - roundingTolerance)) }
