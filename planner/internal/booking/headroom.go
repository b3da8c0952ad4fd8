package booking

import (
	"cmp"
	"slices"

	"dayahead/model"
)

// Lane is what short jobs need of the fleet.
type Lane struct {
	Limit model.Duration
	// Nodes is how many to keep, by pool. Kept are those that are kept now.
	Nodes map[string]int
	Kept  []string
	// Reachable reports whether short jobs are known to run on a node.
	Reachable func(node string) bool
}

// Headroom chooses the nodes that are kept for short jobs, and has the longer ones leave them. It keeps none that
// a waiting job cannot do without.
func (b *Board) Headroom(lane Lane) {
	h := &model.Headroom{Limit: lane.Limit}
	for _, p := range b.pools {
		if lane.Nodes[p.Name] == 0 {
			continue
		}
		left := lane.Nodes[p.Name]
		for _, n := range b.laneCandidates(p, lane, h) {
			if left == 0 {
				break
			}
			if !b.canSpare(n, h) {
				continue
			}
			n.headroom, h.Nodes, left = true, append(h.Nodes, n.name), left-1
			// Until the fence stands, another long job would take the place of one that is paused.
			if slices.Contains(lane.Kept, n.name) {
				b.vacate(n, h)
			}
		}
	}
	if h.Nodes != nil {
		slices.Sort(h.Nodes)
		b.snapshot.Headroom = h
	}
}

func (b *Board) vacate(n *node, h *model.Headroom) {
	for _, j := range n.holders {
		if !h.Admits(j.Job) && j.Nodes == 1 && j.firstPause < never && j.GPUs() <= b.pausesLeft {
			b.pause(j, j.firstPause, "node "+n.name+" is kept for short jobs")
		}
	}
}

// laneCandidates puts first the nodes that are kept already, then those that are empty soonest.
func (b *Board) laneCandidates(p *pool, lane Lane, h *model.Headroom) []*node {
	cost := map[*node]int{}
	var nodes []*node
	for _, n := range p.nodes {
		kept := slices.Contains(lane.Kept, n.name)
		// The window lies ahead by a little more than the limit, and must meet no other reservation.
		if !kept && !lane.Reachable(n.name) || slices.ContainsFunc(n.blocks, func(s span) bool { return s.whole && s.from < 4*(b.slots(lane.Limit)+1) }) {
			continue
		}
		for _, holder := range n.holders {
			if leaves := holder.ends; !h.Admits(holder.Job) {
				if holder.Nodes == 1 {
					leaves = min(leaves, holder.firstPause+b.checkpoint)
				}
				cost[n] = max(cost[n], leaves)
			}
		}
		// A kept node that a long job has got onto is given up only for one that is clearly better.
		if nodes = append(nodes, n); kept {
			cost[n] -= b.horizon / 8
		}
	}
	slices.SortStableFunc(nodes, func(x, y *node) int { return cmp.Or(cost[x]-cost[y], y.free()-x.free()) })
	return nodes
}

// canSpare reports whether each waiting job that could ever run with a node still could without it.
func (b *Board) canSpare(spared *node, h *model.Headroom) bool {
	type shape struct {
		nodeSet      string
		nodes, racks int
	}
	tried, p := map[shape]bool{}, spared.pool
	for i := range b.jobs {
		j := &b.jobs[i]
		s := shape{j.NodeSet, j.Nodes, j.MaxRacks}
		if j.Running != nil || tried[s] || h.Admits(j.Job) || !b.open(j, spared) || b.rules.Objection(j.Job, p.Name) != "" {
			continue
		}
		tried[s] = true
		usable := slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool {
			return !b.open(j, n) || clearOf(n.blocks, 0, 1, 0) > b.horizon
		})
		if b.pick(j, usable) != nil && b.pick(j, slices.DeleteFunc(usable, func(n *node) bool { return n == spared })) == nil {
			return false
		}
	}
	return true
}
