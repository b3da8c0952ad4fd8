// Package caps counts how much of the scheduler's caps some jobs use at one moment.
//
// A cap limits the GPUs, or the number, of a group of jobs that run at once: a QOS limit, a quota or an array's throttle.
// Package model has its own count, so that its check of a plan does not depend on the code that made the plan.
package caps

import "dayahead/model"

// Use is what some jobs take of one cap. The zero value is no jobs.
type Use struct{ GPUs, Jobs int }

// With returns the use with one more job.
func (u Use) With(job *model.Job) Use { return Use{GPUs: u.GPUs + job.GPUs(), Jobs: u.Jobs + 1} }

// Within reports whether the use exceeds neither limit of a cap.
func (u Use) Within(limit model.Cap) bool { return limit.Allows(u.GPUs, u.Jobs) }

// Usage is the use of each cap, by its name.
type Usage map[string]Use

// Add counts a job in each of its caps.
func (u Usage) Add(job *model.Job) {
	for _, name := range job.Caps {
		u[name] = u[name].With(job)
	}
}

// HasRoom reports whether a job that is not yet counted fits in all of its caps. limits is the snapshot's Caps.
func (u Usage) HasRoom(job *model.Job, limits map[string]model.Cap) bool {
	for _, name := range job.Caps {
		if !u[name].With(job).Within(limits[name]) {
			return false
		}
	}
	return true
}
