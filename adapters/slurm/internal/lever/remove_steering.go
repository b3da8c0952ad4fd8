package lever

import (
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// RemoveSteering changes v.Record to what it would be without Dayahead's writes, so that the planner sees the job as
// its owner submitted it. It returns what Dayahead has set, and the levers that a person has changed since. The
// record keeps the person's values.
//
// readCluster is the cluster whose state is being read. v.Cluster is the one at which Dayahead wrote the changes. The
// two differ only in a federation, for a job that a placement sent from v.Cluster to readCluster.
func (v *View) RemoveSteering(readCluster string) (steering model.Steering, overridden []model.ActionKind) {
	kinds := []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement}
	for _, kind := range kinds {
		if v.Overridden(kind) {
			overridden = append(overridden, kind)
		}
	}
	job := *v.Record
	for field, c := range v.InForce {
		if slices.Contains(overridden, ActionOfField[field]) {
			continue
		}
		switch field {
		case SiteFactor:
			steering.Boost += numberOf(c.New) - numberOf(c.Old)
		// Slurm subtracts the nice from the priority, so a lower nice is a boost.
		case Nice:
			steering.Boost += numberOf(c.Old) - numberOf(c.New)
		case StartTime:
			if at := timeOf(c.New); v.WaitingOrStopping() && at.After(v.Now) {
				steering.StartTime = at
				job.Eligible = timeOf(c.Old)
				// A waiting job's Started is Slurm's forecast, which would show the hold too.
				job.Started = time.Time{}
			}
		case Placement:
			home := PlaceOf(c.Old)
			steering.Pools = v.poolsSeenFrom(readCluster, PlaceOf(c.New).Pools)
			job.Partitions = home.Partitions
			job.Features = home.Features
			// Siblings are the clusters of the federation that may run the job.
			job.Siblings = home.Clusters
		}
	}
	// Slurm marks a job under "scontrol hold" by a priority of 0. So such a job keeps its 0, and any other job keeps
	// at least 1.
	if !job.Held {
		job.Priority = max(1, job.Priority-steering.Boost)
	}
	if !slices.Contains(overridden, model.ActionReservation) {
		steering.Reservation = v.reservationInForce()
		if job.Reservation == v.ReservationName() {
			job.Reservation = ""
		}
	}
	*v.Record = job
	return steering, overridden
}

// reservationInForce returns the reservation that Dayahead made for the job, or nil if there is none. A job can use
// its reservation only once it is bound to it, which is a second write. For an unbound job, the result has the
// reservation's times and no nodes.
func (v *View) reservationInForce() *model.Reservation {
	value, _ := v.currentAndOriginal(ReservationWindow)
	if value == "" {
		return nil
	}
	window := model.Reservation(windowOf(value))
	if v.Record.Reservation != v.ReservationName() {
		window.Nodes = nil
	}
	return &window
}

// poolsSeenFrom takes a placement's pools as v.Cluster names them, and returns them as readCluster names them. A pool
// of another cluster is "cluster/pool": what east calls "a100" and "west/h100", west calls "east/a100" and "h100". It
// may change the slice that it is given.
func (v *View) poolsSeenFrom(readCluster string, pools []string) []string {
	if readCluster == v.Cluster {
		return pools
	}
	for i, pool := range pools {
		if !strings.Contains(pool, "/") {
			pool = v.Cluster + "/" + pool
		}
		pools[i] = strings.TrimPrefix(pool, readCluster+"/")
	}
	return pools
}
