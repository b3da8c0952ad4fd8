package render

import (
	"fmt"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner"
)

// Explanation appends the answer of dayahead why: when a job starts, why it waits, what would help, and where else it
// could run.
func Explanation(w *strings.Builder, x *planner.Explanation) {
	fmt.Fprintf(w, "Job %s is %s, in the plan of %s\n\n",
		Printable(x.ID), strings.ReplaceAll(x.State, "_", " "), dayAndTime(x.At))
	var rows [][]string
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []string{label, text})
		}
	}
	add("Pauses", dayAndTime(x.Plan.Pause))
	add("Is preempted", dayAndTime(x.Plan.Preempted))
	if x.State != "left_alone" && x.Plan.Pool == "" {
		add("Starts", "past the plan's horizon")
	}
	add("Starts", rangeText(x.Start))
	add("Then pauses", dayAndTime(x.Plan.Stop))
	add("Ends", rangeText(x.End))
	add("Pool", x.Plan.Pool)
	if x.Plan.Late {
		add("Deadline", dayAndTime(x.Deadline)+", which it misses")
	} else {
		add("Deadline", dayAndTime(x.Deadline))
	}
	add("Scheduler expects", dayAndTime(x.SchedulerStart))
	add("Reason", x.Reason)
	add("Budget", x.Share)
	if x.Caused != "" {
		add("Dayahead's doing", x.Caused)
	} else if x.State == "waiting" && x.Reason != "" {
		add("Dayahead's doing", "none")
	}
	for _, h := range x.Help {
		add("Would help", fmt.Sprintf("%s: it could start %s in %s", h.Change, dayAndTime(h.Outcome.Start), h.Outcome.Pool))
	}
	Table(w, append(rows, usageRows(x.Usage)...))
	if len(x.Alternatives) == 0 {
		return
	}
	rows = [][]string{{"ALTERNATIVE", "START", "END", "EXTRA COST", "TO ITSELF", "TO OTHERS", "OBSTACLE"}}
	for _, a := range x.Alternatives {
		rows = append(rows, []string{
			a.Pool, dayAndTime(a.Start), dayAndTime(a.End),
			signedMoney(a.Extra), signedMoney(a.Own), signedMoney(a.Others), a.Obstacle,
		})
	}
	w.WriteString("\n")
	Table(w, rows)
}

// rangeText gives a planned time with its earliest and latest, or "" if no time is planned.
func rangeText(r planner.Range) string {
	if r.Planned.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s (from %s to %s)", dayAndTime(r.Planned), dayAndTime(r.Earliest), dayAndTime(r.Latest))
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
