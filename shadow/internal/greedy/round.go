package greedy

import (
	"slices"

	"dayahead/adapters/sim"
)

const (
	// depth is how many jobs a round looks at.
	depth = 2000
	// bookings is how many jobs without a deadline are booked in a round, and may have others paused.
	bookings = 20
	// copyShare is the share of a job's value that a copy may cost, to start it on free GPUs elsewhere.
	copyShare = 0.5
	// copyAhead is how long before a booked start the job's data should arrive.
	copyAhead = hour
)

// startHead starts jobs from the head of the queue until one must wait. It needs no bookings,
// and so must not run while GPUs are being cleared for a job further back.
func (g *Dispatcher) startHead() {
	for len(g.queue) > 0 && g.now > g.owedUntil {
		j := g.queue[0]
		if j.due != sim.Never || g.crowds(j) || !slices.ContainsFunc(j.own, func(p *sim.Pool) bool { return g.start(j, p) }) {
			return
		}
		g.queue = g.queue[1:]
	}
}

func (g *Dispatcher) start(j *job, p *sim.Pool) bool {
	started := g.desk.Start(j.Ticket, p, j.length(p))
	j.queued = !started
	return started
}

// round goes through the queue with backfill. A job that is passed over is booked only once a later
// one could start.
func (g *Dispatcher) round() {
	var passed []*job
	left := bookings
	bookPassed := func() {
		for _, j := range passed {
			if slot, ok := g.cheapest(j, j.own, sim.Never); ok && (slot.Start > g.now || !g.crowds(j)) {
				g.take(j, slot)
			}
		}
		passed = passed[:0]
	}
	queue := g.queue[:min(depth, len(g.queue))]
	owed := func(j *job) bool { return j.due == sim.Never && j.roomAt >= g.now }
	for _, j := range queue {
		if owed(j) {
			g.takeRoom(j)
		}
	}
	hurrying := g.now >= g.hurryAt
	if hurrying {
		g.hurryAt = g.now + watchEvery
	}
	for _, j := range queue {
		switch {
		case !j.queued || owed(j):
		case j.due != sim.Never:
			g.meetDeadline(j)
		case !g.crowds(j) && g.useRoom(j, bookPassed):
		case left == 0:
		case !hurrying || !g.hurry(j, bookPassed):
			passed, left = append(passed, j), left-1
		}
	}
	g.queue = slices.DeleteFunc(g.queue, func(j *job) bool { return !j.queued })
}

// useRoom gives a job GPUs that are free now: at once where its data is, or else after a copy.
// It calls first before it takes any.
func (g *Dispatcher) useRoom(j *job, first func()) bool {
	var arriving *sim.Pool
	stranded := true
	for _, p := range j.own {
		switch ready, begun := g.desk.Ready(j.Ticket, p); {
		case !begun:
			continue
		case ready > g.now:
			arriving = p
		case g.desk.Fits(j.Ticket, p, j.length(p)):
			if first(); g.start(j, p) {
				return true
			}
		}
		stranded = false
	}
	for _, p := range j.own {
		ready, begun := g.desk.Ready(j.Ticket, p)
		cost := g.desk.CopyCost(j.Ticket, p)
		worthwhile := begun || arriving == nil && (stranded || cost < copyShare*j.class.Value*float64(j.GPUs())*j.work/hour)
		if ready == g.now || !worthwhile || !g.desk.Fits(j.Ticket, p, 1) {
			continue
		}
		first()
		if slot, ok := g.desk.Earliest(j.Ticket, p, ready, ready+1, j.length(p)); ok {
			g.take(j, slot)
			return true
		}
	}
	return false
}

// cheapest returns a job's best slot in some pools, by its delay, copy and rent.
// With a deadline other than Never, only slots that safely meet it count.
func (g *Dispatcher) cheapest(j *job, pools []*sim.Pool, deadline int64) (best sim.Slot, found bool) {
	least := 0.0
	for _, p := range pools {
		length, before := j.length(p), int64(sim.Never)
		if deadline != sim.Never {
			before = j.lastStart(p) + 1
		}
		ready, _ := g.desk.Ready(j.Ticket, p)
		fixed := g.desk.CopyCost(j.Ticket, p) + j.rent(p)
		cost := func(start int64) float64 { return fixed + (j.worth+1e-6)*float64(start+length-g.now)/hour }
		if found {
			// No later start can beat the best so far.
			before = min(before, ready+int64(min((least-cost(ready))/(j.worth+1e-6)*hour, sim.Never)))
		}
		if slot, ok := g.desk.Earliest(j.Ticket, p, ready, before, length); ok {
			best, least, found = slot, cost(slot.Start), true
		}
	}
	return best, found
}

func (j *job) rent(p *sim.Pool) float64 {
	if p.Rent == nil {
		return 0
	}
	return p.Rent.PerGPUHour * float64(j.GPUs()) * float64(j.length(p)) / hour
}

// take starts a job in a slot that begins now, or else books it and sends the data ahead.
func (g *Dispatcher) take(j *job, slot sim.Slot) {
	if slot.Start == g.now && g.start(j, slot.Pool) {
		return
	}
	g.desk.Book(j.Ticket, slot)
	// The slot may yet move, so the copy waits until it is nearly needed.
	if ready, _ := g.desk.Ready(j.Ticket, slot.Pool); slot.Start-ready <= copyAhead {
		g.desk.Copy(j.Ticket, slot.Pool)
	}
}
