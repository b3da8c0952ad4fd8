package sim

import "slices"

// This file has the rent rule, by which the scheduler rents without a plan. [Options.RentRule] turns it on.

// cloudPools returns the pools that the rent rule gives a job: the spot pools if it may use any, and else those on
// demand.
func (t *Ticket) cloudPools() []*Pool {
	spot := slices.ContainsFunc(t.Allowed, func(p *Pool) bool { return p.Rent != nil && p.Rent.Spot })
	return slices.DeleteFunc(slices.Clone(t.Allowed), func(p *Pool) bool { return p.Rent == nil || p.Rent.Spot != spot })
}

// scheduleRent sets the time at which a job that still waits may also start in the cloud. That is after rentAfter, or
// sooner at the last moment at which the cheapest cloud pool would meet its deadline, going by its time limit. The
// job keeps its place in the queue for its home pools.
func (c *Cluster) scheduleRent(t *Ticket) {
	pools := t.cloudPools()
	if len(pools) == 0 {
		return
	}
	at := c.now + rentAfter
	cheapest := pools[0]
	if t.Deadline != Never {
		secondsNeeded := cheapest.state.BootTime + int64(float64(t.queued.Limit)/cheapest.Speed)
		if t.dataAt(cheapest.site) == Never {
			secondsNeeded += c.copyEnd(t, cheapest.site) - c.now
		}
		// The scheduler first has a round of backfill in which to start the job at home.
		at = min(at, max(t.Deadline-secondsNeeded, c.now+seconds(c.scenario.Scheduler.Interval)+1))
	}
	c.atIfSamePhase(t, at, func() {
		t.mayUseCloud = true
		c.needsScheduling = true
		c.copyData(t, cheapest.site)
		c.setEligiblePools(t)
	})
}
