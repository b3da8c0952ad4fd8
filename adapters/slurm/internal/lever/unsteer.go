package lever

import (
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// Unsteer makes the record what it would be without us, and returns what we did to it and which
// levers a person has taken over. Names of pools are as the cluster here has them.
func (v *View) Unsteer(here string) (s model.Steering, overridden []model.ActionKind) {
	for _, kind := range []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement} {
		if v.Overridden(kind) {
			overridden = append(overridden, kind)
		}
	}
	job := *v.Record
	for field, c := range v.InForce {
		if slices.Contains(overridden, Kinds[field]) {
			continue
		}
		switch field {
		case SiteFactor:
			s.Boost += numberOf(c.New) - numberOf(c.Old)
		case Nice:
			s.Boost += numberOf(c.Old) - numberOf(c.New)
		case StartTime:
			if at := timeOf(c.New); v.Queuing() && at.After(v.Now) {
				s.StartTime, job.Eligible, job.Started = at, timeOf(c.Old), time.Time{}
			}
		case Placement:
			home := PlaceOf(c.Old)
			s.Pools = v.poolsAt(here, PlaceOf(c.New).Pools)
			job.Partitions, job.Features, job.Siblings = home.Partitions, home.Features, home.Clusters
		}
	}
	if !job.Held {
		job.Priority = max(1, job.Priority-s.Boost)
	}
	if !slices.Contains(overridden, model.ActionReservation) {
		if s.Reservation = v.window(); job.Reservation == v.Reservation() {
			job.Reservation = ""
		}
	}
	*v.Record = job
	return s, overridden
}

// window returns the job's reservation. One that the job is not bound to gives it no nodes.
func (v *View) window() *model.Reservation {
	value, _ := v.present(Booking)
	if value == "" {
		return nil
	}
	window := model.Reservation(windowOf(value))
	if v.Record.Reservation != v.Reservation() {
		window.Nodes = nil
	}
	return &window
}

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
