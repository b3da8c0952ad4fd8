package sim

import (
	"encoding/json"
	"errors"

	"dayahead/model"
)

// headroomLever returns the lever for headroom: a reservation that belongs to no job, and keeps nodes free for short
// jobs. Its value is the reservation as JSON.
func (c *Cluster) headroomLever() lever {
	// set checks a new value, and returns the function that puts it in force. The empty value takes the headroom back.
	l := lever{set: func(value string) (func(), error) {
		if value == "" {
			return c.dropHeadroom, nil
		}
		r := new(reservation)
		err := json.Unmarshal([]byte(value), &r.Reservation)
		if err == nil && (len(r.Nodes) == 0 || r.Until.Unix() <= max(r.From.Unix(), c.now)) {
			err = errors.New("it needs nodes, and must expire after its start and after now")
		}
		if err == nil {
			err = c.setState(r, forHeadroom)
		}
		return func() { c.setHeadroom(r) }, err
	}}
	if c.headroom != nil {
		l.value = reservationText(c.headroom.Reservation)
	}
	return l
}

// setHeadroom replaces the headroom by r, until r expires.
func (c *Cluster) setHeadroom(r *reservation) {
	c.dropHeadroom()
	c.headroom = r
	r.state.Begin()
	c.at(r.state.Until, func() {
		if c.headroom == r {
			c.dropHeadroom()
		}
	})
}

func (c *Cluster) dropHeadroom() {
	if c.headroom != nil {
		c.headroom.state.End()
	}
	c.headroom = nil
	c.needsScheduling = true
}

// isHeadroom reports whether a change's field names the headroom.
func isHeadroom(field string) bool { return field == string(model.ActionHeadroom) }
