package render

import (
	"fmt"
	"strings"

	"dayahead/planner"
)

// Advice appends one piece of advice: its gain and reason, who loses by it, and the commands that it would run.
func Advice(w *strings.Builder, a *planner.Advice) {
	fmt.Fprintf(w, "Advice %d on %s: %s\n", a.ID, Printable(a.For.Cluster), Printable(a.Title))
	rows := [][]string{{"  Gain", Money(a.Gain)}, {"  Why", a.Reason}}
	// add gives each line a row, and the label to the first of them only.
	add := func(label string, lines ...string) {
		for _, line := range lines {
			rows = append(rows, []string{label, line})
			label = ""
		}
	}
	add("  Loses", describeLosers(a.Losers)...)
	add("  Runs", a.Commands...)
	// A cover is the kinds of action on one job that an approval of this advice also permits.
	for _, c := range a.Covers {
		text := fmt.Sprintf("job %s until it next starts: %s", c.Job.ID, strings.Trim(fmt.Sprint(c.Kinds), "[]"))
		if c.Pools != nil {
			text += ", at home or in " + strings.Join(c.Pools, ", ")
		}
		if len(c.Kinds) > 0 {
			add("  Covers", text)
		}
	}
	if a.State == planner.AdviceOpen {
		add("  Expires", a.Expires.UTC().Format("Jan 2 15:04:05 MST"))
	} else {
		add("  State", a.Fate())
	}
	Table(w, rows)
	w.WriteString("\n")
}

// describeLosers returns a line for each job that a piece of advice would pause or delay.
func describeLosers(losers []planner.Loser) []string {
	if len(losers) == 0 {
		return []string{"nobody"}
	}
	lines := make([]string, len(losers))
	for i, l := range losers {
		var what []string
		if l.Paused {
			what = append(what, "is paused")
		}
		if l.Delay > 0 {
			what = append(what, "ends "+l.Delay.String()+" later")
		}
		who := "job " + l.Job
		if l.User != "" {
			who += " of " + l.User
		}
		lines[i] = who + " " + strings.Join(append(what, "loses "+Money(l.Cost)), ", ")
	}
	return lines
}
