package translate

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"dayahead/model"
)

// freeTimes says from when nodes are free, going by time limits. A node that it lacks is free now.
type freeTimes map[string]time.Time

// chooseAreas narrows the node set of each gang that must lie within one of several areas, such as the larger blocks
// of a block topology. The model has no such rule, so the gang is planned in the area that is free for it first, as
// backfill would plan it. The gangs choose in the order of the queue.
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
	free := t.freeTimes()
	for _, o := range gangs {
		f, _ := t.layoutsOf(o)
		dropped := map[string]bool{}
		for _, pool := range slices.Sorted(maps.Keys(f.racks.layouts)) {
			if layout := f.racks.layouts[pool]; layout.areas != nil {
				for _, node := range layout.nodes {
					dropped[node.name] = true
				}
				for _, name := range t.chooseArea(o, layout, free) {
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

// chooseArea returns the names of the nodes in the area that a gang is planned in. A running gang keeps the area that
// it is in, and a waiting one that in which Slurm expects it. The nodes that a waiting gang would get are then no
// longer free.
func (t *translator) chooseArea(o *model.Observed, layout gangLayout, free freeTimes) []string {
	given := o.ExpectedNodes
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
	var chosen, taken []*modelNode
	for _, area := range areas {
		nodes := free.soonest(area, o.Nodes, layout.rule)
		if chosen == nil || free.whenAll(nodes).Before(free.whenAll(taken)) {
			chosen = area
			taken = nodes
		}
	}
	if o.Phase == model.PhaseWaiting {
		start := slices.MaxFunc([]time.Time{free.whenAll(taken), o.NotBefore, t.Now}, time.Time.Compare)
		for _, node := range taken {
			free[node.name] = start.Add(limitOrYear(o))
		}
	}
	return nodeNames(chosen)
}

// freeTimes returns until when the running jobs and the blocks that have begun hold each node.
func (t *translator) freeTimes() freeTimes {
	free := freeTimes{}
	hold := func(node string, until time.Time) {
		if until.After(t.Now) && until.After(free[node]) {
			free[node] = until
		}
	}
	for i := range t.state.Jobs {
		if o := &t.state.Jobs[i]; o.Phase == model.PhaseRunning {
			for _, held := range o.Holds {
				hold(held.Node, o.Started.Add(limitOrYear(o)))
			}
		}
	}
	for _, block := range t.state.Blocks {
		if !block.From.After(t.Now) {
			for _, node := range block.Nodes {
				hold(node, cmp.Or(block.Until, t.Now.AddDate(10, 0, 0)))
			}
		}
	}
	return free
}

// soonest returns the nodes of an area that are free first, in that order, and no more of them than it takes to hold
// the gang.
func (free freeTimes) soonest(area []*modelNode, size int, rule model.RackRule) []*modelNode {
	nodes := slices.SortedStableFunc(slices.Values(area), func(a, b *modelNode) int { return free[a.name].Compare(free[b.name]) })
	return nodes[:sort.Search(len(nodes), func(count int) bool { return holdsGang(nodes[:count], size, rule) })]
}

// whenAll returns when the nodes that soonest returned are all free.
func (free freeTimes) whenAll(nodes []*modelNode) time.Time { return free[nodes[len(nodes)-1].name] }

// limitOrYear returns a job's time limit. Like backfill, it takes a year for a job without one.
func limitOrYear(o *model.Observed) time.Duration { return cmp.Or(o.Limit, 365*24*time.Hour) }
