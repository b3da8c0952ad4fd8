package shadow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/sim"
	"dayahead/planner"
	"dayahead/shadow/internal/fairshare"
	"dayahead/shadow/internal/greedy"
)

// The policies of the ladder.
const (
	// PolicyScheduler is the cluster's scheduler alone, with its rent rule.
	PolicyScheduler = "scheduler"
	// PolicyGreedy is the best that can be done without planning.
	PolicyGreedy = "greedy"
	// PolicyFairShare has the planner's budgets and takes turns, without planning. It needs a scenario with budgets.
	PolicyFairShare = "fairshare"
	// PolicyDayahead is the cluster's scheduler without its rent rule, and the planner beside it.
	PolicyDayahead = "dayahead"
)

// Policies returns the rungs of the ladder, from the lowest.
func Policies() []string {
	return []string{PolicyScheduler, PolicyGreedy, PolicyFairShare, PolicyDayahead}
}

// ReplayOptions say what to replay a scenario with.
type ReplayOptions struct {
	// Policies of nil means all that the scenario can have.
	Policies []string
	// Planner configures the planner, whose forecasts and weights greedy shares. The scenario's own
	// policy and GPU types replace those in it.
	Planner planner.Config
	// NoFit keeps the scenario's scheduler settings, even if its jobs have real starts.
	NoFit bool
	// Progress, if set, is told now and then what share of the work for a policy, or for the "fit", is done.
	Progress func(stage string, share float64)
}

// Replay runs each policy on the same jobs, run times and failures, until every job that can run is
// done or stuck. If the jobs have real starts, it first fits the scheduler's settings to them.
func Replay(ctx context.Context, s *sim.Scenario, o ReplayOptions) (*Ladder, error) {
	if o.Policies == nil {
		o.Policies = slices.DeleteFunc(Policies(), func(name string) bool { return name == PolicyFairShare && s.Shares == nil })
	}
	if s.Shares == nil && slices.Contains(o.Policies, PolicyFairShare) {
		return nil, fmt.Errorf("the policy %s needs budgets, which only the scenario %s has", PolicyFairShare, sim.BudgetsName)
	}
	for _, name := range o.Policies {
		if !slices.Contains(Policies(), name) {
			return nil, fmt.Errorf("there is no policy %q; name any of %s", name, strings.Join(Policies(), ", "))
		}
	}
	s = withoutThresholds(s, &o.Planner)
	config := ConfigFor(s, o.Planner)
	config.KeepCycles = 1

	progress := func(stage string) func(float64) {
		if o.Progress == nil {
			return func(float64) {}
		}
		return func(share float64) { o.Progress(stage, share) }
	}
	ladder := newLadder(s)
	if !o.NoFit {
		var err error
		if ladder.Calibration, s, err = calibrate(ctx, s, progress("fit")); err != nil {
			return nil, err
		}
	}
	for _, name := range Policies() {
		if !slices.Contains(o.Policies, name) {
			continue
		}
		r := &replay{scenario: s, config: config, progress: progress(name), free: freeRuns{}}
		if err := r.run(ctx, name); err != nil {
			return nil, fmt.Errorf("policy %s: %w", name, err)
		}
		ladder.add(name, r)
	}
	return ladder, nil
}

// withoutThresholds takes the planner's thresholds off the price of a pause, if that is high enough to hold them,
// as in a snapshot that a planner made. They are no money, and the planner adds them again.
func withoutThresholds(s *sim.Scenario, config *planner.Config) *sim.Scenario {
	plain := *s
	pause := &plain.Policy.Pause
	pause.Cost -= config.PauseThreshold
	pause.CostPerGPU -= config.PauseThresholdPerGPU
	if pause.Cost < 0 || pause.CostPerGPU < 0 {
		return s
	}
	return &plain
}

// ConfigFor returns a planner's configuration with a scenario's policy, GPU types and budgets.
func ConfigFor(s *sim.Scenario, config planner.Config) planner.Config {
	config.GPUTypes = s.GPUTypes
	config.Sharing.FromCluster = s.Shares != nil && config.Sharing.Budgets == nil
	// How cautious to be is the planner's own business.
	own := config.Policy
	config.Policy = s.Policy
	config.Policy.MarginRisk, config.Policy.RentFor, config.Policy.Churn.Within = own.MarginRisk, own.RentFor, own.Churn.Within
	return config
}

// replay is one policy's run through a scenario.
type replay struct {
	scenario *sim.Scenario
	config   planner.Config
	progress func(share float64)
	cluster  *sim.Cluster
	planning Planning
	free     freeRuns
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
	case PolicyFairShare:
		r.config.Sharing.BookGangs, r.config.Sharing.Pack, r.config.Sharing.FastLane = new(false), new(false), new(false)
		dispatcher := fairshare.New(r.scenario.Policy, (&forecaster{ctx: ctx, replay: r}).budgets)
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
