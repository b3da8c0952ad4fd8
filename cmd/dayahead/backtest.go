package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dayahead/adapters/sim"
	"dayahead/cmd/dayahead/internal/backtest"
	"dayahead/cmd/dayahead/internal/outfile"
	"dayahead/cmd/dayahead/internal/render"
)

// backtestFlags has a field for each flag of the same name. file has the flags that say how to read the history.
type backtestFlags struct {
	history, fleet, forecasts, html string
	gpus                            int
	file                            historyFlags
}

func newBacktest() *cobra.Command {
	var f backtestFlags
	cmd := &cobra.Command{
		Use:   "backtest",
		Short: "Show how well the forecasts of starts would have done on a job history",
		Long: `Go through a history that has real starts. Each job that still waited five minutes after
its submission gets the forecast that Dayahead would have given it then, from the jobs
that really ran and waited at that moment. The forecasts are held against the real
starts, beside the estimate by time limits that squeue --start makes.`,
		Example: `  dayahead backtest --history jobs.csv --gpus 960
  dayahead backtest --history sacct.txt --fleet snapshot.json --html backtest.html`,
		Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.history, "history", "", "the jobs in `FILE`: CSV, sacct output or SWF")
	flags.IntVar(&f.gpus, "gpus", 0, "the jobs ran on one pool of `N` GPUs")
	flags.StringVar(&f.fleet, "fleet", "", "the jobs ran on the sites of a `SNAPSHOT`")
	flags.StringVar(&f.forecasts, "forecasts", "", "write every forecast to `FILE`, as CSV")
	flags.StringVar(&f.html, "html", "", "write a report with a chart to `FILE`")
	f.file.register(cmd)
	return cmd
}

func (f *backtestFlags) run(cmd *cobra.Command) error {
	scenario, err := f.loadScenario(cmd)
	if err != nil {
		return err
	}
	// A file that cannot be written should fail now, and not after the backtest.
	forecasts, err := outfile.Open("--forecasts", f.forecasts, f.history, f.fleet)
	if err != nil {
		return err
	}
	defer forecasts.Abandon()
	html, err := outfile.Open("--html", f.html, f.history, f.fleet, f.forecasts)
	if err != nil {
		return err
	}
	defer html.Abandon()

	ctx, stop := interruptible(cmd.Context())
	defer stop()
	bar := render.NewProgressBar(cmd.ErrOrStderr())
	result, err := backtest.Run(ctx, scenario, func(share float64) { bar.Show("backtest", share) })
	bar.Close()
	if errors.Is(err, context.Canceled) {
		return errors.New("the backtest was interrupted, so there are no figures; a shorter history takes less time")
	} else if err != nil {
		return err
	}
	warn(cmd, result.Notes...)
	errPrint := printResult(cmd, result, func(w *strings.Builder) { render.Backtest(w, result) })
	return errors.Join(errPrint, forecasts.Write(result.WriteForecasts), html.Write(result.WriteHTML))
}

// loadScenario returns the history's jobs on the fleet that --gpus or --fleet gives.
func (f *backtestFlags) loadScenario(cmd *cobra.Command) (*sim.Scenario, error) {
	if f.history == "" {
		return nil, errors.New("--history is missing; name a file of past jobs with their real starts")
	}
	if err := errors.Join(oneFleet(cmd.Flags().Changed("gpus"), f.fleet), stdinOnce(f.history, f.fleet)); err != nil {
		return nil, err
	}
	h, err := f.file.read(cmd, f.history)
	if err != nil {
		return nil, err
	}
	for _, note := range h.Notes {
		warn(cmd, note.String())
	}
	scenario, err := scenarioOf(cmd, slices.Collect(h.Records), f.gpus, f.fleet)
	if err != nil {
		return nil, err
	}
	scenario.Name = filepath.Base(f.history)
	return scenario, nil
}
