package draft

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/times"
)

// setTimes sets the job's earliest start, its minimum runtime, its protection from pauses and its deadline.
func (d *Draft) setTimes() {
	o := d.Observed
	job := &d.Job
	if job.Running == nil && d.maker.notBefore(o).After(d.Now) {
		job.NotBefore = times.WholeSecond(d.maker.notBefore(o))
	}
	d.putOffIfStalled()
	job.Resuming = job.Running == nil && o.Earlier > 0 // Earlier is the work that checkpoints have saved.
	longest := time.Duration(d.maker.Config.Sharing.LongestMinRuntime)
	job.MinRuntime = model.Duration(min(d.Tags.MinRuntime, longest).Truncate(time.Second))
	if d.Tags.MinRuntime > longest {
		d.Warn("its min_runtime is cut to %s, the longest that the site allows", job.MinRuntime)
	}
	if job.Running != nil {
		// Rounding up keeps a fraction of a second from being cut off the minimum runtime.
		job.Running.Since = times.WholeSecond(d.Started().Add(time.Second - 1))
	}
	protection := time.Duration(d.maker.Config.Limits.Protection)
	if job.Running != nil && protection > 0 {
		job.Running.ProtectedUntil = times.WholeSecond(d.Started().Add(protection))
	}
	if _, signalled := d.maker.Facts.Pauses.SignalledAt(o); signalled && job.Running != nil {
		d.Protect() // The job runs on although it was signalled to pause, and gets no second signal.
	}
	d.setDeadline()
	d.protectFromCancellation()
}

// putOffIfStalled defers a job that its scheduler has again and again not started as planned. Any start inside the
// horizon would be a guess, and the plan would keep GPUs idle for it.
func (d *Draft) putOffIfStalled() {
	if !d.maker.Facts.Stalls.IsPutOff(d.Observed, d.Now) || !d.Job.NotBefore.IsZero() {
		return
	}
	d.Stalled = true
	d.Job.NotBefore = times.WholeSecond(d.Now.Add(times.Year))
	d.Job.NotBeforeReason = "the scheduler has not started it although the plan had room for it, so the plan does without it for now; " +
		"the scheduler's reason is " + cmp.Or(d.Observed.Status, "not given")
	d.Warn("%s", d.Job.NotBeforeReason)
}

// avoidSitesOfStalls keeps a job off the other clusters' sites at which it has stalled, if it can also run at home.
// A job that cannot, as when its checkpoint lies elsewhere, waits on where it is.
func (d *Draft) avoidSitesOfStalls() {
	avoided := d.maker.Facts.Stalls.AvoidedSites(d.Observed, d.Now)
	if len(avoided) == 0 || len(d.Home) == 0 {
		return
	}
	d.keepSites(func(site string) bool { return !slices.Contains(avoided, site) })
	d.Speed, _ = d.fittingSpeeds() // It fits its home pools, so there is no error.
	d.Warn("it did not start at %s although the plan had room for it there, so it is planned elsewhere for now", strings.Join(avoided, " or "))
}

// Protect keeps the plan from pausing a running job, by a protection that lasts far past the horizon.
func (d *Draft) Protect() { d.Job.Running.ProtectedUntil = times.WholeSecond(d.Now.Add(times.Year)) }
