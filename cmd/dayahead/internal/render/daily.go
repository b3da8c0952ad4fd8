package render

import (
	"fmt"
	"strconv"
	"strings"

	"dayahead/shadow"
)

// Daily appends a row for each day that compares the plans with the scheduler, and how well the forecasts foretold
// real starts.
func Daily(w *strings.Builder, daily shadow.Daily) {
	if len(daily.Days) == 0 {
		w.WriteString("No cycle is stored for these days.\n")
		return
	}
	rows := [][]string{{
		"DAY", "CYCLES", "FAILED", "EARLIER", "LATER", "SAME", "NO ESTIMATE",
		"PAUSED", "MOVED", "RENTED", "STARTED", "IN RANGE",
	}}
	for _, d := range daily.Days {
		row := []string{d.Date}
		counts := []int{
			d.Cycles, d.Failed, d.Earlier, d.Later, d.Same, d.NoEstimate,
			d.Pauses, d.Moves, d.Rented, d.Starts.Jobs, d.Starts.InRange,
		}
		for _, n := range counts {
			row = append(row, strconv.Itoa(n))
		}
		rows = append(rows, row)
	}
	Table(w, rows)
	w.WriteString("\nEarlier and later are the plan's starts against those forecast for the scheduler alone. They are not savings.\n")
	s := daily.Starts
	if s.Jobs > 0 {
		fmt.Fprintf(w, "Of %s, %.0f%% started within the range that they were first given while they waited.\n",
			Count(s.Jobs, "job"), 100*s.HitRate)
	}
	if s.Scheduler.Jobs > 0 {
		fmt.Fprintf(w, "Over %s that both estimated, Dayahead's first forecast was off by a median of %s and the scheduler's by %s.\n",
			Count(s.Plan.Jobs, "job"), s.Plan.Median, s.Scheduler.Median)
	} else if s.Plan.Jobs > 0 {
		fmt.Fprintf(w, "Dayahead's first forecast was off by a median of %s. The scheduler gave no estimates.\n", s.Plan.Median)
	}
}
