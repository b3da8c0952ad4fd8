package sim

import "slices"

// timeline is the future as a scheduler expects it in one round of scheduling: the running jobs until their expected
// ends, and the bookings made so far. Each node has its part of it in Node.steps, which is built only when the round
// needs that node.
type timeline struct {
	// round counts the rounds, and so tells whether a node's steps are out of date.
	round int
	now   int64
	// The rest is scratch space, kept to avoid allocations.
	candidates  []candidate
	chosen      []*Node
	starts      []int64
	laterStarts []int64
	byRack      []int
}

// step says how many GPUs of a node are free from a time until the next step.
type step struct {
	at   int64
	free int
}

// Slot is the nodes on which a job could run, and the time for which it would hold them.
type Slot struct {
	Pool       *Pool
	Nodes      []*Node
	Start, End int64
}

// request is what a job asks of a pool: nodes with so many GPUs each, in at most so many racks (zero for any), for
// length seconds. limit is the job's time limit, which reservations go by.
type request struct {
	nodes, gpus, racks int
	length, limit      int64
	partition          *partition
}

// newRound begins a round of scheduling, with no bookings.
func (c *Cluster) newRound() {
	c.timeline.round++
	c.timeline.now = c.now
	for _, p := range c.pools {
		p.failedRequests = p.failedRequests[:0]
	}
}

// stepsOf returns a node's free GPUs over time. The first call in a round builds the steps from the jobs on the node.
func (tl *timeline) stepsOf(n *Node) []step {
	if n.stepsRound == tl.round {
		return n.steps
	}
	n.stepsRound = tl.round
	n.steps = append(n.steps[:0], step{tl.now, n.free})
	// A job that is past its expected end is expected to end in the next second.
	for _, h := range n.Holders {
		for i := n.splitAt(max(h.expectedEnd, tl.now+1)); i < len(n.steps); i++ {
			n.steps[i].free += h.GPUsPerNode
		}
	}
	return n.steps
}

// splitAt returns the index of the node's step that begins at a time. If there is none, it splits a step in two.
func (n *Node) splitAt(at int64) int {
	i := len(n.steps)
	for n.steps[i-1].at > at {
		i--
	}
	if n.steps[i-1].at == at {
		return i - 1
	}
	n.steps = slices.Insert(n.steps, i, step{at, n.steps[i-1].free})
	return i
}

// occupy marks GPUs of some nodes as used for a time. For a booking it first builds each node's steps. For a job that
// starts now it skips the nodes without steps, since steps that are built later will include the job.
func (tl *timeline) occupy(nodes []*Node, gpus int, from, until int64, booking bool) {
	for _, n := range nodes {
		if !booking && n.stepsRound != tl.round {
			continue
		}
		tl.stepsOf(n)
		first := n.splitAt(from)
		for i := range n.splitAt(max(until, from+1)) - first {
			n.steps[first+i].free -= gpus
		}
	}
}

// firstStart returns the first time, at or after from, at which a node has a job's GPUs free for length seconds and
// no reservation is in the way. It returns Never if the node is down, or the job may not use it.
func (tl *timeline) firstStart(n *Node, t *Ticket, from, length int64) int64 {
	if n.down || !t.mayUse(n) {
		return Never
	}
	steps := tl.stepsOf(n)
	for {
		for i, s := range steps {
			if s.at >= from+length {
				break
			}
			// The last step has the whole node free, so a step that is too full is never the last.
			if s.free < t.GPUsPerNode {
				from = max(from, steps[i+1].at)
			}
		}
		unreserved := n.nextUnreservedStart(t, from)
		if unreserved == from {
			return from
		}
		from = unreserved
	}
}

// nextUnreservedStart returns start if a job that starts on the node then would reach, within its time limit, neither
// inference nor another job's reservation. Otherwise it returns a later start, which the caller must check again.
// Inference is work outside the queue, for which the node is reserved at known times.
func (n *Node) nextUnreservedStart(t *Ticket, start int64) int64 {
	length := t.limit + n.pool.bootTime
	for _, s := range n.inference {
		if s.from >= start+length {
			break
		}
		// A job that is longer than every gap between two spans of inference must wait for the last span.
		if length > n.longestInferenceGap {
			start = max(start, n.inferenceEnd)
			break
		}
		start = max(start, s.until)
	}
	// Other reservations do not bind a job whose own reservation has this node and may overlap them.
	if len(n.reservations) == 0 || t.reservation != nil && t.reservation.Overlap && n.reservedFor(t) {
		return start
	}
	for _, r := range n.reservations {
		if r != t.reservation && r.from < start+length {
			start = max(start, r.until)
		}
	}
	return start
}

// reservedFor reports whether the node is part of a job's own reservation.
func (n *Node) reservedFor(t *Ticket) bool {
	return t.reservation != nil && slices.Contains(n.reservations, t.reservation)
}

// fitNow returns nodes of a pool on which a job can run for length seconds from now, or nil. The next search
// overwrites the result.
func (tl *timeline) fitNow(t *Ticket, p *Pool, length int64) []*Node {
	if !p.hasFree(t) {
		return nil
	}
	demand := request{t.Nodes, t.GPUsPerNode, t.MaxRacks, length, t.limit, t.partition}
	// Once a request has failed, any larger one fails too in this round, unless its job has reserved nodes.
	if t.reservation == nil && slices.ContainsFunc(p.failedRequests, demand.atLeast) {
		return nil
	}
	tl.candidates = tl.candidates[:0]
	for _, n := range p.Nodes {
		if n.free < t.GPUsPerNode || !t.mayUse(n) || n.nextUnreservedStart(t, tl.now) != tl.now {
			continue
		}
		// A node without steps has no bookings in this round, so the GPUs that are free now stay free.
		if n.stepsRound != tl.round || tl.firstStart(n, t, tl.now, length) == tl.now {
			tl.candidates = append(tl.candidates, candidate{n, n.free})
		}
	}
	nodes := tl.choose(t, p)
	if nodes == nil && t.reservation == nil {
		p.failedRequests = append(p.failedRequests, demand)
	}
	return nodes
}

// atLeast reports whether r is at least as hard to meet as other in every respect. Fewer racks are harder.
func (r request) atLeast(other request) bool {
	return r.nodes >= other.nodes && r.gpus >= other.gpus && r.length >= other.length && r.limit >= other.limit &&
		(other.racks == 0 || r.racks != 0 && r.racks <= other.racks) &&
		(other.partition == nil || r.partition == other.partition)
}

// earliest finds a job's first slot of length seconds in a pool, among those that start in [from, before).
func (tl *timeline) earliest(t *Ticket, p *Pool, from, before, length int64) (Slot, bool) {
	// starts has the first possible start on each node. at jumps forward until enough nodes have their start there.
	tl.starts = append(tl.starts[:0], make([]int64, len(p.Nodes))...)
	for at, first := from, true; at < before; first = false {
		tl.candidates, tl.laterStarts = tl.candidates[:0], tl.laterStarts[:0]
		for i, n := range p.Nodes {
			if first || tl.starts[i] < at {
				tl.starts[i] = tl.firstStart(n, t, at, length)
			}
			if tl.starts[i] == at {
				tl.candidates = append(tl.candidates, candidate{n, n.freeAt(at)})
			} else if tl.starts[i] < before {
				tl.laterStarts = append(tl.laterStarts, tl.starts[i])
			}
		}
		if nodes := tl.choose(t, p); nodes != nil {
			return Slot{Pool: p, Nodes: slices.Clone(nodes), Start: at, End: at + length}, true
		}
		// No start can work before enough further nodes have room.
		lacking := max(1, t.Nodes-len(tl.candidates))
		switch {
		case lacking > len(tl.laterStarts):
			return Slot{}, false
		case lacking == 1:
			at = slices.Min(tl.laterStarts)
		default:
			slices.Sort(tl.laterStarts)
			at = tl.laterStarts[lacking-1]
		}
	}
	return Slot{}, false
}

// freeAt returns the node's free GPUs at a time. Its steps must have been built in this round.
func (n *Node) freeAt(at int64) int {
	i := len(n.steps) - 1
	for n.steps[i].at > at {
		i--
	}
	return n.steps[i].free
}
