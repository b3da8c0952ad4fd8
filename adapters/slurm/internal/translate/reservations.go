package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// interval is a time in which a reservation is in force. A zero until means that it has no end.
type interval struct{ from, until time.Time }

// reservation is a reservation with the set of its hosts, which are nodes as Slurm knows them.
type reservation struct {
	record.Reservation
	hosts map[*host]bool
	// windows are the times in which it is in force, from now on.
	windows []interval
}

// blockReserved takes out of the plan what each reservation keeps, for each time that it is in force. A reservation with
// TIME_FLOAT keeps its distance from now. If its start lies ahead, it never begins and takes nothing: see floatingReached.
// If its start is now, it is in force without end.
func (t *translator) blockReserved() error {
	sorted := slices.SortedFunc(slices.Values(t.Reservations), func(a, b record.Reservation) int {
		return compareNames(a.Name, b.Name)
	})
	for _, read := range sorted {
		hosts, err := t.hostsIn(read.Nodes)
		if err != nil {
			return fmt.Errorf("reservation %s: %w", read.Name, err)
		}
		if len(modelNodesOf(hosts)) == 0 {
			continue
		}
		r := reservation{Reservation: read, hosts: map[*host]bool{}, windows: t.occurrences(read)}
		for _, h := range hosts {
			r.hosts[h] = true
		}
		if hasAny(r.Flags, "TIME_FLOAT") && t.leadOf(r) > 0 {
			t.floating = append(t.floating, r)
			continue
		}
		t.fixed = append(t.fixed, r)
		t.reserve(r, hosts)
	}
	return nil
}

// reserve adds blocks for the nodes and GPUs that a reservation keeps, and occupants for the cores. The state has a node
// for each type of GPU in a host.
func (t *translator) reserve(r reservation, hosts []*host) {
	reason := "reservation " + r.Name
	// Maintenance takes whole nodes, and ends the jobs on them. A floating reservation only keeps new jobs from starting.
	isMaintenance := hasAny(r.Flags, "MAINT")
	kills := isMaintenance && !hasAny(r.Flags, "TIME_FLOAT")
	tres, _ := notation.ParseResources(r.TRES) // Without the list, whole nodes are reserved.
	// byGPUs has the nodes by how many of their GPUs are blocked. In a block, 0 GPUs stands for the whole node.
	byGPUs := map[int][]string{}
	byCPUs := map[int][]*modelNode{}
	for i, cpus := range reservedCPUs(r, tres.Named("cpu"), hosts) {
		h := hosts[i]
		if isMaintenance || cpus >= h.CPUs {
			byGPUs[0] = append(byGPUs[0], nodeNames(h.modelNodes)...)
			continue
		}
		byCPUs[cpus] = append(byCPUs[cpus], h.modelNodes...)
		// Slurm does not tell on which nodes the reserved GPUs are, so they are spread evenly.
		for k, gpus := range h.gpusByNode(evenShare(tres.Distinct(), i, len(hosts))) {
			if gpus > 0 {
				node := h.modelNodes[k]
				gpus = min(gpus, node.gpus) % node.gpus
				byGPUs[gpus] = append(byGPUs[gpus], node.name)
			}
		}
	}
	for _, window := range r.windows {
		for _, gpus := range slices.Sorted(maps.Keys(byGPUs)) {
			if len(byGPUs[gpus]) > 0 {
				t.state.Blocks = append(t.state.Blocks, model.Block{
					Nodes: byGPUs[gpus], GPUs: gpus, From: window.from, Until: window.until, Reason: reason, Kills: kills,
				})
			}
		}
		for _, cpus := range slices.Sorted(maps.Keys(byCPUs)) {
			t.occupy(byCPUs[cpus], model.Occupant{
				From: window.from, Until: window.until, Reason: reason, Resources: model.Resources{model.MilliCPUs: milli(cpus)},
			})
		}
	}
}

// reservedCPUs returns how many CPUs a reservation keeps of each host. Unless it lists the host's cores, the total is
// spread in proportion to the hosts' sizes. A total of 0 stands for all.
func reservedCPUs(r reservation, total int, hosts []*host) []int {
	all := 0
	for _, h := range hosts {
		all += h.CPUs
	}
	cpus := make([]int, len(hosts))
	for i, h := range hosts {
		ids, err := hostlist.Expand("core[" + r.Cores[h.Name] + "]")
		switch {
		case r.Cores[h.Name] != "" && err == nil:
			cpus[i] = len(ids) * h.cpusPerCore()
		case total > 0 && total < all:
			cpus[i] = divideUp(total*h.CPUs, all)
		default:
			cpus[i] = h.CPUs
		}
	}
	return cpus
}

// occurrences returns the times in which a reservation is in force, from now on.
func (t *translator) occurrences(r record.Reservation) []interval {
	// A floating reservation that has begun moves on with the time, and so never ends.
	if r.End.IsZero() || hasAny(r.Flags, "TIME_FLOAT") {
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
