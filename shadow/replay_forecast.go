package shadow

import (
	"context"
	"time"

	"dayahead/model"
	"dayahead/planner"
)

// forecaster gives a baseline the forecasts and weights that the planner would have, from the same reads.
type forecaster struct {
	// Maker makes snapshots of the last read. It is nil before the first Refresh.
	*planner.Maker
	ctx    context.Context
	replay *replay
	// readAt is the simulated time of the last read.
	readAt time.Time
	// learned is what the run times of ended jobs have taught so far.
	learned planner.Forecast
}

// Refresh reads the cluster, with the jobs that have ended since the last read.
func (f *forecaster) Refresh() error {
	cluster := f.replay.cluster
	state, err := cluster.Read(f.ctx, f.readAt)
	if err != nil {
		return err
	}
	f.readAt = cluster.Now()
	f.Maker, err = f.learned.NewMaker(f.replay.config, f.readAt, state)
	return err
}

// budgetSnapshot reads the cluster, and returns the snapshot that the planner would make. The fairshare policy takes
// each job's weight, charge and protection from it.
func (f *forecaster) budgetSnapshot() (model.Snapshot, error) {
	if err := f.Refresh(); err != nil {
		return model.Snapshot{}, err
	}
	s, _ := f.Snapshot() // Its warnings are of no use in a replay.
	// The figures on fairness need to know which runs were not charged to a budget.
	f.replay.free.note(&s)
	return s, nil
}
