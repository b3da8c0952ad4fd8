package booking

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/model"
)

// Gang is a waiting job that is to get a start.
type Gang struct {
	// Job is its index in the snapshot.
	Job int
	// Outweighs is the weight below which a job is paused for it.
	Outweighs float64
}

// offer is a start that a gang could have.
type offer struct {
	start int
	nodes []*node
}

// Gangs books each gang, in order, at the first start that nothing but a fault can put off: the jobs on its
// nodes have reached their time limits by then, or are paused. A gang keeps its nodes unless others are ready sooner.
// After the first, gangs are booked only while all of them leave at most so many GPU-hours idle.
// It returns how many of those are left, or less than none if a gang went without for lack of them.
func (b *Board) Gangs(gangs []Gang, mostIdle float64) (idleLeft float64) {
	idle, skipped := 0.0, false
	for _, g := range gangs {
		j := &b.jobs[g.Job]
		best := b.bestOffer(j, g.Outweighs)
		if b.pausedFor(best) > b.pausesLeft {
			best = b.bestOffer(j, 0)
		}
		switch more := b.idleBefore(best); {
		case best.nodes == nil:
		case idle == 0 || idle+more <= mostIdle:
			idle += more
			b.bookGang(j, best)
		default:
			skipped = true
		}
	}
	if skipped {
		return -1
	}
	return mostIdle - idle
}

func (b *Board) bestOffer(j *job, outweighs float64) offer {
	best := offer{start: never}
	for _, p := range b.pools {
		// A gang that takes parts of nodes needs none emptied.
		if !b.mayStart(j, p) || j.TakesIn(p.Name) < p.GPUsPerNode {
			continue
		}
		o := b.firstOffer(j, p, outweighs)
		if kept := j.known.Before != nil && j.known.Before.Pool == p.Name; o.start < best.start || o.start == best.start && kept {
			best = o
		}
	}
	return best
}

func (b *Board) firstOffer(j *job, p *pool, outweighs float64) offer {
	length, limit := b.length(j, p), b.slots(j.Limit)
	ready := map[*node]int{}
	var nodes []*node
	for _, n := range p.nodes {
		if b.open(j, n) {
			nodes, ready[n] = append(nodes, n), max(b.slotAt(j.NotBefore), b.emptyAt(n, outweighs))
		}
	}
	// A start that is months away is no promise: it is the end of a block that has no known one.
	for start := 0; start < 60*b.horizon && len(nodes) >= j.Nodes; {
		var candidates []*node
		next := never
		for _, n := range nodes {
			ready[n] = clearOf(slices.Concat(n.blocks, n.booked), max(ready[n], start), length, limit)
			if ready[n] == start {
				candidates = append(candidates, n)
			} else {
				next = min(next, ready[n])
			}
		}
		if len(candidates) >= j.Nodes {
			b.sortByHarm(j, candidates, start)
			if picked := b.pick(j, candidates); picked != nil {
				return offer{start, picked}
			}
		}
		start = next
	}
	return offer{start: never}
}

// emptyAt returns when a node can be empty for sure, if the jobs that weigh less than some weight are paused.
func (b *Board) emptyAt(n *node, outweighs float64) (slot int) {
	for _, h := range n.holders {
		leaves := h.surely
		if h.known.Weight < outweighs {
			leaves = min(leaves, h.firstPause+b.checkpoint)
		}
		slot = max(slot, leaves)
	}
	return slot
}

// sortByHarm puts first the nodes that the gang had, then those where least is paused or left idle.
func (b *Board) sortByHarm(j *job, nodes []*node, start int) {
	// An idle GPU-hour does less harm than a pause, since other work mostly fills it.
	const idleShare, kept = 0.1, 1e6
	harm := make(map[*node]float64, len(nodes))
	for _, n := range nodes {
		harm[n] = idleShare * b.idleOn(n, start)
		for _, h := range n.holders {
			if h.frees > start {
				// A job is paused whole, even for a part of its nodes.
				harm[n] += (0.2 + h.known.Weight) * float64(h.TakesIn(n.pool.Name)) * max(1, float64(h.Nodes)/float64(j.Nodes))
			}
		}
		if j.known.Before != nil && slices.Contains(j.known.Before.Nodes, n.name) {
			harm[n] -= kept
		}
	}
	slices.SortStableFunc(nodes, func(x, y *node) int { return cmp.Compare(harm[x], harm[y]) })
}

func (b *Board) idleOn(n *node, start int) float64 {
	slots := n.pool.GPUsPerNode * start
	for _, h := range n.holders {
		slots -= h.TakesIn(n.pool.Name) * min(start, h.frees)
	}
	return b.hours(max(0, slots))
}

func (b *Board) idleBefore(o offer) (hours float64) {
	for _, n := range o.nodes {
		hours += b.idleOn(n, o.start)
	}
	return hours
}

// victims returns the jobs that may still be on an offer's nodes at its start.
func (o offer) victims() (victims []*job) {
	for _, n := range o.nodes {
		for _, h := range n.holders {
			if h.surely > o.start && !slices.Contains(victims, h) {
				victims = append(victims, h)
			}
		}
	}
	return victims
}

func (b *Board) pausedFor(o offer) (gpus int) {
	for _, h := range o.victims() {
		if h.Booked == nil {
			gpus += h.GPUs()
		}
	}
	return gpus
}

func (b *Board) bookGang(j *job, o offer) {
	p, start := o.nodes[0].pool, b.time(o.start)
	for _, h := range o.victims() {
		b.pause(h, o.start-b.checkpoint, fmt.Sprintf("its nodes are booked for job %s from %s", j.ID, clock(start)))
	}
	j.Booked = &model.Booking{
		Start: start, Pool: p.Name, Nodes: namesOf(o.nodes),
		Reason: fmt.Sprintf("its %d nodes are booked from %s, when the jobs on them have ended or may be paused", j.Nodes, clock(start)),
	}
	b.useCaps(j)
	// A later gang must not count on this one's forecast.
	until := o.start + max(b.length(j, p), b.slots(j.Limit))
	for _, n := range o.nodes {
		n.booked = append(n.booked, span{from: o.start, until: until, gpus: p.GPUsPerNode, whole: true, job: j})
	}
}
