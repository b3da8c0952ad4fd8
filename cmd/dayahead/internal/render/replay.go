package render

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"dayahead/shadow"
)

// Replay appends the figures of a replay, with a column for each policy, and then the waits by job size. A
// [shadow.Ladder] is the result of a replay, and each [shadow.Rung] is one policy's part of it.
func Replay(w *strings.Builder, ladder *shadow.Ladder) {
	what := "the history " + ladder.Scenario
	if ladder.Fictional {
		what = fmt.Sprintf("%s, a fictional scenario (seed %d)", ladder.Scenario, ladder.Seed)
	}
	if ladder.Calibration != nil {
		printCalibration(w, ladder.Calibration)
	}
	first := &ladder.Policies[0]
	fmt.Fprintf(w, "Simulated figures for %s\n%s on %s in %.1f days, %s with a deadline\n\n", what,
		Count(first.Jobs, "job"), Count(ladder.GPUs, "GPU"), ladder.Until.Sub(ladder.From).Hours()/24, humanize.Comma(int64(first.Deadlines)))

	var rows [][]string
	row := func(name string, cell func(r *shadow.Rung) string) {
		cells := []string{name}
		for i := range ladder.Policies {
			cells = append(cells, cell(&ladder.Policies[i]))
		}
		rows = append(rows, cells)
	}
	number := func(name string, value func(r *shadow.Rung) float64) {
		row(name, func(r *shadow.Rung) string { return humanize.Commaf(math.Round(value(r))) })
	}
	row("", func(r *shadow.Rung) string { return r.Name })
	row("On time", func(r *shadow.Rung) string {
		if r.Deadlines == 0 {
			return "-"
		}
		return fmt.Sprintf("%s (%s late)", shadow.Percent(r.OnTime), humanize.Comma(int64(r.Missed)))
	})
	row("Busy", func(r *shadow.Rung) string { return shadow.Percent(r.Busy) })
	number("Rent a day", func(r *shadow.Rung) float64 { return r.RentPerDay })
	number("Cost", func(r *shadow.Rung) float64 { return r.Cost })
	number("  deadlines", func(r *shadow.Rung) float64 { return r.Terms.Deadlines })
	number("  rent", func(r *shadow.Rung) float64 { return r.Terms.Rent })
	number("  work undone", func(r *shadow.Rung) float64 { return r.Terms.WorkUndone })
	number("  waiting", func(r *shadow.Rung) float64 { return r.Terms.Waiting })
	number("  data", func(r *shadow.Rung) float64 { return r.Terms.Data })
	number("  pauses", func(r *shadow.Rung) float64 { return r.Terms.Pauses })
	row("Mean wait", func(r *shadow.Rung) string { return shadow.Roughly(r.Wait.MeanSeconds) })
	row("Mean wait by GPUs", func(r *shadow.Rung) string { return shadow.Roughly(r.WaitByGPUsSeconds) })
	row("Longest wait", func(r *shadow.Rung) string { return shadow.Roughly(r.LongestWaitSeconds) })
	number("Jobs ended", func(r *shadow.Rung) float64 { return float64(r.Done) })
	number("Experiments ended", func(r *shadow.Rung) float64 { return float64(r.ExperimentsDone) })
	number("Pauses", func(r *shadow.Rung) float64 { return float64(r.Pauses) })
	number("Runs lost", func(r *shadow.Rung) float64 { return float64(r.Lost) })
	number("Data moved, GB", func(r *shadow.Rung) float64 { return r.DataMovedGB })
	number("Plan changes", func(r *shadow.Rung) float64 { return float64(r.PlanChanges) })
	Table(w, append(rows, ladder.FairnessTable()...))
	if order := ladder.BestOrder(); order != "" {
		fmt.Fprintf(w, "\nThe best order for sorted was: %s first.\n", order)
	}
	for _, table := range [][][]string{ladder.DifferenceTable(), ladder.DelayTable()} {
		if table != nil {
			w.WriteString("\n")
			Table(w, table)
		}
	}

	// Every policy has the same jobs, and so the same sizes.
	rows = [][]string{{"Wait by GPUs", "jobs", "policy", "mean", "p50", "p90", "p95"}}
	for size, waits := range first.WaitsBySize {
		name := waits.Size
		jobs := humanize.Comma(int64(waits.Jobs))
		for i := range ladder.Policies {
			s := ladder.Policies[i].WaitsBySize[size]
			rows = append(rows, []string{
				name, jobs, ladder.Policies[i].Name,
				shadow.Roughly(s.MeanSeconds), shadow.Roughly(s.P50Seconds),
				shadow.Roughly(s.P90Seconds), shadow.Roughly(s.P95Seconds),
			})
			name, jobs = "", "" // Only the first row of a size names it.
		}
	}
	w.WriteString("\n")
	Table(w, rows)
}

// printCalibration appends how closely the simulated scheduler matches a history's real waits, before and after its
// settings were fitted.
func printCalibration(w *strings.Builder, c *shadow.Calibration) {
	fmt.Fprintf(w, "The scheduler was fitted to the real starts of %s, as the best of %s:\n%s\n\n",
		Count(c.Jobs, "job"), Count(c.Tried, "setting"), c.Settings)
	row := func(name string, load shadow.Load) []string {
		return []string{
			name, shadow.Percent(load.Busy), shadow.Roughly(load.Wait.MeanSeconds),
			shadow.Roughly(load.Wait.P50Seconds), shadow.Roughly(load.Wait.P90Seconds), shadow.Roughly(load.Wait.P95Seconds),
		}
	}
	Table(w, [][]string{
		{"", "busy", "mean wait", "p50", "p90", "p95"},
		row("Real", c.Real), row("Fitted", c.Fitted), row("Before the fit", c.Default),
	})
	w.WriteString("\n")
}
