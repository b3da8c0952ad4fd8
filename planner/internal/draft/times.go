package draft

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/times"
)

func (d *Draft) setTimes() {
	o, job := d.Observed, &d.Job
	if job.Running == nil && d.maker.notBefore(o).After(d.Now) {
		job.NotBefore = times.Whole(d.maker.notBefore(o))
	}
	job.Resuming = job.Running == nil && o.Earlier > 0
	longest := time.Duration(d.maker.Config.Sharing.LongestMinRuntime)
	if job.MinRuntime = model.Duration(min(d.Tags.MinRuntime, longest).Truncate(time.Second)); d.Tags.MinRuntime > longest {
		d.Warn("its min_runtime is cut to %s, the longest that the site allows", job.MinRuntime)
	}
	if job.Running != nil {
		// Rounding up keeps a fraction of a second from being cut off the minimum runtime.
		job.Running.Since = times.Whole(d.Started().Add(time.Second - 1))
	}
	if protection := time.Duration(d.maker.Config.Limits.Protection); job.Running != nil && protection > 0 {
		job.Running.ProtectedUntil = times.Whole(d.Started().Add(protection))
	}
	if _, signalled := d.maker.Facts.Pauses.Of(o); signalled && job.Running != nil {
		d.Protect() // It did not stop, and is not asked twice.
	}
	job.Deadline = times.Whole(d.Tags.Deadline)
	if d.Tags.Within > 0 && !job.Submitted.IsZero() {
		job.Deadline = times.Whole(job.Submitted.Add(d.Tags.Within))
	}
	switch {
	case o.Deadline.IsZero():
	case !d.Tags.MayDeadline:
		d.Warn("the site's rules do not permit it a deadline, so the scheduler's own is not planned for")
	case job.Deadline.IsZero() || o.Deadline.Before(job.Deadline):
		job.Deadline = times.Whole(o.Deadline)
	}
	if assumed, ok := d.maker.Assumed.Deadlines[job.ID]; ok {
		job.Deadline = times.Whole(assumed)
	}
	d.guardAgainstCancelling()
}

// DropDeadline makes the job what it would be without a deadline.
func (d *Draft) DropDeadline() {
	d.Job.Deadline, d.Job.DeadlineMargin, d.Job.Stake = time.Time{}, 0, 0
	d.setWork(d.Speed)
	d.guardAgainstCancelling()
}

// guardAgainstCancelling keeps a job from being paused if its scheduler might then cancel it: the scheduler's
// own deadline is not planned for, or leaves no room for the whole time limit of another run.
func (d *Draft) guardAgainstCancelling() {
	o, job, policy := d.Observed, &d.Job, &d.maker.Config.Policy
	if job.Running == nil || o.Deadline.IsZero() {
		return
	}
	if job.Deadline.IsZero() || d.Now.Add(o.Limit+time.Duration(policy.Pause.Checkpoint+2*policy.Slot)).After(o.Deadline) {
		d.Protect()
	}
}

// Protect keeps the plan from pausing a running job.
func (d *Draft) Protect() { d.Job.Running.ProtectedUntil = times.Whole(d.Now.Add(times.Year)) }
