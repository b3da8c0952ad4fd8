package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"dayahead/shadow"
)

// Usage appends the GPU-hours that each team requested, was allocated and used, and the findings on single runs.
func Usage(w *strings.Builder, u shadow.UsageReport) {
	if u.Total.Runs == 0 {
		return
	}
	w.WriteString("\nRequested, allocated and used, in GPU-hours\n\n")
	rows := [][]string{{
		"TEAM", "RUNS", "REQUESTED", "ALLOCATED", "MEASURED", "USED", "OVER-REQUESTED", "IDLE GPUS", "PARTLY RUNNING",
	}}
	add := func(name string, s shadow.UsageSum) {
		requested := gpuHours(s.Requested)
		used, idle := "unknown", "unknown"
		if s.Unlimited > 0 {
			requested += fmt.Sprintf(" and %d unlimited", s.Unlimited)
		}
		if s.Used != nil {
			used = atMostPrefix(s.AtMost) + gpuHours(*s.Used)
			idle = strconv.Itoa(s.Idle)
		}
		rows = append(rows, []string{
			name, strconv.Itoa(s.Runs), requested, gpuHours(s.Allocated), gpuHours(s.Measured), used,
			strconv.Itoa(s.OverRequested), idle, strconv.Itoa(s.PartlyRunning),
		})
	}
	for _, team := range u.Teams {
		add(cmp.Or(team.Team, "(none)"), team)
	}
	add("all", u.Total)
	Table(w, rows)
	w.WriteString("\nRequested is GPUs times time limit. Used is a part of measured; of the other hours nothing is known.\n" +
		"The last three columns count runs.\n")
	if len(u.Jobs) == 0 {
		return
	}
	rows = [][]string{{"JOB", "USER", "AS OF", "FINDING"}}
	for _, job := range u.Jobs {
		for _, f := range job.Findings {
			rows = append(rows, []string{job.ID, job.User, dayAndTime(f.At), f.Text})
		}
	}
	w.WriteString("\n")
	Table(w, rows)
	if u.More > 0 {
		fmt.Fprintf(w, "and %s with findings; --jobs lists more\n", Count(u.More, "smaller run"))
	}
}

// atMostPrefix returns the words before a figure that is only an upper bound.
func atMostPrefix(isUpperBound bool) string {
	if isUpperBound {
		return "at most "
	}
	return ""
}
