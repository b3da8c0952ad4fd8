package shadow

import (
	"context"
	"time"

	"dayahead/planner"
)

// forecaster gives greedy the forecasts and weights that the planner would have, from the same reads.
type forecaster struct {
	*planner.Maker
	ctx     context.Context
	replay  *replay
	readAt  time.Time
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
