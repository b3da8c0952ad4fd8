// Package gain estimates what one of steering's moves is worth by itself, for a person who is asked to approve it.
//
// The plan's own cost cannot tell, since it assumes that all moves are made. So the model of the scheduler plays the
// move's cluster forward twice, on the forecast run times: once as it stands, and once with the move. Both outcomes are
// priced as a plan is.
//
// Start reading at [Estimator.Weigh].
package gain

import (
	"cmp"
	"slices"
	"time"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
	"dayahead/planner/internal/steer"
)

// Estimator estimates the gain of moves, all for one view of the plan and the clusters.
type Estimator struct {
	snapshot *model.Snapshot
	// problem is the snapshot in the model's checked form, which prices the outcomes.
	problem  *model.Problem
	clusters []cluster
	// baselines has each cluster's outcomes without any move.
	baselines [][]outcome
}

// New plays the steered clusters forward as they stand, as the baseline for all moves.
func New(v steer.View, modelOf Models) (*Estimator, error) {
	problem, err := model.NewProblem(*v.Snapshot)
	if err != nil {
		return nil, err
	}
	e := &Estimator{snapshot: v.Snapshot, problem: problem}
	planned := map[*model.Observed]*steer.Job{}
	for i := range v.Jobs {
		if v.Jobs[i].Planned != nil {
			planned[v.Jobs[i].Observed] = &v.Jobs[i]
		}
	}
	for _, state := range v.States {
		// The play begins with the snapshot's first slot, from which the jobs' work is counted.
		c := newCluster(state, modelOf(state, v.Snapshot.Now), planned)
		e.clusters, e.baselines = append(e.clusters, c), append(e.baselines, e.play(&c, Move{}))
	}
	return e, nil
}

// Move is what is weighed: some jobs follow the plan, while all others stay as their schedulers have them.
type Move struct {
	// Jobs has first the job that the move is for, and then the jobs that the move pauses.
	Jobs []*model.Job
	// Reserves says that the first job gets a reservation of its planned nodes.
	Reserves bool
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

// Weigh returns what a move changes.
func (e *Estimator) Weigh(move Move) (v Verdict) {
	var before, after []outcome
	for i := range e.clusters {
		isMoved := func(j *steer.Job) bool { return j != nil && slices.Contains(move.Jobs, j.Planned) }
		if c := &e.clusters[i]; slices.ContainsFunc(c.planned, isMoved) {
			before, after = append(before, e.baselines[i]...), append(after, e.play(c, move)...)
		}
	}
	winnersGain := 0.0
	for i := range after {
		loss := Loss{Job: after[i].job, Cost: after[i].cost - before[i].cost}
		v.Gain -= loss.Cost
		if -loss.Cost > winnersGain {
			v.Winner = loss.Job
			winnersGain = -loss.Cost
		}
		if !before[i].end.IsZero() && after[i].end.After(before[i].end) {
			loss.Delay = after[i].end.Sub(before[i].end)
		}
		if loss.Cost > 0 {
			v.Losses = append(v.Losses, loss)
		}
	}
	slices.SortStableFunc(v.Losses, func(a, b Loss) int { return cmp.Compare(b.Cost, a.Cost) })
	return v
}

// Models returns the model of a state's scheduler at a time.
type Models func(*model.State, time.Time) *play.Cluster
