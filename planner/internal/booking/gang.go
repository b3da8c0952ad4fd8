package booking

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/model"
)

// Gang is a waiting job on several nodes that is to be promised a start.
type Gang struct {
	// Job is the job's index in the snapshot.
	Job int
	// PausesBelowWeight is the weight below which a running job may be paused for the gang. At 0 none may be.
	PausesBelowWeight float64
}

// gangStart is a slot and the nodes on which a gang could start then. It has no nodes if the gang cannot start.
type gangStart struct {
	slot  int
	nodes []*node
}

// Gangs books each gang, in order, at the first start that only a fault can put off: by then every job on its nodes
// has reached its time limit or has been paused. A gang keeps the nodes of its last booking unless others are ready sooner.
//
// Nodes stand idle while a gang waits for the last of them. Once some do, a further gang is booked only if all
// together leave at most mostIdle GPU-hours idle. Gangs returns what remains of mostIdle, or -1 if it left a gang out for that reason.
func (b *Board) Gangs(gangs []Gang, mostIdle float64) (idleLeft float64) {
	idle := 0.0
	skipped := false
	for _, g := range gangs {
		j := &b.jobs[g.Job]
		start := b.earliestStart(j, g.PausesBelowWeight)
		if b.gpusToPause(start) > b.pausableGPUs {
			start = b.earliestStart(j, 0)
		}
		if start.nodes == nil {
			continue
		}
		if more := b.idleBefore(start); idle == 0 || idle+more <= mostIdle {
			idle += more
			b.bookGang(j, start)
		} else {
			skipped = true
		}
	}
	if skipped {
		return -1
	}
	return mostIdle - idle
}

// earliestStart returns a gang's first sure start in any pool, if the jobs of a weight below outweighs are paused for it.
// In a tie, the pool of the gang's last booking wins.
func (b *Board) earliestStart(j *job, outweighs float64) gangStart {
	best := gangStart{slot: never}
	for _, p := range b.pools {
		// A gang that takes only parts of nodes needs none emptied, and so no booking.
		if !b.mayBook(j, p) || j.TakesIn(p.Name) < p.GPUsPerNode {
			continue
		}
		start := b.earliestStartIn(j, p, outweighs)
		samePool := j.known.Before != nil && j.known.Before.Pool == p.Name
		if start.slot < best.slot || start.slot == best.slot && samePool {
			best = start
		}
	}
	return best
}

// earliestStartIn is earliestStart for one pool. It tries each slot at which a further node becomes ready.
func (b *Board) earliestStartIn(j *job, p *pool, outweighs float64) gangStart {
	length := b.runLength(j, p)
	limit := b.grid.Count(j.Limit)
	nodes := nodesWhere(p.nodes, func(n *node) bool { return b.mayUse(j, n) })
	readyAt := map[*node]int{}
	for _, n := range nodes {
		readyAt[n] = max(b.grid.AtOrAfter(j.NotBefore), b.surelyEmptyAt(n, outweighs))
	}
	for start := 0; start < latestGangStartHorizons*b.horizon && len(nodes) >= j.Nodes; {
		var ready []*node
		next := never
		for _, n := range nodes {
			readyAt[n] = firstClearStart(slices.Concat(n.blocks, n.gangRuns), max(readyAt[n], start), length, limit)
			if readyAt[n] == start {
				ready = append(ready, n)
			} else {
				next = min(next, readyAt[n])
			}
		}
		if len(ready) >= j.Nodes {
			b.sortByCost(j, ready, start)
			if picked := b.pickNodes(j, ready); picked != nil {
				return gangStart{start, picked}
			}
		}
		start = next
	}
	return gangStart{slot: never}
}

// surelyEmptyAt returns the slot by which a node is empty whatever the run times, if the jobs of a weight below outweighs are paused.
func (b *Board) surelyEmptyAt(n *node, outweighs float64) (empty int) {
	for _, j := range n.running {
		leaves := j.surelyGone
		if j.known.Weight < outweighs {
			leaves = min(leaves, j.firstPause+b.checkpoint)
		}
		empty = max(empty, leaves)
	}
	return empty
}

// sortByCost puts first the nodes of the gang's last booking, and then those where its start pauses and idles least.
func (b *Board) sortByCost(gang *job, nodes []*node, start int) {
	cost := make(map[*node]float64, len(nodes))
	for _, n := range nodes {
		cost[n] = idleGPUHourCost * b.idleOn(n, start)
		for _, j := range n.running {
			if j.likelyGone > start {
				// A job that is wider than the gang is paused whole, although the gang needs only a part of its nodes.
				excess := max(1, float64(j.Nodes)/float64(gang.Nodes))
				cost[n] += (pausedGPUBaseCost + j.known.Weight) * float64(j.TakesIn(n.pool.Name)) * excess
			}
		}
		if gang.known.Before != nil && slices.Contains(gang.known.Before.Nodes, n.name) {
			cost[n] -= sameNodeBonus
		}
	}
	slices.SortStableFunc(nodes, func(x, y *node) int { return cmp.Compare(cost[x], cost[y]) })
}

// idleOn returns the GPU-hours of a node that its running jobs are forecast to leave unused until a slot.
func (b *Board) idleOn(n *node, until int) float64 {
	gpuSlots := n.pool.GPUsPerNode * until
	for _, j := range n.running {
		gpuSlots -= j.TakesIn(n.pool.Name) * min(until, j.likelyGone)
	}
	return b.grid.Hours(max(0, gpuSlots))
}

// idleBefore returns the GPU-hours that a gang's nodes are forecast to stand idle until its start.
func (b *Board) idleBefore(start gangStart) (hours float64) {
	for _, n := range start.nodes {
		hours += b.idleOn(n, start.slot)
	}
	return hours
}

// jobsInTheWay returns the running jobs that may still be on the gang's nodes at its start, unless they are paused.
func (s gangStart) jobsInTheWay() (jobs []*job) {
	for _, n := range s.nodes {
		for _, j := range n.running {
			if j.surelyGone > s.slot && !slices.Contains(jobs, j) {
				jobs = append(jobs, j)
			}
		}
	}
	return jobs
}

// gpusToPause returns what a gang's start would take of the spending limit on pauses.
func (b *Board) gpusToPause(start gangStart) (gpus int) {
	for _, j := range start.jobsInTheWay() {
		if j.Booked == nil {
			gpus += j.GPUs()
		}
	}
	return gpus
}

// bookGang books a gang's start, and the pauses that make room for it.
func (b *Board) bookGang(gang *job, start gangStart) {
	p := start.nodes[0].pool
	at := b.grid.Time(start.slot)
	for _, j := range start.jobsInTheWay() {
		b.bookPause(j, start.slot-b.checkpoint, fmt.Sprintf("its nodes are booked for job %s from %s", gang.ID, formatTime(at)))
	}
	gang.Booked = &model.Booking{
		Start: at, Pool: p.Name, Nodes: sortedNames(start.nodes),
		Reason: fmt.Sprintf("its %d nodes are booked from %s, when the jobs on them have ended or may be paused", gang.Nodes, formatTime(at)),
	}
	b.capsUsed.Add(gang.Job)
	run := span{from: start.slot, until: b.latestEnd(gang, start), gpus: p.GPUsPerNode, wholeNode: true, gang: gang}
	for _, n := range start.nodes {
		n.gangRuns = append(n.gangRuns, run)
	}
}

// latestEnd returns the slot at which a gang ends by its time limit, or by its forecast if that is later.
// A job that comes after the gang must not count on an earlier end.
func (b *Board) latestEnd(gang *job, start gangStart) int {
	return start.slot + max(b.runLength(gang, start.nodes[0].pool), b.grid.Count(gang.Limit))
}
