package model

import (
	"slices"
	"time"
)

// none stands for an absent pause or start.
const none = -1

// choice is a job's entry in a plan, in slots.
type choice struct {
	job          *Job
	pause, start int
	// stop is zero unless a booking stops the new run.
	stop  int
	pool  *place
	nodes []string
}

// current returns the pool that a running job is in.
func (p *Problem) current(job *Job) *place { return p.poolName[job.Running.Pool] }

// workLeft returns the hours of work that a new run has to do.
func (p *Problem) workLeft(job *Job, pause int) float64 {
	if pause == none {
		return job.Work.Hours()
	}
	return job.Work.Hours() - float64(pause)*p.slot*p.current(job).Speed
}

// held returns the slots for which a running job keeps its present nodes.
func (p *Problem) held(job *Job, pause int) int {
	if pause == none {
		return max(1, p.slots(job.Work.Hours()/p.current(job).Speed))
	}
	if job.Preempted != nil {
		return pause
	}
	return pause + p.checkpoint
}

// restartSlots returns the slots that a new run spends before it works.
func (p *Problem) restartSlots(c choice) int {
	if c.pause == none && !c.job.Resuming {
		return 0
	}
	return p.restart
}

// end returns the slot after a new run's last.
func (p *Problem) end(c choice) int {
	if c.stop > 0 {
		return c.stop + p.checkpoint
	}
	return c.start + p.restartSlots(c) + max(1, p.slots(p.workLeft(c.job, c.pause)/c.pool.Speed))
}

// copiedGB returns what must be copied before the job can start in a pool.
// A running job's checkpoint travels with its data, so only its present site counts as having it.
func (p *Problem) copiedGB(job *Job, at *place) float64 {
	switch {
	case job.Data == nil:
		return 0
	case job.Running != nil && p.current(job).site == at.site:
		return 0
	case job.Running == nil && slices.Contains(job.Data.Sites, at.site.Name), !arrival(job, at).IsZero():
		return 0
	}
	return job.Data.GB
}

// arrival returns the end of the copy that a waiting job waits for at a pool's site, or the zero time.
func arrival(job *Job, at *place) time.Time {
	if job.Running != nil || job.Data == nil || slices.Contains(job.Data.Sites, at.site.Name) {
		return time.Time{}
	}
	return job.Data.Arriving[at.site.Name]
}

// earliest returns the first slot in which a new run may start.
func (p *Problem) earliest(c choice) int {
	first := p.slots(p.copiedGB(c.job, c.pool) / c.pool.site.Copy.GBPerHour)
	if c.pause != none {
		first += p.held(c.job, c.pause)
	}
	if c.pool.Rent != nil {
		first = max(first, p.slots(c.pool.Rent.LeadTime.Hours()))
	}
	for _, t := range []time.Time{c.job.NotBefore, arrival(c.job, c.pool)} {
		if !t.IsZero() {
			first = max(first, p.slots(p.offset(t)))
		}
	}
	return first
}
