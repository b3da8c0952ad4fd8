package shadow

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// FairnessTable returns each policy's [Fairness] as text. A row has a figure's name, and then a cell for each policy.
// The table is nil for a scenario without budgets.
func (l *Ladder) FairnessTable() (rows [][]string) {
	if l.Policies[0].Fairness == nil {
		return nil
	}
	row := func(name string, cell func(f *Fairness) string) {
		cells := []string{name}
		for i := range l.Policies {
			cells = append(cells, cell(l.Policies[i].Fairness))
		}
		rows = append(rows, cells)
	}
	row("Owed hours delivered", func(f *Fairness) string { return Percent(f.OwedDelivered) })
	row("Occupancy under excess demand", func(f *Fairness) string { return Percent(f.Occupancy) })
	row("Useful under excess demand", func(f *Fairness) string { return Percent(f.Useful) })
	row("Fragmentation in lulls", func(f *Fairness) string { return Percent(f.Fragmentation) })
	row("Debug wait, p90", func(f *Fairness) string { return humanize.Commaf(f.DebugWaitP90Seconds) + " s" })
	row("Longest half-fleet wait", func(f *Fairness) string { return fmt.Sprintf("%.1f h", f.LargestWaitHours) })
	row("Hours gained by gaming", func(f *Fairness) string { return fmt.Sprintf("%+.1f%%", 100*f.GamingGain) })
	row("Paused inside minimum runtime", func(f *Fairness) string { return humanize.Comma(int64(f.PausedInsideMinRuntime)) })
	row("Free work paused early", func(f *Fairness) string { return humanize.Comma(int64(f.FreePausedEarly)) })
	row("Jobs withdrawn", func(f *Fairness) string { return humanize.Comma(int64(f.Withdrawn)) })
	return rows
}
