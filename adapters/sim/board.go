package sim

import "slices"

// board is the future as a scheduler expects it in one round: running jobs until their expected
// ends, and the bookings made so far. A node's row is drawn only when the round needs it.
type board struct {
	round int
	now   int64
	// The rest is scratch space.
	candidates []candidate
	chosen     []*Node
	starts     []int64
	sorted     []int64
	byRack     []int
}

// step says how many GPUs of a node are free from a time until the next step.
type step struct {
	at   int64
	free int
}

// Slot is room for a job.
type Slot struct {
	Pool       *Pool
	Nodes      []*Node
	Start, End int64
}

// miss is a demand that found no room. No larger one will in the same round.
type miss struct {
	nodes, gpus, racks int
	length, limit      int64
}

// newRound forgets all bookings.
func (c *Cluster) newRound() {
	c.board.round++
	c.board.now = c.now
	for _, p := range c.pools {
		p.misses = p.misses[:0]
	}
}

func (b *board) row(n *Node) []step {
	if n.drawn == b.round {
		return n.steps
	}
	n.drawn, n.steps = b.round, append(n.steps[:0], step{b.now, n.free})
	for _, h := range n.Holders {
		for i := n.split(max(h.until, b.now+1)); i < len(n.steps); i++ {
			n.steps[i].free += h.GPUsPerNode
		}
	}
	return n.steps
}

// split returns the index of the step that begins at a time, and makes one if need be.
func (n *Node) split(at int64) int {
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

// take marks GPUs as used. A booking must draw the rows; a job that starts is in any row drawn later.
func (b *board) take(nodes []*Node, gpus int, from, until int64, booking bool) {
	for _, n := range nodes {
		if !booking && n.drawn != b.round {
			continue
		}
		b.row(n)
		first := n.split(from)
		for i := range n.split(max(until, from+1)) - first {
			n.steps[first+i].free -= gpus
		}
	}
}

// firstStart returns the first time, from a given one, at which a node has room for a job's run.
func (b *board) firstStart(n *Node, t *Ticket, from, length int64) int64 {
	if n.down || n.size < t.GPUsPerNode {
		return Never
	}
	steps := b.row(n)
	for {
		for i, s := range steps {
			if s.at >= from+length {
				break
			}
			// The last step has the whole node free, so one that is too full has a successor.
			if s.free < t.GPUsPerNode {
				from = max(from, steps[i+1].at)
			}
		}
		open := n.pastFences(t, from)
		if open == from {
			return from
		}
		from = open
	}
}

// pastFences returns the given start if the job's time limit then reaches no reservation on the
// node, and otherwise a later start to try.
func (n *Node) pastFences(t *Ticket, start int64) int64 {
	length := t.limit + n.pool.lead
	for _, s := range n.inference {
		if s.from >= start+length {
			break
		}
		if length > n.longestGap {
			start = max(start, n.lastInference)
			break
		}
		start = max(start, s.until)
	}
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

func (n *Node) reservedFor(t *Ticket) bool {
	return t.reservation != nil && slices.Contains(n.reservations, t.reservation)
}

// fitNow finds nodes on which a job can start at once. They are good until the next search.
func (b *board) fitNow(t *Ticket, p *Pool, length int64) []*Node {
	if !p.hasFree(t) {
		return nil
	}
	demand := miss{t.Nodes, t.GPUsPerNode, t.MaxRacks, length, t.limit}
	if t.reservation == nil && slices.ContainsFunc(p.misses, demand.exceeds) {
		return nil
	}
	b.candidates = b.candidates[:0]
	for _, n := range p.Nodes {
		if n.free < t.GPUsPerNode || n.pastFences(t, b.now) != b.now {
			continue
		}
		if n.drawn != b.round || b.firstStart(n, t, b.now, length) == b.now {
			b.candidates = append(b.candidates, candidate{n, n.free})
		}
	}
	nodes := b.choose(t, p)
	if nodes == nil && t.reservation == nil {
		p.misses = append(p.misses, demand)
	}
	return nodes
}

func (m miss) exceeds(o miss) bool {
	return m.nodes >= o.nodes && m.gpus >= o.gpus && m.length >= o.length && m.limit >= o.limit &&
		(o.racks == 0 || m.racks != 0 && m.racks <= o.racks)
}

// earliest finds a job's first slot in a pool that starts in [from, before).
func (b *board) earliest(t *Ticket, p *Pool, from, before, length int64) (Slot, bool) {
	b.starts = append(b.starts[:0], make([]int64, len(p.Nodes))...)
	for at, first := from, true; at < before; first = false {
		b.candidates, b.sorted = b.candidates[:0], b.sorted[:0]
		for i, n := range p.Nodes {
			if first || b.starts[i] < at {
				b.starts[i] = b.firstStart(n, t, at, length)
			}
			if b.starts[i] == at {
				b.candidates = append(b.candidates, candidate{n, n.freeAt(at)})
			} else if b.starts[i] < before {
				b.sorted = append(b.sorted, b.starts[i])
			}
		}
		if nodes := b.choose(t, p); nodes != nil {
			return Slot{Pool: p, Nodes: slices.Clone(nodes), Start: at, End: at + length}, true
		}
		// No start can work before enough further nodes have room.
		switch short := max(1, t.Nodes-len(b.candidates)); {
		case short > len(b.sorted):
			return Slot{}, false
		case short == 1:
			at = slices.Min(b.sorted)
		default:
			slices.Sort(b.sorted)
			at = b.sorted[short-1]
		}
	}
	return Slot{}, false
}

func (n *Node) freeAt(at int64) int {
	i := len(n.steps) - 1
	for n.steps[i].at > at {
		i--
	}
	return n.steps[i].free
}
