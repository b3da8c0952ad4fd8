package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"dayahead/internal/scheduler/placement"
	"dayahead/model"
)

// reservation keeps nodes for a job for a time, like Slurm's with the flags FLEX, NO_HOLD_JOBS_AFTER and IGNORE_JOBS.
// It keeps other jobs off the nodes until it ends or is taken back, even after its own job has started.
type reservation struct {
	model.Reservation
	// state is the reservation as the scheduler sees it. Its Cause is the number of its job, or forHeadroom.
	state placement.Reservation
}

const forHeadroom = -1

// setState fills in the reservation's times and nodes for the scheduler.
func (c *Cluster) setState(r *reservation, cause int) error {
	nodes, err := c.findNodes(r.Nodes)
	r.state = placement.Reservation{
		Span: placement.Span{From: r.From.Unix(), Until: r.Until.Unix(), Cause: cause}, Nodes: statesOf(nodes), Overlap: r.Overlap,
	}
	return err
}

// reservationLever's value is the job's reservation as JSON.
func (c *Cluster) reservationLever(t *Ticket) lever {
	l := lever{set: func(value string) (func(), error) {
		if value == "" {
			return func() { c.unreserve(t) }, nil
		}
		r, err := c.newReservation(t, value)
		return func() { c.reserve(t, r) }, err
	}}
	if t.reservation != nil {
		l.value = reservationText(t.reservation.Reservation)
	}
	return l
}

// newReservation decodes and checks a reservation for a job. Unless it may overlap, its nodes must have neither
// inference nor another job's reservation at the same time.
func (c *Cluster) newReservation(t *Ticket, value string) (*reservation, error) {
	r := new(reservation)
	err := json.Unmarshal([]byte(value), &r.Reservation)
	if err != nil {
		return nil, err
	}
	switch {
	case t.Phase == model.PhaseEnded:
		return nil, errEnded
	case len(r.Nodes) == 0:
		return nil, errors.New("it names no nodes")
	case r.Until.Unix() <= max(r.From.Unix(), c.now):
		return nil, errors.New("it must expire after its start, and after now")
	}
	// With r.Overlap, the nodes may be reserved for others at the same time, so nothing more is checked.
	if err := c.setState(r, t.Number); err != nil || r.Overlap {
		return r, err
	}
	overlaps := func(s placement.Span) bool { return s.From < r.state.Until && max(r.state.From, c.now) < s.Until }
	for i, n := range r.state.Nodes {
		if slices.ContainsFunc(n.Closures(), overlaps) {
			return nil, fmt.Errorf("node %s is then reserved for inference", r.Nodes[i])
		}
		for _, other := range n.Reservations() {
			if other.Cause != forHeadroom && other.Cause != t.Number && !other.Overlap && overlaps(other.Span) {
				return nil, fmt.Errorf("node %s is then reserved for job %s", r.Nodes[i], c.byNumber[other.Cause].job.ID)
			}
		}
	}
	return r, nil
}

// reserve replaces a job's reservation by r, until r expires.
func (c *Cluster) reserve(t *Ticket, r *reservation) {
	c.unreserve(t)
	t.reservation = r
	t.queued.Reservation = &r.state
	r.state.Begin()
	c.at(r.state.Until, func() {
		if t.reservation == r {
			c.unreserve(t)
		}
	})
}

// unreserve takes away a job's reservation, if it has one.
func (c *Cluster) unreserve(t *Ticket) {
	if t.reservation != nil {
		t.reservation.state.End()
	}
	t.reservation = nil
	t.queued.Reservation = nil
	t.cached = nil
	c.needsScheduling = true
	c.scheduler.Reorder() // Jobs with a reservation go first.
}
