package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/render"
	"dayahead/model"
	"dayahead/solver"
)

type planFlags struct {
	time     time.Duration
	previous string
	progress bool
	options  solver.Options
}

func newPlan() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan SNAPSHOT",
		Short: "Plan a snapshot file",
		Long: `Plan a snapshot file, or standard input if SNAPSHOT is "-".
Ctrl-C ends the search and prints the best plan so far.`,
		Example: `  dayahead plan snapshot.json
  dayahead plan snapshot.json --time 1m --json > plan.json`,
		Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	durationFlag(flags, &f.time, "time", defaultSearchTime, "have the plan so long after the command's start")
	flags.IntVar(&f.options.Iterations, "iterations", 0, "search for so many steps instead, which always gives the same plan")
	flags.Uint64Var(&f.options.Seed, "seed", 0, "seed of the search")
	flags.IntVar(&f.options.Threads, "threads", 0, "search on so many threads (default all cores)")
	flags.StringVar(&f.previous, "previous", "", "start from the plan in `FILE`")
	flags.BoolVar(&f.progress, "progress", false, "write the seconds, cost and bound of each improvement to standard error")
	return cmd
}

func (f *planFlags) validate(cmd *cobra.Command, path string) error {
	byIterations := cmd.Flags().Changed("iterations")
	switch {
	case byIterations && cmd.Flags().Changed("time"):
		return errors.New("--time and --iterations both end the search; give one of them")
	case byIterations && f.options.Iterations < 1:
		return fmt.Errorf("--iterations is %d; give 1 or more", f.options.Iterations)
	case f.time <= 0:
		return fmt.Errorf("--time is %s; give a positive time, such as 12s", f.time)
	case f.options.Threads < 0 || f.options.Threads > maxThreads:
		return fmt.Errorf("--threads is %d; give 1 to %d, or leave it out to use all cores", f.options.Threads, maxThreads)
	}
	return stdinOnce(path, f.previous)
}

func (f *planFlags) run(cmd *cobra.Command, path string) error {
	began := time.Now()
	if err := f.validate(cmd, path); err != nil {
		return err
	}
	snapshot, err := readSnapshot(cmd, path)
	if err != nil {
		return err
	}
	if f.previous != "" {
		previous, err := readPlan(cmd, f.previous)
		if err != nil {
			return err
		}
		f.options.Previous = &previous
	}

	ctx, stop := interruptible(cmd.Context())
	defer stop()
	searchLength := render.Count(f.options.Iterations, "iteration")
	if f.options.Iterations == 0 {
		var cancel context.CancelFunc
		finishTime := time.Duration(len(snapshot.Jobs)) * finishTimePerJob
		ctx, cancel = context.WithDeadline(ctx, began.Add(f.time-finishTime))
		defer cancel()
		searchLength = f.time.String()
	}
	done := func() {}
	if f.progress {
		f.options.Progress = func(cost, bound float64) {
			cmd.PrintErrf("%.3f\t%.2f\t%.2f\n", time.Since(began).Seconds(), cost, bound)
		}
	} else {
		done = showProgress(cmd, fmt.Sprintf("Planning %s for %s; Ctrl-C stops early.",
			render.Count(len(snapshot.Jobs), "job"), searchLength))
	}
	plan, err := solver.Solve(ctx, snapshot, f.options)
	done()
	if err != nil {
		return inFile(path, err)
	}
	if plan.Starved && errors.Is(ctx.Err(), context.DeadlineExceeded) && !f.progress {
		warn(cmd, "the search ended during its first stages, far from the bound; give it more --time")
	}
	if wantsJSON(cmd) {
		return printResult(cmd, plan, nil)
	}
	verdict, err := tally(snapshot, &plan)
	if err != nil {
		return inFile(path, err)
	}
	return printResult(cmd, plan, func(w *strings.Builder) { render.Plan(w, &snapshot, &plan, verdict) })
}

// tally returns the verdict on a plan that the solver has checked, without the time that a second check would take.
func tally(s model.Snapshot, plan *model.Plan) (model.Verdict, error) {
	verdict := model.Verdict{Valid: true, Cost: plan.Cost, Terms: *plan.Terms}
	rules, err := model.NewProblem(s)
	if err != nil {
		return verdict, err
	}
	rented := map[string]bool{}
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			rented[pool.Name] = pool.Rent != nil
		}
	}
	countIf := func(count *int, holds bool) {
		if holds {
			*count++
		}
	}
	for i, e := range plan.Jobs {
		terms, _, err := rules.PriceEntry(&s.Jobs[i], e)
		if err != nil {
			return verdict, err
		}
		runsOn := s.Jobs[i].Running != nil && e.Pause.IsZero() && e.Preempted.IsZero()
		countIf(&verdict.Late, terms.Deadlines > 0)
		countIf(&verdict.Paused, !e.Pause.IsZero())
		countIf(&verdict.Deferred, e.Start.IsZero() && !runsOn)
		countIf(&verdict.Rented, rented[e.Pool])
	}
	return verdict, nil
}
