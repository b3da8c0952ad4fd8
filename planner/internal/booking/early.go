package booking

import (
	"slices"
	"time"

	"dayahead/model"
)

// EarlyLimits bounds what [Board.Early] may book.
type EarlyLimits struct {
	// Within is how soon a gang must be able to start.
	Within model.Duration
	// Idle is the GPU-hours that all the early bookings together may leave idle.
	Idle float64
	// LeastGain is what each pause must gain, in GPU-hours of weight 1.
	LeastGain float64
}

// Early books gangs that have not yet waited too long. gangs has their indexes in the snapshot, the most deserving first.
//
// Unlike a booking by [Board.Gangs], an early one is no promise, and the next snapshot may drop it. It is made only if
// the start is near, and it pauses jobs of less weight only if the gang gains more than they lose.
func (b *Board) Early(gangs []int, a EarlyLimits) {
	for _, i := range gangs {
		j := &b.jobs[i]
		start := b.earliestStart(j, j.known.Weight)
		withoutPauses := b.earliestStart(j, 0)
		if start.nodes == nil || b.gpusToPause(start) > b.pausableGPUs || !b.pausesPayOff(j, start, withoutPauses.slot, a.LeastGain) {
			start = withoutPauses
		}
		if start.nodes == nil || start.slot > b.grid.Count(a.Within) {
			continue
		}
		// Once a job has been signalled for the gang, the booking stays, or that pause would be for nothing.
		// A job that was signalled in the middle of a slot stops one slot later than its checkpoint alone would take.
		underWay := j.known.PauseUnderWay && start.slot <= b.checkpoint+1
		idle := b.idleBefore(start)
		if underWay || idle <= a.Idle && !b.delaysUrgentJob(j, start) {
			a.Idle -= idle
			b.bookGang(j, start)
			j.Booked.Early = true
		}
	}
}

// delaysUrgentJob reports whether a waiting job that should go first could use one of the gang's nodes:
// a job of a higher tier, or one whose deadline cannot wait until the gang has ended.
func (b *Board) delaysUrgentJob(gang *job, start gangStart) bool {
	p := start.nodes[0].pool
	gangEnd := b.latestEnd(gang, start)
	for i := range b.jobs {
		j := &b.jobs[i]
		if j.Running != nil || j.Booked != nil || j.Tier <= gang.Tier && j.Deadline.IsZero() {
			continue
		}
		endBy := b.grid.AtOrAfter(j.Deadline.Add(-time.Duration(j.DeadlineMargin)))
		urgent := j.Tier > gang.Tier || endBy < gangEnd+b.runLength(j, p)
		usable := func(n *node) bool { return b.mayUse(j, n) }
		if urgent && b.rules.Objection(j.Job, p.Name) == "" && slices.ContainsFunc(start.nodes, usable) {
			return true
		}
	}
	return false
}

// pausesPayOff reports whether a gang gains more by a start than the jobs lose that are paused for it, in weighted GPU-hours.
//
// The gang gains the time until it would start anyway: at the slot withoutPauses, or when those jobs are forecast to end
// if that is sooner. Each paused job loses its checkpoint and restart, and the part of that time in which it would have run.
// For example, 16 GPUs of weight 0.8 that start 2 hours sooner gain 25.6. A paused job on 8 GPUs of weight 0.1 loses
// 0.8 × (2 hours + 10 minutes), or about 1.7, and leastGain on top.
func (b *Board) pausesPayOff(gang *job, start gangStart, withoutPauses int, leastGain float64) bool {
	paused := slices.DeleteFunc(start.jobsInTheWay(), func(j *job) bool { return j.likelyGone <= start.slot-b.checkpoint })
	allEnded := start.slot
	for _, j := range paused {
		allEnded = max(allEnded, j.likelyGone)
	}
	sooner := min(min(withoutPauses, allEnded)-start.slot, b.runLength(gang, start.nodes[0].pool))
	gain := gang.known.Weight * float64(gang.GPUs()) * b.grid.Hours(sooner)
	for _, j := range paused {
		lost := b.checkpoint + b.restart + min(sooner, max(0, j.likelyGone-start.slot))
		gain -= leastGain + j.known.Weight*float64(j.GPUs())*b.grid.Hours(lost)
	}
	return gain >= 0
}
