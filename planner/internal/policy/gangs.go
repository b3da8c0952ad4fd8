package policy

import (
	"cmp"
	"math"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/booking"
)

// notBooked sorts a gang without a booked start after all that have one.
const notBooked = math.MaxInt64

// starvingGangs returns the waiting gangs that are promised a start, in the order in which they choose their nodes:
// first those that were promised one before, by that start, and then the most starved. A gang beyond its team's budget gets none.
// A job's starvation is the share of its patience that it has used, so it starves from 1 on.
//
// A large gang is booked at once, and may have any job paused. A smaller one is booked once it starves and is
// near the front of the line, and may have only jobs of less weight paused.
func (p *policy) starvingGangs(candidates []*candidate) []booking.Gang {
	promised := func(index int) int64 {
		if booked := candidates[index].promisedStart(); booked != nil {
			return booked.Start.Unix()
		}
		return notBooked
	}
	var gangs []booking.Gang
	ownGPUs := p.Fleet.OwnGPUs()
	for i, c := range candidates {
		job := &c.Job
		if job.Running != nil || job.Nodes == 1 || job.Charge == model.Free {
			continue
		}
		// claim.Ahead is the GPUs of the jobs that are ahead in the line of all teams. It is 0 without budgets.
		isDue := c.claim.Ahead < ownGPUs*bookWithinFraction || promised(i) != notBooked
		switch {
		case c.isLargeGang() && (job.Deadline.IsZero() || job.Charge == model.Charged):
			gangs = append(gangs, booking.Gang{Job: i, PausesBelowWeight: math.Inf(1)})
		case job.Deadline.IsZero() && c.starvation() >= 1 && isDue:
			weightIfRunning := c.bookingWeight()
			if p.Budgets.On() {
				// Under budgets a waiting job's weight was lowered by this factor.
				weightIfRunning /= waitingFactor
			}
			gangs = append(gangs, booking.Gang{Job: i, PausesBelowWeight: weightIfRunning})
		}
	}
	slices.SortStableFunc(gangs, func(a, b booking.Gang) int {
		return cmp.Or(cmp.Compare(promised(a.Job), promised(b.Job)), cmp.Compare(candidates[b.Job].starvation(), candidates[a.Job].starvation()))
	})
	return gangs
}

// underservedGangs returns the indexes of the gangs to book early, before they starve: those whose teams are well within
// their budgets, and would lose hours while the gangs wait. Those that were booked early before come first, by their
// start, and then the others by their place in line.
//
// A gang is left to the solver if it may also use a pool in which it cannot be booked. jobs has the candidates' order.
func (p *policy) underservedGangs(candidates []*candidate, jobs []booking.Job) (gangs []int) {
	bookedEarly := func(index int) int64 {
		if previous := jobs[index].LastBooking; previous != nil && previous.Early {
			return previous.Start.Unix()
		}
		return notBooked
	}
	ownGPUs := p.Fleet.OwnGPUs()
	for i, c := range candidates {
		job := &c.Job
		isWaitingGang := job.Running == nil && job.Nodes > 1 && job.Deadline.IsZero() && job.Charge == model.Charged
		isBookable := len(jobs[i].BookablePools) == len(c.Reach.Pools)
		isDue := bookedEarly(i) != notBooked || c.claim.Underserved && c.claim.Ahead < ownGPUs*bookWithinFraction
		if isWaitingGang && isBookable && isDue {
			gangs = append(gangs, i)
		}
	}
	slices.SortStableFunc(gangs, func(a, b int) int {
		return cmp.Or(cmp.Compare(bookedEarly(a), bookedEarly(b)), cmp.Compare(candidates[a].claim.Ahead, candidates[b].claim.Ahead))
	})
	return gangs
}
