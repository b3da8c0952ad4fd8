package steer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// A job of gangNodes or more, or of a quarter of its pool, is reserved for as soon as it is planned.
const gangNodes = 9

// reserve keeps nodes for the jobs that would not get them otherwise, soonest first.
func (r *round) reserve() {
	budget := r.IdleShare * r.ownGPUs() * r.Snapshot.Policy.Horizon.Hours()
	reserved := map[string][]*job{}
	keep := func(j *job, reason string) {
		j.want.Reservation = r.launchWindow(j)
		j.because(model.ActionReservation, reason)
		for _, node := range j.Entry.Nodes {
			reserved[node] = append(reserved[node], j)
		}
	}
	for _, j := range r.waiting {
		reason := r.needsReservation(j)
		if reason == "" {
			continue
		}
		if idle := r.idleBefore(j); idle <= budget || len(j.victims) > 0 || j.Planned.Booked != nil {
			budget -= idle
			keep(j, reason)
		}
	}
	// The scheduler goes by time limits, so a reservation keeps off the very jobs that the plan puts before it.
	for _, j := range r.waiting {
		if j.pool == nil || j.release.After(r.freed()) {
			break
		}
		if j.want.Reservation != nil || j.unbounded() || j.pool.Rent != nil || !r.dataBy(j, j.pool, r.Now) || r.barred(j) || !j.bookable() {
			continue
		}
		if _, fence := r.neighbours(j, reserved); fence != nil && fence.Planned.Booked == nil && (r.within(j, 0) || fence.Paused) {
			keep(j, "it is forecast to end before job "+fence.Planned.ID+" needs the nodes")
		}
	}
	for _, j := range r.waiting {
		if j.want.Reservation != nil {
			before, fence := r.neighbours(j, reserved)
			j.want.Reservation.Overlap = fence != nil && (before == nil || r.within(j, 0) || fence.Paused)
		}
	}
}

func (r *round) ownGPUs() float64 {
	gpus := 0
	for _, p := range r.pools {
		if p.Rent == nil {
			gpus += p.GPUsPerNode * p.nodes
		}
	}
	return float64(gpus)
}

// needsReservation says why priority alone will not get a job its nodes, if it will not.
func (r *round) needsReservation(j *job) string {
	switch {
	case j.pool == nil || j.pool.Rent != nil || r.barred(j) || !j.bookable():
		return ""
	case j.Planned.Booked != nil:
		return cmp.Or(j.Planned.Booked.Reason, "it is booked")
	case !j.wholeNodes():
		return ""
	case len(j.victims) > 0:
		return "jobs are paused to make room for it"
	case j.unbounded(), r.isEndangered(j) && !r.within(j, r.due):
		return ""
	case j.Planned.Charge != "" && j.Planned.Deadline.IsZero() && j.Observed.Steering.Reservation == nil && j.Planned.TakesIn(j.pool.Name) == j.pool.GPUsPerNode:
		return "" // Under budgets jobs take turns, and a gang that would starve is booked in the snapshot.
	case j.Paused && r.within(j, r.wayBack):
		return "it resumes at " + clock(j.release)
	case j.Planned.Nodes > 1 && j.Planned.Nodes >= min(gangNodes, j.pool.nodes/4):
		return fmt.Sprintf("it needs %d nodes together at %s", j.Planned.Nodes, clock(j.release))
	case !j.Planned.Deadline.IsZero() && r.slack(j) < r.thinSlack:
		return "it must start by about " + clock(j.release) + " to meet its deadline"
	case j.Observed.Steering.Reservation != nil && r.within(j, 2*r.slot):
		return "it is about to start"
	}
	return ""
}

// launchWindow keeps the job's present window while that is on the same nodes and near enough.
func (r *round) launchWindow(j *job) *model.Reservation {
	from := later(j.release, r.Now).Truncate(time.Second)
	w := &model.Reservation{From: from, Until: from.Add(r.window), Nodes: j.local(j.Entry.Nodes)}
	if old := j.Observed.Steering.Reservation; old != nil && sameSet(old.Nodes, w.Nodes) &&
		later(old.From, r.Now).Sub(from).Abs() <= r.slot && old.Until.After(from.Add(r.window/3)) {
		w.From, w.Until, w.Nodes = old.From, old.Until, old.Nodes
	}
	return w
}

// neighbours returns a job that has an earlier reservation on the job's nodes, and one whose window lies within its limit.
func (r *round) neighbours(j *job, reserved map[string][]*job) (before, fence *job) {
	for _, node := range j.Entry.Nodes {
		for _, other := range reserved[node] {
			switch {
			case other == j:
			case other.release.Before(j.release):
				before = other
			case j.Planned.Limit == 0 || other.release.Sub(j.release) < time.Duration(j.Planned.Limit)+r.window:
				fence = other
			}
		}
	}
	return before, fence
}

// local returns names as the job's own cluster has them. Those of another cluster keep their prefix.
func (j *job) local(names []string) []string {
	if j.Prefix == "" {
		return names
	}
	local := make([]string, len(names))
	for i, name := range names {
		local[i] = strings.TrimPrefix(name, j.Prefix)
	}
	return local
}

func sameSet(a, b []string) bool {
	return slices.Equal(a, b) || len(a) == len(b) && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
