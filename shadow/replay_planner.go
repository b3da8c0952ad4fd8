package shadow

import (
	"context"
	"errors"
	"time"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow/internal/federation"
)

// runPlanner replays with the real planner beside the cluster's scheduler.
func (r *replay) runPlanner(ctx context.Context) (err error) {
	if r.cluster, err = sim.New(r.scenario, sim.Options{}); err != nil {
		return err
	}
	config := r.config
	// The simulated cluster stands for several schedulers and cannot be overloaded, so calls and refusals have no limit.
	config.CallsPerCycle = 0
	config.MostRefusals = 0
	config.ForecastStarts = "never"                // Nobody asks, and no plan depends on them.
	config.KeepJournal = model.Duration(time.Hour) // Nobody reads a replay's journal.
	clusters := []planner.Cluster{{Name: sim.Name, Reader: r.cluster, Writer: sim.NewWriter(r.cluster)}}
	if federation.IsFederated(r.scenario) {
		clusters = federation.Members(r.scenario, r.cluster)
	}
	p, err := planner.New(ctx, config, planner.InMemory, clusters...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()

	_, last := r.scenario.Span()
	var lastCountedID int64
	return r.drive(ctx, func(now time.Time) (time.Time, error) {
		// After the last submission, there is nothing to plan while no job waits.
		if now.After(last) && r.cluster.Census().Waiting == 0 {
			return now.Add(time.Minute), nil
		}
		next, err := p.Step(ctx, now)
		if err != nil {
			return next, err
		}
		// Standing is the current plan. If this step made or repaired it, record which runs are not charged to a
		// budget, for the figures on fairness.
		if current, err := p.Standing(ctx); err == nil && current.At.Equal(now) {
			r.free.note(current.Snapshot)
		}
		cycle, err := p.Latest(ctx)
		if err == nil && cycle.ID != lastCountedID {
			lastCountedID = cycle.ID
			r.countCycle(cycle)
		}
		return next, err
	})
}

// countCycle adds a cycle and its plan changes to r.planning, unless the cycle lies outside the measured period.
func (r *replay) countCycle(cycle *planner.Cycle) {
	if cycle.Plan == nil || !measuredPeriod(r.scenario).contains(cycle.At) {
		return
	}
	r.planning.Cycles++
	entries := cycle.Plan.Entries()
	s := cycle.Snapshot
	for i := range s.Jobs {
		before, after := s.Jobs[i].Planned, entries[s.Jobs[i].ID]
		if before == nil || s.Jobs[i].Running != nil {
			continue
		}
		shift := after.Start.Sub(notBefore(s.Now, before.Start)).Abs()
		if after.Pool != before.Pool || shift > time.Duration(s.Policy.Churn.Tolerance) {
			r.planning.PlanChanges++
		}
	}
}
