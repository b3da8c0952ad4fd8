package booking

import (
	"cmp"
	"slices"

	"dayahead/model"
)

// HeadroomNeed says how much headroom the short jobs need: whole nodes that longer jobs are kept off.
type HeadroomNeed struct {
	// Limit is the longest time limit of a short job.
	Limit model.Duration
	// Nodes is how many nodes to keep, by pool.
	Nodes map[string]int
	// Kept names the nodes that the scheduler keeps as headroom now.
	Kept []string
	// Reachable reports whether short jobs are known to run on a node.
	Reachable func(node string) bool
}

// Headroom chooses the nodes that are kept for short jobs, and books pauses for the longer jobs on them.
// It keeps no node that a waiting job cannot do without.
func (b *Board) Headroom(need HeadroomNeed) {
	h := &model.Headroom{Limit: need.Limit}
	for _, p := range b.pools {
		wanted := need.Nodes[p.Name]
		if wanted == 0 {
			continue
		}
		for _, n := range b.headroomCandidates(p, need, h) {
			if wanted == 0 {
				break
			}
			if !b.canSpare(n, h) {
				continue
			}
			n.headroom = true
			h.Nodes = append(h.Nodes, n.name)
			wanted--
			// Pause only once the scheduler keeps the node. Before that, another long job would take the paused one's place.
			if slices.Contains(need.Kept, n.name) {
				b.pauseLongJobs(n, h)
			}
		}
	}
	if h.Nodes != nil {
		slices.Sort(h.Nodes)
		b.snapshot.Headroom = h
	}
}

// pauseLongJobs books the earliest pause for each single-node job on a headroom node that is too long to belong there.
func (b *Board) pauseLongJobs(n *node, h *model.Headroom) {
	for _, j := range n.running {
		if !h.Admits(j.Job) && j.Nodes == 1 && j.firstPause < never && j.GPUs() <= b.pausableGPUs {
			b.bookPause(j, j.firstPause, "node "+n.name+" is kept for short jobs")
		}
	}
}

// headroomCandidates returns the nodes of a pool that could be headroom. Those come first that are soonest rid of long
// jobs, with a head start for the nodes that are headroom already.
func (b *Board) headroomCandidates(p *pool, need HeadroomNeed, h *model.Headroom) []*node {
	clearUntil := headroomClearLimits * (b.grid.Count(need.Limit) + 1)
	reservedSoon := func(s span) bool { return s.wholeNode && s.from < clearUntil }
	readyAt := map[*node]int{}
	var nodes []*node
	for _, n := range p.nodes {
		kept := slices.Contains(need.Kept, n.name)
		if !kept && !need.Reachable(n.name) || slices.ContainsFunc(n.blocks, reservedSoon) {
			continue
		}
		nodes = append(nodes, n)
		readyAt[n] = b.longJobsGone(n, h)
		if kept {
			readyAt[n] -= b.horizon / headroomSwitchDivisor
		}
	}
	slices.SortStableFunc(nodes, func(x, y *node) int { return cmp.Or(readyAt[x]-readyAt[y], y.freeGPUs()-x.freeGPUs()) })
	return nodes
}

// longJobsGone returns the slot by which the jobs that are too long for headroom can have left a node.
// A single-node job may be paused for that. A gang is waited for.
func (b *Board) longJobsGone(n *node, h *model.Headroom) (gone int) {
	for _, j := range n.running {
		if h.Admits(j.Job) {
			continue
		}
		leaves := j.forecastEnd
		if j.Nodes == 1 {
			leaves = min(leaves, j.firstPause+b.checkpoint)
		}
		gone = max(gone, leaves)
	}
	return gone
}

// canSpare reports whether each waiting job that could run in a node's pool still could without that node.
// For example, no node of a pool of 8 can be spared while a gang of 8 waits for it.
func (b *Board) canSpare(spared *node, h *model.Headroom) bool {
	// Jobs of one shape have the same answer, so only the first is tried.
	type shape struct {
		nodeSet      string
		nodes, racks int
	}
	tried := map[shape]bool{}
	p := spared.pool
	for i := range b.jobs {
		j := &b.jobs[i]
		s := shape{j.NodeSet, j.Nodes, j.MaxRacks}
		if j.Running != nil || tried[s] || h.Admits(j.Job) || !b.mayUse(j, spared) || b.rules.Objection(j.Job, p.Name) != "" {
			continue
		}
		tried[s] = true
		usable := nodesWhere(p.nodes, func(n *node) bool { return b.mayUse(j, n) && n.firstUnblocked() <= b.horizon })
		others := nodesWhere(usable, func(n *node) bool { return n != spared })
		if b.pickNodes(j, usable) != nil && b.pickNodes(j, others) == nil {
			return false
		}
	}
	return true
}
