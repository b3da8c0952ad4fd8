package model

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// Booking fixes a job's pause or start before the search. Every valid plan has it as the job's entry.
type Booking struct {
	// Pause is for a running job. Start, Pool and Nodes describe a new run. Pause may lie past the pause window, and
	// Start past the horizon.
	Pause time.Time `json:"pause,omitzero"`
	Start time.Time `json:"start,omitzero"`
	Pool  string    `json:"pool,omitzero"`
	Nodes []string  `json:"nodes,omitzero"`
	// Stop, if set, is when the new run is paused in its turn. The rest of the job's work is then deferred.
	Stop time.Time `json:"stop,omitzero"`
	// Moves says that the job is paused only to go to other nodes, and so free its present ones. No rule of the check
	// depends on it.
	Moves bool `json:"moves,omitzero"`
	// Early says that the start is fixed for this plan, but is not promised for the next. No rule of the check depends
	// on it.
	Early bool `json:"early,omitzero"`
	// Preempts says that Dayahead does not promise the start, but expects the scheduler to make it by preempting other
	// jobs. Such a run counts against its caps only while it lasts. Any other booked run counts for the whole plan.
	Preempts bool   `json:"preempts,omitzero"`
	Reason   string `json:"reason,omitzero"`
}

// bookedChoice turns a job's booking into a choice, which has its times in slots. It checks the rules that involve no
// other job.
func (p *Problem) bookedChoice(job *Job) (c choice, err error) {
	b := job.Booked
	c = choice{job: job, pause: none, start: none, pool: p.poolByName[b.Pool], nodes: b.Nodes}
	for _, field := range []struct {
		name string
		time time.Time
		slot *int
	}{{"pause", b.Pause, &c.pause}, {"start", b.Start, &c.start}, {"stop", b.Stop, &c.stop}} {
		if field.time.IsZero() {
			continue
		}
		exact := p.hoursFromNow(field.time) / p.slotHours
		*field.slot = int(math.Round(exact))
		if exact < 0 || math.Abs(exact-float64(*field.slot)) >= slotTolerance {
			return c, fmt.Errorf("%s %s is not on a slot boundary from now on", field.name, field.time.Format(time.RFC3339))
		}
	}
	if c.pause != none {
		if err := p.checkPause(job, c.pause); err != nil {
			return c, fmt.Errorf("it %w", err)
		}
	}
	if c.start != none && c.pool.Rent != nil {
		return c, errors.New("rented nodes are not booked")
	}
	if b.Stop.IsZero() {
		return c, nil
	}
	withoutStop := choice{job: job, pause: c.pause, start: c.start, pool: c.pool}
	switch {
	case !job.Checkpoint:
		return c, errors.New("it is to stop, but cannot checkpoint")
	// The stop must come after the run has loaded its checkpoint, and before the run would end by itself.
	case c.stop <= c.start+p.restartSlotsOf(c) || c.stop >= p.runEnd(withoutStop):
		return c, errors.New("stop must lie within the work of the run")
	// A job beyond its team's budget is not protected by its minimum runtime.
	case job.Charge != Free && c.stop < c.start+p.ceilSlots(job.MinRuntime.Hours()):
		return c, errors.New("stop lies inside its minimum runtime")
	}
	return c, nil
}

// checkBookings checks the booked runs against the rules, the blocks, the running jobs and each other.
func (p *Problem) checkBookings(booked []choice, found *faults) {
	inUse := p.newLoad()
	inUse.addRunning()
	for _, c := range booked {
		if c.start != none {
			p.checkRun(c, found)
			inUse.add(c.nodes, c.start, p.runEnd(c), c.job.TakesIn(c.pool.Name))
			inUse.addNewStays(c)
		}
	}
	for _, c := range booked {
		inUse.checkNodes(c, found)
	}
}

// blockBookedRun turns a booked run into a block and an occupant. Unless the scheduler starts it by preempting, it also lowers the
// job's caps by the job's size for the whole plan.
func (p *Problem) blockBookedRun(c choice) {
	if c.start == none {
		return
	}
	p.addBlock(p.settled[c.job.ID].Block)
	p.addOccupant(p.settled[c.job.ID].Occupant)
	if c.job.Booked.Preempts {
		return
	}
	// A nil limit is no limit, and stays so.
	less := func(limit *int, n int) *int {
		if limit == nil {
			return nil
		}
		return new(max(0, *limit-n))
	}
	for _, name := range c.job.Caps {
		p.caps[name] = Cap{GPUs: less(p.caps[name].GPUs, c.job.GPUs()), Jobs: less(p.caps[name].Jobs, 1)}
	}
}

// booking checks that a job's booking has the fields that it needs.
func (v *validator) booking(where string, job *Job) {
	b := job.Booked
	switch {
	case job.Running != nil && b.Pause.IsZero():
		v.add(where, "booked.pause is missing, and it is running")
	case job.Running == nil && b.Start.IsZero():
		v.add(where, "booked.start is missing")
	case len(job.After) > 0:
		v.add(where, "it waits for another job, so it cannot be booked")
	case b.Start.IsZero() && (b.Pool != "" || b.Nodes != nil || !b.Stop.IsZero()):
		v.add(where, "booked has a place or a stop, but no start")
	case !b.Start.IsZero() && v.knownPool(where, "booked.pool", b.Pool):
		for _, node := range b.Nodes {
			if v.poolOf[node] != b.Pool {
				v.add(where, "booked.nodes: node %q is not in pool %s", node, b.Pool)
			}
		}
	}
}
