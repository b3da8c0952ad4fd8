package render

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"dayahead/model"
	"dayahead/planner"
)

// WhatIf appends the answer to a what-if question: the change in cost, and the jobs that fare differently.
func WhatIf(w *strings.Builder, a *planner.Answer) {
	fmt.Fprintf(w, "Against the plan of %s, the cost changes by %s, to %s\n",
		dayAndTime(a.At), signedMoney(a.CostChange), Money(a.After.Total()))
	if terms := changedTerms(a.Before, a.After); terms != "" {
		fmt.Fprintf(w, "By term: %s\n", terms)
	}
	if o := a.Submitted; o != nil {
		fmt.Fprintf(w, "The new job: %s\n", Printable(outcomeText(*o)))
		if o.Reason != "" {
			fmt.Fprintf(w, "It waits since %s\n", Printable(o.Reason))
		}
	}
	fmt.Fprintf(w, "Affected: %s\n", Count(len(a.Affected), "job"))
	if len(a.Affected) == 0 {
		return
	}
	rows := [][]string{{"JOB", "TEAM", "BEFORE", "AFTER", "COST"}}
	for _, e := range a.Affected[:min(len(a.Affected), maxAffectedRows)] {
		after := outcomeText(e.After)
		if e.Lost {
			after = "lost, then " + after
		}
		id := cmp.Or(e.ID, "(another team's)")
		rows = append(rows, []string{id, e.Team, outcomeText(e.Before), after, signedMoney(e.After.Cost - e.Before.Cost)})
	}
	w.WriteString("\n")
	Table(w, rows)
	if len(a.Affected) > maxAffectedRows {
		fmt.Fprintf(w, "and %d more; --json lists them all\n", len(a.Affected)-maxAffectedRows)
	}
}

// changedTerms lists the terms of the cost that differ from a to b, such as "rent +12.00, waiting -3.50".
func changedTerms(a, b model.Terms) string {
	before := maps.Collect(a.All())
	var changed []string
	for name, after := range b.All() {
		if text := signedMoney(after - before[name]); text != signedMoney(0) {
			changed = append(changed, strings.ReplaceAll(name, "_", " ")+" "+text)
		}
	}
	return strings.Join(changed, ", ")
}

// outcomeText says what a plan does with a job, such as "paused, then starts Mar 3 18:00 in a100, late".
func outcomeText(o planner.Outcome) string {
	text := "starts " + dayAndTime(o.Start) + " in " + o.Pool
	if o.Pool == "" {
		text = "deferred"
	} else if o.Start.IsZero() {
		text = "runs in " + o.Pool
	}
	if !o.Pause.IsZero() {
		text = "paused, then " + text
	}
	if o.Late {
		text += ", late"
	}
	return text
}
