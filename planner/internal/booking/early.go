package booking

import "dayahead/model"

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
		best, calm := b.bestOffer(j, j.known.Weight), b.bestOffer(j, 0)
		if best.nodes == nil || b.pausedFor(best) > b.pausesLeft || !b.pays(j, best, calm.start, a.LeastGain) {
			best = calm
		}
		if idle := b.idleBefore(best); best.nodes != nil && best.start <= b.slots(a.Within) && idle <= a.Idle {
			a.Idle -= idle
			b.bookGang(j, best)
		}
	}
}

// pays reports whether an offer's pauses cost less than the gang gains over a later start without any.
func (b *Board) pays(j *job, o offer, later int, leastGain float64) bool {
	p := o.nodes[0].pool
	sooner := min(later-o.start, b.length(j, p))
	gain := j.known.Weight * float64(j.GPUs()) * b.hours(sooner)
	for _, v := range o.victims() {
		if v.frees > o.start {
			gain -= leastGain + v.known.Weight*float64(v.GPUs())*b.hours(b.checkpoint+b.restart)
		}
	}
	for _, n := range o.nodes {
		for _, h := range n.holders {
			gain -= h.known.Weight * float64(h.TakesIn(p.Name)) * b.hours(min(sooner, max(0, h.frees-o.start)))
		}
	}
	return gain > 0
}
