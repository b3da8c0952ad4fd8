package placement

import "slices"

// Timeline is the future as a scheduler expects it in one round of scheduling: the running jobs until their expected
// ends, and the bookings made so far. Each node has its part of it, which is built only when the round needs that node.
// The zero value is ready for NewRound.
type Timeline struct {
	// Effort counts the nodes that searches have looked at. It measures their work the same way on any machine.
	Effort int

	// round counts the rounds, and so tells whether a node's steps are out of date.
	round int
	now   int64
	// The rest is scratch space, kept to avoid allocations.
	candidates   []candidate
	chosen       []*Node
	starts       []int64
	sortedStarts []int64
	byRack       []int
	ranks        []int64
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

// NewRound begins a round of scheduling, with no bookings.
func (tl *Timeline) NewRound(now int64) {
	tl.round++
	tl.now = now
}

// Start gives a gang its nodes now. until is when the scheduler expects them back.
func (tl *Timeline) Start(g *Gang, nodes []*Node, until int64) {
	g.ExpectedEnd = until
	for _, n := range nodes {
		gpus := g.In(n.Pool).GPUsPerNode
		// Steps that are built later in this round will include the job.
		if n.stepsRound == tl.round {
			n.occupy(gpus, tl.now, tl.freedAt(g))
		}
		n.Hold(g, gpus, g.Needs)
	}
}

// Book keeps a slot for a gang during this round.
func (tl *Timeline) Book(g *Gang, s Slot) {
	for _, n := range s.Nodes {
		tl.stepsOf(n)
		n.occupy(g.In(n.Pool).GPUsPerNode, s.Start, s.End)
	}
}

// ExpectSooner says in the middle of a round that a running job will end before its ExpectedEnd.
func (tl *Timeline) ExpectSooner(g *Gang, end int64) {
	for _, n := range g.held {
		tl.stepsOf(n)
	}
	before := tl.freedAt(g)
	g.ExpectedEnd = end
	if tl.freedAt(g) >= before {
		return
	}
	for _, n := range g.held {
		n.occupy(-g.In(n.Pool).GPUsPerNode, tl.freedAt(g), before)
		n.Pool.failed = nil // A request that has failed may now fit.
	}
}

// FreeAt returns how many GPUs of a node are free of jobs and bookings at a time.
func (tl *Timeline) FreeAt(n *Node, at int64) int {
	steps := tl.stepsOf(n)
	i := len(steps) - 1
	for steps[i].at > at {
		i--
	}
	return steps[i].free
}

// freedAt returns from when bookings may count on a running job's GPUs. That is the next second for a job that is past
// its expected end. It also is for a preemptible job, since the jobs that are booked first may preempt it.
func (tl *Timeline) freedAt(g *Gang) int64 {
	if g.PreemptibleAs != 0 {
		return tl.now + 1
	}
	return max(g.ExpectedEnd, tl.now+1)
}

// stepsOf returns a node's free GPUs over time. The first call in a round builds the steps from the jobs on the node.
func (tl *Timeline) stepsOf(n *Node) []step {
	if n.stepsRound == tl.round {
		return n.steps
	}
	n.stepsRound = tl.round
	n.steps = append(n.steps[:0], step{tl.now, n.free})
	for _, h := range n.holds {
		for i := n.splitAt(tl.freedAt(h.gang)); i < len(n.steps); i++ {
			n.steps[i].free += h.gpus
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

// occupy marks GPUs as used for a time in the node's steps, which must have been built in this round.
func (n *Node) occupy(gpus int, from, until int64) {
	first := n.splitAt(from)
	for i := range n.splitAt(max(until, from+1)) - first {
		n.steps[first+i].free -= gpus
	}
}

// firstStart returns the first time, at or after from, at which a node is open to a job and has its GPUs free for
// length seconds. It returns Never if the node is down, or the job may not use it.
func (tl *Timeline) firstStart(n *Node, g *Gang, from, length int64) int64 {
	if n.down || !g.MayUse(n) {
		return Never
	}
	gpus := g.In(n.Pool).GPUsPerNode
	steps := tl.stepsOf(n)
	for {
		for i, s := range steps {
			if s.at >= from+length {
				break
			}
			// The last step has the whole node free, so a step that is too full is never the last.
			if s.free < gpus {
				from = max(from, steps[i+1].at)
			}
		}
		opening := n.nextOpening(g, from)
		if opening == from {
			return from
		}
		from = opening
	}
}
