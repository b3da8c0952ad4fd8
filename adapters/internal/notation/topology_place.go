package notation

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// WithPlaces returns a copy of the topology in which each node is in the rack that the node's own Topology field names.
// The node is added to that rack or moved there, and a rack that is new is added too.
//
// fields has the Topology field by the node's name. "nvl:block1,ib:spine:leaf1" puts a node into block1 of the topology
// nvl, and under leaf1 of the topology ib. The nameless topology of topology.conf is called "default" there. A topology
// that is neither a tree nor of blocks is returned as it is.
func (t Topology) WithPlaces(fields map[string]string) Topology {
	if len(fields) == 0 || t.Kind != Tree && t.Kind != Blocks {
		return t
	}
	t.RackOf = maps.Clone(t.RackOf)
	t.FabricOf = maps.Clone(t.FabricOf)
	// A node that joins a known leaf switch gets the top switch of that leaf's nodes. If those differ, it gets the first
	// by name, so that the order of the map does not matter.
	fabricOfRack := map[string]string{}
	for node, fabric := range t.FabricOf {
		if known := fabricOfRack[t.RackOf[node]]; known == "" || fabric < known {
			fabricOfRack[t.RackOf[node]] = fabric
		}
	}
	added := map[string][]string{} // by rack
	for _, node := range slices.Sorted(maps.Keys(fields)) {
		for place := range strings.SplitSeq(fields[node], ",") {
			// The path is the topology's name, any switches from the top down, and the rack.
			path := strings.Split(place, ":")
			rack := path[len(path)-1]
			if len(path) < 2 || path[0] != cmp.Or(t.Name, "default") || rack == "" {
				continue
			}
			t.RackOf[node] = rack
			added[rack] = append(added[rack], node)
			if t.Kind == Tree {
				t.FabricOf[node] = cmp.Or(fabricOfRack[rack], path[1])
			}
		}
	}
	t.Racks = slices.Clone(t.Racks)
	for i, rack := range t.Racks {
		staying := slices.DeleteFunc(slices.Clone(rack.Nodes), func(node string) bool {
			return t.RackOf[node] != rack.Name || slices.Contains(added[rack.Name], node)
		})
		t.Racks[i].Nodes = slices.Concat(staying, added[rack.Name])
		delete(added, rack.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(added)) {
		t.Racks = append(t.Racks, Rack{name, added[name]})
	}
	return t
}
