package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Flavor is a ResourceFlavor with its GPU nodes.
type Flavor struct {
	*object.Flavor
	// Levels are those of its topology, if it has one.
	Levels []string
	Nodes  []*Node
	// Rented says that its quota is in the Cohort that Dayahead opens.
	Rented bool
	// queued says that a ClusterQueue offers it for GPUs.
	queued bool
}

// Exact reports whether Kueue chooses the very nodes, and not just the flavor.
func (f *Flavor) Exact() bool { return slices.Contains(f.Levels, core.LabelHostname) }

// RackLabel returns the narrowest level that is wider than a node, or "".
func (f *Flavor) RackLabel() string {
	for _, level := range slices.Backward(f.Levels) {
		if level != core.LabelHostname {
			return level
		}
	}
	return ""
}

func (f *Flavor) selects(labels map[string]string) bool {
	for key, want := range f.Spec.NodeLabels {
		if value, ok := labels[key]; !ok || value != want {
			return false
		}
	}
	return true
}

// Node is a node with GPUs.
type Node struct {
	*object.Node
	// ID is its name in the state.
	ID   string
	GPUs int
	Pool *Pool
	// Unusable counts the GPUs that are unhealthy, or taken by pods outside Kueue.
	Unusable int

	flavors []*Flavor
	// foreign and leaving count the GPUs of pods outside Kueue that stay, and that are stopping.
	foreign, leaving int
	gone             time.Time
	// used counts the GPUs of the jobs so far.
	used int
}

func (f *Fleet) addFlavors(s *site) {
	s.flavors = map[string]*Flavor{}
	for _, read := range s.Flavors {
		flavor := &Flavor{Flavor: read}
		for _, topology := range s.Topologies {
			for i := 0; topology.Name == read.Spec.TopologyName && i < len(topology.Spec.Levels); i++ {
				flavor.Levels = append(flavor.Levels, topology.Spec.Levels[i].NodeLabel)
			}
		}
		s.flavors[read.Name] = flavor
	}
}

func (f *Fleet) addNodes(s *site) {
	s.hosts = map[string]*Node{}
	for _, read := range s.Nodes {
		f.addNode(s, read)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Offers)) {
		flavor, offer := s.flavors[name], f.Offers[name]
		if flavor == nil && s.worker == "" {
			f.warn("kueue.offers names the flavor %q, which the cluster does not have", name)
		}
		for i := 1; flavor != nil && s.worker == "" && i <= offer.Nodes && len(flavor.Nodes) < offer.Nodes; i++ {
			f.addNode(s, f.futureNode(flavor, offer, i))
		}
	}
}

// futureNode stands for one that an autoscaler would add.
func (f *Fleet) futureNode(flavor *Flavor, offer Offer, number int) *object.Node {
	n := new(object.Node)
	if len(flavor.Nodes) > 0 {
		n.Labels = flavor.Nodes[0].Labels // So that it joins the pool of those that are there.
	} else {
		n.Labels = flavor.Spec.NodeLabels
	}
	n.Name, n.Spec.Taints = fmt.Sprintf("%s(%d)", flavor.Name, number), flavor.Spec.NodeTaints
	n.Status.Allocatable = core.ResourceList{f.GPUResources[0]: *resource.NewQuantity(int64(offer.GPUsPerNode), resource.DecimalSI)}
	n.Status.Conditions = append(n.Status.Conditions, struct{ Type, Status string }{"Ready", "True"})
	return n
}

func (f *Fleet) addNode(s *site, read *object.Node) {
	n := &Node{Node: read, ID: s.prefix + read.Name, GPUs: max(f.GPUs(read.Status.Capacity), f.GPUs(read.Status.Allocatable))}
	if n.GPUs == 0 {
		return
	}
	for _, listed := range s.Flavors {
		flavor := s.flavors[listed.Name]
		placed := !slices.ContainsFunc(flavor.Levels, func(level string) bool { return read.Labels[level] == "" })
		if flavor.queued && flavor.selects(read.Labels) && (placed || read.UID == "") {
			n.flavors = append(n.flavors, flavor)
		}
	}
	why := ""
	if replicas, _ := strconv.Atoi(read.Labels["nvidia.com/gpu.replicas"]); replicas > 1 || read.Labels["nvidia.com/mig.strategy"] == "single" && isSlice(read.Labels["nvidia.com/gpu.product"]) {
		why = "its GPUs are shared or sliced, and a slice is not a GPU"
	} else if n.flavors == nil {
		why = "it is in no flavor that a ClusterQueue offers for GPUs, or lacks a label of that flavor's topology"
	}
	if why != "" {
		f.State.LeftAlone = append(f.State.LeftAlone, model.LeftAlone{Kind: "node", ID: n.ID, Reason: why})
		return
	}
	for _, flavor := range n.flavors {
		flavor.Nodes = append(flavor.Nodes, n)
	}
	n.Unusable = n.GPUs - f.GPUs(read.Status.Allocatable)
	s.nodes, f.Nodes[n.ID] = append(s.nodes, n), n
	if read.UID != "" {
		s.hosts[cmp.Or(read.Labels[core.LabelHostname], read.Name)] = n
	}
}

// addBlocks joins the nodes that are blocked alike.
func (f *Fleet) addBlocks() {
	add := func(n *Node, b model.Block) {
		i := slices.IndexFunc(f.State.Blocks, func(o model.Block) bool { return o.Reason == b.Reason && o.GPUs == b.GPUs && o.Until.Equal(b.Until) })
		if i < 0 {
			i, f.State.Blocks = len(f.State.Blocks), append(f.State.Blocks, b)
		}
		f.State.Blocks[i].Nodes = append(f.State.Blocks[i].Nodes, n.ID)
	}
	for _, s := range f.sites {
		for _, n := range s.nodes {
			if why := n.Down(); why != "" {
				add(n, model.Block{Reason: why, Drain: true})
				continue
			}
			if unhealthy := n.GPUs - f.GPUs(n.Status.Allocatable); unhealthy > 0 {
				add(n, model.Block{Reason: "unhealthy GPUs", GPUs: unhealthy})
			}
			if n.foreign > 0 {
				add(n, model.Block{Reason: "pods outside Kueue", GPUs: min(n.foreign, n.GPUs)})
			}
			if n.leaving > 0 {
				add(n, model.Block{Reason: "pods that are stopping", GPUs: min(n.leaving, n.GPUs), Until: n.gone})
			}
		}
	}
}
