package sim

import (
	"slices"

	"dayahead/internal/scheduler"
	"dayahead/internal/scheduler/placement"
	"dayahead/model"
)

// This file joins the cluster to its scheduler, which is the model of Slurm in package scheduler.

// newScheduler returns the cluster's own scheduler, with the scenario's settings.
func (c *Cluster) newScheduler() *scheduler.Slurm {
	s := &c.scenario.Scheduler
	return scheduler.NewSlurm(scheduler.SlurmRules{
		AgeWeight: s.AgeWeight, MaxAge: seconds(s.MaxAge), PriorityPeriod: priorityPeriod,
		FairShareWeight: s.FairShareWeight, Accounts: c.fairShareTree(),
		Backfill: s.Backfill, Interval: seconds(s.Interval), Depth: s.Depth, Booked: s.Booked, Window: seconds(s.Window),
	}, len(c.pools), decisions{c})
}

// decisions carries out what the scheduler decides.
type decisions struct{ c *Cluster }

func (d decisions) Started(j *scheduler.Job, p *placement.Pool) {
	d.c.start(d.c.byNumber[j.Owner], d.c.pools[p.Index])
}

// enqueue puts a new or a requeued job in the queue, and schedules its withdrawal if its owner's patience is limited.
func (c *Cluster) enqueue(t *Ticket) {
	t.queued.QueuedAt = c.now
	t.queued.BasePriority = t.job.Priority + c.scenario.Scheduler.SizeWeight*int64(t.GPUs())/int64(c.log.OwnGPUs)
	c.waiting++
	c.setPhase(t, model.PhaseWaiting)
	if patience := seconds(t.job.Patience); patience > 0 {
		c.atIfSamePhase(t, c.now+patience-t.waitedEarlier, func() { c.withdraw(t) })
	}
	if c.options.Dispatcher != nil {
		t.queued.ForgetBooking()
		c.scheduler.Prioritize(&t.queued, c.now)
		return
	}
	c.applySiteRules(t)
	c.scheduler.Enqueue(&t.queued, c.now)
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
	c.scheduler.Withdraw(&t.queued)
}

// setEligiblePools sets the pools in which the scheduler tries a waiting job. Those are its placement, or else its home
// pools, with those that [Options.SpillOver] and [Options.RentRule] have opened to the job. If a job without a
// placement has its data at none of those pools, a copy to its home begins.
func (c *Cluster) setEligiblePools(t *Ticket) {
	eligible := t.placement
	if eligible == nil {
		eligible = slices.Concat(t.home, t.spilledTo)
		if t.mayUseCloud {
			eligible = append(eligible, t.cloudPools()...)
		}
		if !slices.ContainsFunc(eligible, func(p *Pool) bool { return t.dataAt(p.site) != Never }) {
			c.copyData(t, t.home[0].site)
		}
	}
	t.queued.Pools = make([]*placement.Pool, len(eligible))
	for i, p := range eligible {
		t.queued.Pools[i] = p.state
	}
}

// schedule is called once in every second in which something happened.
func (c *Cluster) schedule() {
	if c.options.Dispatcher != nil {
		c.dispatch()
		return
	}
	c.scheduler.Schedule(c.now, c.needsScheduling)
	c.needsScheduling = false
}

// mayStart reports whether a job's start time, its wait after a requeue and its data let it start in a pool now.
func (c *Cluster) mayStart(t *Ticket, p *Pool) bool {
	return t.notBefore <= c.now && t.startTime <= c.now && t.dataAt(p.site) <= c.now
}
