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

	"dayahead/adapters/kueue/internal/dra"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/internal/mig"
	"dayahead/model"
)

// Node is a node with GPUs.
type Node struct {
	*object.Node
	// ID is the node's name in the state. On a MultiKueue worker that is "worker/name".
	ID string
	// GPUs includes the unhealthy ones.
	GPUs int
	Pool *Pool
	// Unusable counts the GPUs that are unhealthy, or taken by pods outside Kueue.
	Unusable int

	// flavors are those that the node belongs to. Once the pools are formed, the one with most labels is first.
	flavors []*Flavor
	// gpusByName has how many of its GPUs a pod can get by each resource name, and unhealthy how many it cannot.
	gpusByName map[core.ResourceName]int
	unhealthy  int
	// devices is what it offers through DRA. onlyByDRA says that no device plugin offers its GPUs too.
	devices   dra.Node
	onlyByDRA bool
	// size is what it has for jobs beside GPUs: its allocatable resources, less those of DaemonSets. It is nil for a
	// stand-in of which only the GPUs are known.
	size model.Resources
	// outsideKueue and stopping are taken by pods that have no Workload: those that stay, and those that are being
	// deleted. The latter are expected to free their GPUs at gpusFreeAt, and the rest at allFreeAt.
	outsideKueue, stopping share
	gpusFreeAt, allFreeAt  time.Time
	// used is taken by the jobs that have been read so far.
	used share
}

// The reasons of the blocks and occupants for pods that have no Workload.
const (
	reasonOutsideKueue = "pods outside Kueue"
	reasonStopping     = "pods that are stopping"
)

// isStandIn reports whether the node is one that an autoscaler has yet to add.
func (n *Node) isStandIn() bool { return n.UID == "" }

// readNode returns a node with its GPUs and its size. Unhealthy GPUs count: they show as a block, and do not change
// what kind of node this is.
func (f *Fleet) readNode(s *site, kubeNode *object.Node) *Node {
	n := &Node{Node: kubeNode, ID: s.prefix + kubeNode.Name, gpusByName: map[core.ResourceName]int{}}
	for _, name := range f.GPUResources {
		n.gpusByName[name] = max(gpuCount(n.Status.Capacity[name]), gpuCount(n.Status.Allocatable[name]))
		n.GPUs += n.gpusByName[name]
	}
	n.unhealthy = n.GPUs - f.GPUs(n.Status.Allocatable)
	if !n.isStandIn() {
		n.size = f.besideGPUs(n.Status.Allocatable)
		f.addDevices(s, n)
	}
	return n
}

// addNodes adds a site's GPU nodes. On the home cluster, whose worker name is empty, it also adds stand-ins for the
// nodes that an autoscaler would add. It does so until each flavor has as many nodes as its offer in the configuration.
func (f *Fleet) addNodes(s *site) {
	s.hosts = map[string]*Node{}
	for _, kubeNode := range s.Nodes {
		f.addNode(s, kubeNode)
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

// futureNode returns a stand-in for a node that an autoscaler would add. It has no UID, which tells it from a real
// node.
func (f *Fleet) futureNode(flavor *Flavor, offer Offer, number int) *object.Node {
	n := new(object.Node)
	if len(flavor.Nodes) > 0 {
		n.Labels = flavor.Nodes[0].Labels // So that it joins the pool of those that are there.
	} else {
		n.Labels = flavor.Spec.NodeLabels
	}
	n.Name = fmt.Sprintf("%s(%d)", flavor.Name, number)
	n.Spec.Taints = flavor.Spec.NodeTaints
	gpus := resource.NewQuantity(int64(offer.GPUsPerNode), resource.DecimalSI)
	n.Status.Allocatable = core.ResourceList{f.GPUResources[0]: *gpus}
	n.Status.Conditions = append(n.Status.Conditions, struct{ Type, Status string }{"Ready", "True"})
	return n
}

// addNode adds a node to its flavors and to the site, if it has GPUs. A node whose GPUs Kueue cannot give out whole
// is left alone.
func (f *Fleet) addNode(s *site, kubeNode *object.Node) {
	n := f.readNode(s, kubeNode)
	if n.GPUs == 0 {
		return
	}
	for _, listed := range s.Flavors {
		flavor := s.flavors[listed.Name]
		hasTopologyLabels := !slices.ContainsFunc(flavor.Levels, func(level string) bool {
			return kubeNode.Labels[level] == ""
		})
		// A stand-in need not have the labels of the topology.
		if flavor.inClusterQueue && flavor.selects(kubeNode.Labels) && (hasTopologyLabels || n.isStandIn()) {
			n.flavors = append(n.flavors, flavor)
		}
	}
	why := ""
	replicas, _ := strconv.Atoi(kubeNode.Labels["nvidia.com/gpu.replicas"])
	sliced := kubeNode.Labels["nvidia.com/mig.strategy"] == "single" && mig.IsSlice(kubeNode.Labels["nvidia.com/gpu.product"])
	if replicas > 1 || sliced || n.devices.Shared {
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
	n.Unusable = n.unhealthy
	s.nodes = append(s.nodes, n)
	f.Nodes[n.ID] = n
	if !n.isStandIn() {
		s.hosts[cmp.Or(kubeNode.Labels[core.LabelHostname], kubeNode.Name)] = n
	}
}

// addBlocks adds to the state the nodes and GPUs that no job can get. Nodes with the same reason, count and end share
// one block.
func (f *Fleet) addBlocks() {
	add := func(n *Node, b model.Block) {
		i := slices.IndexFunc(f.State.Blocks, func(o model.Block) bool {
			return o.Reason == b.Reason && o.GPUs == b.GPUs && o.Until.Equal(b.Until)
		})
		if i < 0 {
			i = len(f.State.Blocks)
			f.State.Blocks = append(f.State.Blocks, b)
		}
		f.State.Blocks[i].Nodes = append(f.State.Blocks[i].Nodes, n.ID)
	}
	for _, s := range f.sites {
		for _, n := range s.nodes {
			if why := n.DownReason(); why != "" {
				// Drain asks that the jobs on the node be paused as soon as they may be.
				add(n, model.Block{Reason: why, Drain: true})
				continue
			}
			if n.unhealthy > 0 {
				add(n, model.Block{Reason: "unhealthy GPUs", GPUs: n.unhealthy})
			}
			if n.outsideKueue.gpus > 0 {
				add(n, model.Block{Reason: reasonOutsideKueue, GPUs: min(n.outsideKueue.gpus, n.GPUs), InUse: true})
			}
			if n.stopping.gpus > 0 {
				add(n, model.Block{Reason: reasonStopping, GPUs: min(n.stopping.gpus, n.GPUs), InUse: true, Until: n.gpusFreeAt})
			}
		}
	}
}
