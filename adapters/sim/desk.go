package sim

import (
	"slices"

	"dayahead/internal/scheduler/placement"
	"dayahead/model"
)

// Dispatcher starts jobs in place of the cluster's scheduler. It lets a replay try another policy on the same cluster.
type Dispatcher interface {
	// Dispatch is called in every second in which something happened. Each call begins with no slots booked. changed
	// has the jobs that were submitted or changed their phase since the last call, some perhaps twice.
	Dispatch(d Desk, changed []*Ticket)
}

// Desk is a Dispatcher's access to the cluster: what it can see and do. Times are Unix seconds, and lengths are
// seconds. A round is one call of Dispatch. A dispatcher may go by its own guesses of run times. But it must wait for
// copies and checkpoints as the scheduler does. Nor may it start a job on a node that is reserved for inference (work
// outside the queue) before the job's time limit would end.
type Desk struct{ c *Cluster }

// Slot is the nodes on which a job could run, and the time for which it would hold them.
type Slot struct {
	Pool       *Pool
	Nodes      []*Node
	Start, End int64
}

func (d Desk) timeline() *placement.Timeline { return &d.c.scheduler.Timeline }

// dispatch calls the Dispatcher, if anything has happened since the last call.
func (c *Cluster) dispatch() {
	if !c.needsScheduling {
		return
	}
	changed := c.changed
	c.changed = nil
	c.scheduler.Timeline.NewRound(c.now)
	c.options.Dispatcher.Dispatch(Desk{c}, changed)
	c.needsScheduling = false
}

// Now returns the simulated time.
func (d Desk) Now() int64 { return d.c.now }

// Observe returns a job as Read would show it.
func (d Desk) Observe(t *Ticket) model.Observed { return d.c.observe(t) }

// Wake asks for a call of Dispatch at a later time.
func (d Desk) Wake(at int64) { d.c.wake(max(at, d.c.now+1)) }

// Expect sets when a running job is expected to end. Call it before looking for room in a call of Dispatch.
func (d Desk) Expect(t *Ticket, end int64) { t.queued.ExpectedEnd = end }

// Expected returns when a job that holds nodes is expected to release them.
func (d Desk) Expected(t *Ticket) int64 { return t.queued.ExpectedEnd }

// Ready returns the earliest start in a pool that a job's data and the wait after a requeue allow. begun says that
// the data is at the pool's site or on its way. If not, the time assumes that [Desk.Copy] is called now.
func (d Desk) Ready(t *Ticket, p *Pool) (at int64, begun bool) {
	if at = t.dataAt(p.site); at != Never {
		return max(at, t.notBefore, d.c.now), true
	}
	return max(d.c.copyEnd(t, p.site), t.notBefore, d.c.now+1), false
}

// CopyCost returns what [Desk.Copy] would cost.
func (d Desk) CopyCost(t *Ticket, p *Pool) float64 {
	if t.dataAt(p.site) != Never {
		return 0
	}
	return t.data.gb * p.siteSpec.Copy.CostPerGB
}

// Copy sends a job's data to a pool's site, unless it is there or on its way.
func (d Desk) Copy(t *Ticket, p *Pool) { d.c.copyData(t, p.site) }

// Fits reports whether a pool has room now for a run of some length. It ignores where the job's data is.
func (d Desk) Fits(t *Ticket, p *Pool, length int64) bool {
	return d.timeline().FitNow(&t.queued.Gang, p.state, length) != nil
}

// Earliest finds the first slot for a run of some length that starts in [from, before).
func (d Desk) Earliest(t *Ticket, p *Pool, from, before, length int64) (Slot, bool) {
	slot, found := d.timeline().Earliest(&t.queued.Gang, p.state, max(from, d.c.now), before, length)
	if !found {
		return Slot{}, false
	}
	return Slot{Pool: p, Nodes: d.c.nodesOf(slot.Nodes), Start: slot.Start, End: slot.End}, true
}

// Book keeps a slot for a job, so that the jobs which are tried later in this round cannot take it.
func (d Desk) Book(t *Ticket, s Slot) {
	d.timeline().Book(&t.queued.Gang, placement.Slot{Nodes: statesOf(s.Nodes), Start: s.Start, End: s.End})
}

// Room returns how many GPUs of a node are free of jobs and bookings at a time, and false if the
// node is closed to the job then: it is down, too small or outside the job's partition,
// or the job's limit reaches inference.
func (d Desk) Room(t *Ticket, n *Node, at int64) (gpus int, open bool) {
	if n.state.IsDown() || !t.queued.MayUse(&n.state) || !n.state.IsOpen(&t.queued.Gang, at) {
		return 0, false
	}
	return d.timeline().FreeAt(&n.state, at), true
}

// Start starts a waiting job in a pool, with an expected run time of length, and reports whether it did. The job must
// be allowed there, and [Desk.Ready] and [Desk.Fits] must permit the start.
func (d Desk) Start(t *Ticket, p *Pool, length int64) bool {
	if t.Phase != model.PhaseWaiting || !d.c.mayStart(t, p) || !slices.Contains(t.Allowed, p) {
		return false
	}
	nodes := d.timeline().FitNow(&t.queued.Gang, p.state, length)
	if nodes != nil {
		d.timeline().Start(&t.queued.Gang, nodes, d.c.now+length)
		d.c.start(t, p)
	}
	return nodes != nil
}

// Pause signals a running job to write a checkpoint and stop. It does nothing to a job that cannot checkpoint. It also
// sets the job's start time to the end of the checkpoint, as a Writer could. That spares the job the wait after a
// requeue.
func (d Desk) Pause(t *Ticket) {
	if t.Phase != model.PhaseRunning || !t.Checkpoint {
		return
	}
	d.timeline().ExpectSooner(&t.queued.Gang, d.c.checkpointWrittenAt())
	d.c.pause(t)
	t.startTime = t.queued.ExpectedEnd
}
