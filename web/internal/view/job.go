package view

import (
	"cmp"
	"slices"
	"time"

	"dayahead/model"
)

// Job is a job with its part of the plan.
type Job struct {
	// For a caller who may not see the job, ID is empty, as is all else that tells whose job it is.
	ID        string    `json:"id"`
	Name      string    `json:"name,omitzero"`
	User      string    `json:"user,omitzero"`
	Team      string    `json:"team,omitzero"`
	Class     string    `json:"class"`
	GPUs      int       `json:"gpus"`
	Submitted time.Time `json:"submitted,omitzero"`
	Deadline  time.Time `json:"deadline,omitzero"`
	// Late says that the job ends after its deadline in the plan, and Rented that it gets cloud nodes.
	Late   bool `json:"late,omitzero"`
	Rented bool `json:"rented,omitzero"`
	// Reason is the plan's reason for the job's wait.
	Reason string `json:"reason,omitzero"`

	// Running is what is left of the present run, from now to its forecast end. Pause is when the plan pauses it, if it
	// does. Freed is when it lets go of its nodes, after any checkpoint.
	Running *Run      `json:"running,omitzero"`
	Pause   time.Time `json:"pause,omitzero"`
	Freed   time.Time `json:"freed,omitzero"`
	// FreedAlone is when it does so under the scheduler alone, in the same play as the other jobs' Expected runs.
	FreedAlone time.Time `json:"freed_alone,omitzero"`
	// Preempted is when the scheduler is expected to end the present run for another job.
	Preempted time.Time `json:"preempted,omitzero"`
	// Planned is the plan's next run. Expected is the next run under the scheduler alone, if every job takes its median
	// time and none arrives. In a cycle without forecasts it is the scheduler's own estimate.
	Planned  *Run `json:"planned,omitzero"`
	Expected *Run `json:"expected,omitzero"`
	// Stop is when the planned run is itself paused. That run then ends with its checkpoint, and the plan has no end for
	// the job.
	Stop time.Time `json:"stop,omitzero"`
	// Differs says that the plan treats the job otherwise than the scheduler would.
	Differs bool  `json:"differs,omitzero"`
	Copy    *Copy `json:"copy,omitzero"`
	// Reservation is the one that Dayahead has in force for the planned run, or nil.
	Reservation *model.Reservation `json:"reservation,omitzero"`

	// Forecast is nil if the job has none. It may be newer than the plan, and Since then says what has happened to the job.
	Forecast *Forecast `json:"forecast,omitzero"`
	Since    Event     `json:"since,omitzero"`
}

// Run is a stretch for which a job holds nodes. An expected one may lack its place and its end.
type Run struct {
	Pool        string    `json:"pool,omitzero"`
	Nodes       []string  `json:"nodes,omitzero"`
	GPUsPerNode int       `json:"gpus_per_node"`
	Start       time.Time `json:"start"`
	End         time.Time `json:"end,omitzero"`
}

// Copy is the data that a planned run needs brought to its site.
type Copy struct {
	GB    float64   `json:"gb"`
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// Deferred reports whether the job needs a start, and has none inside the horizon.
func (j *Job) Deferred() bool { return j.Planned == nil && (j.Running == nil || !j.Pause.IsZero()) }

// finalRun returns the run in which the job ends, or nil if the plan has none. A plan gives a preempted job no next run.
func (j *Job) finalRun() *Run {
	if j.Deferred() || !j.Stop.IsZero() || !j.Preempted.IsZero() {
		return nil
	}
	return cmp.Or(j.Planned, j.Running)
}

// nextEvent returns the time of the job's pause, start or end, whichever the plan has next, or else the horizon.
func (j *Job) nextEvent(horizon time.Time) time.Time {
	switch {
	case !j.Pause.IsZero():
		return j.Pause
	case j.Planned != nil:
		return j.Planned.Start
	case j.Running != nil:
		return j.Running.End
	}
	return horizon
}

// job joins a job of the snapshot with its entry in the plan.
func (f *fleet) job(job *model.Job, e model.Entry) Job {
	j := Job{
		ID: job.ID, Name: job.Name, User: job.User, Team: job.Team, Class: job.Class, GPUs: job.GPUs(),
		Submitted: job.Submitted, Deadline: job.Deadline, Reason: e.Reason, Pause: e.Pause, Preempted: e.Preempted,
	}
	checkpoint := f.grid.RoundUp(f.Policy.Pause.Checkpoint.Hours())
	if job.Running != nil {
		j.Running = f.run(job, job.Running.Pool, job.Running.Nodes, f.Now)
		// A preemption is the scheduler's own doing, so it ends the run whether or not the plan is followed.
		j.Running.End = cmp.Or(e.Preempted, j.Running.End)
		j.Freed, j.FreedAlone = j.Running.End, j.Running.End
		if !e.Pause.IsZero() {
			j.Freed = e.Pause.Add(checkpoint)
		}
	}
	if !e.Start.IsZero() {
		j.Planned = f.run(job, e.Pool, e.Nodes, e.Start)
		j.Planned.End = cmp.Or(e.End, j.Planned.End)
		j.Copy = f.copyFor(job, &j)
	}
	// end is when the job ends. If the plan does not say, the work that is left is taken to begin at the horizon.
	end := f.Now.Add(time.Duration(f.Policy.Horizon) + f.grid.RoundUp(job.Work.Hours()))
	if j.Planned != nil && !e.Stop.IsZero() {
		j.Stop = e.Stop
		j.Planned.End = e.Stop.Add(checkpoint)
		// The work that the planned run does before its pause is no longer left at the horizon.
		end = end.Add(-e.Stop.Sub(e.Start))
	}
	if run := j.finalRun(); run != nil {
		end = run.End
	}
	j.Rented = !j.Deferred() && f.pools[cmp.Or(j.Planned, j.Running).Pool].Rent != nil
	j.Late = !job.Deadline.IsZero() && end.After(job.Deadline)
	return j
}

// run returns a run that does all of a job's work from start on. Its End stays zero if the pool is not known. Its
// GPUsPerNode is what the job takes up in that pool, which may be more than it asked for.
func (f *fleet) run(job *model.Job, pool string, nodes []string, start time.Time) *Run {
	r := &Run{Pool: pool, Nodes: nodes, GPUsPerNode: job.TakesIn(pool), Start: start}
	if p, known := f.pools[pool]; known {
		r.End = start.Add(max(time.Duration(f.Policy.Slot), f.grid.RoundUp(job.Work.Hours()/f.GPUTypes[p.GPUType].Speed)))
	}
	return r
}

// copyFor returns the copy that a job's planned run needs, or nil if its data is already at that site. A copy that is
// not yet under way is timed to end at the planned start.
func (f *fleet) copyFor(job *model.Job, j *Job) *Copy {
	site := f.pools[j.Planned.Pool].site
	switch {
	// The first three cases need no copy: there is no data, the job runs at that site, or a waiting job's data lies there.
	// A running job that moves always needs one, since its data includes the checkpoint that it has yet to write.
	case job.Data == nil || job.Data.GB == 0:
	case job.Running != nil && f.pools[job.Running.Pool].site == site:
	case job.Running == nil && slices.Contains(job.Data.Sites, site.Name):
	case job.Running == nil && !job.Data.Arriving[site.Name].IsZero():
		return &Copy{job.Data.GB, f.Now, job.Data.Arriving[site.Name]}
	default:
		takes := f.grid.RoundUp(site.CopyHours(job.Data.GB))
		return &Copy{job.Data.GB, later(f.Now, j.Planned.Start.Add(-takes)), j.Planned.Start}
	}
	return nil
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
