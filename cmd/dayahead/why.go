package main

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/render"
	"dayahead/planner"
	"dayahead/shadow"
)

func newWhy() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "why JOB",
		Short:   "Say when a job will start, why it waits, and what would help",
		Example: "  dayahead why 4711\n  dayahead why jobset/train",
		Args:    exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), askTimeout)
			defer cancel()
			var x planner.Explanation
			if err := askSidecar(ctx, cmd, "jobs/"+url.PathEscape(args[0])+"/why", nil, &x); err != nil {
				return err
			}
			return printResult(cmd, x, func(w *strings.Builder) {
				render.Explanation(w, &x)
				if !x.ForecastAt.IsZero() && x.State != "running" {
					printHitRate(ctx, cmd, w)
				}
			})
		},
	}
	addSidecarFlags(cmd)
	return cmd
}

// printHitRate appends how many jobs of the last week started within the range that they were first given, which says how
// far to trust one. The line is left out if the sidecar does not answer soon.
func printHitRate(ctx context.Context, cmd *cobra.Command, w *strings.Builder) {
	ctx, cancel := context.WithTimeout(ctx, hitRateTimeout)
	defer cancel()
	var daily shadow.Daily
	if askSidecar(ctx, cmd, "report?days=7", nil, &daily) == nil && daily.Starts.Jobs > 0 {
		fmt.Fprintf(w, "In the last week, %.0f%% of %s started within the range that they were first given.\n",
			100*daily.Starts.HitRate, render.Count(daily.Starts.Jobs, "job"))
	}
}
