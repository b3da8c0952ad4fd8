package dense

import "dayahead/model"

// Choice is all that a job's cost depends on. Place indexes the job's Places. Each field may be None.
type Choice struct{ Pause, Place, Start int }

// Idle is the choice that changes nothing: a running job runs on, a waiting one is deferred.
var Idle = Choice{None, None, None}

// rates are a job's share of the policy, in currency and slots.
type rates struct {
	// work is in hours at speed 1, and deferredSpeed in such hours a slot.
	work, deferredSpeed float64
	perHourUndone       float64
	perSlotWaited       float64
	// An end at or after lateFrom costs late + latePerSlot × end.
	lateFrom          int
	late, latePerSlot float64
	pause, killed     float64
	// churn is due unless the job starts in churnPool from churnFirst to churnLast.
	churn                            float64
	churnPool, churnFirst, churnLast int
}

// ratesOf is given the speed of the fastest pool that the job may use, or 0.
func (p *Problem) ratesOf(job *model.Job, fastest float64) rates {
	policy := &p.Snapshot.Policy
	class, weight := policy.Classes[job.Class], float64(job.GPUs())
	if job.Weight != nil {
		weight *= *job.Weight
	}
	r := rates{
		work: job.Work.Hours(), deferredSpeed: p.slotHours,
		perHourUndone: class.Value * weight, perSlotWaited: class.Waiting * weight * p.slotHours,
		lateFrom: 4 * never, pause: policy.Pause.CostPerGPU * float64(job.GPUs()), churnPool: None,
	}
	r.killed = r.perHourUndone * r.work
	if fastest > 0 {
		r.deferredSpeed = min(fastest, p.slotHours)
	}
	margin := 1e-9 / p.slotHours // the format compares these in hours
	if !job.Deadline.IsZero() {
		deadline := p.Offset(job.Deadline)
		r.lateFrom = floor(deadline+margin) + 1
		r.latePerSlot = class.LatePerHour * p.slotHours
		r.late = class.Late - r.latePerSlot*deadline
		r.killed += class.Late
	}
	if job.Planned != nil && job.Running == nil {
		start, tolerance := max(0, p.Offset(job.Planned.Start)), policy.Churn.Tolerance.Hours()/p.slotHours+margin
		r.churn, r.churnPool = policy.Churn.Cost, p.PoolIndex[job.Planned.Pool]
		r.churnFirst, r.churnLast = ceil(start-tolerance), floor(start+tolerance)
	}
	return r
}

// Cost returns the cost of a choice.
func (j *Job) Cost(c Choice) float64 {
	horizon := j.problem.Horizon
	switch {
	case c.Start != None:
		m := j.Mode(c.Pause, c.Place)
		return m.Cost(c.Start)
	case j.Held != nil && c.Pause == None:
		undone := max(0, j.work-float64(horizon)*j.problem.Pools[j.Held.Pool].Speed)
		return j.HeldCost(None) + j.perHourUndone*undone + j.endCost(j.Held.Full, horizon)
	}
	left := j.workLeft(c.Pause)
	end := horizon + max(1, ceil(left/j.deferredSpeed))
	return j.HeldCost(c.Pause) + j.perHourUndone*left + j.endCost(end, horizon) + j.churn
}

// HeldCost returns what a running job costs on its present nodes, with the pause itself.
// It never falls as the pause gets later.
func (j *Job) HeldCost(pause int) float64 {
	if j.Held == nil {
		return 0
	}
	until := j.HeldUntil(pause)
	cost := j.Held.rentPerSlot * float64(until)
	if until > j.Held.killedAt {
		cost += j.killed
	}
	if pause != None {
		cost += j.pause
	}
	return cost
}

func (j *Job) workLeft(pause int) float64 {
	if pause == None {
		return j.work
	}
	return j.work - float64(pause)*j.problem.Pools[j.Held.Pool].Speed
}

func (r *rates) endCost(end, horizon int) float64 {
	cost := r.perSlotWaited * float64(min(end, horizon))
	if end >= r.lateFrom {
		cost += r.late + r.latePerSlot*float64(end)
	}
	return cost
}
