// Package gain estimates what one of steering's moves is worth by itself, for a person who is asked to approve it.
//
// The plan's own cost cannot tell, since it assumes that all moves are made. So the queue is played forward twice, as a
// scheduler would run it on the forecasts: once as it stands, and once with the move. Both outcomes are priced as a plan is.
// GPUs and other resources are counted by pool, so nodes and racks play no part.
//
// Start reading at [Estimator.Weigh].
package gain

import (
	"cmp"
	"slices"
	"time"

	"dayahead/internal/slot"
	"dayahead/model"
	"dayahead/planner/internal/steer"
)

// Estimator estimates the gain of moves, all for one view of the plan and the clusters.
type Estimator struct {
	snapshot *model.Snapshot
	grid     slot.Grid
	// problem is the snapshot in the model's checked form, which prices the outcomes.
	problem *model.Problem
	// jobs are the snapshot's running jobs and the waiting ones of steered clusters, in schedulerOrder.
	jobs []job
	// unblocked has what blocks and occupants leave free, by pool and slot.
	unblocked pools
	// baseline has each job's cost and end without any move, in the order of jobs.
	baseline []outcome
}

type job struct {
	*model.Job
	// steered is nil for a job of a cluster that is not steered. Such a job is running.
	steered *steer.Job
}

// New plays the queue forward as it stands, as the baseline for all moves.
func New(v steer.View) (*Estimator, error) {
	problem, err := model.NewProblem(*v.Snapshot)
	if err != nil {
		return nil, err
	}
	grid := slot.GridOf(v.Snapshot)
	e := &Estimator{snapshot: v.Snapshot, grid: grid, problem: problem, unblocked: newPools(v.Snapshot, grid)}
	steered := map[*model.Job]*steer.Job{}
	for i := range v.Jobs {
		steered[v.Jobs[i].Planned] = &v.Jobs[i]
	}
	for i := range v.Snapshot.Jobs {
		if j := &v.Snapshot.Jobs[i]; steered[j] != nil || j.Running != nil {
			e.jobs = append(e.jobs, job{j, steered[j]})
		}
	}
	slices.SortStableFunc(e.jobs, schedulerOrder)
	e.baseline = e.play(nil) // No job is moved.
	return e, nil
}

// Verdict is what a move does to all jobs. Costs are in the currency of the plan's cost.
type Verdict struct {
	// Gain is how much less all jobs together cost with the move. It may be negative.
	Gain float64
	// Winner is the job that gains most, or nil if none gains.
	Winner *model.Job
	// Losses has the jobs that cost more with the move, the greatest loss first.
	Losses []Loss
}

// Loss is what a move costs one job.
type Loss struct {
	Job  *model.Job
	Cost float64
	// Delay is how much later the job ends. It is zero if the job has no end in one of the two plays.
	Delay time.Duration
}

// Weigh returns what changes if the moved jobs follow the plan, while all others stay as their schedulers have them.
// moved lists first the job that a move is for, and then the jobs that the move pauses.
func (e *Estimator) Weigh(moved ...*model.Job) (v Verdict) {
	winnersGain := 0.0
	for i, after := range e.play(moved) {
		before := e.baseline[i]
		loss := Loss{Job: e.jobs[i].Job, Cost: after.cost - before.cost}
		v.Gain -= loss.Cost
		if -loss.Cost > winnersGain {
			v.Winner = loss.Job
			winnersGain = -loss.Cost
		}
		if !before.end.IsZero() && after.end.After(before.end) {
			loss.Delay = after.end.Sub(before.end)
		}
		if loss.Cost > 0 {
			v.Losses = append(v.Losses, loss)
		}
	}
	slices.SortStableFunc(v.Losses, func(a, b Loss) int { return cmp.Compare(b.Cost, a.Cost) })
	return v
}
