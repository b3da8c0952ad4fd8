package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// A recurring reservation is followed past the longest horizon, but an hourly one only for three days.
const (
	recurFor    = 15 * 24 * time.Hour
	mostWindows = 72
)

func (t *translator) blockReserved() error {
	sorted := slices.SortedFunc(slices.Values(t.Reservations), func(a, b record.Reservation) int { return byName(a.Name, b.Name) })
	for _, r := range sorted {
		hosts, err := t.hostsIn(r.Nodes)
		if err != nil {
			return fmt.Errorf("reservation %s: %w", r.Name, err)
		}
		// A floating reservation keeps its distance from now, and so never begins.
		block := model.Block{Reason: "reservation " + r.Name, Kills: hasAny(r.Flags, "MAINT") && !hasAny(r.Flags, "TIME_FLOAT")}
		fraction := 1.0
		if !block.Kills {
			fraction = reservedFraction(r, hosts)
		}
		byGPUs := map[int][]string{}
		for _, p := range partsOf(hosts) {
			gpus := whole(fraction*float64(p.gpus)) % p.gpus
			byGPUs[gpus] = append(byGPUs[gpus], p.name)
		}
		for _, window := range t.windows(r) {
			for _, gpus := range slices.Sorted(maps.Keys(byGPUs)) {
				block.Nodes, block.GPUs, block.From, block.Until = byGPUs[gpus], gpus, window[0], window[1]
				t.state.Blocks = append(t.state.Blocks, block)
			}
		}
	}
	return nil
}

// reservedFraction returns how much of each node a reservation of cores or GPUs takes.
func reservedFraction(r record.Reservation, hosts []*host) float64 {
	tres, err := notation.ParseResources(r.TRES)
	cpus, gpus := 0, 0
	for _, h := range hosts {
		cpus, gpus = cpus+h.CPUs, gpus+h.gpus
	}
	if err != nil || tres.Named("cpu") == 0 || cpus == 0 || gpus == 0 {
		return 1
	}
	return min(1, max(float64(tres.Named("cpu"))/float64(cpus), float64(tres.Distinct().Named("gpu"))/float64(gpus)))
}

// windows returns when a reservation is in force, from now on.
func (t *translator) windows(r record.Reservation) [][2]time.Time {
	if r.End.IsZero() {
		return [][2]time.Time{{r.Start}}
	}
	var windows [][2]time.Time
	length := r.End.Sub(r.Start)
	start := r.Start.In(cmp.Or(t.Zone, time.UTC))
	for len(windows) < mostWindows && length > 0 {
		if end := start.Add(length); end.After(t.Now) {
			windows = append(windows, [2]time.Time{start.UTC(), end.UTC()})
		}
		if start = recur(start, r.Flags); start.IsZero() || start.After(t.Now.Add(recurFor)) {
			break
		}
	}
	return windows
}

// recur returns the next start, at the same time on the clock, or zero if there is none.
func recur(start time.Time, flags []string) time.Time {
	switch {
	case hasAny(flags, "HOURLY"):
		return start.Add(time.Hour)
	case hasAny(flags, "DAILY"):
		return start.AddDate(0, 0, 1)
	case hasAny(flags, "WEEKLY"):
		return start.AddDate(0, 0, 7)
	case hasAny(flags, "WEEKDAY", "WEEKEND"):
		for days := 1; ; days++ {
			next := start.AddDate(0, 0, days)
			if weekend := next.Weekday() == time.Saturday || next.Weekday() == time.Sunday; weekend == hasAny(flags, "WEEKEND") {
				return next
			}
		}
	}
	return time.Time{}
}
