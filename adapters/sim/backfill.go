package sim

import "dayahead/model"

// backfill makes one round of backfill, as Slurm does. It goes down the queue, and starts each job that fits now and,
// going by the time limits, delays no job ahead of it. To that end it books a future [Slot], some nodes for a stretch
// of time, for the jobs ahead that cannot start.
//
// Booking is the costly part, and matters only to a later job that could start. So the jobs that were passed over are
// booked only when such a job turns up, which gives the same starts as booking each at once.
func (c *Cluster) backfill() {
	c.newRound()
	c.scheduler.backfillRound = c.timeline.round
	settings := &c.scenario.Scheduler
	waitingBefore := c.waiting
	// tried and booked count the jobs of this round, by the index of the pool. A pool tries at most settings.Depth
	// jobs, and books at most settings.Booked.
	tried, booked := make([]int, len(c.pools)), make([]int, len(c.pools))
	var passedOver []*Ticket
	for _, t := range c.scheduler.queue {
		wasTried := false
		for _, p := range t.poolsInOrder() {
			if tried[p.index] >= settings.Depth || !c.mayStart(t, p) {
				continue
			}
			tried[p.index]++
			wasTried = true
			// A job needs its nodes for their boot and its time limit, both in seconds.
			if c.timeline.fitNow(t, p, p.bootTime+t.limit) == nil {
				continue
			}
			for _, ahead := range passedOver {
				c.book(ahead, booked)
			}
			passedOver = passedOver[:0]
			if c.tryStart(t, p) {
				break
			}
		}
		if wasTried && t.Phase == model.PhaseWaiting {
			passedOver = append(passedOver, t)
		}
	}
	c.pruneQueue(waitingBefore)
}

// book keeps a job's earliest slot for it during this round. booked counts each pool's bookings, and a pool that has
// reached Scheduler.Booked is not considered.
func (c *Cluster) book(t *Ticket, booked []int) {
	settings := &c.scenario.Scheduler
	best := Slot{Start: Never}
	// Only a slot that starts before best.Start is taken. Window is how far ahead a job may be booked.
	if settings.Window > 0 {
		best.Start = c.now + seconds(settings.Window) + 1
	}
	for _, p := range t.poolsInOrder() {
		if booked[p.index] >= settings.Booked || !c.mayStart(t, p) {
			continue
		}
		if slot, ok := c.timeline.earliest(t, p, c.now, best.Start, p.bootTime+t.limit); ok {
			best = slot
		}
	}
	if best.Pool != nil {
		booked[best.Pool.index]++
		// true marks this use of the GPUs as a booking, and not as a start.
		c.timeline.occupy(best.Nodes, t.GPUsPerNode, best.Start, best.End, true)
		t.booking, t.bookingRound = best, c.timeline.round
	}
}
