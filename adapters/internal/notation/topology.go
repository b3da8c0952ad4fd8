package notation

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dayahead/internal/excerpt"
	"dayahead/internal/hostlist"
)

// TopologyKind is the plugin that places jobs in a topology.
type TopologyKind string

// The kinds of topology. A flat one has no racks. Nor has an unknown one, of which only the name can be read.
const (
	Flat    TopologyKind = ""
	Tree    TopologyKind = "tree"
	Blocks  TopologyKind = "block"
	Rings   TopologyKind = "ring"
	Toruses TopologyKind = "torus3d"
	Unknown TopologyKind = "unknown"
)

// Topology says which nodes are close to each other. A rack is a leaf switch, a block, a ring or a torus. The zero
// value is flat.
type Topology struct {
	// Name is empty unless the topology is one of a topology.yaml.
	Name string
	Kind TopologyKind
	// Racks are in Slurm's order, by which neighbouring blocks form larger ones.
	Racks []Rack
	// RackOf gives the name of each node's rack.
	RackOf map[string]string
	// FabricOf gives the top switch above each node of a tree. No job spans two of those.
	FabricOf map[string]string
	// BlockSizes are the nodes of a base block and of each larger block that Slurm enforces, in rising order.
	BlockSizes []int
}

// Rack is a leaf switch, a block, a ring or a torus, with its nodes in their order.
type Rack struct {
	Name  string
	Nodes []string
}

// topologySource is a topology as a file gives it.
type topologySource struct {
	name       string
	kind       TopologyKind
	entries    []topologyEntry
	blockSizes []int
}

// topologyEntry is a switch, a block, a ring or a torus, as a file gives it.
type topologyEntry struct {
	// nodes and children are host lists. The children are the switches below a switch.
	name, nodes, children string
	// position names the line or entry, for errors.
	position string
}

// yamlTopology matches the key "topology:", which only the YAML form has.
var yamlTopology = regexp.MustCompile(`(?m)^[\s\-\[{]*"?topology"?\s*:`)

// ParseTopologies reads topology.conf, topology.yaml, or the output of "scontrol show topology" or "show topoconf".
// It returns at least one topology. The first is the cluster's default.
func ParseTopologies(text string) ([]Topology, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	parse := parseTopologyConf
	if yamlTopology.MatchString(text) {
		parse = parseTopologyYAML
	}
	sources, err := parse(text)
	if err != nil {
		return nil, err
	}
	topologies := make([]Topology, max(1, len(sources)))
	nameCount := 0
	for i, source := range sources {
		if topologies[i], err = source.build(&nameCount); err != nil {
			return nil, err
		}
	}
	return topologies, nil
}

// build expands the host lists, and adds the number of their names to nameCount. A node that is listed in several
// racks counts in the first. A switch that is listed under several counts under the one with the most children.
func (s topologySource) build(nameCount *int) (Topology, error) {
	t := Topology{Name: s.name, Kind: s.kind, RackOf: map[string]string{}}
	parent := map[string]string{}
	childCount := map[string]int{}
	for _, entry := range s.entries {
		nodes, errNodes := hostlist.Expand(entry.nodes)
		children, errChildren := hostlist.Expand(entry.children)
		if err := errors.Join(errNodes, errChildren); err != nil {
			return Topology{}, fmt.Errorf("%s: %w", entry.position, err)
		}
		*nameCount += len(nodes) + len(children)
		if *nameCount > maxTopologyNames {
			return Topology{}, fmt.Errorf("%s: the host lists up to here have more than %d names",
				entry.position, maxTopologyNames)
		}
		childCount[entry.name] = len(children)
		for _, child := range children {
			if parent[child] == "" || len(children) > childCount[parent[child]] {
				parent[child] = entry.name
			}
		}
		if len(children) > 0 {
			continue // scontrol repeats the nodes of the switches below
		}
		t.Racks = append(t.Racks, Rack{entry.name, nodes})
		for _, node := range nodes {
			t.RackOf[node] = cmp.Or(t.RackOf[node], entry.name)
		}
	}
	var err error
	switch s.kind {
	case Tree:
		t.FabricOf, err = s.fabrics(t.Racks, parent)
	case Blocks:
		t.BlockSizes, err = s.enforcedSizes(t.Racks)
	case Flat, Rings, Toruses, Unknown:
	}
	return t, err
}

// fabrics returns the top switch above each node. A leaf switch without a parent is its own top. A node that is
// under several tops gets the one with the most nodes.
func (s topologySource) fabrics(leaves []Rack, parent map[string]string) (map[string]string, error) {
	topOf := map[string]string{}
	for _, entry := range s.entries {
		top := entry.name
		for steps := 0; parent[top] != ""; steps++ {
			if steps == maxSwitchLevels {
				return nil, fmt.Errorf("%s: switch %s is below a loop of switches, or more than %d levels",
					entry.position, excerpt.Of(entry.name), maxSwitchLevels)
			}
			top = parent[top]
		}
		topOf[entry.name] = top
	}
	nodesUnder := map[string]int{}
	for _, leaf := range leaves {
		nodesUnder[topOf[leaf.Name]] += len(leaf.Nodes)
	}
	fabricOf := map[string]string{}
	for _, leaf := range leaves {
		top := topOf[leaf.Name]
		for _, node := range leaf.Nodes {
			if nodesUnder[top] > nodesUnder[fabricOf[node]] {
				fabricOf[node] = top
			}
		}
	}
	return fabricOf, nil
}

// enforcedSizes returns the sizes of blocks that Slurm enforces. If the file states none, a base block is as large as
// the first block with nodes, and every doubling of that is enforced.
func (s topologySource) enforcedSizes(blocks []Rack) ([]int, error) {
	sizes := slices.Compact(slices.Sorted(slices.Values(s.blockSizes)))
	if len(sizes) == 0 {
		base := 1
		if i := slices.IndexFunc(blocks, func(block Rack) bool { return len(block.Nodes) > 0 }); i >= 0 {
			base = len(blocks[i].Nodes)
		}
		for joined := 1; joined == 1 || joined < 2*len(blocks); joined *= 2 {
			sizes = append(sizes, base*joined)
		}
		return sizes, nil
	}
	for _, size := range sizes {
		if size <= 0 || size > maxTopologyNames || size%sizes[0] != 0 || !isPowerOfTwo(size/sizes[0]) {
			return nil, fmt.Errorf("the block size %d cannot be: each is the first, %d, times a power of two, from 1 to %d",
				size, sizes[0], maxTopologyNames)
		}
	}
	return sizes, nil
}

func isPowerOfTwo(n int) bool { return n&(n-1) == 0 }
