package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/sim"
	"dayahead/cmd/dayahead/internal/outfile"
	"dayahead/cmd/dayahead/internal/render"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
	"dayahead/shadow/report"
)

// simulateFlags has a field for each flag of the same name. file has the flags that say how to read the history.
type simulateFlags struct {
	history, fleet, scenario, runs, html, from string
	noFit                                      bool
	file                                       historyFlags
	gpus, days, iterations                     int
	seed                                       uint64
	time                                       time.Duration
	policies                                   []string
}

func newSimulate() *cobra.Command {
	var f simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Replay a job history, or a fictional scenario, with and without Dayahead",
		Long: `Replay jobs on a simulated cluster under several policies, and compare them:
  scheduler  priority and backfill at each team's home site, with a simple rule for renting
  sorted     the same, with the queue in the best of six orders by forecast, size and wait
  edf        the same, with the earliest deadline first and spill-over to a site with room
  greedy     the best that can be done without planning
  fairshare  the planner's budgets and turns, without planning; only with budgets
  dayahead   the same scheduler, steered by the planner
Without --history the jobs are those of a fictional scenario:
  five-sites  9,728 GPUs at five sites, with deadlines and a cloud
  budgets     1,024 GPUs that 15 teams share by time budgets`,
		Example: `  dayahead simulate --days 1
  dayahead simulate --history jobs.csv --gpus 960 --html report.html`,
		Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.history, "history", "", "replay the jobs in `FILE`: CSV, sacct output or SWF")
	flags.IntVar(&f.gpus, "gpus", 0, "replay the history on one pool of `N` GPUs")
	flags.StringVar(&f.fleet, "fleet", "", "replay the history on the sites of a `SNAPSHOT`, at its prices")
	flags.StringVar(&f.scenario, "scenario", "", "the `NAME` of a built-in scenario: five-sites, the default, or budgets")
	flags.IntVar(&f.days, "days", 0, "simulate `N` days (default 5 of five-sites, 28 of budgets, or all of a history)")
	flags.StringVar(&f.from, "from", "", "measure a history from `TIME`, such as 2026-03-01 (default: where its export begins)")
	flags.Uint64Var(&f.seed, "seed", 1, "seed of the scenario's jobs, the faults and the search")
	durationFlag(flags, &f.time, "time", defaultReplaySearchTime, "search so long in each cycle")
	flags.IntVar(&f.iterations, "iterations", 0, "search for so many steps instead, which always gives the same result")
	flags.StringSliceVar(&f.policies, "policy", nil, "run only the policies with these `NAMES`")
	flags.StringVar(&f.runs, "runs", "", "write every run of every job to `FILE`, as CSV")
	flags.StringVar(&f.html, "html", "", "write a report with charts to `FILE`")
	flags.BoolVar(&f.noFit, "no-fit", false, "keep the scheduler's default settings, even if the history has real starts")
	f.file.register(cmd)
	return cmd
}

func (f *simulateFlags) validate(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case given("iterations") && given("time"):
		return errors.New("--time and --iterations both end the search; give one of them")
	case given("iterations") && f.iterations < 1:
		return fmt.Errorf("--iterations is %d; give 1 or more", f.iterations)
	case f.time <= 0:
		return fmt.Errorf("--time is %s; give a positive time, such as 500ms", f.time)
	case given("days") && f.days < 1:
		return fmt.Errorf("--days is %d; give 1 or more", f.days)
	case slices.ContainsFunc(f.policies, func(name string) bool { return !slices.Contains(shadow.Policies(), name) }):
		return fmt.Errorf("--policy is %q; name any of %s",
			strings.Join(f.policies, ","), strings.Join(shadow.Policies(), ", "))
	case given("policy") && len(f.policies) == 0:
		return fmt.Errorf("--policy is empty; name any of %s", strings.Join(shadow.Policies(), ", "))
	case given("history") && f.history == "":
		return errors.New("--history is empty; name a file")
	}
	if err := f.validateSource(given); err != nil {
		return err
	}
	return stdinOnce(f.history, f.fleet)
}

// validateSource checks the flags that say where the jobs and the fleet come from. given reports whether a flag was
// set.
func (f *simulateFlags) validateSource(given func(flag string) bool) error {
	if f.history != "" {
		if given("scenario") {
			return errors.New("--history and --scenario both supply the jobs; give one of them")
		}
		return oneFleet(given("gpus"), f.fleet)
	}
	switch {
	case given("gpus") || given("fleet"):
		return errors.New("a scenario has its own fleet; --gpus and --fleet go with --history")
	case given("from"):
		return errors.New("a scenario has its own start; --from goes with --history")
	case given("scenario") && f.scenario != sim.FiveSitesName && f.scenario != sim.BudgetsName:
		return fmt.Errorf("there is no scenario %q; the built-in ones are %s and %s",
			f.scenario, sim.FiveSitesName, sim.BudgetsName)
	case f.days > maxScenarioDays:
		return fmt.Errorf("--days is %d; a scenario has at most %d", f.days, maxScenarioDays)
	}
	return nil
}

func (f *simulateFlags) run(cmd *cobra.Command) error {
	if err := f.validate(cmd); err != nil {
		return err
	}
	scenario, err := f.loadScenario(cmd)
	if err != nil {
		return err
	}
	// A file that cannot be written should fail now, and not after the replay. The arguments after its path are the
	// files that it must not overwrite.
	runs, err := outfile.Open("--runs", f.runs, f.history, f.fleet)
	if err != nil {
		return err
	}
	defer runs.Abandon()
	html, err := outfile.Open("--html", f.html, f.history, f.fleet, f.runs)
	if err != nil {
		return err
	}
	defer html.Abandon()

	settings := planner.DefaultConfig()
	settings.SolveTime = model.Duration(f.time)
	settings.Iterations = f.iterations
	settings.Seed = f.seed
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	bar := render.NewProgressBar(cmd.ErrOrStderr())
	options := shadow.ReplayOptions{Policies: f.policies, Planner: settings, NoFit: f.noFit, Progress: bar.Show}
	results, err := shadow.Replay(ctx, scenario, options)
	bar.Close()
	if errors.Is(err, context.Canceled) {
		return errors.New("the replay was interrupted, so there are no figures; --days or --policy make it shorter")
	} else if err != nil {
		return err
	}
	warn(cmd, results.Warnings()...)
	errPrint := printResult(cmd, results, func(w *strings.Builder) { render.Replay(w, results) })
	return errors.Join(errPrint, runs.Write(results.WriteRuns),
		html.Write(func(w io.Writer) error { return report.Write(w, results) }))
}

// loadScenario returns the jobs and the fleet to replay: a built-in scenario, or a history.
func (f *simulateFlags) loadScenario(cmd *cobra.Command) (*sim.Scenario, error) {
	if f.scenario == sim.BudgetsName {
		return sim.Budgets(cmp.Or(f.days, budgetsDays), f.seed), nil
	}
	if f.history == "" {
		return sim.FiveSites(cmp.Or(f.days, fiveSitesDays), f.seed), nil
	}
	return f.loadHistory(cmd)
}
