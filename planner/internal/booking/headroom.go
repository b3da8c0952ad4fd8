package booking

import (
	"cmp"
	"fmt"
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
	// RanShortJob reports whether short jobs are known to run on a node.
	RanShortJob func(node string) bool
}

// Headroom chooses the nodes that are kept for short jobs, and books pauses for the longer jobs on them.
// It keeps no node that a waiting job cannot do without.
func (b *Board) Headroom(need HeadroomNeed) {
	headroom := &model.Headroom{Limit: need.Limit}
	for _, p := range b.pools {
		wanted := need.Nodes[p.Name]
		if wanted == 0 {
			continue
		}
		for _, n := range b.headroomCandidates(p, need, headroom) {
			if wanted == 0 {
				break
			}
			if !b.canSpare(n, headroom) {
				continue
			}
			n.headroom = true
			headroom.Nodes = append(headroom.Nodes, n.name)
			wanted--
			// Pause only once the scheduler keeps the node. Before that, another long job would take the paused one's place.
			if slices.Contains(need.Kept, n.name) {
				b.pauseLongJobs(n, headroom)
			}
		}
	}
	if headroom.Nodes != nil {
		slices.Sort(headroom.Nodes)
		b.snapshot.Headroom = headroom
	}
}

// pauseLongJobs books the earliest pause for each single-node job on a headroom node that is too long to belong there.
// headroom.Admits is true for a short job, and a firstPauseSlot of never means that the job may not be paused.
func (b *Board) pauseLongJobs(n *node, headroom *model.Headroom) {
	for _, j := range n.running {
		if !headroom.Admits(j.Job) && j.Nodes == 1 && j.firstPauseSlot < never && j.GPUs() <= b.pausableGPUsLeft {
			b.bookPause(j, j.firstPauseSlot, "node "+n.name+" is kept for short jobs")
		}
	}
}

// headroomCandidates returns the nodes of a pool that could be headroom, ordered by how soon their long jobs can have
// left. Nodes that are headroom already get a head start.
func (b *Board) headroomCandidates(p *pool, need HeadroomNeed, headroom *model.Headroom) []*node {
	// The reservation that keeps the headroom must meet no block of the whole node before the slot clearUntil.
	clearUntil := headroomClearLimits * (b.grid.Count(need.Limit) + 1)
	reservedSoon := func(s span) bool { return s.wholeNode && s.from < clearUntil }
	readyAt := map[*node]int{}
	var nodes []*node
	for _, n := range p.nodes {
		kept := slices.Contains(need.Kept, n.name)
		if !kept && !need.RanShortJob(n.name) || slices.ContainsFunc(n.blocks, reservedSoon) {
			continue
		}
		nodes = append(nodes, n)
		readyAt[n] = b.longJobsLeaveSlot(n, headroom)
		if kept {
			readyAt[n] -= b.horizonSlots / headroomSwitchDivisor
		}
	}
	slices.SortStableFunc(nodes, func(x, y *node) int { return cmp.Or(readyAt[x]-readyAt[y], y.freeGPUs()-x.freeGPUs()) })
	return nodes
}

// longJobsLeaveSlot returns the slot by which the jobs that are too long for headroom can have left a node.
// A single-node job may be paused for that. A gang is waited for.
func (b *Board) longJobsLeaveSlot(n *node, headroom *model.Headroom) (gone int) {
	for _, j := range n.running {
		if headroom.Admits(j.Job) {
			continue
		}
		leaves := j.forecastEndSlot
		if j.Nodes == 1 {
			leaves = min(leaves, j.firstPauseSlot+b.checkpointSlots)
		}
		gone = max(gone, leaves)
	}
	return gone
}

// canSpare reports whether each waiting job that could run in a node's pool still could without that node.
// For example, no node of a pool of 8 can be spared while a gang of 8 waits for it.
func (b *Board) canSpare(spared *node, headroom *model.Headroom) bool {
	// Jobs of one shape have the same answer, so only the first is tried.
	type shape struct {
		nodeSet, excluded string
		nodes, racks      int
		rule              model.RackRule
		// needs is empty if the pool's nodes are all alike, since the job then fits all of them.
		needs string
	}
	tried := map[shape]bool{}
	p := spared.pool
	for i := range b.jobs {
		j := &b.jobs[i]
		s := shape{nodeSet: j.NodeSet, excluded: j.Excluded, nodes: j.Nodes, racks: j.MaxRacks, rule: j.RackRules[p.Name]}
		if j.Running == nil && len(p.NodeResources) > 0 {
			s.needs = fmt.Sprint(j.Needs)
		}
		// Skip the jobs that lose nothing: running ones, short ones, and those that may not use the node or its pool anyway.
		if j.Running != nil || tried[s] || headroom.Admits(j.Job) || !b.mayUse(j, spared) || b.rules.Objection(j.Job, p.Name) != "" {
			continue
		}
		tried[s] = true
		usable := nodesWhere(p.nodes, func(n *node) bool { return b.mayUse(j, n) && n.firstUnblockedSlot() <= b.horizonSlots })
		others := nodesWhere(usable, func(n *node) bool { return n != spared })
		if b.pickNodes(j, usable) != nil && b.pickNodes(j, others) == nil {
			return false
		}
	}
	return true
}
