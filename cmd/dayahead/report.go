package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/render"
	"dayahead/planner"
	"dayahead/shadow"
)

// liveReport is what report prints. It joins three of the sidecar's answers.
type liveReport struct {
	shadow.Daily
	Shares *planner.Shares    `json:"shares,omitzero"`
	Usage  shadow.UsageReport `json:"usage"`
}

func (r *liveReport) print(w *strings.Builder) {
	render.Daily(w, r.Daily)
	if r.Shares != nil {
		render.Shares(w, r.Shares)
	}
	render.Usage(w, r.Usage)
}

func newReport() *cobra.Command {
	var days, jobs int
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Report on the plans against the scheduler, the forecasts against the real starts, the teams' shares and the use of GPUs",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if days < 1 || days > shadow.ReportedDays {
				return fmt.Errorf("--days is %d; give 1 to %d", days, shadow.ReportedDays)
			}
			if jobs < 1 || jobs > maxReportJobs {
				return fmt.Errorf("--jobs is %d; give 1 to %d", jobs, maxReportJobs)
			}
			if asCSV && wantsJSON(cmd) {
				return errors.New("--csv and --json: give one of them")
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), reportTimeout)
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
			// The sidecar has no shares before its first plan, and the rest is still worth printing.
			if err := askSidecar(ctx, cmd, "teams", nil, &r.Shares); err != nil {
				warn(cmd, "the teams' shares are left out: "+err.Error())
			}
			return printResult(cmd, r, r.print)
		},
	}
	addSidecarFlags(cmd)
	cmd.Flags().IntVar(&days, "days", defaultReportDays, "report the last `N` days")
	cmd.Flags().IntVar(&jobs, "jobs", defaultReportJobs, "list the findings of the `N` largest runs that have some")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print the table of days as CSV")
	return cmd
}
