package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/planner"
	"dayahead/shadow"
)

type liveReport struct {
	shadow.Daily
	Shares *planner.Shares    `json:"shares,omitzero"`
	Usage  shadow.UsageReport `json:"usage"`
}

func (r *liveReport) print(w *strings.Builder) {
	if printDaily(w, r.Daily); r.Shares != nil {
		printShares(w, r.Shares)
	}
	printUsage(w, r.Usage)
}

func newReport() *cobra.Command {
	var days, jobs int
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Report on the plans against the scheduler, the teams' shares and the use of GPUs",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if days < 1 || days > shadow.ReportedDays {
				return fmt.Errorf("--days is %d; give 1 to %d", days, shadow.ReportedDays)
			}
			if jobs < 1 || jobs > 1000 {
				return fmt.Errorf("--jobs is %d; give 1 to 1000", jobs)
			}
			if asCSV && wantsJSON(cmd) {
				return errors.New("--csv and --json: give one of them")
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), 2*askTimeout)
			defer cancel()
			var r liveReport
			if err := askSidecar(ctx, cmd, "report?days="+strconv.Itoa(days), nil, &r.Daily); err != nil {
				return err
			}
			if asCSV {
				return r.WriteCSV(cmd.OutOrStdout())
			}
			if err := askSidecar(ctx, cmd, fmt.Sprintf("usage?days=%d&limit=%d", days, jobs), nil, &r.Usage); err != nil {
				return err
			}
			// There are none before the first plan.
			if err := askSidecar(ctx, cmd, "teams", nil, &r.Shares); err != nil {
				warn(cmd, "the teams' shares are left out: "+err.Error())
			}
			return printResult(cmd, r, r.print)
		},
	}
	addSidecarFlags(cmd)
	cmd.Flags().IntVar(&days, "days", 14, "report the last `N` days")
	cmd.Flags().IntVar(&jobs, "jobs", 20, "list the findings of the `N` largest runs that have some")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print the table of days as CSV")
	return cmd
}

func printDaily(w *strings.Builder, daily shadow.Daily) {
	if len(daily.Days) == 0 {
		w.WriteString("No cycle is stored for these days.\n")
		return
	}
	rows := [][]string{{"DAY", "CYCLES", "FAILED", "EARLIER", "LATER", "SAME", "NO ESTIMATE", "PAUSED", "MOVED", "RENTED", "STARTED", "IN RANGE"}}
	for _, d := range daily.Days {
		row := []string{d.Date}
		for _, n := range []int{d.Cycles, d.Failed, d.Earlier, d.Later, d.Same, d.NoEstimate, d.Pauses, d.Moves, d.Rented, d.Starts.Jobs, d.Starts.InRange} {
			row = append(row, strconv.Itoa(n))
		}
		rows = append(rows, row)
	}
	printTable(w, rows)
	w.WriteString("\nEarlier and later are the plan's starts against the scheduler's estimates. They are not savings.\n")
	s := daily.Starts
	if s.Jobs > 0 {
		fmt.Fprintf(w, "Of %s, %.0f%% started within the range given.\n", count(s.Jobs, "planned job"), 100*s.HitRate)
	}
	if s.Plan.Jobs > 0 {
		fmt.Fprintf(w, "Over %s that both estimated, the plan was off by a median of %s and the scheduler by %s.\n",
			count(s.Plan.Jobs, "job"), s.Plan.Median, s.Scheduler.Median)
	}
}

// printHitRate says how far a range can be trusted. It is an aside, so it is left out if it does not come soon.
func printHitRate(ctx context.Context, cmd *cobra.Command, w *strings.Builder) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var daily shadow.Daily
	if askSidecar(ctx, cmd, "report?days=7", nil, &daily) == nil && daily.Starts.Jobs > 0 {
		fmt.Fprintf(w, "\nIn the last week, %.0f%% of %s started within the range given.\n", 100*daily.Starts.HitRate, count(daily.Starts.Jobs, "job"))
	}
}
