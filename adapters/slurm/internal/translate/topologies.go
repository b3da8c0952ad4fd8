package translate

import (
	"cmp"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
)

// The racks of nodes that no topology places.
const (
	// onlyRack holds all nodes if there is no topology.
	onlyRack = "all"
	// unplacedRack holds the nodes that the topology does not list.
	unplacedRack = "unplaced"
)

// strictness lists the kinds of topology from the one that binds a job least to the one that binds it most. The model gives
// a node one rack, so a node that is in several topologies gets its rack from the strictest.
var strictness = []notation.TopologyKind{notation.Tree, notation.Toruses, notation.Rings, notation.Blocks}

// readTopologies gives each partition its topology, and each model node its rack and its fabric.
func (t *translator) readTopologies() {
	ownPlaces := map[string]string{}
	for _, h := range t.hosts {
		if h.Topology != "" {
			ownPlaces[h.Name] = h.Topology
		}
	}
	all := make([]*notation.Topology, len(t.Topologies))
	for i, topology := range t.Topologies {
		all[i] = new(topology.WithPlaces(ownPlaces))
	}
	t.defaultTopology = t.chooseDefault(all)
	for _, p := range t.partitions {
		p.topology = t.topologyNamed(p.Topology, all)
	}
	t.assignRacks()
}

// chooseDefault returns the topology of the partitions that name none. If the partitions were not read, any of them
// may name another. So a topology with racks is then preferred to a flat one.
func (t *translator) chooseDefault(all []*notation.Topology) *notation.Topology {
	if len(all) == 0 {
		return &notation.Topology{}
	}
	if len(all) == 1 || len(t.Partitions) > 0 {
		return all[0]
	}
	chosen := all[max(0, slices.IndexFunc(all, func(topology *notation.Topology) bool { return len(topology.Racks) > 0 }))]
	t.warn("there are %d topologies, and no partitions were given to say which uses which; all are taken to use %s",
		len(all), chosen.Name)
	return chosen
}

// topologyNamed returns the topology for a partition's Topology=name, or one of kind Unknown if none has that name.
//
// Only topology.yaml gives names. A topology that was read in another form has none, and goes by "default". It is also taken
// for name if every partition with GPUs has Topology=name, since it can then hardly be another.
func (t *translator) topologyNamed(name string, all []*notation.Topology) *notation.Topology {
	if name == "" || len(all) == 0 {
		return t.defaultTopology
	}
	if i := slices.IndexFunc(all, func(topology *notation.Topology) bool { return cmp.Or(topology.Name, "default") == name }); i >= 0 {
		return all[i]
	}
	namedByAll := true
	for queue := range t.state.Queues {
		namedByAll = namedByAll && t.partitions[queue].Topology == name
	}
	if namedByAll && all[0].Name == "" {
		return all[0]
	}
	return &notation.Topology{Name: name, Kind: notation.Unknown}
}

// topologyOf returns the topology by which Slurm places the jobs of a partition.
func (t *translator) topologyOf(partition string) *notation.Topology {
	if p := t.partitions[partition]; p != nil {
		return p.topology
	}
	return t.defaultTopology
}

// topologiesOn returns the topologies of a host's partitions, the strictest first.
func (t *translator) topologiesOn(h *host) (found []*notation.Topology) {
	for _, p := range t.partitions {
		if p.members[h] && !slices.Contains(found, p.topology) {
			found = append(found, p.topology)
		}
	}
	if found == nil {
		return []*notation.Topology{t.defaultTopology}
	}
	slices.SortFunc(found, func(a, b *notation.Topology) int {
		return cmp.Or(slices.Index(strictness, b.Kind)-slices.Index(strictness, a.Kind), cmp.Compare(a.Name, b.Name))
	})
	return found
}

// assignRacks gives each model node its rack. The node also gets a fabric, which is the top switch above it, if every job
// that may have the node must stay under one top switch.
func (t *translator) assignRacks() {
	modelNodes := modelNodesOf(t.hosts)
	sources := map[*notation.Topology]bool{}
	unplaced := 0
	for _, node := range modelNodes {
		topologies := t.topologiesOn(node.host)
		i := slices.IndexFunc(topologies, func(topology *notation.Topology) bool { return topology.RackOf[node.host.Name] != "" })
		switch {
		case i >= 0:
			node.rackedBy = topologies[i]
			node.rack = node.rackedBy.RackOf[node.host.Name]
			sources[node.rackedBy] = true
		case len(topologies[0].RackOf) > 0:
			node.rack = unplacedRack
			unplaced++
		default:
			node.rack = onlyRack
		}
		if len(topologies) == 1 && !t.treeIsOptional() {
			node.fabric = topologies[0].FabricOf[node.host.Name]
		}
	}
	// Two topologies may use the same name for different racks.
	for _, node := range modelNodes {
		if len(sources) > 1 && node.rackedBy != nil && node.rackedBy.Name != "" {
			node.rack = node.rackedBy.Name + ":" + node.rack
		}
	}
	if unplaced > 0 {
		t.warn("the topology lacks %d of the GPU nodes; they count as one rack, %q", unplaced, unplacedRack)
	}
}

// treeIsOptional reports whether only jobs with --switches are placed by a tree.
func (t *translator) treeIsOptional() bool {
	return strings.Contains(strings.ToLower(t.Policy.Settings["TopologyParam"]), "topooptional")
}
