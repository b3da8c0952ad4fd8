package sim

import (
	"slices"

	"dayahead/model"
)

// Dispatcher starts jobs in place of the cluster's scheduler.
type Dispatcher interface {
	// Dispatch is called in every second in which something happened, with no bookings on the desk.
	// The changed jobs were submitted or have entered another phase; one may be named twice.
	Dispatch(d Desk, changed []*Ticket)
}

// Desk is what a Dispatcher sees and can do. It may go by run times of its own guessing, but meets
// the same machines: data and checkpoints take their time, and inference is fenced by time limits.
type Desk struct{ c *Cluster }

func (c *Cluster) dispatch() {
	if !c.stirred {
		return
	}
	changed := c.changed
	c.changed = nil
	c.newRound()
	c.options.Dispatcher.Dispatch(Desk{c}, changed)
	c.stirred = false
}

// Now returns the time.
func (d Desk) Now() int64 { return d.c.now }

// Observe returns a job as Read would show it.
func (d Desk) Observe(t *Ticket) model.Observed { return d.c.observe(t) }

// Wake asks for a call of Dispatch at a later time.
func (d Desk) Wake(at int64) { d.c.wake(max(at, d.c.now+1)) }

// Expect says when a running job is now thought to end. Call it before looking for room.
func (d Desk) Expect(t *Ticket, end int64) { t.until = end }

// Expected returns when a job that holds nodes is thought to let go of them.
func (d Desk) Expected(t *Ticket) int64 { return t.until }

// Ready returns when its data and a requeue let a job start in a pool, and whether the data is there
// or on its way.
func (d Desk) Ready(t *Ticket, p *Pool) (at int64, begun bool) {
	if at = t.dataAt(p.site); at != Never {
		return max(at, t.notBefore, d.c.now), true
	}
	return max(d.c.copyEnd(t, p.site), t.notBefore, d.c.now+1), false
}

// CopyCost returns what Copy would cost.
func (d Desk) CopyCost(t *Ticket, p *Pool) float64 {
	if t.dataAt(p.site) != Never {
		return 0
	}
	return t.data.gb * p.location.Copy.CostPerGB
}

// Copy sends a job's data to a pool's site, unless it is there or on its way.
func (d Desk) Copy(t *Ticket, p *Pool) { d.c.copyData(t, p.site) }

// Fits reports whether a run of some length has room in a pool at once, data aside.
func (d Desk) Fits(t *Ticket, p *Pool, length int64) bool {
	return d.c.board.fitNow(t, p, length) != nil
}

// Earliest finds the first slot for a run of some length that starts in [from, before).
func (d Desk) Earliest(t *Ticket, p *Pool, from, before, length int64) (Slot, bool) {
	return d.c.board.earliest(t, p, max(from, d.c.now), before, length)
}

// Book keeps a slot from the jobs that are tried later in this round.
func (d Desk) Book(t *Ticket, s Slot) { d.c.board.take(s.Nodes, t.GPUsPerNode, s.Start, s.End, true) }

// Room returns how many GPUs of a node are free of jobs and bookings at a time, and false if the
// node is closed to the job then: it is down or too small, or the job's limit reaches inference.
func (d Desk) Room(t *Ticket, n *Node, at int64) (gpus int, open bool) {
	if n.down || n.size < t.GPUsPerNode || n.pastFences(t, at) != at {
		return 0, false
	}
	d.c.board.row(n)
	return n.freeAt(at), true
}

// Start starts a waiting job in a pool, if it is allowed there, is Ready and Fits.
func (d Desk) Start(t *Ticket, p *Pool, length int64) bool {
	if t.Phase != model.PhaseWaiting || !d.c.mayStart(t, p) || !slices.Contains(t.Allowed, p) {
		return false
	}
	nodes := d.c.board.fitNow(t, p, length)
	if nodes != nil {
		d.c.start(t, p, nodes, d.c.now+length)
	}
	return nodes != nil
}

// Pause signals a running job, if it checkpoints. As a Writer can, it sets the job's start time to
// the end of the checkpoint, which lifts the wait after a requeue.
func (d Desk) Pause(t *Ticket) {
	if t.Phase != model.PhaseRunning || !t.Checkpoint {
		return
	}
	b, was := &d.c.board, max(t.until, d.c.now+1)
	for _, n := range t.held {
		b.row(n)
	}
	d.c.pause(t)
	t.startTime = t.until
	if stops := max(t.until, d.c.now+1); stops < was {
		b.take(t.held, -t.GPUsPerNode, stops, was, true)
		t.Pool.misses = nil
	}
}
