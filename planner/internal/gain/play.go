package gain

import (
	"slices"
	"strings"
	"time"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
	"dayahead/planner/internal/steer"
)

// cluster is one steered cluster, ready to be played.
type cluster struct {
	model *play.Cluster
	// jobs have the actions that are in force. planned has what the plan knows of each, or nil, and work its forecast work.
	jobs    []play.Job
	planned []*steer.Job
	work    []float64
}

func newCluster(state *model.State, scheduler *play.Cluster, byObserved map[*model.Observed]*steer.Job) cluster {
	c := cluster{model: scheduler, jobs: play.JobsOf(state, func(o *model.Observed) play.Actions { return play.Actions{Steering: o.Steering} })}
	for _, j := range c.jobs {
		planned, work := byObserved[j.Observed], play.ToItsLimit
		if planned != nil {
			work = time.Duration(planned.Planned.Work).Seconds()
		}
		c.planned, c.work = append(c.planned, planned), append(c.work, work)
	}
	return c
}

// outcome is how one play goes for one job.
type outcome struct {
	job *model.Job
	// cost is the job's part of a plan's cost, without the price of changing the plan.
	cost float64
	// end is zero for a job that does not start before the horizon.
	end time.Time
}

// play returns an outcome for each of a cluster's planned jobs, if a move is made.
func (e *Estimator) play(c *cluster, move Move) []outcome {
	jobs := slices.Clone(c.jobs)
	for i, j := range c.planned {
		if j != nil && slices.Contains(move.Jobs, j.Planned) {
			jobs[i].Actions = e.following(j, move)
		}
	}
	horizon := e.snapshot.Now.Add(time.Duration(e.snapshot.Policy.Horizon))
	var outcomes []outcome
	fates, _ := c.model.Play(jobs, play.Future{Work: c.work, Until: horizon.Unix()}) // The jobs that a play does not reach count as deferred.
	for i, fate := range fates {
		if j := c.planned[i]; j != nil {
			outcomes = append(outcomes, e.price(j, &jobs[i].Actions, fate))
		}
	}
	return outcomes
}

// following returns the actions that make one of a move's jobs follow the plan. The move's jobs go before all others,
// in their order.
func (e *Estimator) following(j *steer.Job, move Move) play.Actions {
	const topBoost = 1 << 45
	entry, policy := &j.Entry, &e.snapshot.Policy
	a := play.Actions{Steering: model.Steering{Boost: topBoost / int64(1+slices.Index(move.Jobs, j.Planned))}}
	if !entry.Pause.IsZero() {
		a.Freed = entry.Pause.Add(time.Duration(policy.Pause.Checkpoint))
	}
	pool, isOwn := strings.CutPrefix(entry.Pool, j.Prefix)
	switch {
	case entry.Start.IsZero():
		a.StartTime = e.snapshot.Now.Add(time.Duration(policy.Horizon + policy.Slot))
		return a
	case !isOwn:
		a.Elsewhere = entry.Start
		return a
	case !entry.Pause.IsZero() || !slices.Contains(j.Home, entry.Pool):
		a.StartTime = entry.Start // The job waits for its successor, for a copy or for rented nodes.
	}
	a.Pools = []string{pool}
	if move.Reserves && j.Planned == move.Jobs[0] {
		a.Reservation = &model.Reservation{From: entry.Start, Until: entry.Start.Add(2 * time.Duration(policy.Slot)), Overlap: true}
		for _, node := range entry.Nodes {
			a.Reservation.Nodes = append(a.Reservation.Nodes, strings.TrimPrefix(node, j.Prefix))
		}
	}
	return a
}

// price returns the cost of a job's fate, as a plan would have it with the start rounded to a slot.
func (e *Estimator) price(j *steer.Job, actions *play.Actions, fate play.Fate) outcome {
	var deferred model.Entry
	if !actions.Freed.IsZero() {
		deferred.Pause = j.Entry.Pause
	}
	entry := deferred
	if fate.Start != play.Never && (j.Planned.Running == nil || !deferred.Pause.IsZero()) {
		entry.Start = e.snapshot.Now.Add(time.Unix(fate.Start, 0).Sub(e.snapshot.Now).Round(time.Duration(e.snapshot.Policy.Slot)))
		entry.Pool = j.Prefix + fate.Pool
		if !actions.Elsewhere.IsZero() {
			entry.Pool = j.Entry.Pool
		}
	}
	terms, end, err := e.problem.PriceEntry(j.Planned, entry)
	if err != nil { // The start lies at the horizon.
		terms, end, _ = e.problem.PriceEntry(j.Planned, deferred) // This has only the plan's own pause, and cannot fail.
	}
	return outcome{j.Planned, terms.Total() - terms.Churn, end}
}
