package booking

import (
	"slices"
	"time"

	"dayahead/model"
)

// Allowance is what the gangs that are booked early may take.
type Allowance struct {
	// Within is how soon such a gang must start, and Idle the GPU-hours that all of them may leave idle.
	Within model.Duration
	Idle   float64
	// LeastGain is what each pause must gain, in GPU-hours of weight 1.
	LeastGain float64
}

// Early books gangs that have not waited too long, by their indexes and in order, around the bookings so far. Such a booking is
// no promise: it is made only if the start is near, and has lighter jobs paused only if that gains more than it costs.
func (b *Board) Early(gangs []int, a Allowance) {
	for _, i := range gangs {
		j := &b.jobs[i]
		o, calm := b.bestOffer(j, j.known.Weight), b.bestOffer(j, 0)
		if o.nodes == nil || b.pausedFor(o) > b.pausesLeft || !b.pays(j, o, calm.start, a.LeastGain) {
			o = calm
		}
		if o.nodes == nil || o.start > b.slots(a.Within) {
			continue
		}
		// A job that was signalled inside a slot stops inside the one after its checkpoint.
		underWay := j.known.Cleared && o.start <= b.checkpoint+1
		if idle := b.idleBefore(o); underWay || idle <= a.Idle && !b.isOutranked(j, o) {
			a.Idle -= idle
			b.bookGang(j, o)
			j.Booked.Early = true
		}
	}
}

// isOutranked reports whether a job of a higher tier waits for an offer's pool, or one whose deadline cannot wait for the gang's end.
func (b *Board) isOutranked(gang *job, o offer) bool {
	p := o.nodes[0].pool
	end := o.start + max(b.length(gang, p), b.slots(gang.Limit))
	for i := range b.jobs {
		j := &b.jobs[i]
		if j.Running != nil || j.Booked != nil || j.Tier <= gang.Tier && j.Deadline.IsZero() {
			continue
		}
		presses := j.Tier > gang.Tier || b.slotAt(j.Deadline.Add(-time.Duration(j.DeadlineMargin))) < end+b.length(j, p)
		if presses && b.rules.Objection(j.Job, p.Name) == "" && slices.ContainsFunc(o.nodes, func(n *node) bool { return b.open(j, n) }) {
			return true
		}
	}
	return false
}

// pays reports whether an offer's pauses cost less than the gang gains: over a later start without any, or over
// waiting until those jobs are forecast to end. Each of them stops whole, and for as long.
func (b *Board) pays(j *job, o offer, later int, leastGain float64) bool {
	victims := slices.DeleteFunc(o.victims(), func(v *job) bool { return v.frees <= o.start-b.checkpoint })
	ends := o.start
	for _, v := range victims {
		ends = max(ends, v.frees)
	}
	sooner := min(min(later, ends)-o.start, b.length(j, o.nodes[0].pool))
	gain := j.known.Weight * float64(j.GPUs()) * b.hours(sooner)
	for _, v := range victims {
		gain -= leastGain + v.known.Weight*float64(v.GPUs())*b.hours(b.checkpoint+b.restart+min(sooner, max(0, v.frees-o.start)))
	}
	return gain >= 0
}
