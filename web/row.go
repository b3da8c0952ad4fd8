package web

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// row is a job with its part of the plan.
type row struct {
	*model.Job
	Entry model.Entry
	// Pool and Where are the place of the job's last run. End is zero for a deferred job.
	Pool  string
	Where []string
	End   time.Time
	// Expected is the scheduler's own start. Shift is the plan's less that, or zero if they agree.
	Expected time.Time
	Shift    time.Duration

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
		*r = row{Job: job, Entry: e, Pool: e.Pool, Where: e.Nodes, End: e.End}
		switch {
		case r.isWaiting():
			r.compare(c.Expected[job.ID], s)
		case r.isPaused():
			r.held = e.Pause.Add(wholeSlots(s.Policy.Pause.Checkpoint.Hours(), s.Policy))
		default:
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

// compare sets the plan's start against the scheduler's. Beyond the horizon the plan has no opinion.
func (r *row) compare(expected time.Time, s *model.Snapshot) {
	if expected.IsZero() {
		return
	}
	r.Expected = expected
	horizon := s.Now.Add(time.Duration(s.Policy.Horizon))
	if r.Deferred() && expected.After(horizon) {
		return
	}
	if expected.Before(s.Now) {
		expected = s.Now
	}
	if shift := cmp.Or(r.Entry.Start, horizon).Sub(expected); shift.Abs() > time.Duration(s.Policy.Churn.Tolerance) {
		r.Shift = shift
	}
}

// wholeSlots rounds hours up as the plan does, to at most a century.
func wholeSlots(hours float64, policy model.Policy) time.Duration {
	return time.Duration(math.Ceil(min(hours, 100*365*24)/policy.Slot.Hours()-1e-9)) * time.Duration(policy.Slot)
}
