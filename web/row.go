package web

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/shadow"
)

// row is a job with its part of the plan.
type row struct {
	*model.Job
	Entry model.Entry
	// Pool and Where are the place of the job's last run. End is zero for a deferred job.
	Pool  string
	Where []string
	End   time.Time
	// Versus is the job against the scheduler.
	Versus shadow.Difference

	Late, Rented bool
	// Colour numbers the class.
	Colour int
	// held is when a running job lets go of its present nodes.
	held time.Time
	// words is what a search looks in.
	words string
}

func (r *row) isRunning() bool { return r.Running != nil }
func (r *row) isWaiting() bool { return r.Running == nil }
func (r *row) isPaused() bool  { return !r.Entry.Pause.IsZero() }

// Deferred reports whether the job needs a start, and has none inside the horizon.
func (r *row) Deferred() bool { return r.Entry.Start.IsZero() && (r.isWaiting() || r.isPaused()) }

// rowsOf returns the jobs in the order of their next event, with the deferred ones last.
func rowsOf(c *Cycle) []row {
	s := &c.Snapshot
	entries := make(map[string]model.Entry, len(c.Plan.Jobs))
	for _, e := range c.Plan.Jobs {
		entries[e.ID] = e
	}
	differences := map[string]shadow.Difference{}
	for _, d := range c.Comparison.Jobs {
		differences[d.ID] = d
	}
	pools := map[string]model.Pool{}
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			pools[pool.Name] = pool
		}
	}
	horizon := s.Now.Add(time.Duration(s.Policy.Horizon))
	rows := make([]row, len(s.Jobs))
	for i := range s.Jobs {
		job, e := &s.Jobs[i], entries[s.Jobs[i].ID]
		r := &rows[i]
		*r = row{Job: job, Entry: e, Pool: e.Pool, Where: e.Nodes, End: e.End, Versus: differences[job.ID]}
		switch {
		case r.isPaused():
			r.held = e.Pause.Add(wholeSlots(s.Policy.Pause.Checkpoint.Hours(), s.Policy))
		case r.isRunning():
			speed := s.GPUTypes[pools[job.Running.Pool].GPUType].Speed
			r.held = s.Now.Add(max(time.Duration(s.Policy.Slot), wholeSlots(job.Work.Hours()/speed, s.Policy)))
			r.Pool, r.Where, r.End = job.Running.Pool, job.Running.Nodes, r.held
		}
		r.Late = !job.Deadline.IsZero() && cmp.Or(r.End, horizon.Add(time.Duration(job.Work))).After(job.Deadline)
		r.Rented = pools[r.Pool].Rent != nil
		r.words = strings.ToLower(strings.Join(append([]string{job.ID, job.Name, job.User, job.Team, job.Class, r.Pool}, r.Where...), " "))
	}
	next := func(r *row) time.Time { return cmp.Or(r.Entry.Pause, r.Entry.Start, r.End, horizon) }
	slices.SortStableFunc(rows, func(a, b row) int { return next(&a).Compare(next(&b)) })
	return rows
}

// differs reports whether the plan does something else with the job than the scheduler would.
func (r *row) differs() bool {
	d := r.Versus
	return d.Timing == shadow.TimingEarlier || d.Timing == shadow.TimingLater || d.Moved || !d.Pause.IsZero()
}

// wholeSlots rounds hours up as the plan does, to at most a century.
func wholeSlots(hours float64, policy model.Policy) time.Duration {
	return time.Duration(math.Ceil(min(hours, 100*365*24)/policy.Slot.Hours()-1e-9)) * time.Duration(policy.Slot)
}
