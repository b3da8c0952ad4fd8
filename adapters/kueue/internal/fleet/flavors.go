package fleet

import (
	"slices"

	core "k8s.io/api/core/v1"

	"dayahead/adapters/kueue/internal/object"
)

// Flavor is a ResourceFlavor with its GPU nodes.
type Flavor struct {
	*object.Flavor
	// Levels are the node labels of the flavor's topology, the widest first. They are nil if it has no topology.
	Levels []string
	Nodes  []*Node
	// Rented says that the flavor's quota is in the rent Cohort, whose quota Dayahead raises to rent GPUs.
	Rented bool
	// inClusterQueue says that some ClusterQueue lists the flavor for GPUs.
	inClusterQueue bool
}

// AssignsNodes reports whether Kueue chooses a job's nodes, and not only its flavor. It does if the topology goes
// down to the hostname.
func (f *Flavor) AssignsNodes() bool { return slices.Contains(f.Levels, core.LabelHostname) }

// RackLabel returns the topology's narrowest level that is wider than a node, or "".
func (f *Flavor) RackLabel() string {
	for _, level := range slices.Backward(f.Levels) {
		if level != core.LabelHostname {
			return level
		}
	}
	return ""
}

// selects reports whether a node with the given labels belongs to the flavor.
func (f *Flavor) selects(labels map[string]string) bool {
	for key, want := range f.Spec.NodeLabels {
		if value, ok := labels[key]; !ok || value != want {
			return false
		}
	}
	return true
}

// addFlavors indexes a site's flavors, each with the levels of its topology.
func (f *Fleet) addFlavors(s *site) {
	s.flavors = map[string]*Flavor{}
	for _, listed := range s.Flavors {
		flavor := &Flavor{Flavor: listed}
		for _, topology := range s.Topologies {
			// Only the topology that the flavor names gives it levels.
			for i := 0; topology.Name == listed.Spec.TopologyName && i < len(topology.Spec.Levels); i++ {
				flavor.Levels = append(flavor.Levels, topology.Spec.Levels[i].NodeLabel)
			}
		}
		s.flavors[listed.Name] = flavor
	}
}
