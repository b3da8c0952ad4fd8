package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"dayahead/shadow"
)

// reviewed is how far back plans are held against what happened.
const reviewed = 24 * time.Hour

// differing returns the jobs that the plan treats otherwise than the scheduler, the nearest first.
func differing(c shadow.Comparison) []shadow.Difference {
	jobs := slices.DeleteFunc(slices.Clone(c.Jobs), func(d shadow.Difference) bool { return change(d) == "" })
	when := func(d shadow.Difference) time.Time { return cmp.Or(d.Pause, d.Start, d.ExpectedStart) }
	slices.SortStableFunc(jobs, func(a, b shadow.Difference) int { return when(a).Compare(when(b)) })
	return jobs
}

// change says in a word or two what the plan does otherwise, or nothing.
func change(d shadow.Difference) string {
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

// startAndPool gives both sides of a difference.
func startAndPool(d shadow.Difference, now time.Time) (planned, expected string) {
	planned, expected = cmp.Or(clock(d.Start, now), "deferred"), cmp.Or(clock(d.ExpectedStart, now), "no estimate")
	if !d.Pause.IsZero() {
		expected = "runs on"
	}
	return strings.TrimSpace(planned + " " + d.Pool), strings.TrimSpace(expected + " " + d.ExpectedPool)
}

func printComparison(w *strings.Builder, c shadow.Comparison, h shadow.Hindsight) {
	fmt.Fprintf(w, "\nAgainst the scheduler: %s.\n", c)
	var rows [][]string
	for _, d := range differing(c) {
		planned, expected := startAndPool(d, c.At)
		rows = append(rows, []string{d.ID, change(d), planned, expected})
	}
	printFirstRows(w, []string{"JOB", "DIFFERENCE", "PLAN", "SCHEDULER"}, rows)
	if len(h.Started) > 0 {
		fmt.Fprintf(w, "\nIn the last day: %s.\n", h)
	}
}

// logComparison names only the nearest differences. The page has them all.
func logComparison(log *slog.Logger, c shadow.Comparison) {
	jobs := differing(c)
	log.Info(c.String(), "cycle", c.Cycle, "differences", len(jobs))
	for _, d := range jobs[:min(len(jobs), shownRows)] {
		planned, expected := startAndPool(d, c.At)
		log.Info("difference", "job", d.ID, "change", change(d), "plan", planned, "scheduler", expected)
	}
}
