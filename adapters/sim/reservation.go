package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"dayahead/model"
)

// reservation keeps nodes for a job for a time, like Slurm's with the flags FLEX, NO_HOLD_JOBS_AFTER and IGNORE_JOBS.
// It keeps other jobs off the nodes until it ends or is taken back, even after its own job has started.
type reservation struct {
	model.Reservation
	// span is From and Until in Unix seconds.
	span
	// job is nil for the headroom, which belongs to no job.
	job   *Ticket
	nodes []*Node
}

// reservationLever's value is the job's reservation as JSON.
func (c *Cluster) reservationLever(t *Ticket) lever {
	l := lever{set: func(value string) (func(), error) {
		if value == "" {
			return func() { c.unreserve(t) }, nil
		}
		r, err := c.newReservation(t, value)
		return func() { c.reserve(r) }, err
	}}
	if t.reservation != nil {
		l.value = reservationText(t.reservation.Reservation)
	}
	return l
}

// newReservation decodes and checks a reservation for a job. Unless it may overlap, its nodes must have neither
// inference nor another job's reservation at the same time.
func (c *Cluster) newReservation(t *Ticket, value string) (*reservation, error) {
	r := &reservation{job: t}
	err := json.Unmarshal([]byte(value), &r.Reservation)
	if err != nil {
		return nil, err
	}
	r.span = span{r.From.Unix(), r.Until.Unix()}
	switch {
	case t.Phase == model.PhaseEnded:
		return nil, errEnded
	case len(r.Nodes) == 0:
		return nil, errors.New("it names no nodes")
	case r.until <= max(r.from, c.now):
		return nil, errors.New("it must expire after its start, and after now")
	}
	// With r.Overlap, the nodes may be reserved for others at the same time, so nothing more is checked.
	r.nodes, err = c.findNodes(r.Nodes)
	if err != nil || r.Overlap {
		return r, err
	}
	overlaps := func(s span) bool { return s.from < r.until && max(r.from, c.now) < s.until }
	for _, n := range r.nodes {
		if slices.ContainsFunc(n.inference, overlaps) {
			return nil, fmt.Errorf("node %s is then reserved for inference", n.name)
		}
		for _, other := range n.reservations {
			if other.job != nil && other.job != t && !other.Overlap && overlaps(other.span) {
				return nil, fmt.Errorf("node %s is then reserved for job %s", n.name, other.job.job.ID)
			}
		}
	}
	return r, nil
}

// reserve replaces a job's reservation by r, until r expires.
func (c *Cluster) reserve(r *reservation) {
	t := r.job
	c.unreserve(t)
	t.reservation = r
	r.addToNodes()
	c.at(r.until, func() {
		if t.reservation == r {
			c.unreserve(t)
		}
	})
}

// unreserve takes away a job's reservation, if it has one.
func (c *Cluster) unreserve(t *Ticket) {
	t.reservation.removeFromNodes()
	t.reservation = nil
	t.cached = nil
	c.needsScheduling = true
	c.scheduler.unsorted = true // Jobs with a reservation go first.
}

func (r *reservation) addToNodes() {
	for _, n := range r.nodes {
		n.reservations = append(n.reservations, r)
	}
}

// removeFromNodes takes a reservation off its nodes. It does nothing for nil.
func (r *reservation) removeFromNodes() {
	if r == nil {
		return
	}
	for _, n := range r.nodes {
		n.reservations = slices.DeleteFunc(n.reservations, func(other *reservation) bool { return other == r })
	}
}
