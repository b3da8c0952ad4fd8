package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/internal/outlook"
	"dayahead/model"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/journal"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/store"
	"dayahead/planner/internal/teams"
	"dayahead/solver"
)

// ErrNoJob says that the latest plan does not know a job.
var ErrNoJob = errors.New("the latest plan does not have this job")

// Explanation says when a job will run, and why not sooner.
type Explanation struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
	User string `json:"user,omitzero"`
	Team string `json:"team,omitzero"`
	// Cycle and At say which plan was asked. ForecastAt is when the cluster was read for Start, End and Reason.
	Cycle      int64     `json:"cycle"`
	At         time.Time `json:"at"`
	ForecastAt time.Time `json:"forecast_at,omitzero"`
	// State is "waiting", "running" or "left_alone". A job that is left alone has no Plan, Help or Alternatives. Nor has a
	// job that was submitted or has started since the plan was made.
	State    string    `json:"state"`
	Deadline time.Time `json:"deadline,omitzero"`
	Plan     Outcome   `json:"plan,omitzero"`
	// Start and End are forecasts of what will happen, which in shadow mode is not what the plan has. Start is absent for
	// a job that keeps running. Unknown says why a waiting job has none.
	Start   cycle.Range `json:"start,omitzero"`
	End     cycle.Range `json:"end,omitzero"`
	Unknown string      `json:"unknown,omitzero"`
	// Steered says that Dayahead steers the job's cluster, so that the forecasts include its actions.
	Steered bool `json:"steered,omitzero"`
	// Learned counts the real starts by which the forecasts are corrected.
	Learned int `json:"learned,omitzero"`
	// Preemption is set for a running job that the scheduler may preempt.
	Preemption *outlook.Risk `json:"preemption,omitzero"`
	// Reason is the main reason why the job waits, is paused, is preempted or is left alone.
	Reason string `json:"reason,omitzero"`
	// Share says how the job stands with its team's budget. It is empty where there are no budgets.
	Share string `json:"share,omitzero"`
	// Caused says how Dayahead's own actions hold the job back. It is empty if they do not.
	Caused string `json:"caused,omitzero"`
	// SchedulerStart is the scheduler's own estimate, if it gives one.
	SchedulerStart time.Time `json:"scheduler_start,omitzero"`
	// Usage is nil only for a job that its cluster did not list.
	Usage        *cycle.JobUsage `json:"usage,omitzero"`
	Help         []Help          `json:"help"`
	Alternatives []Alternative   `json:"alternatives"`
}

// Help is a change that the job's owner could make, and how the job would then fare.
type Help struct {
	// Change is for people: "a time limit of 2h".
	Change  string  `json:"change"`
	Outcome Outcome `json:"outcome"`
}

// Alternative is a run that the plan did not choose.
type Alternative struct {
	Pool  string    `json:"pool"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Extra is how much more this run would cost than the planned one. It is the sum of Own, the cost to the job itself, and Others,
	// the cost to the jobs that would make way, as estimated from the plan's prices. Own and Extra may be negative.
	Extra  float64 `json:"extra"`
	Own    float64 `json:"own"`
	Others float64 `json:"others"`
	// Obstacle says what stands in its way, if anything.
	Obstacle string `json:"obstacle,omitzero"`
}

// Why explains a job of the current plan. The job may be named in any way that jobname.Find takes.
// Why fails with store.ErrNoCycle or ErrNoJob.
func Why(ctx context.Context, cycles *cycle.Log, s *store.Store, job string) (*Explanation, error) {
	current, err := cycles.Current(ctx)
	if err != nil {
		return nil, err
	}
	c := askedCycle{current}
	explanation := &Explanation{Cycle: c.ID, At: c.At, Help: []Help{}, Alternatives: []Alternative{}}
	if explanation.ID, err = c.fullID(job); err != nil {
		return nil, err
	}
	state, o := c.reported(explanation.ID)
	if o != nil {
		explanation.Name, explanation.User, explanation.Team = o.Name, o.User, o.Account
		explanation.Usage = cycles.ExplainUsage(ctx, current, o)
		if o.Phase == model.PhaseWaiting {
			explanation.SchedulerStart = o.ExpectedStart
		}
	}
	for _, thing := range c.Snapshot.LeftAlone {
		if thing.Kind == "job" && thing.ID == explanation.ID {
			explanation.State, explanation.Reason = "left_alone", thing.Reason
		}
	}
	forecast := c.Forecasts.Job(explanation.ID)
	i := cycle.JobIndex(c.Snapshot, explanation.ID)
	// The plan has nothing to say of a job that has started since.
	isPlanned := i >= 0 && (forecast == nil || !forecast.KeepsRunning() || c.Snapshot.Jobs[i].Running != nil)
	if isPlanned {
		if err := explanation.addPlan(c, i); err != nil {
			return nil, err
		}
	}
	if forecast != nil {
		explanation.addForecast(c.Forecasts, forecast)
	}
	if !isPlanned {
		return explanation, nil
	}
	// Dayahead cannot have held back a job on a cluster that supports no action.
	if o == nil || len(state.Can) == 0 {
		return explanation, nil
	}
	explanation.Caused = c.steeringCause(state, o, explanation)
	// The job was requeued, or is on its way back to the queue. A pause may be the cause.
	if explanation.State == "waiting" && (o.Restarts > 0 || o.Phase != model.PhaseWaiting) {
		err = addPauseCause(ctx, s, o.ID, explanation)
	}
	return explanation, err
}

// addForecast fills in what will become of a job. Its reason takes the place of the plan's.
func (x *Explanation) addForecast(report *outlook.Report, j *outlook.Job) {
	source := report.Sources[j.Cluster]
	x.ForecastAt, x.Learned = source.At, source.Learned
	x.Name, x.User, x.Team = j.Name, j.User, j.Team
	x.Start, x.End, x.Unknown = cycle.RangeOf(j.Start), cycle.RangeOf(j.End), j.Unknown
	x.Steered, x.Preemption, x.SchedulerStart = j.Steered, j.Preemption, j.SchedulerStart
	switch {
	case x.State == "left_alone":
	case !j.Running:
		x.State, x.Reason = "waiting", j.Reason
	case x.State == "":
		x.State = "running"
	}
}

// addPauseCause sets x.Caused if the journal's recent rows show that Dayahead paused the job.
func addPauseCause(ctx context.Context, s *store.Store, id model.JobID, x *Explanation) error {
	writes, err := journal.Read(ctx, s, journal.Page{Limit: recentRows})
	for _, w := range writes {
		if w.Kind == model.ActionPause && w.Outcome == journal.Done && observed.KeyOf(w.Job) == observed.KeyOf(id) {
			x.Caused = fmt.Sprintf("Dayahead paused it at %s: %s", w.At.UTC().Format("15:04 MST"), w.Reason)
			break
		}
	}
	return err
}

// addPlan fills in what the plan has for job i of the snapshot: its run, the reason, the alternatives, and what would help.
func (x *Explanation) addPlan(c askedCycle, i int) error {
	job := &c.Snapshot.Jobs[i]
	outcomes, err := c.outcomes(c.Snapshot, c.Plan)
	if err != nil {
		return err
	}
	alternatives, err := solver.Alternatives(*c.Snapshot, c.Plan, job.ID)
	if err != nil {
		return err
	}
	x.Name, x.User, x.Team, x.Deadline = job.Name, job.User, job.Team, job.Deadline
	x.Share = teams.DescribeJob(c.Snapshot, job)
	x.Plan = outcomes[i]
	if c.Forecasts == nil {
		planned := c.Outlooks()[job.ID]
		x.Start, x.End = planned.Start, planned.End
	}
	for _, a := range alternatives[:min(len(alternatives), maxAlternatives)] {
		x.Alternatives = append(x.Alternatives, alternativeOf(a, job))
	}
	if job.Running != nil {
		x.State, x.Reason = "running", cmp.Or(x.Plan.Reason, c.whyPaused(job, x.Plan.Pause))
		return nil
	}
	x.State, x.Reason = "waiting", x.Plan.Reason
	if job.Booked == nil {
		x.Help, err = c.help(i, x.Plan, alternatives)
	}
	return err
}

func alternativeOf(a solver.Alternative, job *model.Job) Alternative {
	shown := Alternative{Pool: a.Pool, Start: a.Start, End: a.End, Extra: a.Own + a.Others, Own: a.Own, Others: a.Others}
	switch {
	case !job.Deadline.IsZero() && a.End.After(job.Deadline):
		shown.Obstacle = "it would miss its deadline"
	case a.Displaces:
		shown.Obstacle = "other jobs would have to wait or pause"
	}
	return shown
}

// whyPaused gives the reason for a planned pause: it names the first job that the plan then starts on the paused job's nodes.
func (c askedCycle) whyPaused(job *model.Job, pause time.Time) string {
	if pause.IsZero() {
		return ""
	}
	var next *model.Entry
	for i := range c.Plan.Jobs {
		e := &c.Plan.Jobs[i]
		if e.ID != job.ID && e.Start.After(pause) && (next == nil || e.Start.Before(next.Start)) && overlap(e.Nodes, job.Running.Nodes) {
			next = e
		}
	}
	if next == nil {
		return "the plan pauses it, since it cannot or should not stay on its nodes"
	}
	return "the plan pauses it, and gives its nodes to job " + next.ID
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// steeringCause says how Dayahead's own writes hold a job back, or returns "". It names the first of: a planned pause, a hold,
// another job's reservation or boost, and a placement.
func (c askedCycle) steeringCause(state *model.State, o *model.Observed, x *Explanation) string {
	switch {
	case !x.Plan.Pause.IsZero():
		return "Dayahead plans to pause it"
	case x.State != "waiting" || x.Reason == "":
		return ""
	case o.Steering.StartTime.After(c.At):
		return "Dayahead holds it back until " + o.Steering.StartTime.UTC().Format("15:04 MST")
	}
	nodes := nodesFor(state, o)
	for i := range state.Jobs {
		other := &state.Jobs[i]
		if other == o || other.Phase != model.PhaseWaiting {
			continue
		}
		id := c.Name(state.Cluster, other.ID.ID)
		reservation := other.Steering.Reservation
		if reservation != nil && overlap(reservation.Nodes, nodes) && (x.Plan.Start.IsZero() || reservation.From.Before(x.Plan.Start)) {
			return "Dayahead has booked nodes that it could use for job " + id
		}
		// The other job is not ahead by its own priority, but is ahead with the boosts.
		passes := other.Tier == o.Tier && other.Priority <= o.Priority && other.Priority+other.Steering.Boost > o.Priority+o.Steering.Boost
		if passes && overlap(nodesFor(state, other), nodes) {
			return "Dayahead has put job " + id + " before it"
		}
	}
	if o.Steering.Pools != nil {
		return "Dayahead lets it start only in " + strings.Join(o.Steering.Pools, ", ")
	}
	return ""
}

// nodesFor returns the nodes that a job's scheduler would give it. A job without a node set may have all that it does not exclude.
func nodesFor(state *model.State, o *model.Observed) []string {
	nodes, hasNodeSet := state.NodeSets[o.NodeSet]
	nodes = slices.Clone(nodes)
	if !hasNodeSet {
		for _, site := range state.Sites {
			for _, pool := range site.Pools {
				nodes = append(nodes, pool.Nodes()...)
			}
		}
	}
	return slices.DeleteFunc(nodes, func(node string) bool { return slices.Contains(state.NodeSets[o.Excluded], node) })
}
