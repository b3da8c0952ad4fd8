package view

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"dayahead/internal/outlook"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
)

// Timeline is a plan laid out on the fleet's nodes, from Now until the horizon.
type Timeline struct {
	Cycle     int64             `json:"cycle"`
	Now       time.Time         `json:"now"`
	Until     time.Time         `json:"until"`
	Sites     []model.Site      `json:"sites"`
	Blocks    []Block           `json:"blocks"`
	Jobs      []Job             `json:"jobs"`
	LeftAlone []model.LeftAlone `json:"left_alone"`
	// InUse counts the fleet's own GPUs that jobs held when the clusters were read.
	InUse int `json:"in_use"`
	// Plan and Scheduler are the GPUs in use by the plan, and under the scheduler alone.
	Plan      Usage `json:"plan"`
	Scheduler Usage `json:"scheduler"`
	// PlanCounts and SchedulerCounts count the jobs in the same two ways. Rent is the plan's cost of rented nodes.
	PlanCounts      Counts  `json:"plan_counts"`
	SchedulerCounts Counts  `json:"scheduler_counts"`
	Rent            float64 `json:"rent"`

	// ForecastAt is when the clusters were read for the jobs' forecasts. It is absent if there are none. Learned counts the
	// real starts by which they are corrected.
	ForecastAt time.Time `json:"forecast_at,omitzero"`
	Learned    int       `json:"learned,omitzero"`
	// NewJobs were submitted after the plan was made, so they have only a forecast.
	NewJobs []Job `json:"new_jobs,omitzero"`
}

// Block is a stretch for which nodes take no new runs.
type Block struct {
	model.Block
	// Down is set if the nodes are out of order, and not merely reserved.
	Down bool `json:"down,omitzero"`
}

// downReason matches the words with which the adapters begin a block's reason if its nodes are out of order.
var downReason = regexp.MustCompile(`^(down|drained|failing|rebooting|not responding)`)

// NewTimeline lays out a cycle, which must have a plan. The jobs are in the order of their next event, the deferred
// ones last.
func NewTimeline(c *planner.Cycle) *Timeline { return newTimeline(c, c.Forecasts) }

// newTimeline is NewTimeline, with the runs under the scheduler alone taken from a given report, which may be nil.
func newTimeline(c *planner.Cycle, runsAlone *outlook.Report) *Timeline {
	s := c.Snapshot
	f := newFleet(s)
	t := &Timeline{Cycle: c.ID, Now: s.Now, Until: s.Now.Add(time.Duration(s.Policy.Horizon)), Sites: s.Sites, LeftAlone: s.LeftAlone}
	for _, b := range s.Blocks {
		t.Blocks = append(t.Blocks, Block{b, downReason.MatchString(b.Reason)})
	}
	entries := c.Plan.Entries()
	observed, forecasts := observedJobs(c), runsAlone.ByID()
	differences := map[string]shadow.Difference{}
	for _, d := range shadow.Compare(c).Jobs {
		differences[d.ID] = d
	}
	t.Jobs = make([]Job, len(s.Jobs))
	for i := range s.Jobs {
		job := &s.Jobs[i]
		d := differences[job.ID]
		j := f.job(job, entries[job.ID])
		j.Differs = d.Timing == shadow.TimingEarlier || d.Timing == shadow.TimingLater || d.Moved || !d.Pause.IsZero()
		if o, seen := observed[job.ID]; seen {
			// The cluster was read before this plan was made. If the planned start is now further from the
			// reservation's start than the reservation is long, the reservation is about to be removed, so it is not
			// shown.
			if r := o.reservation(); r != nil && j.Planned != nil && j.Planned.Start.Sub(r.From).Abs() <= r.Until.Sub(r.From) {
				j.Reservation = r
			}
			if forecast := forecasts[job.ID]; forecast != nil {
				f.addRunAlone(&j, job, forecast)
			} else if job.Running == nil && !o.ExpectedStart.IsZero() {
				j.Expected = f.run(job, d.ExpectedPool, o.snapshotNames(o.ExpectedNodes), later(s.Now, o.ExpectedStart))
			}
		}
		t.Jobs[i] = j
	}
	slices.SortStableFunc(t.Jobs, func(a, b Job) int { return a.nextEvent(t.Until).Compare(b.nextEvent(t.Until)) })
	t.InUse = f.inUse(t.Jobs)
	// With true, usage goes by the plan, and with false by the runs under the scheduler alone.
	t.Plan, t.Scheduler = f.usage(t.Jobs, true), f.usage(t.Jobs, false)
	t.addForecasts(c)
	t.PlanCounts, t.SchedulerCounts = t.count(f)
	t.Rent = cmp.Or(c.Plan.Terms, &model.Terms{}).Rent
	return t
}

// addRunAlone gives j the run that a forecast has for its job under the scheduler alone, or the end of its present run.
func (f *fleet) addRunAlone(j *Job, job *model.Job, forecast *outlook.Job) {
	alone := forecast.Alone
	switch {
	case job.Running == nil && alone.Pool != "":
		j.Expected = f.run(job, alone.Pool, alone.Nodes, alone.Start)
		j.Expected.End = cmp.Or(alone.End, j.Expected.End)
	case job.Running != nil && forecast.KeepsRunning() && j.Preempted.IsZero():
		j.FreedAlone = cmp.Or(forecast.End.Expected, j.FreedAlone)
	}
}
