package shadow

import (
	"context"
	"errors"
	"time"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
)

// runPlanner replays with the real planner beside the cluster's scheduler.
func (r *replay) runPlanner(ctx context.Context) (err error) {
	if r.cluster, err = sim.New(r.scenario, sim.Options{}); err != nil {
		return err
	}
	config := r.config
	// The simulated cluster stands for several schedulers and needs no sparing, and nobody reads its journal.
	config.CallsPerCycle, config.MostRefusals, config.KeepJournal = 0, 0, model.Duration(time.Hour)
	p, err := planner.New(ctx, config, planner.InMemory, planner.Cluster{Name: sim.Name, Reader: r.cluster, Writer: sim.NewWriter(r.cluster)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()

	_, last := r.scenario.Span()
	var counted int64
	return r.drive(ctx, func(now time.Time) (time.Time, error) {
		// After the last submission, there is nothing to plan while no job waits.
		if now.After(last) && r.cluster.Census().Waiting == 0 {
			return now.Add(time.Minute), nil
		}
		next, err := p.Step(ctx, now)
		if err != nil {
			return next, err
		}
		if standing, err := p.Standing(ctx); err == nil && standing.At.Equal(now) {
			r.free.note(standing.Snapshot)
		}
		cycle, err := p.Latest(ctx)
		if err == nil && cycle.ID != counted {
			counted = cycle.ID
			r.countCycle(cycle)
		}
		return next, err
	})
}

// countCycle adds a cycle to the figures, if it lies in the time that they cover.
func (r *replay) countCycle(cycle *planner.Cycle) {
	if cycle.Plan == nil || !coveredBy(r.scenario).has(cycle.At) {
		return
	}
	r.planning.Cycles++
	entries := cycle.Plan.Entries()
	s := cycle.Snapshot
	for i := range s.Jobs {
		was, now := s.Jobs[i].Planned, entries[s.Jobs[i].ID]
		if was == nil || s.Jobs[i].Running != nil {
			continue
		}
		if now.Pool != was.Pool || now.Start.Sub(notBefore(s.Now, was.Start)).Abs() > time.Duration(s.Policy.Churn.Tolerance) {
			r.planning.PlanChanges++
		}
	}
}
