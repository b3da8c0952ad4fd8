package translate

import (
	"cmp"
	"maps"
	"slices"

	"dayahead/model"
)

// chooseAreas narrows the node set of each gang that must lie within one of several areas. An area is a set of nodes on
// which Slurm could place the whole gang. With BlockSizes=4,8, a gang of 6 has one area in the first two blocks, another in
// the next two, and so on. The model has no rule for "either area", so in each pool the gang is planned in the area that is
// free for it first, as backfill would plan it. The gangs choose in the order of the queue.
func (t *translator) chooseAreas() {
	var gangs []*model.Observed
	for i := range t.state.Jobs {
		o := &t.state.Jobs[i]
		if _, ok := t.layoutsOf(o); ok && o.LeftAlone == "" && o.NodeSet != "" {
			gangs = append(gangs, o)
		}
	}
	if gangs == nil {
		return
	}
	slices.SortStableFunc(gangs, func(a, b *model.Observed) int {
		return cmp.Or(cmp.Compare(b.Tier, a.Tier), cmp.Compare(b.Priority, a.Priority))
	})
	busy := t.newBusyTimes()
	for _, o := range gangs {
		f, _ := t.layoutsOf(o)
		dropped := map[string]bool{}
		for _, pool := range slices.Sorted(maps.Keys(f.racks.layouts)) {
			if layout := f.racks.layouts[pool]; layout.areas != nil {
				for _, node := range layout.nodes {
					dropped[node.name] = true
				}
				for _, name := range t.chooseArea(o, layout, busy) {
					delete(dropped, name)
				}
			}
		}
		if len(dropped) > 0 {
			allowed := slices.DeleteFunc(slices.Clone(f.allowed), func(name string) bool { return dropped[name] })
			o.NodeSet = t.nodeSet(fit{allowed: allowed, setName: f.setName + " in one part of the topology"})
		}
	}
}

// chooseArea returns the names of the nodes in the area that a gang is planned in, for the pool of layout. It chooses by
// the first of these rules that applies:
//   - Of the areas that have the nodes on which the gang runs, or on which Slurm expects it, the one that is free first.
//   - If the gang runs in this pool but in no area, just the nodes that it has.
//   - Of all areas, the one that is free first.
//
// The nodes that a waiting gang would get are marked as taken in busy, for the gangs that choose later.
func (t *translator) chooseArea(o *model.Observed, layout gangLayout, busy busyTimes) []string {
	given := slices.Clone(o.ExpectedNodes)
	for _, hold := range o.Holds {
		given = append(given, hold.Node)
	}
	areas := slices.DeleteFunc(slices.Clone(layout.areas), func(area []*modelNode) bool {
		return len(keepNodes(area, func(node *modelNode) bool { return slices.Contains(given, node.name) })) < o.Nodes
	})
	runsInPool := len(o.Holds) > 0 && slices.ContainsFunc(layout.nodes, func(node *modelNode) bool { return node.name == given[0] })
	switch {
	case len(areas) == 0 && runsInPool:
		return given
	case len(areas) == 0:
		areas = layout.areas
	}
	var chosen []*modelNode
	var first gangStart
	for _, area := range areas {
		if start := busy.firstStart(o, area, layout.rule); chosen == nil || start.at.Before(first.at) {
			chosen = area
			first = start
		}
	}
	if o.Phase == model.PhaseWaiting {
		busy.take(o, first)
	}
	return nodeNames(chosen)
}
