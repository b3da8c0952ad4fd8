package sim

import (
	"cmp"
	"slices"

	"dayahead/model"
)

// priorityPeriod is how often ages are turned into priorities, as with Slurm's PriorityCalcPeriod.
const priorityPeriod = 5 * minute

// scheduler is the state of the cluster's own scheduler.
type scheduler struct {
	// queue holds the waiting jobs, in order unless shuffled is set.
	queue    []*Ticket
	shuffled bool
	// aged is the period in which priorities were last computed.
	aged int64
	// backfillAt is when the next round of backfill is due, if pending is set.
	backfillAt int64
	pending    bool
	// backfilled numbers the last round of backfill.
	backfilled int
}

func (c *Cluster) enqueue(t *Ticket) {
	t.queued, t.bookedIn = c.now, -1
	c.waiting++
	c.enter(t, model.PhaseWaiting)
	c.prioritize(t)
	if patience := seconds(t.job.Patience); patience > 0 {
		c.whileUnchanged(t, c.now+patience-t.waited, func() { c.withdraw(t) })
	}
	if c.options.Dispatcher != nil {
		return
	}
	s := &c.scheduler
	i, _ := slices.BinarySearchFunc(s.queue, t, queueOrder)
	s.queue = slices.Insert(s.queue, i, t)
	c.route(t)
	if c.options.RentRule && !t.renting {
		c.planRent(t)
	}
}

// withdraw cancels a waiting job. No read shows it again.
func (c *Cluster) withdraw(t *Ticket) {
	c.log.Jobs[t.Number].Withdrawn = timeOf(c.now)
	c.waiting--
	c.withdrawn++
	c.enter(t, model.PhaseEnded)
	c.unreserve(t)
	c.dropStarted(c.waiting + 1)
}

// route sets the pools in which the scheduler tries a waiting job. One that has no placement and
// cannot reach its data fetches it home.
func (c *Cluster) route(t *Ticket) {
	if t.eligible = t.placement; t.placement != nil {
		return
	}
	if t.eligible = t.home; t.renting {
		t.eligible = slices.Concat(t.home, t.offers())
	}
	if !slices.ContainsFunc(t.eligible, func(p *Pool) bool { return t.dataAt(p.site) != Never }) {
		c.copyData(t, t.home[0].site)
	}
}

func (c *Cluster) prioritize(t *Ticket) {
	settings := &c.scenario.Scheduler
	t.priority = t.job.Priority + settings.SizeWeight*int64(t.GPUs())/int64(c.log.OwnGPUs)
	if maxAge := seconds(settings.MaxAge); maxAge > 0 {
		t.priority += settings.AgeWeight * min(c.now-t.queued, maxAge) / maxAge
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
	return cmp.Or(cmp.Compare(b.priority+b.boost, a.priority+a.boost), cmp.Compare(a.queued, b.queued), a.Number-b.Number)
}

// schedule is called once in every second in which something happened.
func (c *Cluster) schedule() {
	if c.options.Dispatcher != nil {
		c.dispatch()
		return
	}
	s, settings := &c.scheduler, &c.scenario.Scheduler
	if c.stirred {
		c.sortQueue()
		c.startInOrder()
		if settings.Backfill && !s.pending && len(s.queue) > 0 {
			interval := max(1, seconds(settings.Interval))
			s.pending, s.backfillAt = true, (c.now+interval-1)/interval*interval
			c.at(s.backfillAt, func() {})
		}
	}
	if s.pending && s.backfillAt <= c.now {
		s.pending = false
		c.backfill()
	}
	c.stirred = false
}

func (c *Cluster) sortQueue() {
	s := &c.scheduler
	if period := c.now / priorityPeriod; c.scenario.Scheduler.AgeWeight != 0 && period != s.aged {
		s.aged, s.shuffled = period, true
		for _, t := range s.queue {
			c.prioritize(t)
		}
	}
	if s.shuffled {
		slices.SortFunc(s.queue, queueOrder)
		s.shuffled = false
	}
}

// mayStart reports whether a job is free to start in a pool. Until it is, it has no claim there.
func (c *Cluster) mayStart(t *Ticket, p *Pool) bool {
	return t.notBefore <= c.now && t.startTime <= c.now && t.dataAt(p.site) <= c.now
}

// startInOrder starts jobs from the head of the queue. The first that does not fit closes its pools
// to the rest, unless it waits for a reservation of its own.
func (c *Cluster) startInOrder() {
	c.newRound()
	closed, open, before := make([]bool, len(c.pools)), len(c.pools), c.waiting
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
	c.dropStarted(before)
}

// poolsInOrder returns the eligible pools, with that of the job's reservation first.
func (t *Ticket) poolsInOrder() []*Pool {
	if t.reservation == nil {
		return t.eligible
	}
	i := slices.Index(t.eligible, t.reservation.nodes[0].pool)
	if i <= 0 {
		return t.eligible
	}
	return slices.Concat(t.eligible[i:i+1], t.eligible[:i], t.eligible[i+1:])
}

func (c *Cluster) tryStart(t *Ticket, p *Pool) bool {
	nodes := c.board.fitNow(t, p, p.lead+t.limit)
	if nodes != nil {
		c.start(t, p, nodes, c.now+p.lead+t.limit)
	}
	return nodes != nil
}

// dropStarted takes started jobs off the queue, if fewer wait than before.
func (c *Cluster) dropStarted(before int) {
	if c.waiting < before {
		c.scheduler.queue = slices.DeleteFunc(c.scheduler.queue, func(t *Ticket) bool { return t.Phase != model.PhaseWaiting })
	}
}
