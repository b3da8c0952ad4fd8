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

// interval is a time in which a reservation is in force. A zero until means that it has no end.
type interval struct{ from, until time.Time }

// blockReserved adds blocks for each time that a reservation is in force. A reservation of only some cores or GPUs
// blocks the same fraction of each node's GPUs.
func (t *translator) blockReserved() error {
	sorted := slices.SortedFunc(slices.Values(t.Reservations), func(a, b record.Reservation) int {
		return compareNames(a.Name, b.Name)
	})
	for _, r := range sorted {
		hosts, err := t.hostsIn(r.Nodes)
		if err != nil {
			return fmt.Errorf("reservation %s: %w", r.Name, err)
		}
		// Maintenance ends the jobs on its nodes. The exception is a reservation with TIME_FLOAT, whose start always
		// stays the same time ahead, so that it never begins.
		block := model.Block{
			Reason: "reservation " + r.Name,
			Kills:  hasAny(r.Flags, "MAINT") && !hasAny(r.Flags, "TIME_FLOAT"),
		}
		// Maintenance takes whole nodes.
		fraction := 1.0
		if !block.Kills {
			fraction = reservedFraction(r, hosts)
		}
		// byGPUs has the nodes by how many of their GPUs are blocked. The state has a node for each type of GPU in a
		// host, which is a node as Slurm knows it.
		byGPUs := map[int][]string{}
		for _, node := range modelNodesOf(hosts) {
			// In a block, 0 GPUs stands for the whole node.
			gpus := roundUpGPUs(fraction*float64(node.gpus)) % node.gpus
			byGPUs[gpus] = append(byGPUs[gpus], node.name)
		}
		for _, window := range t.occurrences(r) {
			for _, gpus := range slices.Sorted(maps.Keys(byGPUs)) {
				block.Nodes = byGPUs[gpus]
				block.GPUs = gpus
				block.From = window.from
				block.Until = window.until
				t.state.Blocks = append(t.state.Blocks, block)
			}
		}
	}
	return nil
}

// reservedFraction returns the fraction of each node that a reservation of cores or GPUs takes. It returns 1 if the
// reservation's TRES list does not tell.
func reservedFraction(r record.Reservation, hosts []*host) float64 {
	tres, err := notation.ParseResources(r.TRES)
	cpus := 0
	gpus := 0
	for _, h := range hosts {
		cpus += h.CPUs
		gpus += h.gpus
	}
	if err != nil || tres.Named("cpu") == 0 || cpus == 0 || gpus == 0 {
		return 1
	}
	return min(1, max(float64(tres.Named("cpu"))/float64(cpus), float64(tres.Distinct().Named("gpu"))/float64(gpus)))
}

// occurrences returns the times in which a reservation is in force, from now on.
func (t *translator) occurrences(r record.Reservation) []interval {
	if r.End.IsZero() {
		return []interval{{from: r.Start}}
	}
	var windows []interval
	length := r.End.Sub(r.Start)
	start := r.Start.In(cmp.Or(t.Zone, time.UTC))
	for len(windows) < maxOccurrences && length > 0 {
		if end := start.Add(length); end.After(t.Now) {
			windows = append(windows, interval{from: start.UTC(), until: end.UTC()})
		}
		start = nextStart(start, r.Flags)
		if start.IsZero() || start.After(t.Now.Add(recurrenceHorizon)) {
			break
		}
	}
	return windows
}

// nextStart returns when a reservation with these flags starts again, at the same local time, or zero if it does
// not recur.
func nextStart(start time.Time, flags []string) time.Time {
	switch {
	case hasAny(flags, "HOURLY"):
		return start.Add(time.Hour)
	case hasAny(flags, "DAILY"):
		return start.AddDate(0, 0, 1)
	case hasAny(flags, "WEEKLY"):
		return start.AddDate(0, 0, 7)
	case hasAny(flags, "WEEKDAY", "WEEKEND"):
		// Find the next day of the right kind: a weekend day for WEEKEND, and any other day for WEEKDAY.
		for days := 1; ; days++ {
			next := start.AddDate(0, 0, days)
			if weekend := next.Weekday() == time.Saturday ||
				next.Weekday() == time.Sunday; weekend == hasAny(flags, "WEEKEND") {
				return next
			}
		}
	}
	return time.Time{}
}
