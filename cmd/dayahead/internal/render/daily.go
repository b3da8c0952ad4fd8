package render

import (
	"fmt"
	"strconv"
	"strings"

	"dayahead/shadow"
)

// Daily appends a row for each day that compares the plans with the scheduler, and how well the plans foretold real
// starts.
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
	w.WriteString("\nEarlier and later are the plan's starts against the scheduler's estimates. They are not savings.\n")
	s := daily.Starts
	if s.Jobs > 0 {
		fmt.Fprintf(w, "Of %s, %.0f%% started within the range given.\n", Count(s.Jobs, "planned job"), 100*s.HitRate)
	}
	if s.Plan.Jobs > 0 {
		fmt.Fprintf(w, "Over %s that both estimated, the plan was off by a median of %s and the scheduler by %s.\n",
			Count(s.Plan.Jobs, "job"), s.Plan.Median, s.Scheduler.Median)
	}
}
