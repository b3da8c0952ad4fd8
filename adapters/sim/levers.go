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

// lever is one setting of a job that a [Writer] can change.
type lever struct {
	// value is the present value as text. It is empty if the lever is not set.
	value string
	// set checks a new value and changes nothing. If there is no error, calling commit puts the value in force.
	set func(value string) (commit func(), err error)
}

// lever returns the job's lever that a change's field names. t may be nil for the headroom.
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
	errStarted      = errors.New("the job no longer waits")
	errEnded        = fmt.Errorf("the job has ended: %w", model.ErrGone)
	errIrreversible = errors.New("this cannot be taken back")
)

// waitsOrWillWait reports whether the job is in the queue, or is being paused and so about to return there.
func (t *Ticket) waitsOrWillWait() bool {
	return t.Phase == model.PhaseWaiting || t.Phase == model.PhaseStopping
}

// priorityLever's value is the boost that is added to the job's priority.
func (c *Cluster) priorityLever(t *Ticket) lever {
	return lever{boostText(t.queued.Boost), func(value string) (commit func(), err error) {
		var boost int64
		if value != "" {
			if t.Phase == model.PhaseEnded {
				return nil, errEnded
			}
			if boost, err = strconv.ParseInt(value, 10, 64); err != nil {
				return nil, err
			}
		}
		return func() {
			t.queued.Boost = boost
			c.scheduler.Reorder()
		}, nil
	}}
}

// startTimeLever's value is the time, in RFC 3339, before which the job may not start. As in Slurm, a start time
// replaces the wait after a requeue.
func (c *Cluster) startTimeLever(t *Ticket) lever {
	l := lever{set: func(value string) (func(), error) {
		if value == "" {
			return func() { t.startTime = 0 }, nil
		}
		if !t.waitsOrWillWait() {
			return nil, errStarted
		}
		at, err := time.Parse(time.RFC3339, value)
		return func() {
			t.startTime = at.Unix()
			// End the wait after a requeue, and forget the start that backfill expected for the job.
			t.notBefore = -Never
			t.queued.ForgetBooking()
			c.wake(t.startTime)
		}, err
	}}
	if t.startTime != 0 {
		l.value = timeOf(t.startTime).Format(time.RFC3339)
	}
	return l
}

// placementLever's value is the pools in which the scheduler tries the job, joined by commas.
func (c *Cluster) placementLever(t *Ticket) lever {
	return lever{strings.Join(poolNames(t.placement), ","), func(value string) (func(), error) {
		// A placement can be set only while the job waits or is about to. It can be taken back unless the job runs.
		if t.Phase == model.PhaseRunning || value != "" && !t.waitsOrWillWait() {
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
			t.placement = pools
			if t.Phase == model.PhaseWaiting {
				c.setEligiblePools(t)
			}
		}, nil
	}}
}

// pauseLever's value is the job's phase, or the number of its run while it runs. Setting valueStopping pauses the job.
func (c *Cluster) pauseLever(t *Ticket) lever {
	l := lever{string(t.Phase), func(value string) (func(), error) {
		switch {
		case value != valueStopping:
			return nil, errIrreversible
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

// copyLever's value is valueCopied once the job's data is at a site or on its way. Setting that value begins the copy.
func (c *Cluster) copyLever(t *Ticket, site int) lever {
	l := lever{set: func(value string) (func(), error) {
		switch {
		case value != valueCopied:
			return nil, errIrreversible
		case t.Phase == model.PhaseEnded:
			return nil, errEnded
		}
		return func() { c.copyData(t, site) }, nil
	}}
	if t.dataAt(site) != Never {
		l.value = valueCopied
	}
	return l
}
