package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
)

func printUsage(w *strings.Builder, u shadow.UsageReport) {
	if u.Total.Runs == 0 {
		return
	}
	w.WriteString("\nRequested, allocated and used, in GPU-hours\n\n")
	rows := [][]string{{"TEAM", "RUNS", "REQUESTED", "ALLOCATED", "MEASURED", "USED", "OVER-REQUESTED", "IDLE GPUS", "PARTLY RUNNING"}}
	add := func(name string, s shadow.UsageSum) {
		requested, used, idle := gpuHours(s.Requested), "unknown", "unknown"
		if s.Unlimited > 0 {
			requested += fmt.Sprintf(" and %d unlimited", s.Unlimited)
		}
		if s.Used != nil {
			used, idle = atMost(s.AtMost)+gpuHours(*s.Used), strconv.Itoa(s.Idle)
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
	printTable(w, rows)
	w.WriteString("\nRequested is GPUs times time limit. Used is a part of measured; of the other hours nothing is known.\nThe last three columns count runs.\n")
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
	if printTable(w, rows); u.More > 0 {
		fmt.Fprintf(w, "and %s with findings; --jobs lists more\n", count(u.More, "smaller run"))
	}
}

func atMost(bound bool) string {
	if bound {
		return "at most "
	}
	return ""
}

// usageRows returns the lines of why that tell what a job asked for, holds and uses.
func usageRows(u *planner.JobUsage) [][]string {
	if u == nil {
		return nil
	}
	limit := "with no time limit"
	if u.Requested.Limit > 0 {
		limit = "for " + u.Requested.Limit.String()
	}
	rows := [][]string{{"Requested", count(u.Requested.GPUs, "GPU") + " " + limit}}
	if a := u.Allocated; a != nil {
		held := fmt.Sprintf("%s for %s so far", count(a.GPUs, "GPU"), model.Duration(a.Until.Sub(a.From).Round(time.Minute)))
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

func usedText(use *model.Use) string {
	if use == nil || use.Measured == 0 {
		return "unknown"
	}
	text := fmt.Sprintf("%s%.0f%% of the %s GPU-hours measured up to %s", atMost(use.AtMost), 100*use.Busy/use.Measured, gpuHours(use.Measured), dayAndTime(use.Until))
	if use.MemoryGB != nil {
		text += fmt.Sprintf(", and up to %.0f GB on a GPU", *use.MemoryGB)
	}
	return text
}
