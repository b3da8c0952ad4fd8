package search

import (
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// board is an assignment laid out on the nodes, with a way back to how it was before a move.
type board struct {
	*Assignment
	problem *dense.Problem
	free    *timeline.Timeline
	// ledger is kept only if the problem has shared rules.
	ledger ledger
	shared bool
	// guests lists by node the jobs with a new run on it, and hosts the pausable jobs that run on it now.
	guests, hosts [][]int32

	// work counts what takes the time, in about the steps of looking at one node. Unlike a clock, it repeats.
	work int

	// saved holds each job that the move has changed as it was before, and isSaved marks them.
	saved      []savedRun
	savedNodes []int32
	isSaved    []bool
}

type savedRun struct {
	job int
	run Run
	// Its nodes are savedNodes[from:until].
	from, until int
}

func newBoard(p *dense.Problem, fixed *timeline.Timeline) board {
	b := board{
		Assignment: newAssignment(p), problem: p, free: fixed.Clone(), ledger: newLedger(p), shared: p.Shared(),
		guests: make([][]int32, len(p.Nodes)), hosts: make([][]int32, len(p.Nodes)), isSaved: make([]bool, len(p.Jobs)),
	}
	for j := range p.Jobs {
		if job := &p.Jobs[j]; job.Pausable() {
			b.free.TakeAll(job.Held.Nodes, job.HeldUntil(job.Held.FirstPause), job.Held.Full, job.Held.Takes)
			for _, node := range job.Held.Nodes {
				b.hosts[node] = append(b.hosts[node], int32(j))
			}
		}
	}
	return b
}

// set changes a job's choice as part of a move. The caller has made sure that it fits.
func (b *board) set(j int, c dense.Choice, nodes []int32) {
	if !b.isSaved[j] {
		from := len(b.savedNodes)
		b.isSaved[j], b.savedNodes = true, append(b.savedNodes, b.Nodes(j)...)
		b.saved = append(b.saved, savedRun{j, b.Runs[j], from, len(b.savedNodes)})
	}
	job, run := &b.problem.Jobs[j], Run{Choice: c}
	if c.Start == dense.None {
		run.Cost = b.problem.Money(job.Cost(c))
	} else {
		mode := job.Mode(c.Pause, c.Place)
		run.End, run.Cost = c.Start+mode.Length, b.problem.Money(mode.Cost(c.Start))
	}
	b.lay(j, run, nodes)
}

// lift gives a job the choice that leaves most room: no new run, and the first pause if it is running.
func (b *board) lift(j int) {
	c := dense.Idle
	if held := b.problem.Jobs[j].Held; held != nil {
		c.Pause = held.FirstPause
	}
	b.set(j, c, nil)
}

// clearRuns takes away every new run, and leaves the pauses.
func (b *board) clearRuns() {
	for j := range b.Runs {
		b.set(j, dense.Choice{Pause: b.Runs[j].Pause, Place: dense.None, Start: dense.None}, nil)
	}
}

// lay moves a job on the timeline.
func (b *board) lay(j int, run Run, nodes []int32) {
	job, old := &b.problem.Jobs[j], b.Runs[j]
	b.work += 12 + 6*job.Nodes
	for _, node := range b.Nodes(j) {
		b.free.Take(node, old.Start, old.End, -job.Places[old.Place].Takes)
		guests := b.guests[node]
		guests[slices.Index(guests, int32(j))] = guests[len(guests)-1]
		b.guests[node] = guests[:len(guests)-1]
	}
	if run.Pause != old.Pause {
		was, is := job.HeldUntil(old.Pause), job.HeldUntil(run.Pause)
		if is > was {
			b.free.TakeAll(job.Held.Nodes, was, is, job.Held.Takes)
		} else {
			b.free.TakeAll(job.Held.Nodes, is, was, -job.Held.Takes)
		}
	}
	for _, node := range nodes {
		b.free.Take(node, run.Start, run.End, job.Places[run.Place].Takes)
		b.guests[node] = append(b.guests[node], int32(j))
	}
	if b.shared {
		b.ledger.enter(j, &old, -1)
		b.ledger.enter(j, &run, 1)
	}
	b.put(j, run, nodes)
}

// keep ends a move.
func (b *board) keep() {
	for _, s := range b.saved {
		b.isSaved[s.job] = false
	}
	b.saved, b.savedNodes = b.saved[:0], b.savedNodes[:0]
}

// undo ends a move and takes it back.
func (b *board) undo() {
	for _, s := range b.saved {
		if nodes := b.savedNodes[s.from:s.until]; s.run != b.Runs[s.job] || !slices.Equal(nodes, b.Nodes(s.job)) {
			b.lay(s.job, s.run, nodes)
		}
	}
	b.keep()
}

// load makes the board show another assignment.
func (b *board) load(a *Assignment) {
	for j := range a.Runs {
		if !b.same(a, j) {
			b.lay(j, a.Runs[j], a.Nodes(j))
		}
	}
}

// canHoldUntil returns the slot up to which a paused job could keep its present nodes. Only a new run
// stands in its way: a running job may stay on a node that is blocked or overfull.
func (b *board) canHoldUntil(j int) int {
	job := &b.problem.Jobs[j]
	from, until := job.HeldUntil(b.Runs[j].Pause), job.Held.Full
	for _, node := range job.Held.Nodes {
		for _, guest := range b.guests[node] {
			if run := &b.Runs[guest]; run.Start < until && run.End > from {
				if full := b.free.FreeUntil(node, max(from, run.Start), job.Held.Takes); full < min(run.End, b.problem.Horizon) {
					until = min(until, full)
				}
			}
		}
	}
	return b.ledger.roomToHold(j, from, until)
}

// need returns what a job's run asks of each node.
func (b *board) need(j, place int, mode *dense.Mode) timeline.Need {
	job := &b.problem.Jobs[j]
	need := timeline.Need{
		GPUs: job.Places[place].Takes, Length: mode.Length, First: mode.Earliest, Last: b.problem.Horizon - 1,
		Limit: job.Limit, Mask: job.Mask,
	}
	if b.shared {
		b.narrowToShared(j, place, &need)
	}
	return need
}

// fits reports whether a job without a new run could have this one.
func (b *board) fits(j int, c dense.Choice, nodes []int32) bool {
	mode := b.problem.Jobs[j].Mode(c.Pause, c.Place)
	need := b.need(j, c.Place, &mode)
	for t := c.Start; len(b.problem.Jobs[j].Claims) > 0 && t < min(c.Start+mode.Length, b.problem.Horizon); t++ {
		if !b.ledger.hasRoom(j, t) {
			return false
		}
	}
	return c.Start >= need.First && c.Start <= need.Last && !slices.ContainsFunc(nodes, func(node int32) bool { return !b.free.Fits(node, c.Start, &need) })
}
