package main

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"dayahead/model"
	"dayahead/planner"
)

// gpuHours keeps a decimal where that tells something.
func gpuHours(hours float64) string {
	if hours < 100 {
		return strconv.FormatFloat(hours, 'f', 1, 64)
	}
	return humanize.Comma(int64(math.Round(hours)))
}

func inSeconds(seconds float64) string {
	wait := time.Duration(seconds * float64(time.Second)).Round(time.Second)
	if wait > 10*time.Minute {
		wait = wait.Round(time.Minute)
	}
	return model.Duration(wait).String()
}

func printShares(w *strings.Builder, s *planner.Shares) {
	fmt.Fprintf(w, "\nTeams, in GPU-hours over the %s up to %s\n\n", s.Window, dayAndTime(s.At))
	rows, depth := [][]string{{"TEAM", "DELIVERED", "GPUS RUNNING", "GPUS WAITING"}}, map[string]int{"": -1}
	if s.Budgets {
		rows[0] = []string{"TEAM", "SHARE", "OWED", "DELIVERED", "CHARGED", "FREE", "GPUS RUNNING", "GPUS WAITING"}
	}
	for _, t := range s.Teams {
		depth[t.Name] = depth[t.Parent] + 1
		row := []string{strings.Repeat("  ", depth[t.Name]) + cmp.Or(t.Name, "(none)"), gpuHours(t.Delivered)}
		if s.Budgets {
			row = []string{row[0], fmt.Sprintf("%.1f%%", 100*t.Share), gpuHours(t.Owed), row[1], gpuHours(t.Charged), gpuHours(t.Free)}
		}
		rows = append(rows, append(row, strconv.Itoa(t.RunningGPUs), strconv.Itoa(t.WaitingGPUs)))
	}
	printTable(w, rows)
	if s.Budgets {
		fmt.Fprintf(w, "\n%.1f%% of the owed hours were delivered.\n", 100*s.OwedDelivered)
	} else {
		w.WriteString("\nNo budgets are set, so no team is owed anything.\n")
	}
	if s.WatchedHours > 0 {
		fmt.Fprintf(w, "Of %s GPU-hours watched, %.1f%% were held by jobs, and %.1f%% were free on partly used nodes (fragmentation).\n",
			gpuHours(s.WatchedHours), 100*s.Occupancy, 100*s.Fragmentation)
		fmt.Fprintf(w, "Dayahead's reservations left %s GPU-hours idle, and its headroom for short jobs %s.\n", gpuHours(s.ReservedIdleHours), gpuHours(s.HeadroomIdleHours))
	}
	if len(s.Waits) == 0 {
		return
	}
	rows = [][]string{{"GPUS", "JOBS", "MEDIAN WAIT", "P90 WAIT"}}
	for _, wait := range s.Waits {
		rows = append(rows, []string{wait.Size, strconv.Itoa(wait.Jobs), inSeconds(wait.P50Seconds), inSeconds(wait.P90Seconds)})
	}
	w.WriteString("\n")
	printTable(w, rows)
}
