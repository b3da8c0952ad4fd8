package model

import (
	"slices"
	"time"
)

// Settled describes a job that has only one valid entry in a plan. A booking, an expected preemption or a drain of one
// of its nodes has decided that entry before the search.
type Settled struct {
	// Entry is the entry that every valid plan has for the job.
	Entry Entry
	// Frees is when a paused or preempted job vacates its present nodes. It is zero for a waiting job.
	//
	// Ends is when the job is taken to finish all its work, so that a job which waits for this one may start. A job
	// that is deferred, or whose new run a booking pauses, is taken to do the rest of its work from the horizon on.
	Frees, Ends time.Time
	// Block and Occupant are what the job's new run takes from the other jobs. They are nil if there is no new run.
	Block    *Block
	Occupant *Occupant
}

// Settled returns the jobs that have no choice, by id. The caller must not change the map or its values.
func (p *Problem) Settled() map[string]Settled { return p.settled }

// Left returns the caps and the spending limits, less what the settled jobs take of them.
func (p *Problem) Left() (map[string]Cap, Budget) { return p.caps, p.budget }

// settle finds the jobs that have no choice. It checks the bookings against the blocks, the running jobs and each
// other, and then turns the booked runs into blocks for all other jobs.
func (p *Problem) settle() error {
	var found faults
	var booked []choice
	for i := range p.snapshot.Jobs {
		if job := &p.snapshot.Jobs[i]; job.Booked != nil {
			c, err := p.bookedChoice(job)
			if err != nil {
				found.add("job "+job.ID, "booked: %v", err)
				continue
			}
			booked = append(booked, c)
			p.settleJob(c, job.Booked.Reason)
		}
	}
	p.settlePreemptions()
	p.settleDrains()
	if len(booked) > 0 {
		p.checkBookings(booked, &found)
	}
	for _, c := range booked {
		p.blockBookedRun(c)
	}
	return found.err()
}

// settleJob makes a choice, which is an entry with its times in slots, the only valid one of its job. Only a booking
// gives a settled job a new run, so a choice with a start always belongs to a booked job.
func (p *Problem) settleJob(c choice, reason string) {
	if p.settled == nil {
		p.settled, p.settledChoices = map[string]Settled{}, map[string]choice{}
	}
	s := Settled{Entry: Entry{ID: c.job.ID, Reason: reason}}
	// For a preempted job, c.pause holds the slot of the preemption. The job writes no checkpoint, and vacates at once.
	if c.job.Preempted != nil {
		s.Entry.Preempted, s.Frees = p.timeOf(c.pause), p.timeOf(c.pause)
	}
	if c.pausedByDayahead() {
		s.Entry.Pause, s.Frees = p.timeOf(c.pause), p.timeOf(p.vacatesAt(c.job, c.pause))
		if left := p.budget.PausedGPUs; left != nil {
			p.budget.PausedGPUs = new(max(0, *left-c.job.GPUs()))
		}
	}
	if c.start != none {
		s.Block = &Block{Nodes: c.nodes, From: p.timeOf(c.start), Until: p.timeOf(p.runEnd(c)), Reason: "booked for job " + c.job.ID}
		s.Occupant = &Occupant{
			Nodes: c.nodes, From: s.Block.From, Until: s.Block.Until, Reason: s.Block.Reason,
			Resources: c.job.Needs, WholeRacks: c.job.RackRules[c.pool.Name].WholeRacks,
		}
		// Block.GPUs stays 0, which means whole nodes, unless the job takes only a part of each node.
		if takes := c.job.TakesIn(c.pool.Name); takes < c.pool.GPUsPerNode {
			s.Block.GPUs = takes
		}
		// A start that the scheduler makes by preempting counts against its caps only while the run lasts, so its block
		// carries them. For any other booked run, blockBookedRun lowers the caps for the whole plan.
		if c.job.Booked.Preempts {
			s.Block.Caps = c.job.Caps
		}
	}
	// A run that is booked past the horizon stays a block, but the plan shows the job as deferred.
	if c.start >= p.horizon {
		c = choice{job: c.job, pause: c.pause, start: none}
	}
	end, _ := p.endAndWorkDone(c)
	s.Ends = p.timeOf(end)
	if c.start != none {
		// Stop is when the booking pauses the new run again, or zero. Only a run without a stop finishes the job.
		s.Entry.Start, s.Entry.Stop = s.Block.From, c.job.Booked.Stop
		s.Entry.Pool, s.Entry.Nodes = c.pool.Name, c.nodes
		if c.stop == 0 {
			s.Entry.End = s.Ends
		}
	}
	p.settled[c.job.ID], p.settledChoices[c.job.ID] = s, c
}

// matches reports whether an entry is the settled one.
func (s *Settled) matches(e *Entry) bool {
	settled := &s.Entry
	return e.Pause.Equal(settled.Pause) && e.Start.Equal(settled.Start) && e.Stop.Equal(settled.Stop) && e.Pool == settled.Pool &&
		slices.Equal(slices.Sorted(slices.Values(e.Nodes)), slices.Sorted(slices.Values(settled.Nodes)))
}

// settleDrains pauses each job on a draining node as soon as the job may be paused, while the limit on paused GPUs
// allows.
func (p *Problem) settleDrains() {
	if !slices.ContainsFunc(p.snapshot.Blocks, func(b Block) bool { return b.Drain }) {
		return
	}
	for i := range p.snapshot.Jobs {
		job := &p.snapshot.Jobs[i]
		if job.Running == nil || job.Booked != nil || p.budget.PausedGPUs != nil && job.GPUs() > *p.budget.PausedGPUs {
			continue
		}
		node, drainFrom := p.firstDrain(job)
		pause := max(drainFrom, p.firstPause(job))
		// The pause is of use only if the checkpoint is written before the job would end by itself.
		if node != "" && p.checkPause(job, pause) == nil && pause+p.checkpointSlots < p.vacatesAt(job, none) {
			p.settleJob(choice{job: job, pause: pause, start: none}, "node "+node+" is being drained")
		}
	}
}

// firstDrain returns which of a running job's nodes is drained first, and from which slot. It ignores a drain that is
// over before the job may be paused. node is "" if no drain is left.
func (p *Problem) firstDrain(job *Job) (node string, from int) {
	for _, name := range job.Running.Nodes {
		for _, b := range p.nodes[name].blocks {
			if b.Drain && (node == "" || b.from < from) && p.firstPause(job) < b.until {
				node, from = name, b.from
			}
		}
	}
	return node, from
}
