package sim

import "slices"

// This file has the rules that a site could give its scheduler without Dayahead, beside the rent rule.

// Prioritizer orders the queue, as a site's own plugin for Slurm's site factor would.
type Prioritizer interface {
	// Priority returns what is added to a waiting job's priority. It is asked when the job joins the queue, and again
	// every five minutes.
	Priority(d Desk, t *Ticket) int64
	// Ended is told of each job that has done its work.
	Ended(d Desk, t *Ticket)
}

// applySiteRules applies [Options.Prioritizer] and [Options.SpillOver] to a job that joins the queue, and sees to it
// that they are applied again to all waiting jobs.
func (c *Cluster) applySiteRules(t *Ticket) {
	if c.options.Prioritizer == nil && !c.options.SpillOver {
		return
	}
	c.prioritize(t)
	if c.options.SpillOver {
		// The scheduler first has a round of backfill in which to start the job at home.
		c.atIfSamePhase(t, c.now+seconds(c.scenario.Scheduler.Interval)+1, func() { c.spillOver(t, c.freeForSpillOver()) })
	}
	if !c.siteRulesAreDue {
		c.siteRulesAreDue = true
		c.at(c.now+priorityPeriod, c.renewSiteRules)
	}
}

func (c *Cluster) prioritize(t *Ticket) {
	if c.options.Prioritizer != nil {
		t.queued.Boost = c.options.Prioritizer.Priority(Desk{c}, t)
	}
}

// renewSiteRules applies the rules to all waiting jobs, and repeats that for as long as it can change anything.
func (c *Cluster) renewSiteRules() {
	waiting := c.scheduler.Waiting()
	for _, j := range waiting {
		c.prioritize(c.byNumber[j.Owner])
	}
	if c.options.SpillOver {
		free := c.freeForSpillOver()
		for _, j := range waiting {
			c.spillOver(c.byNumber[j.Owner], free)
		}
	}
	c.scheduler.Reorder()
	c.needsScheduling = true
	c.siteRulesAreDue = len(waiting) > 1 || len(waiting) == 1 && c.options.SpillOver
	if c.siteRulesAreDue {
		c.at(c.now+priorityPeriod, c.renewSiteRules)
	}
}

// freeForSpillOver returns each pool's free GPUs by its index, less those of the jobs whose data is on its way there.
func (c *Cluster) freeForSpillOver() []int {
	free := make([]int, len(c.pools))
	for i, p := range c.pools {
		free[i] = p.Free()
	}
	for _, t := range c.active {
		if p := t.awaitedPool(c.now); p != nil {
			free[p.index] -= t.GPUs()
		}
	}
	return free
}

// awaitedPool returns the pool to which a waiting job has last spilled over, if its data has yet to arrive there.
func (t *Ticket) awaitedPool(now int64) *Pool {
	if len(t.spilledTo) == 0 {
		return nil
	}
	if p := t.spilledTo[len(t.spilledTo)-1]; t.dataAt(p.site) > now {
		return p
	}
	return nil
}

// spillOver offers a waiting job to the fastest pool at another site that has room for it now, and sends its data
// there. The job keeps its place at home. It is not sent to GPUs that are slower than all those of its home, for which
// its time limit was chosen. spillOver takes the job's GPUs off free.
func (c *Cluster) spillOver(t *Ticket, free []int) {
	if t.awaitedPool(c.now) != nil {
		return
	}
	slowestAtHome := t.home[len(t.home)-1].Speed
	c.scheduler.Timeline.NewRound(c.now)
	for _, p := range t.Allowed {
		isNew := !slices.Contains(t.home, p) && !slices.Contains(t.spilledTo, p)
		if !isNew || p.Rent != nil || p.Speed < slowestAtHome || free[p.index] < t.GPUs() {
			continue
		}
		if c.scheduler.Timeline.FitNow(&t.queued.Gang, p.state, t.queued.Limit) != nil {
			free[p.index] -= t.GPUs()
			t.spilledTo = append(t.spilledTo, p)
			c.copyData(t, p.site)
			c.setEligiblePools(t)
			c.needsScheduling = true
			return
		}
	}
}
