package sim

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
)

// lever is one thing about a job that can be written.
type lever struct {
	value string
	// set checks a new value, and returns what puts it in force.
	set func(value string) (commit func(), err error)
}

func (w *Writer) lever(t *Ticket, field string) (lever, error) {
	c := w.c
	kind, site, _ := strings.Cut(field, ":")
	switch model.ActionKind(kind) {
	case model.ActionPriority:
		return c.priorityLever(t), nil
	case model.ActionStartTime:
		return c.startTimeLever(t), nil
	case model.ActionReservation:
		return c.reservationLever(t), nil
	case model.ActionHeadroom:
		return c.headroomLever(), nil
	case model.ActionPlacement:
		return c.placementLever(t), nil
	case model.ActionPause:
		return c.pauseLever(t), nil
	case model.ActionCopy:
		if i, ok := c.sites[site]; ok {
			return c.copyLever(t, i), nil
		}
		return lever{}, fmt.Errorf("there is no site %q to copy to", site)
	}
	return lever{}, fmt.Errorf("the cluster has no action %q", field)
}

var (
	errStarted = errors.New("the job no longer waits")
	errEnded   = fmt.Errorf("the job has ended: %w", model.ErrGone)
	errOneWay  = errors.New("this cannot be taken back")
)

// queuing reports whether the job waits, or is about to.
func (t *Ticket) queuing() bool {
	return t.Phase == model.PhaseWaiting || t.Phase == model.PhaseStopping
}

func (c *Cluster) priorityLever(t *Ticket) lever {
	return lever{boostText(t.boost), func(value string) (commit func(), err error) {
		var boost int64
		if value != "" {
			if t.Phase == model.PhaseEnded {
				return nil, errEnded
			}
			if boost, err = strconv.ParseInt(value, 10, 64); err != nil {
				return nil, err
			}
		}
		return func() { t.boost, c.scheduler.shuffled = boost, true }, nil
	}}
}

func (c *Cluster) startTimeLever(t *Ticket) lever {
	l := lever{set: func(value string) (func(), error) {
		if value == "" {
			return func() { t.startTime = 0 }, nil
		}
		if !t.queuing() {
			return nil, errStarted
		}
		at, err := time.Parse(time.RFC3339, value)
		return func() {
			t.startTime, t.notBefore, t.bookedIn = at.Unix(), -Never, -1
			c.wake(t.startTime)
		}, err
	}}
	if t.startTime != 0 {
		l.value = timeOf(t.startTime).Format(time.RFC3339)
	}
	return l
}

func (c *Cluster) placementLever(t *Ticket) lever {
	return lever{strings.Join(poolNames(t.placement), ","), func(value string) (func(), error) {
		if t.Phase == model.PhaseRunning || value != "" && !t.queuing() {
			return nil, errStarted
		}
		var pools []*Pool
		for name := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
			i := slices.IndexFunc(t.Allowed, func(p *Pool) bool { return p.Name == name })
			if i < 0 {
				return nil, fmt.Errorf("it does not fit pool %q or has not opted in to it; it may use %s",
					name, strings.Join(poolNames(t.Allowed), ", "))
			}
			pools = append(pools, t.Allowed[i])
		}
		return func() {
			if t.placement = pools; t.Phase == model.PhaseWaiting {
				c.route(t)
			}
		}, nil
	}}
}

func (c *Cluster) pauseLever(t *Ticket) lever {
	l := lever{string(t.Phase), func(value string) (func(), error) {
		switch {
		case value != stopping:
			return nil, errOneWay
		case !t.Checkpoint:
			return nil, errors.New("the job does not checkpoint, so a signal would kill it")
		case t.Phase != model.PhaseRunning:
			return nil, errors.New("the job is not running")
		}
		return func() { c.pause(t) }, nil
	}}
	if t.Phase == model.PhaseRunning {
		// The run is part of the value, so that a stale pause cannot stop a later one.
		l.value = "run " + strconv.Itoa(t.restarts+1)
	}
	return l
}

func (c *Cluster) copyLever(t *Ticket, site int) lever {
	l := lever{set: func(value string) (func(), error) {
		switch {
		case value != copied:
			return nil, errOneWay
		case t.Phase == model.PhaseEnded:
			return nil, errEnded
		}
		return func() { c.copyData(t, site) }, nil
	}}
	if t.dataAt(site) != Never {
		l.value = copied
	}
	return l
}
