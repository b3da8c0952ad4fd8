package notation

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// WithPlaces returns the topology with the nodes added or moved that name their own place in it. fields has each
// node's Topology field, such as "nvl:block1,ib:spine:leaf1", in which topology.conf goes by the name "default". Only
// places in a tree or a block are read.
func (t Topology) WithPlaces(fields map[string]string) Topology {
	if len(fields) == 0 || t.Kind != Tree && t.Kind != Blocks {
		return t
	}
	t.RackOf = maps.Clone(t.RackOf)
	t.FabricOf = maps.Clone(t.FabricOf)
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
