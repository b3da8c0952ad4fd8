package lever

import (
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// RemoveSteering changes v.Record to what it would be without Dayahead's writes, so that the planner sees the job
// as its owner submitted it. It returns what Dayahead has set, and the levers that a person has changed since,
// which it leaves as they are. here is the cluster that is being read; the pools of a placement are named as seen
// from there.
func (v *View) RemoveSteering(here string) (s model.Steering, overridden []model.ActionKind) {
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
			s.Boost += numberOf(c.New) - numberOf(c.Old)
		case Nice:
			s.Boost += numberOf(c.Old) - numberOf(c.New)
		case StartTime:
			if at := timeOf(c.New); v.WaitingOrStopping() && at.After(v.Now) {
				s.StartTime = at
				job.Eligible = timeOf(c.Old)
				job.Started = time.Time{}
			}
		case Placement:
			home := PlaceOf(c.Old)
			s.Pools = v.poolsAt(here, PlaceOf(c.New).Pools)
			job.Partitions = home.Partitions
			job.Features = home.Features
			job.Siblings = home.Clusters
		}
	}
	// A priority of 0 would mean that the job is held.
	if !job.Held {
		job.Priority = max(1, job.Priority-s.Boost)
	}
	if !slices.Contains(overridden, model.ActionReservation) {
		s.Reservation = v.reservationInForce()
		if job.Reservation == v.ReservationName() {
			job.Reservation = ""
		}
	}
	*v.Record = job
	return s, overridden
}

// reservationInForce returns the job's reservation, or nil if it has none. If the job is not bound to it, it has no
// nodes.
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

// poolsAt renames a placement's pools as seen from the cluster here. A pool of another cluster is "cluster/pool":
// what east calls "a100" and "west/h100", west calls "east/a100" and "h100". It may change the slice that it is
// given.
func (v *View) poolsAt(here string, pools []string) []string {
	if here == v.Cluster {
		return pools
	}
	for i, pool := range pools {
		if !strings.Contains(pool, "/") {
			pool = v.Cluster + "/" + pool
		}
		pools[i] = strings.TrimPrefix(pool, here+"/")
	}
	return pools
}
