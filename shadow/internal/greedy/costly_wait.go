package greedy

import "dayahead/adapters/sim"

// pauseForCostlyWait pauses other jobs for one that has no deadline to meet, if its wait costs clearly more than the
// pauses do, and reports whether it did. It also sends the job's data ahead. It calls bookPassed first, so that the
// jobs ahead in the queue keep their slots.
func (g *Dispatcher) pauseForCostlyWait(j *job, bookPassed func()) bool {
	stopped := g.now + max(1, seconds(g.policy.Pause.Checkpoint))
	bookPassed()
	endOtherwise := g.now + int64(g.policy.Horizon.Hours()*hour) + j.length(j.own[0])
	if slot, ok := g.cheapestSlot(j, j.own, sim.Never); ok {
		endOtherwise = min(endOtherwise, slot.End)
	}
	for _, p := range j.own {
		if g.desk.CopyCost(j.Ticket, p) < prefetchHours*j.delayCost {
			g.desk.Copy(j.Ticket, p)
		}
	}
	var best pauseOption
	bestNetGain := 0.0
	for _, p := range j.own {
		ready, _ := g.desk.Ready(j.Ticket, p)
		option := pauseOption{pool: p, start: max(ready, stopped)}
		gain := j.delayCost*float64(endOtherwise-option.start-j.length(p))/hour - g.desk.CopyCost(j.Ticket, p)
		if gain > bestNetGain && g.chooseVictims(j, &option) && gain-minGainRatio*option.cost > bestNetGain {
			best = option
			bestNetGain = gain - minGainRatio*option.cost
		}
	}
	if best.pool == nil {
		return false
	}
	g.desk.Copy(j.Ticket, best.pool)
	if best.start > stopped {
		return false // The job would not be ready when its victims stop, so they run on for now.
	}
	for _, v := range best.victims {
		g.desk.Pause(v.Ticket)
	}
	j.victimsStopAt = stopped
	j.clearedPool = best.pool
	g.pausesDoneAt = stopped
	g.takeClearedGPUs(j)
	return true
}

// takeClearedGPUs starts or books a job in the pool where others were paused for it.
func (g *Dispatcher) takeClearedGPUs(j *job) {
	ready, _ := g.desk.Ready(j.Ticket, j.clearedPool)
	if slot, ok := g.desk.Earliest(j.Ticket, j.clearedPool, ready, sim.Never, j.length(j.clearedPool)); ok {
		g.startOrBook(j, slot)
	}
}
