package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner"
)

// Explanation appends the answer of dayahead why: when a job starts, why it waits, what would help, and where else it
// could run.
func Explanation(w *strings.Builder, why *planner.Explanation) {
	fmt.Fprintf(w, "Job %s is %s\n\n", Printable(why.ID), strings.ReplaceAll(why.State, "_", " "))
	var rows [][]string
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []string{label, text})
		}
	}
	hasForecast := !why.ForecastAt.IsZero()
	if why.Steered {
		add("Pauses", dayAndTime(why.Plan.Pause))
	}
	add("Is preempted", dayAndTime(why.Plan.Preempted))
	if hasForecast { // Otherwise Start and End only repeat the plan.
		add("Starts", forecastText(why.Start, why.Unknown))
		add("Ends", cmp.Or(forecastText(why.End, ""), "unknown"))
		add("Preemption", riskText(why.Preemption))
	}
	add("Deadline", deadlineText(why))
	add("Scheduler expects", dayAndTime(why.SchedulerStart))
	add("Reason", why.Reason)
	add("Budget", why.Share)
	if why.Caused != "" {
		add("Dayahead's doing", why.Caused)
	} else if why.State == "waiting" && why.Reason != "" && isPlanned(why) {
		add("Dayahead's doing", "none")
	}
	if hasForecast && !why.Steered {
		add("Plan, only a proposal", planText(why))
	} else {
		add("Plan", planText(why))
	}
	for _, h := range why.Help {
		add("Would help", fmt.Sprintf("%s: the plan could start it %s in %s", h.Change, dayAndTime(h.Outcome.Start), h.Outcome.Pool))
	}
	Table(w, append(rows, usageRows(why.Usage)...))
	printAlternatives(w, why.Alternatives)
	switch {
	case !hasForecast:
		w.WriteString("\nThere is no forecast for this job, so these times are only the plan's.\n")
	case why.State != "running":
		w.WriteString("\n")
		printForecastBasis(w, why.ForecastAt, deciderText(why.Steered), why.Learned)
	}
}

// isPlanned reports whether the plan has a job. It lacks one that is left alone, or was submitted or has started since.
func isPlanned(why *planner.Explanation) bool { return why.Plan != planner.Outcome{} }

// planText says what the plan has for a job, and when the plan was made.
func planText(why *planner.Explanation) string {
	if why.State == "left_alone" {
		return ""
	}
	if !isPlanned(why) {
		return fmt.Sprintf("the plan of %s was made before the job was %s", dayAndTime(why.At), why.State)
	}
	text := outcomeText(why.Plan)
	if !why.Plan.Stop.IsZero() {
		text += ", then pauses " + dayAndTime(why.Plan.Stop)
	}
	if !why.Plan.End.IsZero() {
		text += ", ends " + dayAndTime(why.Plan.End)
	}
	return fmt.Sprintf("%s (made %s)", text, dayAndTime(why.At))
}

// deadlineText gives a job's deadline, and whether its forecast end is after that.
func deadlineText(why *planner.Explanation) string {
	switch {
	case why.Deadline.IsZero():
		return ""
	case why.End.Planned.After(why.Deadline):
		return dayAndTime(why.Deadline) + ", which it is expected to miss"
	case why.End.Latest.After(why.Deadline):
		return dayAndTime(why.Deadline) + ", which it may miss"
	}
	return dayAndTime(why.Deadline)
}

// printAlternatives appends a table of the runs that the plan did not choose, if there are any.
func printAlternatives(w *strings.Builder, alternatives []planner.Alternative) {
	if len(alternatives) == 0 {
		return
	}
	rows := [][]string{{"ALTERNATIVE", "START", "END", "EXTRA COST", "TO ITSELF", "TO OTHERS", "OBSTACLE"}}
	for _, a := range alternatives {
		rows = append(rows, []string{
			a.Pool, dayAndTime(a.Start), dayAndTime(a.End),
			signedMoney(a.Extra), signedMoney(a.Own), signedMoney(a.Others), a.Obstacle,
		})
	}
	w.WriteString("\n")
	Table(w, rows)
}

// usageRows returns the rows that tell what a job asked for, holds and uses.
func usageRows(u *planner.JobUsage) [][]string {
	if u == nil {
		return nil
	}
	limit := "with no time limit"
	if u.Requested.Limit > 0 {
		limit = "for " + u.Requested.Limit.String()
	}
	rows := [][]string{{"Requested", Count(u.Requested.GPUs, "GPU") + " " + limit}}
	if a := u.Allocated; a != nil {
		held := fmt.Sprintf("%s for %s so far",
			Count(a.GPUs, "GPU"), model.Duration(a.Until.Sub(a.From).Round(time.Minute)))
		// TakesUp also counts the GPUs that the job's CPUs and memory keep from other jobs.
		if a.TakesUp > a.GPUs {
			held += fmt.Sprintf("; its CPUs and memory make that %d", a.TakesUp)
		}
		rows = append(rows, []string{"Allocated", held}, []string{"Used", usedText(u.Used)})
	}
	for _, f := range u.Findings {
		rows = append(rows, []string{"Finding", f.Text})
	}
	return rows
}

// usedText says how busy a job's GPUs were in the time that was measured.
func usedText(use *model.Use) string {
	if use == nil || use.Measured == 0 {
		return "unknown"
	}
	text := fmt.Sprintf("%s%.0f%% of the %s GPU-hours measured up to %s",
		atMostPrefix(use.AtMost), 100*use.Busy/use.Measured, gpuHours(use.Measured), dayAndTime(use.Until))
	if use.MemoryGB != nil {
		text += fmt.Sprintf(", and up to %.0f GB on a GPU", *use.MemoryGB)
	}
	return text
}
