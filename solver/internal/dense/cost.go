package dense

import (
	"dayahead/internal/slot"
	"dayahead/model"
)

// Choice is what a plan decides for one job, less the nodes, and is all that the job's cost depends on. Pause is the
// slot in which a running job is paused. Place, an index in the job's Places, and Start, a slot, describe a new run.
// Each field may be None.
type Choice struct{ Pause, Place, Start int }

// NoChange is the choice that changes nothing: a running job runs on, and a waiting job is deferred past the horizon.
var NoChange = Choice{None, None, None}

// WithoutRun returns the choice that has the given pause, which may be None, and no new run.
func WithoutRun(pause int) Choice { return Choice{pause, None, None} }

// rates are the policy's prices as they apply to one job, in currency and slots.
type rates struct {
	// work is what is left to do, in hours at speed 1. deferredWorkPerSlot is the hours of work that a job is assumed
	// to do in each slot past the horizon, if it is deferred.
	work, deferredWorkPerSlot float64
	// perHourUndone is due for each hour of work that is left at the horizon, and perSlotWaited for each slot until the
	// job ends.
	perHourUndone float64
	perSlotWaited float64
	// An end at or after lateFrom costs late + latePerSlot × end.
	lateFrom          int
	late, latePerSlot float64
	// An end costs marginPerSlot for each slot by which it is after marginFrom, up to the deadline.
	marginFrom, deadline, marginPerSlot float64
	// pauseCost is due for one pause, and killedCost for running into a block that kills the jobs on its nodes.
	pauseCost, killedCost float64
	// restart is the number of slots that a new run spends loading its checkpoint.
	restart int
	// churn is due unless a waiting job starts in churnPool, in a slot from churnFirst to churnLast. pauseChurn is due
	// unless a running job is paused in one of those slots.
	churn, pauseChurn                float64
	churnPool, churnFirst, churnLast int
}

// ratesOf works out a job's rates. fastest is the WorkPerSlot of the fastest pool that the job may use, or 0 if there is
// none.
func (p *Problem) ratesOf(job *model.Job, running *Running, fastest float64) rates {
	policy := &p.Snapshot.Policy
	class, weight := policy.Classes[job.Class], float64(job.GPUs())
	if job.Weight != nil {
		weight *= *job.Weight
	}
	r := rates{
		work: job.Work.Hours(), deferredWorkPerSlot: p.slotHours,
		perHourUndone: class.Value * weight, perSlotWaited: class.Waiting * weight * p.slotHours,
		// Without a deadline, lateFrom must lie beyond every end, and an end may be a sum of a few nevers.
		lateFrom: 4 * never, pauseCost: policy.Pause.Cost + policy.Pause.CostPerGPU*float64(job.GPUs()), churnPool: None,
	}
	r.killedCost = r.perHourUndone * r.work
	if fastest > 0 {
		r.deferredWorkPerSlot = min(fastest, p.slotHours)
	}
	epsilon := 1e-9 / p.slotHours // in slots; package model allows 1e-9 hours
	if !job.Deadline.IsZero() {
		deadline := p.Grid.Offset(job.Deadline)
		r.lateFrom = slot.Floor(deadline+epsilon) + 1
		r.latePerSlot = class.LatePerHour * p.slotHours
		// Lateness is paid by the slot from the deadline on. So the part up to the deadline is taken off here.
		r.late = class.Late + job.Stake - r.latePerSlot*deadline
		r.killedCost += class.Late
		if slots := job.DeadlineMargin.Hours() / p.slotHours; slots > 0 {
			r.marginFrom, r.deadline = deadline-slots, deadline
			r.marginPerSlot = policy.MarginRisk * class.Late / slots
		}
	}
	if job.Running != nil || job.Resuming {
		r.restart = p.RestartSlots
	}
	if job.Planned != nil {
		p.setChurnRates(&r, job, running, epsilon)
	}
	return r
}

// setChurnRates sets what it costs to depart from the start or the pause that the last plan gave a job.
func (p *Problem) setChurnRates(r *rates, job *model.Job, running *Running, epsilon float64) {
	policy := p.Snapshot.Policy.Churn
	planned := job.Planned.Start
	if job.Running != nil {
		planned = job.Planned.Pause
	}
	at := max(0, p.Grid.Offset(planned))
	if planned.IsZero() || policy.Within > 0 && at > policy.Within.Hours()/p.slotHours+epsilon {
		return
	}
	tolerance := policy.Tolerance.Hours()/p.slotHours + epsilon
	r.churnFirst, r.churnLast = max(0, slot.Ceil(at-tolerance)), slot.Floor(at+tolerance)
	if running == nil {
		r.churn = policy.Cost
		r.churnPool = p.PoolIndex[job.Planned.Pool]
	} else if r.churnLast+p.CheckpointSlots < running.End {
		// Churn is due only if the pause would free the nodes before the job ends by itself.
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
	case j.Running != nil && c.Pause == None:
		undone := max(0, j.work-float64(horizon)*j.problem.Pools[j.Running.Pool].WorkPerSlot)
		return j.RunningCost(None) + j.perHourUndone*undone + j.endCost(j.Running.End, horizon)
	}
	return j.RunningCost(c.Pause) + j.perHourUndone*j.workLeft(c.Pause) + j.endCost(j.deferredEnd(c.Pause), horizon) + j.churn
}

// deferredEnd returns the end that is assumed for a job without a new run: as if the job started at the horizon.
func (j *Job) deferredEnd(pause int) int {
	return j.problem.Horizon + max(1, slot.Ceil(j.workLeft(pause)/j.deferredWorkPerSlot))
}

// Late reports whether a choice misses the job's deadline.
func (j *Job) Late(c Choice) bool {
	switch {
	case !j.HasDeadline:
		return false
	case c.Start != None:
		return c.Start+j.Mode(c.Pause, c.Place).Length >= j.lateFrom
	case j.Running != nil && c.Pause == None:
		return j.Running.End >= j.lateFrom
	}
	return j.deferredEnd(c.Pause) >= j.lateFrom
}

// RunningCost returns what a running job costs on its present nodes, the pause included. It is 0 for a waiting job.
func (j *Job) RunningCost(pause int) float64 { return j.MinRunningCost(pause, pause) }

// MinRunningCost returns a lower bound on the RunningCost of every pause from slot firstPause to slot lastPause.
func (j *Job) MinRunningCost(firstPause, lastPause int) float64 {
	if j.Running == nil {
		return 0
	}
	until := j.VacatesAt(firstPause)
	cost := j.Running.rentPerSlot * float64(until)
	if until > j.Running.killedAt {
		cost += j.killedCost
	}
	if firstPause != None {
		cost += j.pauseCost
	}
	if lastPause < j.churnFirst || firstPause > j.churnLast {
		cost += j.pauseChurn
	}
	return cost
}

// workLeft returns the hours of work, at speed 1, that are left for a new run after a pause, which may be None.
func (j *Job) workLeft(pause int) float64 {
	if pause == None {
		return j.work
	}
	return j.work - float64(pause)*j.problem.Pools[j.Running.Pool].WorkPerSlot
}

// endCost returns the part of a job's cost that depends only on its end: waiting, the deadline's margin and lateness.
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
