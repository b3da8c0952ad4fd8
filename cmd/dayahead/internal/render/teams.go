package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"dayahead/planner"
)

// Shares appends the GPU-hours that each team got and, under budgets, was owed; then idle GPUs, and waits by job size.
func Shares(w *strings.Builder, s *planner.Shares) {
	fmt.Fprintf(w, "\nTeams, in GPU-hours over the %s up to %s\n\n", s.Window, dayAndTime(s.At))
	rows := [][]string{{"TEAM", "DELIVERED", "GPUS RUNNING", "GPUS WAITING"}}
	// depth indents each team under its parent, which is listed before it. A team at the top has the parent "".
	depth := map[string]int{"": -1}
	if s.Budgets {
		rows[0] = []string{"TEAM", "SHARE", "OWED", "DELIVERED", "CHARGED", "FREE", "GPUS RUNNING", "GPUS WAITING"}
	}
	for _, t := range s.Teams {
		depth[t.Name] = depth[t.Parent] + 1
		name := strings.Repeat("  ", depth[t.Name]) + cmp.Or(t.Name, "(none)")
		row := []string{name, gpuHours(t.Delivered)}
		if s.Budgets {
			share := fmt.Sprintf("%.1f%%", 100*t.Share)
			row = []string{name, share, gpuHours(t.Owed), gpuHours(t.Delivered), gpuHours(t.Charged), gpuHours(t.Free)}
		}
		rows = append(rows, append(row, strconv.Itoa(t.RunningGPUs), strconv.Itoa(t.WaitingGPUs)))
	}
	Table(w, rows)
	if s.Budgets {
		fmt.Fprintf(w, "\n%.1f%% of the owed hours were delivered.\n", 100*s.OwedDelivered)
	} else {
		w.WriteString("\nNo budgets are set, so no team is owed anything.\n")
	}
	if s.WatchedHours > 0 {
		fmt.Fprintf(w, "Of %s GPU-hours watched, %.1f%% were held by jobs, "+
			"and %.1f%% were free on partly used nodes (fragmentation).\n",
			gpuHours(s.WatchedHours), 100*s.Occupancy, 100*s.Fragmentation)
		fmt.Fprintf(w, "Dayahead's reservations left %s GPU-hours idle, and its headroom for short jobs %s.\n",
			gpuHours(s.ReservedIdleHours), gpuHours(s.HeadroomIdleHours))
	}
	if len(s.Waits) == 0 {
		return
	}
	rows = [][]string{{"GPUS", "JOBS", "MEDIAN WAIT", "P90 WAIT"}}
	for _, wait := range s.Waits {
		rows = append(rows, []string{wait.Size, strconv.Itoa(wait.Jobs), formatWait(wait.P50Seconds), formatWait(wait.P90Seconds)})
	}
	w.WriteString("\n")
	Table(w, rows)
}
