package greedy

import "dayahead/adapters/sim"

const (
	// safety stretches a forecast run, and buffer is added, when asking whether it meets a deadline.
	safety = 1.25
	buffer = 10 * minute
	// A job gets its pause, or its rent, so long before its last safe start. Until then other jobs
	// may end early and make both needless.
	pauseNotice = 8 * hour
	rentNotice  = 30 * minute
	// hope is the least share of its forecast that must fit before its deadline for a job to be helped.
	hope = 0.25
	// For headroomFor after a job came with no time to spare, one GPU in headroomOf is kept for the next.
	headroomFor = hour
	headroomOf  = 12
	// watchEvery is how often a job at risk is looked at when nothing else happens.
	watchEvery = 5 * minute
	// spotLoss stretches a run on spot for the work that reclaims undo.
	spotLoss = 2
)

// lastStart returns the last start in a pool that safely meets the job's deadline.
func (j *job) lastStart(p *sim.Pool) int64 {
	length := safety * float64(j.length(p))
	if p.Rent != nil && p.Rent.Spot {
		length *= spotLoss
	}
	return j.due - int64(length) - buffer
}

// meetDeadline finds a job own GPUs in time. Failing that it pauses others, and failing that it rents.
func (g *Dispatcher) meetDeadline(j *job) {
	if slot, ok := g.cheapest(j, j.own, j.due); ok {
		g.take(j, slot)
		return
	}
	g.wake(g.now + watchEvery)
	slot, ok := g.soonest(j, j.own)
	if !ok {
		slot.End = sim.Never
	}
	if g.now >= j.roomAt {
		if room, found := g.findRoom(j, slot.End); found {
			if g.makeRoom(j, room) {
				slot, ok = g.soonest(j, j.own)
			}
		} else if rented, found := g.findRent(j, slot.End); found {
			slot, ok = rented, true
		}
	}
	if ok {
		g.take(j, slot)
	}
}

// soonest returns the slot that ends first.
func (g *Dispatcher) soonest(j *job, pools []*sim.Pool) (best sim.Slot, found bool) {
	best.End = sim.Never
	for _, p := range pools {
		ready, _ := g.desk.Ready(j.Ticket, p)
		if slot, ok := g.desk.Earliest(j.Ticket, p, ready, best.End-j.length(p), j.length(p)); ok {
			best, found = slot, true
		}
	}
	return best, found
}

// helps reports whether a start would end a job clearly sooner than otherwise, and perhaps in time.
func (j *job) helps(p *sim.Pool, start, otherwise int64) bool {
	length := j.length(p)
	return start+length+buffer < otherwise && start+int64(hope*float64(length)) < j.due
}

// findRent returns a slot in the cloud, if it is time for one and it costs less than being late.
func (g *Dispatcher) findRent(j *job, otherwise int64) (sim.Slot, bool) {
	if otherwise <= j.due { // By its forecast it is in time; only the margin is missing.
		return sim.Slot{}, false
	}
	slot, ok := g.cheapest(j, j.cloud, j.due)
	if !ok {
		slot, ok = g.soonest(j, j.cloud)
	}
	if !ok || !j.helps(slot.Pool, slot.Start, otherwise) || slot.Start+rentNotice < j.lastStart(slot.Pool) {
		return sim.Slot{}, false
	}
	late := j.class.Late + j.class.LatePerHour*float64(otherwise-max(j.due, slot.End))/hour
	return slot, j.rent(slot.Pool)+g.desk.CopyCost(j.Ticket, slot.Pool) < late
}

// crowds reports whether a job without a deadline would take the GPUs that are kept for urgent ones.
func (g *Dispatcher) crowds(j *job) bool {
	if g.now >= g.headroomUntil {
		return false
	}
	free, all := 0, 0
	for _, p := range j.own {
		free, all = free+p.Free(), all+len(p.Nodes)*p.GPUsPerNode
	}
	return free-j.GPUs() < min(all/headroomOf, all-j.GPUs())
}
