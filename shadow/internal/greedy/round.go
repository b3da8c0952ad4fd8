package greedy

import (
	"slices"

	"dayahead/adapters/sim"
)

// startFromHead starts jobs from the head of the queue until one must wait or has a deadline. It does nothing while
// jobs are being paused for a job further back: it makes no bookings, and so would give the freed GPUs away.
func (g *Dispatcher) startFromHead() {
	for len(g.queue) > 0 && g.now > g.pausesDoneAt {
		j := g.queue[0]
		if j.due != sim.Never || g.takesHeadroom(j) || !slices.ContainsFunc(j.ownPools, func(p *sim.Pool) bool { return g.start(j, p) }) {
			return
		}
		g.queue = g.queue[1:]
	}
}

// start starts a job in a pool if it fits there now, and reports whether it did.
func (g *Dispatcher) start(j *job, p *sim.Pool) bool {
	started := g.desk.Start(j.Ticket, p, j.runSeconds(p))
	j.queued = !started
	return started
}

// round goes through the queue in order, with backfill. Jobs for which others were paused get their GPUs first. Then:
//
//  1. A job with a deadline goes to meetDeadline.
//  2. Any other takes free GPUs if it can.
//  3. Failing that, others are paused for it if its wait is costly.
//  4. Failing that, it is passed over. It gets its booking only when a later job could start, which saves time.
func (g *Dispatcher) round() {
	var passed []*job
	bookingsLeft := maxBookings
	// bookJobsAhead books nodes for the jobs that were passed over, so that the job now tried cannot delay them.
	bookJobsAhead := func() {
		for _, j := range passed {
			if slot, ok := g.cheapestSlot(j, j.ownPools, sim.Never); ok && (slot.Start > g.now || !g.takesHeadroom(j)) {
				g.startOrBook(j, slot)
			}
		}
		passed = passed[:0]
	}
	queue := g.queue[:min(roundDepth, len(g.queue))]
	awaitsVictims := func(j *job) bool { return j.due == sim.Never && j.victimsStopAt >= g.now }
	for _, j := range queue {
		if awaitsVictims(j) {
			g.takeClearedGPUs(j)
		}
	}
	checkCostlyWaits := g.now >= g.costlyWaitCheckAt
	if checkCostlyWaits {
		g.costlyWaitCheckAt = g.now + recheckEvery
	}
	for _, j := range queue {
		switch {
		case !j.queued || awaitsVictims(j): // It was dealt with already.
		case j.due != sim.Never:
			g.meetDeadline(j)
		case !g.takesHeadroom(j) && g.useFreeGPUs(j, bookJobsAhead): // It has got its GPUs.
		case bookingsLeft == 0: // It waits without a booking.
		case !checkCostlyWaits || !g.pauseForCostlyWait(j, bookJobsAhead):
			passed = append(passed, j)
			bookingsLeft--
		}
	}
	g.queue = slices.DeleteFunc(g.queue, func(j *job) bool { return !j.queued })
}

// useFreeGPUs gives a job GPUs that are free now, and reports whether it did. The job starts at once if they are at a
// site that has its data. Otherwise they are booked for the end of a copy, if that is worth its cost. bookJobsAhead is
// called before any GPUs are taken, so that the jobs ahead in the queue keep their slots.
func (g *Dispatcher) useFreeGPUs(j *job, bookJobsAhead func()) bool {
	// arriving is a pool to which the data is on its way. dataNowhere means that no usable pool has or awaits the data.
	// Ready gives the earliest start that the data allows in a pool, and whether the data is there or on its way.
	var arriving *sim.Pool
	dataNowhere := true
	for _, p := range j.ownPools {
		switch ready, dataSent := g.desk.Ready(j.Ticket, p); {
		case !dataSent:
			continue
		case ready > g.now:
			arriving = p
		case g.desk.Fits(j.Ticket, p, j.runSeconds(p)):
			bookJobsAhead()
			if g.start(j, p) {
				return true
			}
		}
		dataNowhere = false
	}
	for _, p := range j.ownPools {
		ready, dataSent := g.desk.Ready(j.Ticket, p)
		cost := g.desk.CopyCost(j.Ticket, p)
		worthwhile := dataSent || arriving == nil && (dataNowhere || cost < copyShare*j.class.Value*float64(j.GPUs())*j.work/hour)
		// Fits with a length of 1 second asks only whether the GPUs are free right now.
		if ready == g.now || !worthwhile || !g.desk.Fits(j.Ticket, p, 1) {
			continue
		}
		bookJobsAhead()
		// Only a start at exactly the time ready will do.
		if slot, ok := g.desk.Earliest(j.Ticket, p, ready, ready+1, j.runSeconds(p)); ok {
			g.startOrBook(j, slot)
			return true
		}
	}
	return false
}

// cheapestSlot returns a job's best slot in some pools, by the cost of its delay, data copy and rent. With a deadline
// other than sim.Never, only slots with a safe start count.
// A start is safe if it meets the deadline with the safety margins. A [sim.Slot] is a place for one run: nodes of a
// pool, with a start and an end.
func (g *Dispatcher) cheapestSlot(j *job, pools []*sim.Pool, deadline int64) (best sim.Slot, found bool) {
	leastCost := 0.0
	for _, p := range pools {
		length := j.runSeconds(p)
		before := int64(sim.Never)
		if deadline != sim.Never {
			before = j.lastSafeStart(p) + 1
		}
		ready, _ := g.desk.Ready(j.Ticket, p)
		fixed := g.desk.CopyCost(j.Ticket, p) + j.rentIn(p)
		cost := func(start int64) float64 { return fixed + (j.delayCost+minDelayCost)*float64(start+length-g.now)/hour }
		if found {
			// Search only up to the start that would cost as much as the best slot so far.
			before = min(before, ready+int64(min((leastCost-cost(ready))/(j.delayCost+minDelayCost)*hour, sim.Never)))
		}
		if slot, ok := g.desk.Earliest(j.Ticket, p, ready, before, length); ok {
			best, leastCost, found = slot, cost(slot.Start), true
		}
	}
	return best, found
}

// rentIn returns the rent for the job's whole run in a pool, which is zero in an own pool.
func (j *job) rentIn(p *sim.Pool) float64 {
	if p.Rent == nil {
		return 0
	}
	return p.Rent.PerGPUHour * float64(j.GPUs()) * float64(j.runSeconds(p)) / hour
}

// startOrBook starts a job in a slot that begins now. Otherwise it books the slot, and sends the job's data ahead.
func (g *Dispatcher) startOrBook(j *job, slot sim.Slot) {
	if slot.Start == g.now && g.start(j, slot.Pool) {
		return
	}
	g.desk.Book(j.Ticket, slot)
	// The slot may yet move, so the copy waits until it is nearly needed.
	if ready, _ := g.desk.Ready(j.Ticket, slot.Pool); slot.Start-ready <= copyAhead {
		g.desk.Copy(j.Ticket, slot.Pool)
	}
}
