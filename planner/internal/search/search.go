// Package search has a snapshot solved in time, starting from the previous plan.
package search

import (
	"context"
	"fmt"
	"time"

	"dayahead/model"
	"dayahead/solver"
)

// Solver is [solver.Solve], which checks its plan, or what a test puts in its place.
type Solver func(context.Context, model.Snapshot, solver.Options) (model.Plan, error)

// Within solves a snapshot within a time limit. The limit does not apply if the options set a number of iterations.
func Within(ctx context.Context, limit time.Duration, solve Solver, s model.Snapshot, options solver.Options) (model.Plan, error) {
	if options.Iterations == 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	plan, err := solve(ctx, s, options)
	if err != nil {
		return model.Plan{}, fmt.Errorf("solving: %w", err)
	}
	return plan, nil
}

// CarryOver prepares a search of snapshot s to start from the previous plan, which was made for previousSnapshot.
// It sets Planned on the jobs of s that had a start or a pause in that plan, so that the solver can price changes to those.
// It returns a copy of the plan without the jobs that are gone, or whose ID now belongs to another job.
func CarryOver(previousSnapshot *model.Snapshot, previous *model.Plan, s *model.Snapshot) *model.Plan {
	submitted := make(map[string]time.Time, len(previousSnapshot.Jobs))
	for i := range previousSnapshot.Jobs {
		submitted[previousSnapshot.Jobs[i].ID] = previousSnapshot.Jobs[i].Submitted
	}
	sameJob := make(map[string]*model.Job, len(s.Jobs))
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Submitted.Equal(submitted[job.ID]) {
			sameJob[job.ID] = job
		}
	}
	pools := map[string]bool{}
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			pools[pool.Name] = true
		}
	}
	plan := *previous
	plan.Jobs = make([]model.Entry, 0, len(plan.Jobs))
	for _, entry := range previous.Jobs {
		job := sameJob[entry.ID]
		if job == nil {
			continue
		}
		plan.Jobs = append(plan.Jobs, entry)
		if job.Running == nil && pools[entry.Pool] {
			job.Planned = &model.Planned{Pool: entry.Pool, Start: entry.Start}
		} else if job.Running != nil && !entry.Pause.IsZero() {
			job.Planned = &model.Planned{Pause: entry.Pause}
		}
	}
	return &plan
}
