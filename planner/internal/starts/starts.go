// Package starts has the forecasts of starts made for a fleet's clusters, with what Dayahead will do to each job.
// Package outlook makes the forecasts. Start at [Update].
package starts

import (
	"context"
	"time"

	"dayahead/internal/outlook"
	"dayahead/internal/scheduler/play"
	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/snapshot"
	"dayahead/planner/internal/tracking"
)

// floorInSlots is the wait that matters to nobody, in the plan's slots: 10 minutes by default.
const floorInSlots = 2

// Basis is what the forecasts go by beside the clusters' states.
type Basis struct {
	Fleet  *fleet.Fleet
	Facts  tracking.Facts
	Levers adapter.Levers
	// Plan is the current plan, and Drafts are the drafts of its jobs in the same order.
	Plan   *model.Plan
	Drafts []*draft.Draft
	// KeepUnchanged is set between cycles: see [outlook.Read].
	KeepUnchanged bool
}

// BasisOf returns the basis for a snapshot and its plan.
func BasisOf(built *snapshot.Result, plan *model.Plan) *Basis {
	in := &built.Maker.Inputs
	return &Basis{Fleet: in.Fleet, Facts: in.Facts, Levers: in.Levers, Plan: plan, Drafts: built.Drafts}
}

// Model returns the model of the scheduler for the state of one of the fleet's clusters.
func (b *Basis) Model(state *model.State, now time.Time) *play.Cluster {
	return b.Facts.Starts.For(state.Cluster).Model(b.Read(b.Fleet.ClusterNamed(state.Cluster), state, now))
}

// Read returns what a forecast for one of the fleet's clusters goes by. state may be newer than the fleet's.
func (b *Basis) Read(c *fleet.Cluster, state *model.State, now time.Time) outlook.Read {
	read := outlook.Read{
		State: state, Now: now, Speeds: map[string]float64{}, RunTimes: b.Facts.Forecast, KeepUnchanged: b.KeepUnchanged,
		Floor: floorInSlots * time.Duration(b.Fleet.SnapshotWithoutJobs.Policy.Slot),
	}
	for _, p := range c.Pools {
		read.Speeds[p.Name[len(c.Prefix):]] = p.GPU.Speed
	}
	if b.Levers.IsSteered(c.Cluster) {
		read.Actions = newSteering(b, c, now).actions
	}
	return read
}

// Update has each cluster's forecaster learn from a read, and returns the forecasts. past has, by cluster, the jobs that
// ended before the previous read. A cluster that is not in the fleet is left out.
func Update(ctx context.Context, b *Basis, states []model.State, past map[string][]model.Observed, now time.Time) (*outlook.Report, error) {
	report := &outlook.Report{At: now, Jobs: []outlook.Job{}, Sources: map[string]outlook.Source{}}
	for i := range states {
		c := b.Fleet.ClusterNamed(states[i].Cluster)
		if c == nil {
			continue
		}
		forecaster, read := b.Facts.Starts.For(c.Cluster), b.Read(c, &states[i], now)
		if err := forecaster.LearnFromPast(ctx, read, past[c.Cluster]); err != nil {
			return nil, err
		}
		for _, outcome := range forecaster.Learn(read, past[c.Cluster]) {
			outcome.ID = c.Prefix + outcome.ID
			report.Outcomes = append(report.Outcomes, outcome)
		}
		jobs := forecaster.Forecast(read)
		forecaster.Remember(jobs, now)
		for _, j := range jobs {
			j.ID, j.Cluster = c.Prefix+j.ID, c.Cluster
			if j.Alone.Pool != "" {
				j.Alone.Pool, j.Alone.Nodes = c.Prefix+j.Alone.Pool, c.Names(j.Alone.Nodes)
			}
			report.Jobs = append(report.Jobs, j)
		}
		report.Sources[c.Cluster] = outlook.Source{At: now, Learned: forecaster.Learned()}
	}
	return report, nil
}
