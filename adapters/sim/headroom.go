package sim

import (
	"encoding/json"
	"errors"

	"dayahead/model"
)

// headroomLever sets a reservation that is for no job.
func (c *Cluster) headroomLever() lever {
	l := lever{set: func(value string) (func(), error) {
		if value == "" {
			return c.dropHeadroom, nil
		}
		r := new(reservation)
		err := json.Unmarshal([]byte(value), &r.Reservation)
		if r.span = (span{r.From.Unix(), r.Until.Unix()}); err == nil && (len(r.Nodes) == 0 || r.until <= max(r.from, c.now)) {
			err = errors.New("it needs nodes, and must expire after its start and after now")
		}
		if err == nil {
			r.nodes, err = c.findNodes(r.Nodes)
		}
		return func() { c.keepHeadroom(r) }, err
	}}
	if c.headroom != nil {
		l.value = reservationText(c.headroom.Reservation)
	}
	return l
}

func (c *Cluster) keepHeadroom(r *reservation) {
	c.dropHeadroom()
	c.headroom = r
	r.fence()
	c.at(r.until, func() {
		if c.headroom == r {
			c.dropHeadroom()
		}
	})
}

func (c *Cluster) dropHeadroom() {
	c.headroom.lift()
	c.headroom, c.stirred = nil, true
}

func isHeadroom(field string) bool { return field == string(model.ActionHeadroom) }
