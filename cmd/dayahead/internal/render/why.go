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
func Explanation(w *strings.Builder, why *planner.Explanation) {
	fmt.Fprintf(w, "Job %s is %s, in the plan of %s\n\n",
		Printable(why.ID), strings.ReplaceAll(why.State, "_", " "), dayAndTime(why.At))
	var rows [][]string
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []string{label, text})
		}
	}
	add("Pauses", dayAndTime(why.Plan.Pause))
	add("Is preempted", dayAndTime(why.Plan.Preempted))
	if why.State != "left_alone" && why.Plan.Pool == "" {
		add("Starts", "past the plan's horizon")
	}
	add("Starts", rangeText(why.Start))
	add("Then pauses", dayAndTime(why.Plan.Stop))
	add("Ends", rangeText(why.End))
	add("Pool", why.Plan.Pool)
	if why.Plan.Late {
		add("Deadline", dayAndTime(why.Deadline)+", which it misses")
	} else {
		add("Deadline", dayAndTime(why.Deadline))
	}
	add("Scheduler expects", dayAndTime(why.SchedulerStart))
	add("Reason", why.Reason)
	add("Budget", why.Share)
	if why.Caused != "" {
		add("Dayahead's doing", why.Caused)
	} else if why.State == "waiting" && why.Reason != "" {
		add("Dayahead's doing", "none")
	}
	for _, h := range why.Help {
		add("Would help", fmt.Sprintf("%s: it could start %s in %s", h.Change, dayAndTime(h.Outcome.Start), h.Outcome.Pool))
	}
	Table(w, append(rows, usageRows(why.Usage)...))
	if len(why.Alternatives) == 0 {
		return
	}
	rows = [][]string{{"ALTERNATIVE", "START", "END", "EXTRA COST", "TO ITSELF", "TO OTHERS", "OBSTACLE"}}
	for _, a := range why.Alternatives {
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
