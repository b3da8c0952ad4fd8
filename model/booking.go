package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// Booking is a job's entry in every valid plan: a promise that no search may trade away.
type Booking struct {
	// Pause is for a running job. Start, Pool and Nodes are a new run. Pause may lie
	// past the pause window, and Start past the horizon.
	Pause time.Time `json:"pause,omitzero"`
	Start time.Time `json:"start,omitzero"`
	Pool  string    `json:"pool,omitzero"`
	Nodes []string  `json:"nodes,omitzero"`
	// Stop is when the new run is to be paused in its turn.
	Stop time.Time `json:"stop,omitzero"`
	// Moves says that the job only changes nodes, to free its own. No rule depends on it.
	Moves bool `json:"moves,omitzero"`
	// Early says that the start binds this plan, but is not promised for the next. No rule depends on it.
	Early bool `json:"early,omitzero"`
	// Preempts says that the start is no promise of Dayahead's, but the one that the scheduler is expected to
	// make by preempting other jobs. Such a run counts against its caps only while it lasts.
	Preempts bool   `json:"preempts,omitzero"`
	Reason   string `json:"reason,omitzero"`
}

// Headroom keeps nodes for short jobs.
type Headroom struct {
	Nodes []string `json:"nodes"`
	// Limit is the longest time limit of a job that may start there.
	Limit Duration `json:"limit"`
}

// Admits reports whether a job may start on the headroom's nodes.
func (h *Headroom) Admits(job *Job) bool { return job.Limit > 0 && job.Limit <= h.Limit }

// Settled is what a booking, a preemption or a drain makes of a job in every valid plan.
type Settled struct {
	Entry Entry
	// Frees is when a paused job lets go of its present nodes, and Ends when a job that comes after it may start.
	Frees, Ends time.Time
	// Block is what its new run takes from the other jobs, if it has one.
	Block *Block
}

// Settled returns the jobs that have no choice, by id. Do not change them.
func (p *Problem) Settled() map[string]Settled { return p.settled }

// Left returns the caps and the budget, less what the settled jobs take of them.
func (p *Problem) Left() (map[string]Cap, Budget) { return p.caps, p.budget }

// settle checks the bookings against the facts and each other, and has them hold for all other jobs.
func (p *Problem) settle() error {
	var found faults
	var choices []choice
	for i := range p.snapshot.Jobs {
		if job := &p.snapshot.Jobs[i]; job.Booked != nil {
			c, err := p.bookedChoice(job)
			if err != nil {
				found.add("job "+job.ID, "booked: %v", err)
				continue
			}
			choices = append(choices, c)
			p.keep(c, job.Booked.Reason)
		}
	}
	p.settlePreemptions()
	p.settleDrains()
	if len(choices) > 0 {
		p.checkBookings(choices, &found)
	}
	for _, c := range choices {
		p.occupy(c)
	}
	return found.err()
}

func (p *Problem) bookedChoice(job *Job) (c choice, err error) {
	b := job.Booked
	c = choice{job: job, pause: none, start: none, pool: p.poolName[b.Pool], nodes: b.Nodes}
	for _, field := range []struct {
		name string
		time time.Time
		slot *int
	}{{"pause", b.Pause, &c.pause}, {"start", b.Start, &c.start}, {"stop", b.Stop, &c.stop}} {
		if field.time.IsZero() {
			continue
		}
		exact := p.offset(field.time) / p.slot
		if *field.slot = int(math.Round(exact)); exact < 0 || math.Abs(exact-float64(*field.slot)) >= 1e-6 {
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
	switch whole := (choice{job: job, pause: c.pause, start: c.start, pool: c.pool}); {
	case !job.Checkpoint:
		return c, errors.New("it is to stop, but cannot checkpoint")
	case c.stop <= c.start+p.restartSlots(c) || c.stop >= p.end(whole):
		return c, errors.New("stop must lie within the work of the run")
	case job.Charge != Free && c.stop < c.start+p.slots(job.MinRuntime.Hours()):
		return c, errors.New("stop lies inside its minimum runtime")
	}
	return c, nil
}

// settleDrains pauses each job on a draining node as soon as it may be, while the budget lasts.
func (p *Problem) settleDrains() {
	if !slices.ContainsFunc(p.snapshot.Blocks, func(b Block) bool { return b.Drain }) {
		return
	}
	for i := range p.snapshot.Jobs {
		job := &p.snapshot.Jobs[i]
		if job.Running == nil || job.Booked != nil || p.budget.PausedGPUs != nil && job.GPUs() > *p.budget.PausedGPUs {
			continue
		}
		node, from := p.drainUnder(job)
		pause := max(from, p.firstPause(job))
		if node != "" && p.checkPause(job, pause) == nil && pause+p.checkpoint < p.held(job, none) {
			p.keep(choice{job: job, pause: pause, start: none}, "node "+node+" is being drained")
		}
	}
}

// drainUnder returns the first of a job's nodes to be drained, and from which slot.
func (p *Problem) drainUnder(job *Job) (node string, from int) {
	for _, name := range job.Running.Nodes {
		for _, b := range p.nodes[name].blocks {
			if b.Drain && (node == "" || b.from < from) && p.firstPause(job) < b.until {
				node, from = name, b.from
			}
		}
	}
	return node, from
}

// keep makes a choice its job's only one.
func (p *Problem) keep(c choice, reason string) {
	if p.settled == nil {
		p.settled, p.fixed = map[string]Settled{}, map[string]choice{}
	}
	s := Settled{Entry: Entry{ID: c.job.ID, Reason: reason}}
	if c.job.Preempted != nil {
		s.Entry.Preempted, s.Frees = p.time(c.pause), p.time(c.pause)
	}
	if c.paused() {
		s.Entry.Pause, s.Frees = p.time(c.pause), p.time(p.held(c.job, c.pause))
		if left := p.budget.PausedGPUs; left != nil {
			p.budget.PausedGPUs = new(max(0, *left-c.job.GPUs()))
		}
	}
	if c.start != none {
		s.Block = &Block{Nodes: c.nodes, From: p.time(c.start), Until: p.time(p.end(c)), Reason: "booked for job " + c.job.ID}
		if takes := c.job.TakesIn(c.pool.Name); takes < c.pool.GPUsPerNode {
			s.Block.GPUs = takes
		}
		if c.job.Booked.Preempts {
			s.Block.Caps = c.job.Caps
		}
	}
	if c.start >= p.horizon {
		c = choice{job: c.job, pause: c.pause, start: none}
	}
	end, _ := p.outcome(c)
	if s.Ends = p.time(end); c.start != none {
		s.Entry.Start, s.Entry.Pool, s.Entry.Nodes, s.Entry.Stop = s.Block.From, c.pool.Name, c.nodes, c.job.Booked.Stop
		if c.stop == 0 {
			s.Entry.End = s.Ends
		}
	}
	p.settled[c.job.ID], p.fixed[c.job.ID] = s, c
}

// checkBookings holds the booked runs to the rules, among the blocks and the running jobs.
func (p *Problem) checkBookings(booked []choice, found *faults) {
	l := p.newLoad()
	l.addRunning()
	for _, c := range booked {
		if c.start != none {
			p.checkRun(c, found)
			l.add(c.nodes, c.start, p.end(c), c.job.TakesIn(c.pool.Name))
		}
	}
	for _, c := range booked {
		l.checkNodes(c, found)
	}
}

// occupy turns a booked run into a block, and takes a promised run's part of its caps for the whole plan.
func (p *Problem) occupy(c choice) {
	if c.start == none {
		return
	}
	p.addBlock(p.settled[c.job.ID].Block)
	if c.job.Booked.Preempts {
		return
	}
	less := func(most *int, n int) *int {
		if most == nil {
			return nil
		}
		return new(max(0, *most-n))
	}
	for _, name := range c.job.Caps {
		p.caps[name] = Cap{GPUs: less(p.caps[name].GPUs, c.job.GPUs()), Jobs: less(p.caps[name].Jobs, 1)}
	}
}

// keepsTo reports whether an entry is a settled job's own.
func (s *Settled) keepsTo(e *Entry) bool {
	own := &s.Entry
	return e.Pause.Equal(own.Pause) && e.Start.Equal(own.Start) && e.Stop.Equal(own.Stop) && e.Pool == own.Pool &&
		slices.Equal(slices.Sorted(slices.Values(e.Nodes)), slices.Sorted(slices.Values(own.Nodes)))
}

// booking checks the form of a job's booking.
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
