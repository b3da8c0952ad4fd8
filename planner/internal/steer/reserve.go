package steer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
)

// reservedNodes lists, by node, the jobs that are to have a reservation on it.
type reservedNodes map[string][]*job

// chooseReservations reserves nodes for the waiting jobs that would not get them by priority, the soonest first.
// The result goes into each job's want, which has the values that its levers should have.
//
// A job's release is when the scheduler should be allowed to start its planned run. releasedWithin(j, 0) says that it has come.
func (r *round) chooseReservations() {
	reserved := reservedNodes{}
	// idleLeft is the GPU-hours that reservations may still leave idle. A job that has a booking, or for which others
	// are paused, gets its reservation even if none are left.
	idleLeft := r.IdleShare * r.ownGPUs() * r.Snapshot.Policy.Horizon.Hours()
	for _, j := range r.waiting {
		reason := r.reasonToReserve(j)
		if reason == "" {
			continue
		}
		if idle := r.idleGPUHoursBefore(j); idle <= idleLeft || len(j.toPause) > 0 || j.Planned.Booked != nil {
			idleLeft -= idle
			r.reserve(j, reason, reserved)
		}
	}
	r.reserveBackfill(reserved)
	// A later reservation that begins inside a job's time limit would keep the job off its nodes, unless the job's own
	// reservation is marked to overlap others. A job that is not the first on its nodes gets the mark only once it is
	// released, or if the later reservation is a paused job's.
	for _, j := range r.waiting {
		if j.want.Reservation != nil {
			previous, next := r.neighbours(j, reserved)
			j.want.Reservation.Overlap = next != nil && (previous == nil || r.releasedWithin(j, 0) || next.Paused)
		}
	}
}

// reserveBackfill reserves for the jobs that the plan starts now, in the gap before another job's reservation.
//
// The plan goes by forecasts, but the scheduler by time limits. Take a job with a forecast of 1 hour and a limit of 4, on
// nodes that are reserved from 2 hours on. The scheduler starts it there only if it has a reservation of its own.
// The start of a booked job is a promise, so the gap before its reservation is not used in this way.
func (r *round) reserveBackfill(reserved reservedNodes) {
	for _, j := range r.waiting {
		if j.plannedPool == nil || j.releaseAt.After(r.freeIfPausedNow()) {
			break // The jobs are in the order of their release, so all the rest start later too.
		}
		if j.want.Reservation != nil || !j.hasDataBy(j.plannedPool, r.Now) || !r.mayReserveFor(j) {
			continue
		}
		_, next := r.neighbours(j, reserved)
		if next != nil && next.Planned.Booked == nil && (r.releasedWithin(j, 0) || next.Paused) {
			r.reserve(j, "it is forecast to end before job "+next.Planned.ID+" needs the nodes", reserved)
		}
	}
}

func (r *round) reserve(j *job, reason string, reserved reservedNodes) {
	j.want.Reservation = r.reservationFor(j)
	j.setReason(model.ActionReservation, reason)
	for _, node := range j.Entry.Nodes {
		reserved[node] = append(reserved[node], j)
	}
}

// ownGPUs counts the GPUs of all pools that are not rented.
func (r *round) ownGPUs() float64 {
	gpus := 0
	for _, p := range r.pools {
		if p.Rent == nil {
			gpus += p.GPUsPerNode * p.nodeCount
		}
	}
	return float64(gpus)
}

// mayReserveFor reports whether a job is planned on the site's own nodes, and a reservation could start it there.
func (r *round) mayReserveFor(j *job) bool {
	return j.plannedPool != nil && j.plannedPool.Rent == nil && !r.cannotTakeNodes(j) && j.canHaveReservation()
}

// reasonToReserve returns why priority alone will not get a job its planned nodes, or "" if the job gets no reservation.
// The first case that fits decides.
func (r *round) reasonToReserve(j *job) string {
	hasReservation := j.Observed.Steering.Reservation != nil
	switch {
	case !r.mayReserveFor(j):
		return ""
	case j.Planned.Booked != nil:
		return cmp.Or(j.Planned.Booked.Reason, "it is booked")
	case !j.needsWholeNodes():
		return ""
	case len(j.toPause) > 0:
		return "jobs are paused to make room for it"
	case r.risksCancellation(j) && !r.releasedWithin(j, r.lookAhead):
		return "" // A reservation would tie the job to a start at which it has been cancelled.
	case j.Planned.Charge != "" && !j.hasDeadline() && !hasReservation && j.fillsItsNodes():
		return "" // A Charge means budgets. Jobs then take turns, and a gang that would starve is booked in the snapshot.
	case j.Paused && r.releasedWithin(j, r.resumeLookAhead):
		return "it resumes at " + formatTime(j.releaseAt)
	case j.needsManyNodes() && (j.hasDeadline() || !r.schedulerKeepsNodesFor(j)):
		return fmt.Sprintf("it needs %d nodes together at %s", j.Planned.Nodes, formatTime(j.releaseAt))
	case j.hasDeadline() && j.deadlineSlack() < r.reserveSlack:
		return "it must start by about " + formatTime(j.releaseAt) + " to meet its deadline"
	case hasReservation && r.releasedWithin(j, aboutToStartSlots*r.slotLength):
		return "it is about to start"
	}
	return ""
}

// reservationFor returns a short reservation of a job's planned nodes from its release time on. It need only cover the
// job's start, not its run. To spare a write, the one in force is kept if it has the same nodes, begins within a slot of
// the new one, and does not end too soon.
func (r *round) reservationFor(j *job) *model.Reservation {
	from := later(j.releaseAt, r.Now).Truncate(time.Second)
	nodes := j.localNames(j.Entry.Nodes)
	if old := j.Observed.Steering.Reservation; old != nil && sameSet(old.Nodes, nodes) {
		beginsNear := later(old.From, r.Now).Sub(from).Abs() <= r.slotLength
		lastsLongEnough := old.Until.After(from.Add(r.reservationLength / reservationRenewalDivisor))
		if beginsNear && lastsLongEnough {
			return &model.Reservation{From: old.From, Until: old.Until, Nodes: old.Nodes}
		}
	}
	return &model.Reservation{From: from, Until: from.Add(r.reservationLength), Nodes: nodes}
}

// neighbours returns two other jobs with a reservation on j's planned nodes, or nil for either. The reservation of previous
// begins before j's release. That of next begins at or after it, and before j's time limit would be over if j started at
// the end of its own reservation.
func (r *round) neighbours(j *job, reserved reservedNodes) (previous, next *job) {
	var seen []*job
	for _, node := range j.Entry.Nodes {
		others := reserved[node]
		if slices.Equal(others, seen) { // A gang's nodes mostly have the same reservations as their neighbours.
			continue
		}
		seen = others
		for _, other := range others {
			switch {
			case other == j:
			case other.releaseAt.Before(j.releaseAt):
				previous = other
			case j.Planned.Limit == 0 || other.releaseAt.Sub(j.releaseAt) < time.Duration(j.Planned.Limit)+r.reservationLength:
				next = other
			}
		}
	}
	return previous, next
}
