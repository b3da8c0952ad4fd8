package main

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/planner"
)

// askTimeout is how long a person's question may take.
const askTimeout = time.Minute

func newWhy() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "why JOB",
		Short:   "Say when a job will start, why it waits, and what would help",
		Example: "  dayahead why 4711",
		Args:    exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), askTimeout)
			defer cancel()
			var x planner.Explanation
			if err := askSidecar(ctx, cmd, "jobs/"+url.PathEscape(args[0])+"/why", nil, &x); err != nil {
				return err
			}
			return printResult(cmd, x, func(w *strings.Builder) {
				printExplanation(w, &x)
				printHitRate(ctx, cmd, w)
			})
		},
	}
	addSidecarFlags(cmd)
	return cmd
}

func printExplanation(w *strings.Builder, x *planner.Explanation) {
	fmt.Fprintf(w, "Job %s is %s, in the plan of %s\n\n", printable(x.ID), strings.ReplaceAll(x.State, "_", " "), dayAndTime(x.At))
	var rows [][]string
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []string{label, text})
		}
	}
	add("Pauses", dayAndTime(x.Plan.Pause))
	add("Is preempted", dayAndTime(x.Plan.Preempted))
	if x.State != "left_alone" && x.Plan.Pool == "" {
		add("Starts", "past the plan's horizon")
	}
	add("Starts", rangeText(x.Start))
	add("Then pauses", dayAndTime(x.Plan.Stop))
	add("Ends", rangeText(x.End))
	add("Pool", x.Plan.Pool)
	if x.Plan.Late {
		add("Deadline", dayAndTime(x.Deadline)+", which it misses")
	} else {
		add("Deadline", dayAndTime(x.Deadline))
	}
	add("Scheduler expects", dayAndTime(x.SchedulerStart))
	add("Reason", x.Reason)
	add("Budget", x.Share)
	if x.Caused != "" {
		add("Dayahead's doing", x.Caused)
	} else if x.State == "waiting" && x.Reason != "" {
		add("Dayahead's doing", "none")
	}
	for _, h := range x.Help {
		add("Would help", fmt.Sprintf("%s: it could start %s in %s", h.Change, dayAndTime(h.Outcome.Start), h.Outcome.Pool))
	}
	printTable(w, append(rows, usageRows(x.Usage)...))
	if len(x.Alternatives) == 0 {
		return
	}
	rows = [][]string{{"ALTERNATIVE", "START", "END", "EXTRA COST", "TO ITSELF", "TO OTHERS", "OBSTACLE"}}
	for _, a := range x.Alternatives {
		rows = append(rows, []string{a.Pool, dayAndTime(a.Start), dayAndTime(a.End), signed(a.Extra), signed(a.Own), signed(a.Others), a.Obstacle})
	}
	w.WriteString("\n")
	printTable(w, rows)
}

func rangeText(r planner.Range) string {
	if r.Planned.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s (from %s to %s)", dayAndTime(r.Planned), dayAndTime(r.Earliest), dayAndTime(r.Latest))
}

// dayAndTime is empty for no time.
func dayAndTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("Jan 2 15:04")
}

func signed(amount float64) string {
	if amount <= -0.005 {
		return money(amount)
	}
	return "+" + money(max(0, amount))
}
