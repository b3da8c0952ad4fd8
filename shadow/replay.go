package shadow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/sim"
	"dayahead/planner"
	"dayahead/shadow/internal/greedy"
)

// The policies of the ladder.
const (
	// PolicyScheduler is the cluster's scheduler alone, with its rent rule.
	PolicyScheduler = "scheduler"
	// PolicyGreedy is the best that can be done without planning.
	PolicyGreedy = "greedy"
	// PolicyDayahead is the cluster's scheduler without its rent rule, and the planner beside it.
	PolicyDayahead = "dayahead"
)

// Policies returns the rungs of the ladder, from the lowest.
func Policies() []string { return []string{PolicyScheduler, PolicyGreedy, PolicyDayahead} }

// ReplayOptions say what to replay a scenario with.
type ReplayOptions struct {
	// Policies of nil means all.
	Policies []string
	// Planner configures the planner, whose forecasts and weights greedy shares. The scenario's own
	// policy and GPU types replace those in it.
	Planner planner.Config
	// Progress, if set, is told now and then what share of the work for a policy is done.
	Progress func(policy string, share float64)
}

// Replay runs each policy on the same jobs, run times and failures, until every job that can run is done.
func Replay(ctx context.Context, s *sim.Scenario, o ReplayOptions) (*Ladder, error) {
	if o.Policies == nil {
		o.Policies = Policies()
	}
	for _, name := range o.Policies {
		if !slices.Contains(Policies(), name) {
			return nil, fmt.Errorf("there is no policy %q; name any of %s", name, strings.Join(Policies(), ", "))
		}
	}
	config := o.Planner
	config.Policy, config.GPUTypes, config.KeepCycles = s.Policy, s.GPUTypes, 1

	ladder := newLadder(s)
	for _, name := range Policies() {
		if !slices.Contains(o.Policies, name) {
			continue
		}
		r := &replay{scenario: s, config: config, progress: func(float64) {}}
		if o.Progress != nil {
			r.progress = func(share float64) { o.Progress(name, share) }
		}
		if err := r.run(ctx, name); err != nil {
			return nil, fmt.Errorf("policy %s: %w", name, err)
		}
		ladder.add(name, r)
	}
	return ladder, nil
}

// replay is one policy's run through a scenario.
type replay struct {
	scenario *sim.Scenario
	config   planner.Config
	progress func(share float64)
	cluster  *sim.Cluster
	planning Planning
}

// stride is how far the simulation goes between two looks at the context and the progress.
const stride = time.Hour

func (r *replay) run(ctx context.Context, policy string) (err error) {
	switch policy {
	case PolicyGreedy:
		forecasts := &forecaster{ctx: ctx, replay: r}
		dispatcher := greedy.New(r.scenario.Policy, forecasts)
		if r.cluster, err = sim.New(r.scenario, sim.Options{Dispatcher: dispatcher}); err != nil {
			return err
		}
		return r.drive(ctx, func(now time.Time) (time.Time, error) { return now.Add(stride), dispatcher.Err() })
	case PolicyDayahead:
		return r.runPlanner(ctx)
	}
	if r.cluster, err = sim.New(r.scenario, sim.Options{RentRule: true}); err != nil {
		return err
	}
	return r.drive(ctx, func(now time.Time) (time.Time, error) { return now.Add(stride), nil })
}

// standstill is how long jobs may wait on an empty cluster before a replay gives up.
// It is longer than any repair or block of inference.
const standstill = 366 * 24 * time.Hour

// drive advances the cluster until all jobs are done, and calls step at the times that it asks for.
func (r *replay) drive(ctx context.Context, step func(now time.Time) (next time.Time, err error)) error {
	c := r.cluster
	first, last := r.scenario.Span()
	c.Advance(first)
	for moved, done := first, 0; ; {
		now, census := c.Now(), c.Census()
		if err := ctx.Err(); err != nil {
			return err
		}
		if census.Left() == 0 {
			c.Advance(last) // The last job may be one that could not run.
			r.progress(1)
			return nil
		}
		r.progress(float64(census.Done) / float64(census.Done+census.Left()))
		if census.Running > 0 || census.Waiting == 0 || census.Done > done {
			moved, done = now, census.Done
		} else if now.Sub(moved) > standstill {
			return fmt.Errorf("%d jobs have waited on an empty cluster since %s", census.Waiting, moved.Format(time.RFC3339))
		}
		next, err := step(now)
		if err != nil {
			return fmt.Errorf("at %s: %w", now.Format(time.RFC3339), err)
		}
		if next.Sub(now) < time.Second {
			next = now.Add(time.Second)
		}
		c.Advance(next)
	}
}
