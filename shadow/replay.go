package shadow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"dayahead/adapters/sim"
	"dayahead/planner"
	"dayahead/shadow/internal/fairshare"
	"dayahead/shadow/internal/greedy"
	"dayahead/shadow/internal/siteorder"
)

// The policies that a replay can run.
const (
	// PolicyScheduler is the cluster's scheduler alone, with a simple rule for when to rent.
	PolicyScheduler = "scheduler"
	// PolicySorted is the same, with the queue in the best of several orders by forecast, size and wait.
	PolicySorted = "sorted"
	// PolicyEDF is the same, with the earliest deadline first and spill-over to a site that has room.
	PolicyEDF = "edf"
	// PolicyGreedy is the best that can be done without planning.
	PolicyGreedy = "greedy"
	// PolicyFairShare has teams take turns by the planner's budgets, without planning. It needs a scenario with budgets.
	PolicyFairShare = "fairshare"
	// PolicyDayahead is the cluster's scheduler, steered by the planner, which also decides when to rent.
	PolicyDayahead = "dayahead"
)

// Policies returns the names of all policies, in the order in which a replay lists them.
func Policies() []string {
	return []string{PolicyScheduler, PolicySorted, PolicyEDF, PolicyGreedy, PolicyFairShare, PolicyDayahead}
}

// ReplayOptions say what to replay a scenario with.
type ReplayOptions struct {
	// Policies names those to run. Nil means all that apply to the scenario.
	Policies []string
	// Planner configures the planner, and the forecasts and weights that the baselines take from it. Its policy and GPU
	// types are replaced by the scenario's: see [ConfigFor].
	Planner planner.Config
	// NoFit keeps the scenario's scheduler settings, even if its jobs have real starts.
	NoFit bool
	// Progress, if set, is called now and then with the share of a stage that is done. The stage is a policy's name, or
	// "fit". The policies run side by side, so their calls alternate, but no two calls overlap.
	Progress func(stage string, share float64)
}

// Replay runs the policies side by side on the same jobs, run times and failures, until every job that can run is
// done or stuck. If the jobs have real starts, it first fits the scheduler's settings to them.
func Replay(ctx context.Context, s *sim.Scenario, o ReplayOptions) (*Ladder, error) {
	if o.Policies == nil {
		o.Policies = slices.DeleteFunc(Policies(), func(name string) bool { return !appliesTo(s, name) })
	}
	if s.Shares == nil && slices.Contains(o.Policies, PolicyFairShare) {
		return nil, fmt.Errorf("the policy %s needs budgets, which only the scenario %s has", PolicyFairShare, sim.BudgetsName)
	}
	for _, name := range o.Policies {
		if !slices.Contains(Policies(), name) {
			return nil, fmt.Errorf("there is no policy %q; name any of %s", name, strings.Join(Policies(), ", "))
		}
	}
	s = withoutPauseThresholds(s, &o.Planner)
	config := ConfigFor(s, o.Planner)
	// A replay counts each cycle as it is made, so the store need keep no older one.
	config.KeepCycles = 1

	var reporting sync.Mutex
	progress := func(stage string) func(float64) {
		if o.Progress == nil {
			return func(float64) {}
		}
		return func(share float64) {
			reporting.Lock()
			defer reporting.Unlock()
			o.Progress(stage, share)
		}
	}
	ladder := newLadder(s)
	if !o.NoFit {
		var err error
		if ladder.Calibration, s, err = calibrate(ctx, s, progress("fit")); err != nil {
			return nil, err
		}
	}
	names := slices.DeleteFunc(Policies(), func(name string) bool { return !slices.Contains(o.Policies, name) })
	replays := make([]*replay, len(names))
	running, ctx := errgroup.WithContext(ctx)
	for i, name := range names {
		replays[i] = &replay{scenario: s, config: config, progress: progress(name), free: freeRuns{}}
		running.Go(func() error {
			if err := replays[i].run(ctx, name); err != nil {
				return fmt.Errorf("policy %s: %w", name, err)
			}
			return nil
		})
	}
	if err := running.Wait(); err != nil {
		return nil, err
	}
	for i, name := range names {
		ladder.add(name, replays[i])
	}
	return ladder, nil
}

// appliesTo reports whether a policy has anything to work with in a scenario.
func appliesTo(s *sim.Scenario, policy string) bool {
	switch policy {
	case PolicyFairShare:
		return s.Shares != nil
	case PolicyEDF:
		return len(s.Sites) > 1 || slices.ContainsFunc(s.Jobs, func(job sim.Job) bool { return !job.Deadline.IsZero() })
	}
	return true
}

// withoutPauseThresholds returns the scenario with the planner's pause thresholds taken off the price of a pause. The
// thresholds are how much a pause must gain beyond its cost to be planned. A scenario made from a planner's snapshot
// includes them in the price, but they are no real cost, and the planner adds them again. A price below the fixed
// threshold includes neither, and stays as it is. So does a price for each GPU that is below its own threshold.
func withoutPauseThresholds(s *sim.Scenario, config *planner.Config) *sim.Scenario {
	plain := *s
	pause := &plain.Policy.Pause
	if pause.Cost < config.PauseThreshold {
		return s
	}
	pause.Cost -= config.PauseThreshold
	if pause.CostPerGPU >= config.PauseThresholdPerGPU {
		pause.CostPerGPU -= config.PauseThresholdPerGPU
	}
	return &plain
}

// ConfigFor returns a planner's configuration with a scenario's policy, GPU types and budgets.
func ConfigFor(s *sim.Scenario, config planner.Config) planner.Config {
	config.GPUTypes = s.GPUTypes
	// Unless budgets are configured, the planner reads those of the scenario from the simulated cluster.
	config.Sharing.FromCluster = s.Shares != nil && config.Sharing.Budgets == nil
	// The scenario sets the prices. The settings that say how cautious the planner is stay as configured.
	configured := config.Policy
	config.Policy = s.Policy
	config.Policy.MarginRisk = configured.MarginRisk
	config.Policy.RentFor = configured.RentFor
	config.Policy.Churn.Within = configured.Churn.Within
	return config
}

// replay is one policy's run through a scenario.
type replay struct {
	scenario *sim.Scenario
	config   planner.Config
	progress func(share float64)
	cluster  *sim.Cluster
	// planning counts the planner's cycles and plan changes. free tells which runs were not charged to a budget.
	planning Planning
	free     freeRuns
	// sorted has the orders that PolicySorted has tried.
	sorted []SortedBy
}

// run simulates the scenario under a policy, and leaves the finished simulation in r.cluster.
func (r *replay) run(ctx context.Context, policy string) (err error) {
	switch policy {
	case PolicyGreedy:
		forecasts := &forecaster{ctx: ctx, replay: r}
		dispatcher := greedy.New(r.scenario.Policy, forecasts)
		if r.cluster, err = sim.New(r.scenario, sim.Options{Dispatcher: dispatcher}); err != nil {
			return err
		}
		return r.drive(ctx, func(now time.Time) (time.Time, error) { return now.Add(baselineStep), dispatcher.Err() })
	case PolicyFairShare:
		// This baseline takes only the budgets from the planner: no bookings for gangs, no packing of small jobs onto
		// fewer nodes, and no headroom for short jobs.
		r.config.Sharing.BookGangs = new(false)
		r.config.Sharing.Pack = new(false)
		r.config.Sharing.FastLane = new(false)
		dispatcher := fairshare.New(r.scenario.Policy, (&forecaster{ctx: ctx, replay: r}).budgetSnapshot)
		if r.cluster, err = sim.New(r.scenario, sim.Options{Dispatcher: dispatcher}); err != nil {
			return err
		}
		return r.drive(ctx, func(now time.Time) (time.Time, error) { return now.Add(baselineStep), dispatcher.Err() })
	case PolicyDayahead:
		return r.runPlanner(ctx)
	case PolicySorted:
		return r.runSorted(ctx)
	case PolicyEDF:
		return r.runScheduler(ctx, sim.Options{RentRule: true, SpillOver: true, Prioritizer: siteorder.EarliestDeadline{}})
	}
	// This is PolicyScheduler. With RentRule, a job that may rent goes to the cloud once it has waited an hour, or
	// would otherwise miss its deadline.
	return r.runScheduler(ctx, sim.Options{RentRule: true})
}

// runScheduler simulates the scenario under the cluster's own scheduler, with some rules of the site's.
func (r *replay) runScheduler(ctx context.Context, rules sim.Options) (err error) {
	if r.cluster, err = sim.New(r.scenario, rules); err != nil {
		return err
	}
	return r.drive(ctx, func(now time.Time) (time.Time, error) { return now.Add(baselineStep), nil })
}
