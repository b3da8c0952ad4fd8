package model

import "math"

// cost prices one job's choice. It depends on no other job.
func (p *Problem) cost(c choice) Terms {
	job, policy := c.job, &p.snapshot.Policy
	class := policy.Classes[job.Class]
	weight := float64(job.GPUs())
	if job.Weight != nil {
		weight *= *job.Weight
	}
	end, done := p.outcome(c)
	terms := Terms{
		WorkUndone: class.Value * weight * max(0, p.workLeft(job, c.pause)-done),
		Waiting:    class.Waiting * weight * float64(min(end, p.horizon)) * p.slot,
		Deadlines:  p.lateness(job, end),
		Churn:      p.churn(c),
		Caution:    p.caution(c, end),
	}
	if job.Running != nil {
		terms.Rent += p.rent(job, p.current(job), p.held(job, c.pause))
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
	for _, paused := range [...]bool{c.paused(), c.stop > 0} {
		if paused {
			terms.Pauses += policy.Pause.Cost + policy.Pause.CostPerGPU*float64(job.GPUs())
		}
	}
	return terms
}

// outcome returns the slot after the job's last, and the hours of work that its last run could do
// inside the horizon.
func (p *Problem) outcome(c choice) (end int, done float64) {
	switch {
	case c.stop > 0:
		done = float64(max(0, min(c.stop, p.horizon)-c.start-p.restartSlots(c))) * p.slot * c.pool.Speed
	case c.start != none:
		return p.end(c), float64(max(0, p.horizon-c.start-p.restartSlots(c))) * p.slot * c.pool.Speed
	case c.job.Running != nil && c.pause == none:
		return p.held(c.job, none), float64(p.horizon) * p.slot * p.current(c.job).Speed
	}
	return p.horizon + max(1, p.slots((p.workLeft(c.job, c.pause)-done)/p.deferredSpeed(c.job))), done
}

// deferredSpeed is 1, or less if the job may only use slower GPUs. Otherwise deferring would beat running.
func (p *Problem) deferredSpeed(job *Job) float64 {
	fastest := 0.0
	for _, at := range p.pools {
		if p.objection(job, at) == "" {
			fastest = max(fastest, at.Speed)
		}
	}
	if fastest == 0 {
		return 1
	}
	return min(1, fastest)
}

func (p *Problem) lateness(job *Job, end int) float64 {
	late := float64(end)*p.slot - p.offset(job.Deadline)
	if job.Deadline.IsZero() || late <= epsilon {
		return 0
	}
	class := p.snapshot.Policy.Classes[job.Class]
	return class.Late + class.LatePerHour*late
}

func (p *Problem) rent(job *Job, at *place, slots int) float64 {
	if at.Rent == nil {
		return 0
	}
	return at.Rent.PerGPUHour * float64(job.Nodes*job.TakesIn(at.Name)) * float64(slots) * p.slot
}

// caution goes on past the deadline, so that being late is never the cheaper way out of it.
func (p *Problem) caution(c choice, end int) float64 {
	policy, share := &p.snapshot.Policy, 0.0
	if margin := c.job.DeadlineMargin.Hours(); margin > 0 && !c.job.Deadline.IsZero() {
		slack := p.offset(c.job.Deadline) - float64(end)*p.slot
		share = policy.MarginRisk * min(1, max(0, 1-slack/margin))
	}
	late := policy.Classes[c.job.Class].Late
	caution := share * late
	if !c.job.Deadline.IsZero() && float64(end)*p.slot-p.offset(c.job.Deadline) > epsilon {
		caution += c.job.Stake
	}
	if c.start != none && c.pool.Rent != nil && !c.job.SentToCloud && policy.RentFor == RentForDeadlines {
		caution += RentReluctance * (c.job.Stake + max(0, late-p.rent(c.job, c.pool, end-c.start)))
	}
	return caution
}

func (p *Problem) churn(c choice) float64 {
	before, policy := c.job.Planned, p.snapshot.Policy.Churn
	if before == nil {
		return 0
	}
	promised, slot := before.Pause, c.pause
	if c.job.Running == nil {
		if promised, slot = before.Start, c.start; slot != none && c.pool.Name != before.Pool {
			slot = none
		}
	}
	hours := max(0, p.offset(promised))
	if promised.IsZero() || policy.Within > 0 && hours > policy.Within.Hours()+epsilon {
		return 0
	}
	// A job that is about to end need not keep a pause that might free nothing.
	if c.job.Running != nil && hours+policy.Tolerance.Hours()+epsilon >= float64(p.held(c.job, none)-p.checkpoint)*p.slot {
		return 0
	}
	if slot != none && math.Abs(float64(slot)*p.slot-hours) <= policy.Tolerance.Hours()+epsilon {
		return 0
	}
	return policy.Cost
}

// killed reports whether a running job is still on its nodes when a killing block is.
func (p *Problem) killed(job *Job, pause int) bool {
	for _, name := range job.Running.Nodes {
		for _, b := range p.nodes[name].blocks {
			if b.Kills && b.from < p.held(job, pause) {
				return true
			}
		}
	}
	return false
}
