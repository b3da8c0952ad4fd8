package model

import "math"

// cost prices one job's choice: its entry in a plan, with the times in slots. It depends on no other job.
func (p *Problem) cost(c choice) Terms {
	job, policy := c.job, &p.snapshot.Policy
	class := policy.Classes[job.Class]
	weight := float64(job.GPUs())
	if job.Weight != nil {
		weight *= *job.Weight
	}
	end, done := p.endAndWorkDone(c)
	terms := Terms{
		WorkUndone: class.Value * weight * max(0, p.workLeft(job, c.pause)-done),
		Waiting:    class.Waiting * weight * float64(min(end, p.horizon)) * p.slotHours,
		Deadlines:  p.lateness(job, end),
		Churn:      p.churn(c),
		Caution:    p.caution(c, end),
	}
	if job.Running != nil {
		terms.Rent += p.rent(job, p.presentPool(job), p.vacatesAt(job, c.pause))
		if p.killed(job, c.pause) {
			terms.Killed = class.Value * weight * job.Work.Hours()
			if !job.Deadline.IsZero() {
				terms.Killed += class.Late
			}
		}
	}
	if c.start != none {
		terms.Rent += p.rent(job, c.pool, end-c.start)
		terms.Data = p.copiedGB(job, c.pool) * c.pool.site.Copy.CostPerGB
	}
	// A job may be paused twice: in its present run, and by a booking's stop in its new run.
	for _, paused := range [...]bool{c.pausedByDayahead(), c.stop > 0} {
		if paused {
			terms.Pauses += policy.Pause.Cost + policy.Pause.CostPerGPU*float64(job.GPUs())
		}
	}
	return terms
}

// endAndWorkDone returns the slot after the job's last, and the hours of work that its last run has time for within the
// horizon. A job that is deferred, or stopped by a booking, is taken to do the rest of its work from the horizon on.
func (p *Problem) endAndWorkDone(c choice) (end int, done float64) {
	switch {
	case c.stop > 0:
		done = float64(max(0, min(c.stop, p.horizon)-c.start-p.restartSlotsOf(c))) * p.slotHours * c.pool.Speed
	case c.start != none:
		return p.runEnd(c), float64(max(0, p.horizon-c.start-p.restartSlotsOf(c))) * p.slotHours * c.pool.Speed
	case c.job.Running != nil && c.pause == none:
		return p.vacatesAt(c.job, none), float64(p.horizon) * p.slotHours * p.presentPool(c.job).Speed
	}
	return p.horizon + max(1, p.ceilSlots((p.workLeft(c.job, c.pause)-done)/p.deferredSpeed(c.job))), done
}

// deferredSpeed returns the speed that is assumed for work past the horizon: 1, or less if the job may use only slower
// GPUs. Otherwise deferring such a job would end it sooner than running it.
func (p *Problem) deferredSpeed(job *Job) float64 {
	fastest := 0.0
	for _, pool := range p.pools {
		if p.objection(job, pool) == "" {
			fastest = max(fastest, pool.Speed)
		}
	}
	if fastest == 0 {
		return 1
	}
	return min(1, fastest)
}

// lateness returns the cost of a missed deadline, for a job that ends at the beginning of slot end.
func (p *Problem) lateness(job *Job, end int) float64 {
	late := float64(end)*p.slotHours - p.hoursFromNow(job.Deadline)
	if job.Deadline.IsZero() || late <= epsilon {
		return 0
	}
	class := p.snapshot.Policy.Classes[job.Class]
	return class.Late + class.LatePerHour*late
}

// rent returns what a job pays for so many slots in a pool. It is 0 in a pool that is not rented.
func (p *Problem) rent(job *Job, pool *indexedPool, slots int) float64 {
	if pool.Rent == nil {
		return 0
	}
	return pool.Rent.PerGPUHour * float64(job.Nodes*job.TakesIn(pool.Name)) * float64(slots) * p.slotHours
}

// caution returns the part of a job's cost that is not money, and only steers the plan. It is the sum of:
//
// A cost for ending within the deadline's margin. Ending 30 minutes before the deadline uses up 3/4 of a margin of
// 2 hours, and so costs 3/4 of MarginRisk times the class's Late. It stays due past the deadline, so that being late
// never saves it.
//
// The job's Stake, if the job is late.
//
// Where rent is only for deadlines, a rented run costs the share RentReluctance of what it saves against a missed
// deadline. That makes rent a last resort.
func (p *Problem) caution(c choice, end int) float64 {
	policy := &p.snapshot.Policy
	share := 0.0
	if margin := c.job.DeadlineMargin.Hours(); margin > 0 && !c.job.Deadline.IsZero() {
		slack := p.hoursFromNow(c.job.Deadline) - float64(end)*p.slotHours
		share = policy.MarginRisk * min(1, max(0, 1-slack/margin))
	}
	late := policy.Classes[c.job.Class].Late
	caution := share * late
	if !c.job.Deadline.IsZero() && float64(end)*p.slotHours-p.hoursFromNow(c.job.Deadline) > epsilon {
		caution += c.job.Stake
	}
	if c.start != none && c.pool.Rent != nil && !c.job.SentToCloud && policy.RentFor == RentForDeadlines {
		caution += RentReluctance * (c.job.Stake + max(0, late-p.rent(c.job, c.pool, end-c.start)))
	}
	return caution
}

// churn returns the cost of departing from what the last plan said: a waiting job's start and pool, or a running job's
// pause.
func (p *Problem) churn(c choice) float64 {
	before := c.job.Planned
	policy := p.snapshot.Policy.Churn
	if before == nil {
		return 0
	}
	// promised is the time in the last plan, and slot the one in this choice.
	promised, slot := before.Pause, c.pause
	if c.job.Running == nil {
		promised, slot = before.Start, c.start
		// A start in another pool is a change, whatever its time, and so counts as no start.
		if slot != none && c.pool.Name != before.Pool {
			slot = none
		}
	}
	hours := max(0, p.hoursFromNow(promised))
	if promised.IsZero() || policy.Within > 0 && hours > policy.Within.Hours()+epsilon {
		return 0
	}
	// A job that is about to end need not keep a pause that might free nothing.
	if c.job.Running != nil &&
		hours+policy.Tolerance.Hours()+epsilon >= float64(p.vacatesAt(c.job, none)-p.checkpointSlots)*p.slotHours {
		return 0
	}
	if slot != none && math.Abs(float64(slot)*p.slotHours-hours) <= policy.Tolerance.Hours()+epsilon {
		return 0
	}
	return policy.Cost
}

// killed reports whether a running job is still on its nodes when a block that kills begins on one of them.
func (p *Problem) killed(job *Job, pause int) bool {
	for _, name := range job.Running.Nodes {
		for _, b := range p.nodes[name].blocks {
			if b.Kills && b.from < p.vacatesAt(job, pause) {
				return true
			}
		}
	}
	return false
}
