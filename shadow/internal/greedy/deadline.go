package greedy

import "dayahead/adapters/sim"

// lastSafeStart returns the latest start in a pool that meets the job's deadline, j.due, with the safety margins. Times
// are in seconds.
func (j *job) lastSafeStart(p *sim.Pool) int64 {
	length := runtimeMargin * float64(j.runSeconds(p))
	if p.Rent != nil && p.Rent.Spot {
		length *= spotStretch
	}
	return j.due - int64(length) - deadlineBuffer
}

// meetDeadline starts or books a job on own GPUs in time for its deadline. Failing that it pauses other jobs, and
// failing that it rents. If nothing helps, the job gets the slot in which it ends first.
// A [sim.Slot] is a place for one run: nodes of a pool, with a start and an end.
func (g *Dispatcher) meetDeadline(j *job) {
	if slot, ok := g.cheapestSlot(j, j.ownPools, j.due); ok {
		g.startOrBook(j, slot)
		return
	}
	g.wake(g.now + recheckEvery)
	slot, ok := g.soonestSlot(j, j.ownPools)
	if !ok {
		slot.End = sim.Never
	}
	if g.now >= j.victimsStopAt { // No pauses for j are under way.
		if pauses, found := g.findPauses(j, slot.End); found {
			if g.pauseForDeadline(j, pauses) {
				slot, ok = g.soonestSlot(j, j.ownPools)
			}
		} else if rented, found := g.findRent(j, slot.End); found {
			slot, ok = rented, true
		}
	}
	if ok {
		g.startOrBook(j, slot)
	}
}

// soonestSlot returns, among some pools, the slot in which the job ends first.
func (g *Dispatcher) soonestSlot(j *job, pools []*sim.Pool) (best sim.Slot, found bool) {
	best.End = sim.Never
	for _, p := range pools {
		ready, _ := g.desk.Ready(j.Ticket, p)
		// Search from the earliest start that the job's data allows, up to the start that would end with the best slot
		// so far.
		if slot, ok := g.desk.Earliest(j.Ticket, p, ready, best.End-j.runSeconds(p), j.runSeconds(p)); ok {
			best, found = slot, true
		}
	}
	return best, found
}

// helps reports whether a start in a pool would end the job clearly before endOtherwise, and with a chance of meeting
// its deadline.
func (j *job) helps(p *sim.Pool, start, endOtherwise int64) bool {
	length := j.runSeconds(p)
	return start+length+deadlineBuffer < endOtherwise && start+int64(minFitShare*float64(length)) < j.due
}

// findRent returns a slot in the cloud, if the job's last safe start is near and the rent costs less than being late.
// endOtherwise is when the job would end on own GPUs.
func (g *Dispatcher) findRent(j *job, endOtherwise int64) (sim.Slot, bool) {
	if endOtherwise <= j.due { // By its forecast it is in time; only the margin is missing.
		return sim.Slot{}, false
	}
	slot, ok := g.cheapestSlot(j, j.cloudPools, j.due)
	if !ok {
		slot, ok = g.soonestSlot(j, j.cloudPools)
	}
	if !ok || !j.helps(slot.Pool, slot.Start, endOtherwise) || slot.Start+rentNotice < j.lastSafeStart(slot.Pool) {
		return sim.Slot{}, false
	}
	lateCost := j.class.Late + j.class.LatePerHour*float64(endOtherwise-max(j.due, slot.End))/hour
	return slot, j.rentIn(slot.Pool)+g.desk.CopyCost(j.Ticket, slot.Pool) < lateCost
}

// takesHeadroom reports whether starting a job without a deadline would use the GPUs that are kept for jobs with one.
// Until headroomUntil, 1/headroomDivisor of the GPUs are kept free, or fewer if j could otherwise never start.
func (g *Dispatcher) takesHeadroom(j *job) bool {
	if g.now >= g.headroomUntil {
		return false
	}
	free, all := 0, 0
	for _, p := range j.ownPools {
		free += p.Free()
		all += len(p.Nodes) * p.GPUsPerNode
	}
	return free-j.GPUs() < min(all/headroomDivisor, all-j.GPUs())
}
