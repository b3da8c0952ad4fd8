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
	// An end costs marginPerSlot for each slot by which it is after marginFrom, up to the deadline.
	marginFrom, deadline, marginPerSlot float64
	pause, killed                       float64
	// restart is the slots that a new run spends before it works.
	restart int
	// churn is due unless a waiting job starts in churnPool from churnFirst to churnLast.
	// pauseChurn is due unless a running job pauses then.
	churn, pauseChurn                float64
	churnPool, churnFirst, churnLast int
}

// ratesOf is given the speed of the fastest pool that the job may use, or 0.
func (p *Problem) ratesOf(job *model.Job, held *Held, fastest float64) rates {
	policy := &p.Snapshot.Policy
	class, weight := policy.Classes[job.Class], float64(job.GPUs())
	if job.Weight != nil {
		weight *= *job.Weight
	}
	r := rates{
		work: job.Work.Hours(), deferredSpeed: p.slotHours,
		perHourUndone: class.Value * weight, perSlotWaited: class.Waiting * weight * p.slotHours,
		lateFrom: 4 * never, pause: policy.Pause.Cost + policy.Pause.CostPerGPU*float64(job.GPUs()), churnPool: None,
	}
	r.killed = r.perHourUndone * r.work
	if fastest > 0 {
		r.deferredSpeed = min(fastest, p.slotHours)
	}
	slip := 1e-9 / p.slotHours // the format compares these in hours
	if !job.Deadline.IsZero() {
		deadline := p.Offset(job.Deadline)
		r.lateFrom = floor(deadline+slip) + 1
		r.latePerSlot = class.LatePerHour * p.slotHours
		r.late = class.Late + job.Stake - r.latePerSlot*deadline
		r.killed += class.Late
		if slots := job.DeadlineMargin.Hours() / p.slotHours; slots > 0 {
			r.marginFrom, r.deadline, r.marginPerSlot = deadline-slots, deadline, policy.MarginRisk*class.Late/slots
		}
	}
	if job.Running != nil || job.Resuming {
		r.restart = p.Restart
	}
	if job.Planned != nil {
		p.promise(&r, job, held, slip)
	}
	return r
}

// promise sets the churn rates of a job that the last plan had something to say about.
func (p *Problem) promise(r *rates, job *model.Job, held *Held, slip float64) {
	policy, promised := p.Snapshot.Policy.Churn, job.Planned.Start
	if job.Running != nil {
		promised = job.Planned.Pause
	}
	slot := max(0, p.Offset(promised))
	if promised.IsZero() || policy.Within > 0 && slot > policy.Within.Hours()/p.slotHours+slip {
		return
	}
	tolerance := policy.Tolerance.Hours()/p.slotHours + slip
	r.churnFirst, r.churnLast = max(0, ceil(slot-tolerance)), floor(slot+tolerance)
	if held == nil {
		r.churn, r.churnPool = policy.Cost, p.PoolIndex[job.Planned.Pool]
	} else if r.churnLast+p.Checkpoint < held.Full {
		r.pauseChurn = policy.Cost
	}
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
	return j.HeldCost(c.Pause) + j.perHourUndone*j.workLeft(c.Pause) + j.endCost(j.deferredEnd(c.Pause), horizon) + j.churn
}

func (j *Job) deferredEnd(pause int) int {
	return j.problem.Horizon + max(1, ceil(j.workLeft(pause)/j.deferredSpeed))
}

// Late reports whether a choice misses the job's deadline.
func (j *Job) Late(c Choice) bool {
	switch {
	case !j.HasDeadline:
		return false
	case c.Start != None:
		return c.Start+j.Mode(c.Pause, c.Place).Length >= j.lateFrom
	case j.Held != nil && c.Pause == None:
		return j.Held.Full >= j.lateFrom
	}
	return j.deferredEnd(c.Pause) >= j.lateFrom
}

// HeldCost returns what a running job costs on its present nodes, with the pause itself.
func (j *Job) HeldCost(pause int) float64 { return j.LeastHeldCost(pause, pause) }

// LeastHeldCost returns no more than the HeldCost of any pause from one slot to another.
func (j *Job) LeastHeldCost(pause, last int) float64 {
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
	if last < j.churnFirst || pause > j.churnLast {
		cost += j.pauseChurn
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
	if r.marginPerSlot > 0 {
		cost += r.marginPerSlot * max(0, min(float64(end), r.deadline)-r.marginFrom)
	}
	if end >= r.lateFrom {
		cost += r.late + r.latePerSlot*float64(end)
	}
	return cost
}
