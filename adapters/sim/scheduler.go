package sim

import (
	"cmp"
	"slices"

	"dayahead/model"
)

// scheduler is the state of the cluster's own scheduler.
type scheduler struct {
	// queue has the waiting jobs, in queueOrder unless unsorted is set.
	queue    []*Ticket
	unsorted bool
	// agedInPeriod is the number of the priorityPeriod in which the priorities were last computed.
	agedInPeriod int64
	// backfillAt is when the next round of backfill is due, if backfillPending is set.
	backfillAt      int64
	backfillPending bool
	// backfillRound is the number of the last round of scheduling that was a backfill.
	backfillRound int
}

// enqueue puts a new or a requeued job in the queue, and schedules its withdrawal if its owner's patience is limited.
func (c *Cluster) enqueue(t *Ticket) {
	t.queuedAt = c.now
	t.bookingRound = -1 // No round of backfill has booked nodes for the job yet.
	c.waiting++
	c.setPhase(t, model.PhaseWaiting)
	c.prioritize(t)
	if patience := seconds(t.job.Patience); patience > 0 {
		c.atIfSamePhase(t, c.now+patience-t.waitedEarlier, func() { c.withdraw(t) })
	}
	if c.options.Dispatcher != nil {
		return
	}
	s := &c.scheduler
	i, _ := slices.BinarySearchFunc(s.queue, t, queueOrder)
	s.queue = slices.Insert(s.queue, i, t)
	c.setEligiblePools(t)
	if c.options.RentRule && !t.mayUseCloud {
		c.scheduleRent(t)
	}
}

// withdraw cancels a waiting job. No read shows it again.
func (c *Cluster) withdraw(t *Ticket) {
	c.log.Jobs[t.Number].Withdrawn = timeOf(c.now)
	c.waiting--
	c.withdrawn++
	c.setPhase(t, model.PhaseEnded)
	c.unreserve(t)
	c.pruneQueue(c.waiting + 1) // One more job waited before this call.
}

// setEligiblePools sets the pools in which the scheduler tries a waiting job. Those are its placement, or else its home
// pools, and the cloud's once [Options.RentRule] has opened them to the job. If a job without a placement has its data
// at none of those pools, a copy to its home begins.
func (c *Cluster) setEligiblePools(t *Ticket) {
	if t.placement != nil {
		t.eligible = t.placement
		return
	}
	t.eligible = t.home
	if t.mayUseCloud {
		t.eligible = slices.Concat(t.home, t.cloudPools())
	}
	if !slices.ContainsFunc(t.eligible, func(p *Pool) bool { return t.dataAt(p.site) != Never }) {
		c.copyData(t, t.home[0].site)
	}
}

// prioritize computes a job's priority from its base priority, its size and its age. A boost is not included.
func (c *Cluster) prioritize(t *Ticket) {
	settings := &c.scenario.Scheduler
	t.priority = t.job.Priority + settings.SizeWeight*int64(t.GPUs())/int64(c.log.OwnGPUs)
	if maxAge := seconds(settings.MaxAge); maxAge > 0 {
		t.priority += settings.AgeWeight * min(c.now-t.queuedAt, maxAge) / maxAge
	}
}

// queueOrder puts jobs with a reservation first, then goes by priority and arrival.
func queueOrder(a, b *Ticket) int {
	if (a.reservation == nil) != (b.reservation == nil) {
		if a.reservation != nil {
			return -1
		}
		return 1
	}
	return cmp.Or(
		cmp.Compare(b.priority+b.boost, a.priority+a.boost),
		cmp.Compare(a.queuedAt, b.queuedAt),
		a.Number-b.Number,
	)
}

// schedule is called once in every second in which something happened. It starts jobs from the head of the queue at
// once, and has a round of backfill follow at the next multiple of Scheduler.Interval.
func (c *Cluster) schedule() {
	if c.options.Dispatcher != nil {
		c.dispatch()
		return
	}
	s, settings := &c.scheduler, &c.scenario.Scheduler
	if c.needsScheduling {
		c.sortQueue()
		c.startInOrder()
		if settings.Backfill && !s.backfillPending && len(s.queue) > 0 {
			interval := max(1, seconds(settings.Interval))
			s.backfillPending = true
			// Round up to a multiple of the interval.
			s.backfillAt = (c.now + interval - 1) / interval * interval
			c.at(s.backfillAt, func() {}) // The empty event makes Advance stop at that time.
		}
	}
	if s.backfillPending && s.backfillAt <= c.now {
		s.backfillPending = false
		c.backfill()
	}
	c.needsScheduling = false
}

// sortQueue updates the priorities once in each priorityPeriod if age counts, and sorts the queue if it needs that.
func (c *Cluster) sortQueue() {
	s := &c.scheduler
	if period := c.now / priorityPeriod; c.scenario.Scheduler.AgeWeight != 0 && period != s.agedInPeriod {
		s.agedInPeriod = period
		s.unsorted = true
		for _, t := range s.queue {
			c.prioritize(t)
		}
	}
	if s.unsorted {
		slices.SortFunc(s.queue, queueOrder)
		s.unsorted = false
	}
}

// mayStart reports whether a job's start time, its wait after a requeue and its data let it start in a pool now.
// Until they do, the job blocks no other job there.
func (c *Cluster) mayStart(t *Ticket, p *Pool) bool {
	return t.notBefore <= c.now && t.startTime <= c.now && t.dataAt(p.site) <= c.now
}

// startInOrder starts jobs from the head of the queue, as Slurm's main scheduler does. A job that does not fit closes
// its pools to the jobs behind it, unless it has a reservation of its own.
func (c *Cluster) startInOrder() {
	c.newRound()
	closed := make([]bool, len(c.pools))
	open := len(c.pools)
	waitingBefore := c.waiting
	for _, t := range c.scheduler.queue {
		if open == 0 {
			break
		}
		for _, p := range t.poolsInOrder() {
			if !closed[p.index] && c.mayStart(t, p) && c.tryStart(t, p) {
				break
			}
		}
		if t.Phase != model.PhaseWaiting || t.reservation != nil {
			continue
		}
		for _, p := range t.eligible {
			if !closed[p.index] && c.mayStart(t, p) {
				closed[p.index] = true
				open--
			}
		}
	}
	c.pruneQueue(waitingBefore)
}

// poolsInOrder returns the eligible pools, with that of the job's reservation first.
func (t *Ticket) poolsInOrder() []*Pool {
	if t.reservation == nil {
		return t.eligible
	}
	i := slices.Index(t.eligible, t.reservation.nodes[0].pool)
	// The reservation's pool is not eligible, or is first already.
	if i <= 0 {
		return t.eligible
	}
	return slices.Concat(t.eligible[i:i+1], t.eligible[:i], t.eligible[i+1:])
}

// tryStart starts a job in a pool if it has room there for its whole time limit, and reports whether it did.
func (c *Cluster) tryStart(t *Ticket, p *Pool) bool {
	nodes := c.timeline.fitNow(t, p, p.bootTime+t.limit)
	if nodes != nil {
		c.start(t, p, nodes, c.now+p.bootTime+t.limit)
	}
	return nodes != nil
}

// pruneQueue takes the jobs that no longer wait off the queue. It skips the scan if as many jobs wait as before.
func (c *Cluster) pruneQueue(waitingBefore int) {
	if c.waiting < waitingBefore {
		c.scheduler.queue = slices.DeleteFunc(c.scheduler.queue, func(t *Ticket) bool {
			return t.Phase != model.PhaseWaiting
		})
	}
}
