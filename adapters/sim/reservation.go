package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"dayahead/model"
)

// reservation is a launch window, as Slurm makes it with FLEX, NO_HOLD_JOBS_AFTER and IGNORE_JOBS.
// It fences its nodes until it ends or is taken back, even after its job has started.
type reservation struct {
	model.Reservation
	span
	// job is nil for headroom.
	job   *Ticket
	nodes []*Node
}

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
	if r.nodes, err = c.findNodes(r.Nodes); err != nil || r.Overlap {
		return r, err
	}
	meets := func(s span) bool { return s.from < r.until && max(r.from, c.now) < s.until }
	for _, n := range r.nodes {
		if slices.ContainsFunc(n.inference, meets) {
			return nil, fmt.Errorf("node %s is then reserved for inference", n.name)
		}
		for _, other := range n.reservations {
			if other.job != nil && other.job != t && !other.Overlap && meets(other.span) {
				return nil, fmt.Errorf("node %s is then reserved for job %s", n.name, other.job.job.ID)
			}
		}
	}
	return r, nil
}

func (c *Cluster) reserve(r *reservation) {
	t := r.job
	c.unreserve(t)
	t.reservation = r
	r.fence()
	c.at(r.until, func() {
		if t.reservation == r {
			c.unreserve(t)
		}
	})
}

func (c *Cluster) unreserve(t *Ticket) {
	t.reservation.lift()
	t.reservation, t.seen = nil, nil
	c.stirred, c.scheduler.shuffled = true, true
}

func (r *reservation) fence() {
	for _, n := range r.nodes {
		n.reservations = append(n.reservations, r)
	}
}

// lift takes a reservation, which may be nil, off its nodes.
func (r *reservation) lift() {
	for i := 0; r != nil && i < len(r.nodes); i++ {
		r.nodes[i].reservations = slices.DeleteFunc(r.nodes[i].reservations, func(other *reservation) bool { return other == r })
	}
}
