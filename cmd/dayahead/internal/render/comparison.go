package render

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"dayahead/shadow"
)

// differingJobs returns the jobs that the plan treats differently from the scheduler, soonest first.
func differingJobs(c shadow.Comparison) []shadow.Difference {
	jobs := slices.DeleteFunc(slices.Clone(c.Jobs), func(d shadow.Difference) bool { return describeChange(d) == "" })
	when := func(d shadow.Difference) time.Time { return cmp.Or(d.Pause, d.Start, d.ExpectedStart) }
	slices.SortStableFunc(jobs, func(a, b shadow.Difference) int { return when(a).Compare(when(b)) })
	return jobs
}

// describeChange says how the plan differs from the scheduler for one job, such as "earlier, moved". It returns "" if
// they agree.
func describeChange(d shadow.Difference) string {
	var words []string
	if d.Timing == shadow.TimingEarlier || d.Timing == shadow.TimingLater {
		words = append(words, string(d.Timing))
	}
	if !d.Pause.IsZero() {
		words = append(words, "paused")
	}
	if d.Moved {
		words = append(words, "moved")
	}
	return strings.Join(words, ", ")
}

// plannedAndExpected returns a job's start and pool as the plan has them, and as forecast for the scheduler alone.
func plannedAndExpected(d shadow.Difference, now time.Time) (planned, expected string) {
	planned = cmp.Or(timeOfDay(d.Start, now), "deferred")
	expected = cmp.Or(timeOfDay(d.ExpectedStart, now), "no estimate")
	if !d.Pause.IsZero() {
		expected = "runs on"
	}
	return strings.TrimSpace(planned + " " + d.Pool), strings.TrimSpace(expected + " " + d.ExpectedPool)
}

// Comparison appends how the plan differs from what the scheduler would do alone, and how well the last day's forecasts
// foretold real starts.
func Comparison(w *strings.Builder, c shadow.Comparison, h shadow.Hindsight) {
	fmt.Fprintf(w, "\nAgainst the scheduler: %s.\n", c)
	var rows [][]string
	for _, d := range differingJobs(c) {
		planned, expected := plannedAndExpected(d, c.At)
		rows = append(rows, []string{d.ID, describeChange(d), planned, expected})
	}
	printFirstRows(w, []string{"JOB", "DIFFERENCE", "PLAN", "SCHEDULER ALONE"}, rows)
	if len(h.Started) > 0 {
		fmt.Fprintf(w, "\nIn the last day: %s.\n", h)
	}
}

// LogComparison logs how the plan differs from what the scheduler would do alone. It names only the soonest jobs; the web
// page has all.
func LogComparison(log *slog.Logger, c shadow.Comparison) {
	jobs := differingJobs(c)
	log.Info(c.String(), "cycle", c.Cycle, "differences", len(jobs))
	for _, d := range jobs[:min(len(jobs), maxTableRows)] {
		planned, expected := plannedAndExpected(d, c.At)
		log.Info("difference", "job", d.ID, "change", describeChange(d), "plan", planned, "scheduler", expected)
	}
}
