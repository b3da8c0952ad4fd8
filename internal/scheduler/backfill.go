package scheduler

import (
	"slices"

	"dayahead/internal/scheduler/placement"
)

// backfill makes one round of backfill, as Slurm does. It goes down the queue, and starts each job that fits now and,
// going by the time limits, delays no job ahead of it. To that end it books a future slot, some nodes for a stretch
// of time, for the jobs ahead that cannot start.
//
// Booking is the costly part, and matters only to a later job that could start. So the jobs that were passed over are
// booked only when such a job turns up, which gives the same starts as booking each at once.
func (s *Slurm) backfill() {
	s.Timeline.NewRound(s.now)
	s.backfillRound++
	// tried and booked count the jobs of this round, by the index of the pool.
	tried, booked := make([]int, s.pools), make([]int, s.pools)
	isBelowDepth := func(jobs int) bool { return jobs < s.Rules.Depth }
	var passedOver []*Job
	seen := 0
	for ; seen < len(s.queue) && slices.ContainsFunc(tried, isBelowDepth); seen++ {
		j := s.queue[seen]
		wasTried := false
		for _, p := range j.poolsInOrder() {
			if tried[p.Index] >= s.Rules.Depth || !j.mayStart(p, s.now) || j.FullLimit() != nil {
				continue
			}
			tried[p.Index]++
			wasTried = true
			if s.fit(j, p) == nil {
				continue
			}
			for _, ahead := range passedOver {
				s.book(ahead, booked)
			}
			passedOver = passedOver[:0]
			if s.tryStart(j, p) {
				break
			}
		}
		if wasTried && !j.Runs() {
			passedOver = append(passedOver, j)
		}
	}
	s.queue = withoutStarted(s.queue, seen)
}

// book keeps a job's earliest slot for it during this round. booked counts each pool's bookings, and a pool that has
// reached Rules.Booked is not considered.
func (s *Slurm) book(j *Job, booked []int) {
	// Only a slot that starts before best.Start is taken.
	best := placement.Slot{Start: placement.Never}
	if s.Rules.Window > 0 {
		best.Start = s.now + s.Rules.Window + 1
	}
	for _, p := range j.poolsInOrder() {
		if booked[p.Index] >= s.Rules.Booked || !j.mayStart(p, s.now) {
			continue
		}
		if slot, ok := s.Timeline.Earliest(&j.Gang, p, s.now, best.Start, j.lengthIn(p)); ok {
			best = slot
		}
	}
	if best.Pool != nil {
		booked[best.Pool.Index]++
		s.Timeline.Book(&j.Gang, best)
		j.booking, j.bookingRound = best, s.backfillRound
	}
}

// Booking returns the slot that the last round of backfill booked for a waiting job, if it booked one.
func (s *Slurm) Booking(j *Job) (placement.Slot, bool) {
	return j.booking, j.bookingRound == s.backfillRound
}

// ForgetBooking drops the slot that backfill booked for the job.
func (j *Job) ForgetBooking() { j.bookingRound = -1 }
