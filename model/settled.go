package model

import (
	"slices"
	"time"
)

// Settled is the only valid entry of a job that a booking, an expected preemption or a drain leaves no choice.
type Settled struct {
	Entry Entry
	// Frees is when a paused or preempted job vacates its present nodes. Ends is when a job that waits for this one may
	// start.
	Frees, Ends time.Time
	// Block is what the job's new run takes from the other jobs, or nil if there is no new run.
	Block *Block
}

// Settled returns the jobs that have no choice, by id. The caller must not change the map or its values.
func (p *Problem) Settled() map[string]Settled { return p.settled }

// Left returns the caps and the spending limits, less what the settled jobs take of them.
func (p *Problem) Left() (map[string]Cap, Budget) { return p.caps, p.budget }

// settle finds the jobs that have no choice. It checks the bookings against the blocks, the running jobs and each
// other, and then turns the booked runs into blocks for all other jobs.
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
			p.settleJob(c, job.Booked.Reason)
		}
	}
	p.settlePreemptions()
	p.settleDrains()
	if len(choices) > 0 {
		p.checkBookings(choices, &found)
	}
	for _, c := range choices {
		p.blockBookedRun(c)
	}
	return found.err()
}

// settleJob makes a choice the only valid one of its job.
func (p *Problem) settleJob(c choice, reason string) {
	if p.settled == nil {
		p.settled, p.settledChoices = map[string]Settled{}, map[string]choice{}
	}
	s := Settled{Entry: Entry{ID: c.job.ID, Reason: reason}}
	if c.job.Preempted != nil {
		s.Entry.Preempted, s.Frees = p.time(c.pause), p.time(c.pause)
	}
	if c.paused() {
		s.Entry.Pause, s.Frees = p.time(c.pause), p.time(p.vacatesAt(c.job, c.pause))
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
	// A run that is booked past the horizon stays a block, but the plan shows the job as deferred.
	if c.start >= p.horizon {
		c = choice{job: c.job, pause: c.pause, start: none}
	}
	end, _ := p.endAndWorkDone(c)
	s.Ends = p.time(end)
	if c.start != none {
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
	own := &s.Entry
	return e.Pause.Equal(own.Pause) && e.Start.Equal(own.Start) && e.Stop.Equal(own.Stop) && e.Pool == own.Pool &&
		slices.Equal(slices.Sorted(slices.Values(e.Nodes)), slices.Sorted(slices.Values(own.Nodes)))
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
		node, from := p.firstDrain(job)
		pause := max(from, p.firstPause(job))
		if node != "" && p.checkPause(job, pause) == nil && pause+p.checkpoint < p.vacatesAt(job, none) {
			p.settleJob(choice{job: job, pause: pause, start: none}, "node "+node+" is being drained")
		}
	}
}

// firstDrain returns the one of a running job's nodes that is drained first, and from which slot. The name is "" if no
// drain lasts beyond the job's protection from pauses.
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
