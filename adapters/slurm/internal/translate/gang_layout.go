package translate

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/excerpt"
	"dayahead/model"
)

// gang is a job that is to be laid out in one pool, by one topology.
type gang struct {
	record.Locality
	topology *notation.Topology
	// size is how many nodes it needs, and nodes are those of the pool that fit it.
	size  int
	nodes []*modelNode
	// mixedRacks names the racks that have nodes of several pools. It is set only if the gang wants whole blocks.
	mixedRacks map[string]bool
	// oneRack says that its constraint keeps it in one rack.
	oneRack bool
	// treeIgnored says that Slurm places it without regard to a tree, as under TopoOptional if it has no --switches.
	// topologyUnread says that no topology was read, though the cluster may have one.
	treeIgnored, topologyUnread bool
}

// gangLayout is how a gang may lie in one pool: on any of nodes that meet rule, all within one area if there are areas.
// Slurm accepts every such choice of nodes, and may accept others too.
type gangLayout struct {
	nodes []*modelNode
	rule  model.RackRule
	// areas are subsets of nodes, which may overlap, such as those under each top switch. The gang must lie wholly within
	// one of them, which a RackRule cannot say; see chooseAreas. areas is nil if there is no such choice to make.
	areas [][]*modelNode
	// unreservable says that Dayahead must make no reservation for the gang, since Slurm might not start it on the reserved
	// nodes: the gang needs whole blocks, or may have segments that the plan does not follow.
	unreservable bool
}

// layOut returns how the gang may lie. An error is the reason why it cannot be planned in the pool.
func (g gang) layOut() (gangLayout, error) {
	if g.Segment >= g.size {
		g.Segment = 0 // Slurm ignores it.
	}
	layout, err := g.layOutByKind()
	if err != nil {
		return gangLayout{}, err
	}
	if g.oneRack {
		layout.rule.MaxRacks = 1
	}
	areas := layout.areas
	if areas == nil {
		areas = [][]*modelNode{layout.nodes}
	}
	areas = slices.DeleteFunc(areas, func(area []*modelNode) bool { return !holdsGang(area, g.size, layout.rule) })
	if len(areas) == 0 {
		return gangLayout{}, fmt.Errorf("the %s topology has no place for its %d nodes among those of one pool that it may use",
			g.topology.Kind, g.size)
	}
	inArea := map[*modelNode]bool{}
	for _, node := range slices.Concat(areas...) {
		inArea[node] = true
	}
	layout.nodes = keepNodes(g.nodes, func(node *modelNode) bool { return inArea[node] })
	layout.areas = nil
	if len(areas) > 1 {
		layout.areas = areas
	}
	return layout, nil
}

// layOutByKind applies the rules of the topology's plugin. The areas that it returns may be too small for the gang.
func (g gang) layOutByKind() (gangLayout, error) {
	kind := g.topology.Kind
	anyWay := gangLayout{nodes: g.nodes}
	// placed are the nodes that the topology lists.
	placed := keepNodes(g.nodes, func(node *modelNode) bool { return g.topology.RackOf[node.host.Name] != "" })
	switch {
	case g.topologyUnread:
		anyWay.unreservable = g.Segment > 0 || g.WholeBlocks
		return anyWay, nil
	case kind == notation.Flat, g.size == 1 && !g.WholeBlocks:
		return anyWay, nil
	case kind == notation.Unknown:
		return anyWay, fmt.Errorf(`its partition has the topology %s, which is not known; give topology.yaml or the output of "scontrol show topoconf"`,
			excerpt.Of(g.topology.Name))
	case kind == notation.Tree:
		return g.layOutInTree(), nil
	// Slurm gives a gang only listed nodes or only unlisted ones. Here only the unlisted ones are enough.
	case len(placed) < g.size && len(g.nodes)-len(placed) >= g.size:
		return gangLayout{nodes: keepNodes(g.nodes, func(node *modelNode) bool { return !slices.Contains(placed, node) })}, nil
	case kind == notation.Toruses:
		return anyWay, errors.New("Slurm places it as a box within a torus, which the plan does not model") //nolint:staticcheck // A name.
	case g.Segment > 0 && g.size%g.Segment != 0:
		return anyWay, fmt.Errorf("its %d nodes do not divide into segments of %d, so Slurm cannot start it", g.size, g.Segment)
	}
	// The plan can keep other jobs out of a rack only within one pool, so a gang that wants whole blocks gets no mixed rack.
	g.nodes = keepNodes(placed, func(node *modelNode) bool { return !g.mixedRacks[g.topology.RackOf[node.host.Name]] })
	if len(g.nodes) < g.size && len(placed) >= g.size {
		return anyWay, errors.New("it asks for whole blocks, and those have nodes of several pools")
	}
	if (g.Segment > 0 || g.WholeBlocks) && !g.hasOwnRacks() {
		return anyWay, errors.New("it asks for segments or whole blocks, and its nodes are planned by the racks of another topology")
	}
	layOut := g.layOutInBlocks
	if kind == notation.Rings {
		layOut = g.layOutInRings
	}
	layout, err := layOut()
	layout.rule.WholeRacks = g.WholeBlocks
	// A reservation keeps no job off the rest of a block.
	layout.unreservable = layout.unreservable || g.WholeBlocks
	return layout, err
}

// hasOwnRacks reports whether the state's racks for the gang's nodes come from the gang's own topology. Only then can a
// RackRule express that topology's rules. It is false for a gang in a tree if its nodes are also in blocks, since a node
// has one rack in the state, and the blocks go first.
func (g gang) hasOwnRacks() bool {
	return !slices.ContainsFunc(g.nodes, func(node *modelNode) bool {
		return node.rackedBy != g.topology && g.topology.RackOf[node.host.Name] != ""
	})
}

// layOutInTree keeps the gang under one top switch, and under at most --switches leaf switches. If that is too few to hold
// it, Slurm drops the option after a wait, so the limit is raised to the fewest that do: with --switches=1 and 4 nodes
// under each leaf, a gang of 6 may span 2.
func (g gang) layOutInTree() gangLayout {
	layout := gangLayout{nodes: g.nodes}
	if g.treeIgnored {
		return layout
	}
	layout.areas = groupNodes(g.nodes, g.topology.FabricOf)
	if g.Switches == 0 {
		return layout
	}
	if g.hasOwnRacks() {
		layout.rule.MaxRacks = g.Switches
		holds := func(area []*modelNode) bool { return holdsGang(area, g.size, layout.rule) }
		for layout.rule.MaxRacks < g.size && !slices.ContainsFunc(layout.areas, holds) {
			layout.rule.MaxRacks++
		}
		return layout
	}
	// The state's racks are not the leaf switches, so no rule can count those. Keep the gang under one leaf if one is
	// large enough, which meets any --switches.
	leaves := groupNodes(g.nodes, g.topology.RackOf)
	if slices.ContainsFunc(leaves, func(leaf []*modelNode) bool { return len(leaf) >= g.size }) {
		layout.areas = leaves
	}
	return layout
}

// layOutInRings gives the gang neighbouring nodes of one ring. Each of several segments needs a ring of its own.
func (g gang) layOutInRings() (gangLayout, error) {
	layout := gangLayout{nodes: g.nodes}
	largestRing := 0
	for _, ring := range g.topology.Racks {
		largestRing = max(largestRing, len(ring.Nodes))
	}
	switch {
	case g.Segment > 0 && g.Segment < largestRing:
		return layout, fmt.Errorf("each segment needs %d neighbouring nodes in a ring of its own, which the plan does not model", g.Segment)
	case g.Segment > 0:
		layout.rule.Segment = g.Segment
		return layout, nil
	case g.size == 1:
		return layout, nil
	case g.size == largestRing && g.hasOwnRacks():
		layout.rule.MaxRacks = 1
		return layout, nil
	}
	nodesOn := nodesByHost(g.nodes)
	layout.areas = [][]*modelNode{}
	for _, ring := range g.topology.Racks {
		if len(ring.Nodes) < g.size {
			continue
		}
		twice := slices.Concat(ring.Nodes, ring.Nodes) // A gang may wrap round the ring's end.
		for first := range ring.Nodes {
			layout.areas = append(layout.areas, nodesOn.of(twice[first:first+g.size]))
		}
	}
	return layout, nil
}

// holdsGang reports whether nodes, if all were free, would have room for a gang of size nodes under rule.
func holdsGang(nodes []*modelNode, size int, rule model.RackRule) bool {
	for i, rack := range byRack(nodes) {
		if rule.MaxRacks == 0 || i < rule.MaxRacks {
			size -= rule.Usable(len(rack))
		}
	}
	return size <= 0
}

// groupNodes groups nodes by the name that groupOf gives their hosts, in the order of those names.
func groupNodes(nodes []*modelNode, groupOf map[string]string) (groups [][]*modelNode) {
	byName := map[string][]*modelNode{}
	for _, node := range nodes {
		byName[groupOf[node.host.Name]] = append(byName[groupOf[node.host.Name]], node)
	}
	for _, name := range slices.SortedFunc(maps.Keys(byName), compareNames) {
		groups = append(groups, byName[name])
	}
	return groups
}

// hostIndex has nodes of one pool by the names of their hosts.
type hostIndex map[string]*modelNode

func nodesByHost(nodes []*modelNode) hostIndex {
	index := make(hostIndex, len(nodes))
	for _, node := range nodes {
		index[node.host.Name] = node
	}
	return index
}

// of returns the nodes that the index has on the named hosts.
func (index hostIndex) of(hosts []string) (nodes []*modelNode) {
	for _, name := range hosts {
		if node := index[name]; node != nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
