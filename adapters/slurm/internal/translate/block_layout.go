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
	// A rule counts only racks. So each area is as many of the smaller blocks as the gang may span, side by side.
	step := smaller / sizes[0]
	var runs [][]notation.Rack
	for _, larger := range g.largerBlocks(g.size) {
		for first := 0; first == 0 || first+(mostSmaller-1)*step < len(larger); first += step {
			runs = append(runs, larger[first:min(first+mostSmaller*step, len(larger))])
		}
	}
	layout.areas = g.nodesIn(runs)
	return layout, nil
}

// layOutInSegments puts each segment in one block. Under --consolidate-segments, those are all in one larger block.
func (g gang) layOutInSegments() (gangLayout, error) {
	layout := gangLayout{nodes: g.nodes}
	largest := 0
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

// largerBlocks returns the blocks of the smallest enforced size that is enough for so many nodes, each as its base
// blocks. If no size is enough, the whole topology is one such block.
func (g gang) largerBlocks(nodes int) [][]notation.Rack {
	sizes := g.topology.BlockSizes
	i := slices.IndexFunc(sizes, func(size int) bool { return size >= nodes })
	if i < 0 {
		return [][]notation.Rack{g.topology.Racks}
	}
	return slices.Collect(slices.Chunk(g.topology.Racks, sizes[i]/sizes[0]))
}

// nodesIn returns the gang's nodes in each run of blocks.
func (g gang) nodesIn(runs [][]notation.Rack) [][]*modelNode {
	nodesOn := nodesByHost(g.nodes)
	areas := make([][]*modelNode, len(runs))
	for i, run := range runs {
		for _, block := range run {
			areas[i] = append(areas[i], nodesOn.of(block.Nodes)...)
		}
	}
	return areas
}
