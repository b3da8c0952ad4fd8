package sim

import "dayahead/model"

// backfill starts every job that by the time limits delays no booked job ahead of it.
//
// Booking is the costly part, and matters only to a job that could start. So the jobs that were
// passed over are booked only when such a job turns up, which gives the same starts.
func (c *Cluster) backfill() {
	c.newRound()
	c.scheduler.backfilled = c.board.round
	settings, before := &c.scenario.Scheduler, c.waiting
	tried, booked := make([]int, len(c.pools)), make([]int, len(c.pools))
	var passed []*Ticket
	for _, t := range c.scheduler.queue {
		tested := false
		for _, p := range t.poolsInOrder() {
			if tried[p.index] >= settings.Depth || !c.mayStart(t, p) {
				continue
			}
			tried[p.index]++
			tested = true
			if c.board.fitNow(t, p, p.lead+t.limit) == nil {
				continue
			}
			for _, ahead := range passed {
				c.book(ahead, booked)
			}
			passed = passed[:0]
			if c.tryStart(t, p) {
				break
			}
		}
		if tested && t.Phase == model.PhaseWaiting {
			passed = append(passed, t)
		}
	}
	c.dropStarted(before)
}

// book keeps a job's earliest slot for it, in a pool that has bookings to spare.
func (c *Cluster) book(t *Ticket, booked []int) {
	settings := &c.scenario.Scheduler
	best := Slot{Start: Never}
	if settings.Window > 0 {
		best.Start = c.now + seconds(settings.Window) + 1
	}
	for _, p := range t.poolsInOrder() {
		if booked[p.index] >= settings.Booked || !c.mayStart(t, p) {
			continue
		}
		if slot, ok := c.board.earliest(t, p, c.now, best.Start, p.lead+t.limit); ok {
			best = slot
		}
	}
	if best.Pool != nil {
		booked[best.Pool.index]++
		c.board.take(best.Nodes, t.GPUsPerNode, best.Start, best.End, true)
		t.booking, t.bookedIn = best, c.board.round
	}
}
