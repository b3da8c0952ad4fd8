package draft

import (
	"math"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// setDeadline takes the earlier of the deadline in the job's tag and the one that its owner gave to the scheduler.
// A what-if's deadline replaces both.
func (d *Draft) setDeadline() {
	o := d.Observed
	job := &d.Job
	job.Deadline = times.WholeSecond(d.Tags.Deadline)
	// Within is a deadline that the tag gives as a time after submission, such as deadline=6h.
	if d.Tags.Within > 0 && !job.Submitted.IsZero() {
		job.Deadline = times.WholeSecond(job.Submitted.Add(d.Tags.Within))
	}
	switch {
	case o.Deadline.IsZero(): // The scheduler knows no deadline.
	case !d.Tags.MayDeadline:
		d.Warn("the site's rules do not permit it a deadline, so the scheduler's own is not planned for")
	case job.Deadline.IsZero() || o.Deadline.Before(job.Deadline):
		job.Deadline = times.WholeSecond(o.Deadline)
	}
	if assumed, ok := d.maker.Assumed.Deadlines[job.ID]; ok {
		job.Deadline = times.WholeSecond(assumed)
	}
}

// DropDeadline removes the job's deadline, and works out again what depended on it.
func (d *Draft) DropDeadline() {
	d.Job.Deadline = time.Time{}
	d.Job.DeadlineMargin = 0
	d.Job.Stake = 0
	d.setWork(d.Speed)
	d.protectFromCancellation()
}

// protectFromCancellation keeps a running job from being paused if its scheduler might then cancel it. A scheduler cancels a
// waiting job whose whole time limit no longer fits before the deadline that the scheduler knows. So the job is protected if
// the plan ignores that deadline, or if a checkpoint and another run would not fit before it.
func (d *Draft) protectFromCancellation() {
	o := d.Observed
	job := &d.Job
	policy := &d.maker.Config.Policy
	if job.Running == nil || o.Deadline.IsZero() {
		return
	}
	anotherRunEnds := d.Now.Add(o.Limit + time.Duration(policy.Pause.Checkpoint+marginSlots*policy.Slot))
	if job.Deadline.IsZero() || anotherRunEnds.After(o.Deadline) {
		d.Protect()
	}
}

// setDeadlineMargin sets how long before its deadline the job should end. The margin is the sum of marginSlots, the time by
// which the run may exceed its forecast, and a share of the run that grows with the job's size: 8% for 1 GPU, and 8% more
// for each doubling, so 32% for 8.
func (d *Draft) setDeadlineMargin(speeds SpeedRange) {
	work := time.Duration(d.Job.Work)
	mostWork, _ := d.forecastWork(speeds, safeQuantile)
	share := marginPerDoubling * math.Log2(float64(2*d.Job.GPUs()))
	slots := marginSlots * d.maker.Config.Policy.Slot
	overrun := times.Scale(max(0, mostWork-work), 1/speeds.Slowest)
	forSize := times.Scale(work, share/speeds.Fastest)
	d.Job.DeadlineMargin = slots + model.Duration(overrun+forSize)
	// A scheduler that knows the deadline cancels a waiting job once its whole time limit no longer fits, however short
	// the forecast is. So the margin must also cover the part of the limit that the job is not expected to use.
	if limit, ok := observed.Limit(d.Observed); ok && d.Job.Running == nil && !d.Observed.Deadline.IsZero() {
		unused := limit - times.Scale(work, 1/speeds.Fastest) - d.Observed.Deadline.Sub(d.Job.Deadline)
		d.Job.DeadlineMargin = max(d.Job.DeadlineMargin, slots+model.Duration(unused.Truncate(time.Second)))
	}
}

// assumeItMeetsDeadline gives a job that has neither history nor a time limit the most work that still fits before its
// deadline. Its run time is unknown, so the plan must not count the deadline as lost.
func (d *Draft) assumeItMeetsDeadline(speeds SpeedRange) {
	policy := &d.maker.Config.Policy
	left := d.Job.Deadline.Sub(d.maker.Fleet.SlotStart(d.Now)).Truncate(time.Duration(policy.Slot))
	if d.Job.Running == nil {
		// Leave the time to make room by a pause, or to start rented nodes.
		wait := policy.Pause.Checkpoint
		for _, p := range d.Reach.Pools {
			if p.Rent != nil {
				wait = max(wait, p.Rent.LeadTime+policy.Slot)
			}
		}
		left -= time.Duration(wait)
	}
	if workThatFits := times.Scale(left, speeds.Fastest); workThatFits > 0 {
		d.Job.Work = min(d.Job.Work, model.Duration(workThatFits))
	}
}
