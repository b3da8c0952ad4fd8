package greedy

import "dayahead/adapters/sim"

// pauseForCostlyWait pauses other jobs for j, which has no deadline to meet, if j's wait costs clearly more than the
// pauses do. It reports whether it paused any. It also sends j's data ahead. It first calls bookJobsAhead, so that the
// waiting jobs ahead of j in the queue keep their nodes. Times are in seconds.
func (g *Dispatcher) pauseForCostlyWait(j *job, bookJobsAhead func()) bool {
	checkpointsDoneAt := g.now + max(1, seconds(g.policy.Pause.Checkpoint))
	bookJobsAhead()
	// endOtherwise is when j would end without pauses: in the best place that it can book, whatever the deadline, and
	// at the latest after a start at the horizon.
	endOtherwise := g.now + int64(g.policy.Horizon.Hours()*hour) + j.runSeconds(j.ownPools[0])
	if slot, ok := g.cheapestSlot(j, j.ownPools, sim.Never); ok {
		endOtherwise = min(endOtherwise, slot.End)
	}
	for _, p := range j.ownPools {
		// delayCost is the cost of an hour's delay, so this copies the data wherever that is cheap beside the wait.
		if g.desk.CopyCost(j.Ticket, p) < prefetchHours*j.delayCost {
			g.desk.Copy(j.Ticket, p)
		}
	}
	var best pauseOption
	bestNetGain := 0.0
	for _, p := range j.ownPools {
		ready, _ := g.desk.Ready(j.Ticket, p) // the earliest start that j's data and any wait after a requeue allow
		option := pauseOption{pool: p, start: max(ready, checkpointsDoneAt)}
		gain := j.delayCost*float64(endOtherwise-option.start-j.runSeconds(p))/hour - g.desk.CopyCost(j.Ticket, p)
		if gain > bestNetGain && g.chooseVictims(j, &option) && gain-minGainRatio*option.cost > bestNetGain {
			best = option
			bestNetGain = gain - minGainRatio*option.cost
		}
	}
	if best.pool == nil {
		return false
	}
	g.desk.Copy(j.Ticket, best.pool)
	if best.start > checkpointsDoneAt {
		return false // The job would not be ready when its victims stop, so they run on for now.
	}
	for _, v := range best.victims {
		g.desk.Pause(v.Ticket)
	}
	j.victimsStopAt = checkpointsDoneAt
	j.clearedPool = best.pool
	g.pausesDoneAt = checkpointsDoneAt
	g.takeClearedGPUs(j)
	return true
}

// takeClearedGPUs starts or books a job in the pool where others were paused for it.
func (g *Dispatcher) takeClearedGPUs(j *job) {
	ready, _ := g.desk.Ready(j.Ticket, j.clearedPool)
	if slot, ok := g.desk.Earliest(j.Ticket, j.clearedPool, ready, sim.Never, j.runSeconds(j.clearedPool)); ok {
		g.startOrBook(j, slot)
	}
}
