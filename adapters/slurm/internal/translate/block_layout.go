package translate

import (
	"fmt"
	"slices"

	"dayahead/adapters/internal/notation"
)

// layOutInBlocks applies the rules of topology/block to a gang without segments. Blocks are joined, in their order,
// into the larger blocks of BlockSizes. The gang must lie in one block of the smallest size that is enough for it, and
// there in as few blocks of the next smaller size as could hold it. With BlockSizes=4,16, a gang of 6 takes two
// blocks of 4 from among the first four, or from among the next four.
func (g gang) layOutInBlocks() (gangLayout, error) {
	if g.Segment > 0 {
		return g.layOutInSegments()
	}
	sizes := g.topology.BlockSizes
	// smaller is the largest size of block that is too small for the gang, or the base size if none is. The gang may
	// span mostSmaller blocks of that size. In the example above, they are 4 and 2.
	smaller := sizes[0]
	for _, size := range sizes {
		if size < g.size {
			smaller = size
		}
	}
	mostSmaller := divideUp(g.size, smaller)
	// Within one block, the gang meets any --segment that Slurm does not show. Across blocks it may not.
	layout := gangLayout{nodes: g.nodes, unreservable: g.SegmentUnknown && mostSmaller > 1}
	if smaller == sizes[0] && g.hasOwnRacks() {
		layout.rule.MaxRacks = mostSmaller
		if mostSmaller > 1 {
			layout.areas = g.nodesIn(g.largerBlocks(g.size))
		}
		return layout, nil
	}
	// Here the smaller blocks are not the state's racks, so MaxRacks cannot count them. Instead, each row of mostSmaller
	// neighbouring ones within a larger block becomes an area. step is the number of base blocks in a smaller block.
	step := smaller / sizes[0]
	var groups [][]notation.Rack
	for _, larger := range g.largerBlocks(g.size) {
		for first := 0; first == 0 || first+(mostSmaller-1)*step < len(larger); first += step {
			groups = append(groups, larger[first:min(first+mostSmaller*step, len(larger))])
		}
	}
	layout.areas = g.nodesIn(groups)
	return layout, nil
}

// layOutInSegments puts each segment in one block. Under --consolidate-segments, those are all in one larger block.
func (g gang) layOutInSegments() (gangLayout, error) {
	layout := gangLayout{nodes: g.nodes}
	largest := 0 // The most nodes that the gang may use in one block.
	if len(g.nodes) > 0 {
		largest = len(byRack(g.nodes)[0])
	}
	base := g.topology.BlockSizes[0]
	switch {
	case g.Segment > largest && g.Segment > base:
		return layout, fmt.Errorf("its segments of %d nodes each span several blocks, which the plan does not model", g.Segment)
	case g.SpreadSegments && 2*g.Segment <= largest:
		return layout, fmt.Errorf("--spread-segments keeps its segments of %d nodes from sharing a block, which the plan does not model",
			g.Segment)
	}
	if g.Segment > 1 {
		layout.rule.Segment = g.Segment
	}
	if g.ConsolidateSegments {
		span := g.size
		if g.SpreadSegments { // Each segment then counts as whole blocks.
			span = g.size / g.Segment * divideUp(g.Segment, base) * base
		}
		layout.areas = g.nodesIn(g.largerBlocks(span))
	}
	return layout, nil
}

// largerBlocks divides the topology into blocks of the smallest of BlockSizes that holds a number of nodes, and returns
// each as its list of base blocks. With BlockSizes=4,16 and 6 nodes, each list has four. If no size is enough, there is one
// list, with all base blocks.
func (g gang) largerBlocks(nodes int) [][]notation.Rack {
	sizes := g.topology.BlockSizes
	i := slices.IndexFunc(sizes, func(size int) bool { return size >= nodes })
	if i < 0 {
		return [][]notation.Rack{g.topology.Racks}
	}
	return slices.Collect(slices.Chunk(g.topology.Racks, sizes[i]/sizes[0]))
}

// nodesIn returns an area for each group of base blocks: those of g.nodes that are in the group.
func (g gang) nodesIn(groups [][]notation.Rack) [][]*modelNode {
	nodesOn := nodesByHost(g.nodes)
	areas := make([][]*modelNode, len(groups))
	for i, group := range groups {
		for _, block := range group {
			areas[i] = append(areas[i], nodesOn.of(block.Nodes)...)
		}
	}
	return areas
}
