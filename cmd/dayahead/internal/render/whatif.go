package render

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner"
)

// WhatIf appends the answer to a what-if question: the change in cost, and the jobs that fare differently.
func WhatIf(w *strings.Builder, answer *planner.Answer) {
	fmt.Fprintf(w, "Against the plan of %s, the cost changes by %s, to %s\n",
		dayAndTime(answer.At), signedMoney(answer.CostChange), Money(answer.After.Total()))
	if terms := changedTerms(answer.Before, answer.After); terms != "" {
		fmt.Fprintf(w, "By term: %s\n", terms)
	}
	if o := answer.Submitted; o != nil {
		if start := forecastText(answer.Start, answer.Unknown); start != "" {
			fmt.Fprintf(w, "The new job's expected start: %s\n", Printable(start))
		}
		fmt.Fprintf(w, "The new job in the plan: %s\n", Printable(outcomeText(*o)))
		if o.Reason != "" {
			fmt.Fprintf(w, "In the plan it waits since %s\n", Printable(o.Reason))
		}
	}
	fmt.Fprintf(w, "Affected: %s\n", Count(len(answer.Affected), "job"))
	if len(answer.Affected) == 0 {
		return
	}
	rows := [][]string{{"JOB", "TEAM", "EXPECTED START", "PLAN BEFORE", "PLAN AFTER", "COST"}}
	for _, e := range answer.Affected[:min(len(answer.Affected), maxAffectedRows)] {
		after := outcomeText(e.After)
		if e.Lost { // The job ran on a node that the question takes down.
			after = "lost, then " + after
		}
		id := cmp.Or(e.ID, "(another team's)")
		delay := delayText(e.Delay)
		if e.Stuck {
			delay = "no start"
		}
		rows = append(rows, []string{id, e.Team, delay, outcomeText(e.Before), after, signedMoney(e.After.Cost - e.Before.Cost)})
	}
	w.WriteString("\n")
	Table(w, rows)
	if len(answer.Affected) > maxAffectedRows {
		fmt.Fprintf(w, "and %d more; --json lists them all\n", len(answer.Affected)-maxAffectedRows)
	}
	w.WriteString("\nExpected starts are forecasts of what will happen. The plan is only a proposal where Dayahead does not steer.\n")
}

// delayText says how a job's start moves, such as "20m later", or "-" if that is not known or under half a minute.
func delayText(delay model.Duration) string {
	rounded := model.Duration(time.Duration(delay).Round(time.Minute))
	switch {
	case rounded > 0:
		return rounded.String() + " later"
	case rounded < 0:
		return (-rounded).String() + " earlier"
	}
	return "-"
}

// changedTerms lists the terms of the cost that have changed, such as "rent +12.00, waiting -3.50".
func changedTerms(before, after model.Terms) string {
	amountBefore := maps.Collect(before.All())
	var changed []string
	for name, amountAfter := range after.All() {
		if text := signedMoney(amountAfter - amountBefore[name]); text != signedMoney(0) {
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
