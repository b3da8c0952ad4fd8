package model

import (
	"slices"
	"time"
)

// none stands for an absent pause or start.
const none = -1

// choice is a job's entry in a plan, with its times in slots and its pool looked up.
type choice struct {
	job *Job
	// pause is the slot in which the present run is paused or preempted, and start the first slot of a new run. Either
	// may be none.
	pause, start int
	// stop is the slot in which a booking pauses the new run, or 0.
	stop int
	// pool and nodes are those of the new run.
	pool  *indexedPool
	nodes []string
}

// presentPool returns the pool that a running job is in.
func (p *Problem) presentPool(job *Job) *indexedPool { return p.poolByName[job.Running.Pool] }

// workLeft returns the hours of work, at speed 1, that are left for a new run after a pause, which may be none.
func (p *Problem) workLeft(job *Job, pause int) float64 {
	if pause == none {
		return job.Work.Hours()
	}
	return job.Work.Hours() - float64(pause)*p.slotHours*p.presentPool(job).Speed
}

// vacatesAt returns the slot in which a running job's present nodes are free again: after the checkpoint if the job is
// paused, at once if it is preempted, and at the job's end if pause is none.
func (p *Problem) vacatesAt(job *Job, pause int) int {
	if pause == none {
		return max(1, p.ceilSlots(job.Work.Hours()/p.presentPool(job).Speed))
	}
	if job.Preempted != nil {
		return pause
	}
	return pause + p.checkpointSlots
}

// restartSlotsOf returns the number of slots that a new run spends loading its checkpoint.
func (p *Problem) restartSlotsOf(c choice) int {
	if c.pause == none && !c.job.Resuming {
		return 0
	}
	return p.restartSlots
}

// runEnd returns the slot after a new run's last.
func (p *Problem) runEnd(c choice) int {
	if c.stop > 0 {
		return c.stop + p.checkpointSlots
	}
	return c.start + p.restartSlotsOf(c) + max(1, p.ceilSlots(p.workLeft(c.job, c.pause)/c.pool.Speed))
}

// copiedGB returns what must be copied before the job can start in a pool.
// A running job's checkpoint travels with its data, so only its present site counts as having it.
func (p *Problem) copiedGB(job *Job, pool *indexedPool) float64 {
	switch {
	case job.Data == nil:
		return 0
	case job.Running != nil && p.presentPool(job).site == pool.site:
		return 0
	// The data is at the site already, or a copy that is paid for is on its way there.
	case job.Running == nil && slices.Contains(job.Data.Sites, pool.site.Name), !arrival(job, pool).IsZero():
		return 0
	}
	return job.Data.GB
}

// arrival returns when a waiting job's data reaches a pool's site, if a copy is under way. Otherwise it returns the
// zero time.
func arrival(job *Job, pool *indexedPool) time.Time {
	if job.Running != nil || job.Data == nil || slices.Contains(job.Data.Sites, pool.site.Name) {
		return time.Time{}
	}
	return job.Data.Arriving[pool.site.Name]
}

// earliestStart returns the first slot in which a new run may start.
func (p *Problem) earliestStart(c choice) int {
	// The copy of the job's data begins now or, for a paused job, once the checkpoint is written.
	first := p.ceilSlots(c.pool.site.CopyHours(p.copiedGB(c.job, c.pool)))
	if c.pause != none {
		first += p.vacatesAt(c.job, c.pause)
	}
	if c.pool.Rent != nil {
		first = max(first, p.ceilSlots(c.pool.Rent.LeadTime.Hours()))
	}
	for _, t := range []time.Time{c.job.NotBefore, arrival(c.job, c.pool)} {
		if !t.IsZero() {
			first = max(first, p.ceilSlots(p.hoursFromNow(t)))
		}
	}
	return first
}
