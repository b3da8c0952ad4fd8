// Package view derives what the pages show from a cycle. A document is shared once it is made, so do not change it.
package view

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
)

// Timeline is a plan laid on its fleet.
type Timeline struct {
	Cycle     int64             `json:"cycle"`
	Now       time.Time         `json:"now"`
	Until     time.Time         `json:"until"`
	Sites     []model.Site      `json:"sites"`
	Blocks    []Block           `json:"blocks"`
	Jobs      []Job             `json:"jobs"`
	LeftAlone []model.LeftAlone `json:"left_alone"`
	// Plan and Scheduler are the GPUs in use by the plan, and by the scheduler's own estimates.
	Plan      Usage `json:"plan"`
	Scheduler Usage `json:"scheduler"`
}

// Block is a stretch for which nodes take no new runs.
type Block struct {
	model.Block
	// Down tells a fault from a reservation.
	Down bool `json:"down,omitzero"`
}

// faults are how the adapters begin the reason of a node that is out of order.
var faults = regexp.MustCompile(`^(down|drained|failing|rebooting|not responding)`)

// Job is a job with its part of the plan.
type Job struct {
	// ID is empty, with all else that tells whose job it is, for a reader who may not see it.
	ID        string    `json:"id"`
	Name      string    `json:"name,omitzero"`
	User      string    `json:"user,omitzero"`
	Team      string    `json:"team,omitzero"`
	Class     string    `json:"class"`
	GPUs      int       `json:"gpus"`
	Submitted time.Time `json:"submitted,omitzero"`
	Deadline  time.Time `json:"deadline,omitzero"`
	Late      bool      `json:"late,omitzero"`
	Rented    bool      `json:"rented,omitzero"`
	Reason    string    `json:"reason,omitzero"`

	// Running is the present run, to its forecast end. Pause cuts it short, and it lets go of its nodes at Freed.
	Running *Run      `json:"running,omitzero"`
	Pause   time.Time `json:"pause,omitzero"`
	Freed   time.Time `json:"freed,omitzero"`
	// Preempted is when the scheduler is expected to end the present run for another job.
	Preempted time.Time `json:"preempted,omitzero"`
	// Planned is the next run, and Expected the scheduler's estimate of it.
	Planned  *Run `json:"planned,omitzero"`
	Expected *Run `json:"expected,omitzero"`
	// Stop is when the planned run is paused in its turn. That run then ends with its checkpoint, and the job at no planned time.
	Stop time.Time `json:"stop,omitzero"`
	// Differs says that the plan treats the job otherwise than the scheduler would.
	Differs     bool               `json:"differs,omitzero"`
	Copy        *Copy              `json:"copy,omitzero"`
	Reservation *model.Reservation `json:"reservation,omitzero"`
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

// last returns the run in which the job ends, or nil if the plan has none.
func (j *Job) last() *Run {
	if j.Deferred() || !j.Stop.IsZero() || !j.Preempted.IsZero() {
		return nil
	}
	return cmp.Or(j.Planned, j.Running)
}

// NewTimeline needs a cycle with a plan. Its jobs are in the order of their next event, the deferred ones last.
func NewTimeline(c *planner.Cycle) *Timeline {
	s, f := c.Snapshot, newFleet(c.Snapshot)
	t := &Timeline{Cycle: c.ID, Now: s.Now, Until: s.Now.Add(time.Duration(s.Policy.Horizon)), Sites: s.Sites, LeftAlone: s.LeftAlone}
	for _, b := range s.Blocks {
		t.Blocks = append(t.Blocks, Block{b, faults.MatchString(b.Reason)})
	}
	entries, observed := c.Plan.Entries(), observedOf(c)
	differences := map[string]shadow.Difference{}
	for _, d := range shadow.Compare(c).Jobs {
		differences[d.ID] = d
	}
	t.Jobs = make([]Job, len(s.Jobs))
	for i := range s.Jobs {
		job, d := &s.Jobs[i], differences[s.Jobs[i].ID]
		j := f.job(job, entries[job.ID])
		j.Differs = d.Timing == shadow.TimingEarlier || d.Timing == shadow.TimingLater || d.Moved || !d.Pause.IsZero()
		if o, seen := observed[job.ID]; seen {
			// The cluster was read before this plan was made. A window that the plan has left is about to go.
			if r := o.reservation(); r != nil && j.Planned != nil && j.Planned.Start.Sub(r.From).Abs() <= r.Until.Sub(r.From) {
				j.Reservation = r
			}
			if job.Running == nil && !o.ExpectedStart.IsZero() {
				j.Expected = f.run(job, d.ExpectedPool, o.named(o.ExpectedNodes), later(s.Now, o.ExpectedStart))
			}
		}
		t.Jobs[i] = j
	}
	slices.SortStableFunc(t.Jobs, func(a, b Job) int { return a.next(t.Until).Compare(b.next(t.Until)) })
	t.Plan, t.Scheduler = f.usage(t.Jobs, true), f.usage(t.Jobs, false)
	return t
}

func (j *Job) next(horizon time.Time) time.Time {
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

// For returns the timeline as a reader sees it who may know only some teams' jobs. The others keep their shape.
func (t *Timeline) For(sees func(team string) bool) *Timeline {
	limited := *t
	limited.Jobs = slices.Clone(t.Jobs)
	for i, j := range t.Jobs {
		if !sees(j.Team) {
			limited.Jobs[i] = Job{Class: j.Class, GPUs: j.GPUs, Running: j.Running, Pause: j.Pause, Freed: j.Freed, Preempted: j.Preempted, Planned: j.Planned, Expected: j.Expected, Stop: j.Stop}
		}
	}
	limited.LeftAlone = slices.DeleteFunc(slices.Clone(t.LeftAlone), func(l model.LeftAlone) bool { return l.Kind == "job" })
	// A reason is free text, which may name a job or a reservation.
	for i, l := range limited.LeftAlone {
		limited.LeftAlone[i].Reason = cmp.Or(faults.FindString(l.Reason), "an operator can see why")
	}
	limited.Blocks = slices.Clone(t.Blocks)
	for i, b := range t.Blocks {
		limited.Blocks[i].Reason = faults.FindString(b.Reason)
	}
	return &limited
}

func (f *fleet) job(job *model.Job, e model.Entry) Job {
	j := Job{
		ID: job.ID, Name: job.Name, User: job.User, Team: job.Team, Class: job.Class, GPUs: job.GPUs(),
		Submitted: job.Submitted, Deadline: job.Deadline, Reason: e.Reason, Pause: e.Pause, Preempted: e.Preempted,
	}
	checkpoint := f.grid.RoundUp(f.Policy.Pause.Checkpoint.Hours())
	if job.Running != nil {
		j.Running = f.run(job, job.Running.Pool, job.Running.Nodes, f.Now)
		// A preemption is the scheduler's own doing, so it ends the run with the plan and without.
		j.Running.End = cmp.Or(e.Preempted, j.Running.End)
		j.Freed = j.Running.End
		if !e.Pause.IsZero() {
			j.Freed = e.Pause.Add(checkpoint)
		}
	}
	if !e.Start.IsZero() {
		j.Planned = f.run(job, e.Pool, e.Nodes, e.Start)
		j.Planned.End = cmp.Or(e.End, j.Planned.End)
		j.Copy = f.copyFor(job, &j)
	}
	end := f.Now.Add(time.Duration(f.Policy.Horizon) + f.grid.RoundUp(job.Work.Hours()))
	if j.Planned != nil && !e.Stop.IsZero() {
		j.Stop, j.Planned.End, end = e.Stop, e.Stop.Add(checkpoint), end.Add(-e.Stop.Sub(e.Start))
	}
	if last := j.last(); last != nil {
		end = last.End
	}
	j.Rented = !j.Deferred() && f.pools[cmp.Or(j.Planned, j.Running).Pool].Rent != nil
	j.Late = !job.Deadline.IsZero() && end.After(job.Deadline)
	return j
}

func (f *fleet) run(job *model.Job, pool string, nodes []string, start time.Time) *Run {
	r := &Run{Pool: pool, Nodes: nodes, GPUsPerNode: job.TakesIn(pool), Start: start}
	if p, known := f.pools[pool]; known {
		r.End = start.Add(max(time.Duration(f.Policy.Slot), f.grid.RoundUp(job.Work.Hours()/f.GPUTypes[p.GPUType].Speed)))
	}
	return r
}

// copyFor returns nil if the data lies where the job is planned. A copy not yet under way is timed to end at the start.
func (f *fleet) copyFor(job *model.Job, j *Job) *Copy {
	site := f.pools[j.Planned.Pool].site
	switch {
	case job.Data == nil || job.Data.GB == 0:
	case job.Running != nil && f.pools[job.Running.Pool].site == site:
	case job.Running == nil && slices.Contains(job.Data.Sites, site.Name):
	case job.Running == nil && !job.Data.Arriving[site.Name].IsZero():
		return &Copy{job.Data.GB, f.Now, job.Data.Arriving[site.Name]}
	default:
		return &Copy{job.Data.GB, later(f.Now, j.Planned.Start.Add(-f.grid.RoundUp(job.Data.GB/site.Copy.GBPerHour))), j.Planned.Start}
	}
	return nil
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
