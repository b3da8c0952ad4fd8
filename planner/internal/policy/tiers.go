package policy

import (
	"cmp"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/steer"
)

// mostOrderTiers bounds the tiers of a cluster that only keep its scheduler's order, since each tier slows the solver.
// They go to the head of the queue.
const mostOrderTiers = 100

// setTiers ranks each cluster's waiting jobs, with 0 as its lowest tier. The plan makes no job wait for one of a
// lower tier, so a new tier begins wherever steering must not or cannot take a job past the one ahead of it.
// One also begins behind an overdue job: weights alone would let short jobs pass a long one for ever.
func (p *policy) setTiers(candidates []*candidate) {
	queues := map[*fleet.Cluster][]*candidate{}
	for _, d := range candidates {
		if d.Job.Running == nil {
			queues[d.Cluster] = append(queues[d.Cluster], d)
		}
	}
	for _, queue := range queues {
		returning := p.returning(queue)
		queue = inTurn(queue, returning)
		tier, orderTiers := 0, 0
		for i := 1; i < len(queue); i++ {
			ahead, d := queue[i-1], queue[i]
			switch {
			case ahead.Observed.Tier != d.Observed.Tier, !p.Budgets.On() && ahead.overdue(), returning[ahead] && !returning[d]:
				tier--
			case orderTiers < mostOrderTiers && d.staysBehind(ahead):
				tier--
				orderTiers++
			}
			d.Job.Tier = tier
		}
		for _, d := range queue {
			d.Job.Tier -= tier
		}
	}
}

func (d *candidate) staysBehind(ahead *candidate) bool {
	return steer.Outranks(ahead.Observed, d.Observed) || !d.MayPass()
}

// returning finds the paused jobs that must have their nodes back before any job without a deadline, since no reservation
// keeps them. A job that was paused for such a job waits until that one has started. Under budgets, turns decide instead.
func (p *policy) returning(queue []*candidate) map[*candidate]bool {
	returning := map[*candidate]bool{}
	for _, d := range queue {
		if _, paused := p.Facts.Pauses.Of(d.Observed); !paused || p.Budgets.On() || d.May(model.ActionReservation) || !d.MayPass() {
			continue
		}
		successor := p.Facts.Pauses.Successor(d.Observed)
		returning[d] = !slices.ContainsFunc(queue, func(other *candidate) bool { return other.Job.ID == successor && other.Job.Deadline.IsZero() })
	}
	return returning
}

// inTurn returns a queue in its scheduler's order, but with the jobs that have a deadline and then the returning ones moved
// up as far as steering can take them: to the head of their tier, or to just behind the last job that outranks them.
func inTurn(queue []*candidate, returning map[*candidate]bool) []*candidate {
	slices.SortStableFunc(queue, func(a, b *candidate) int {
		return cmp.Or(observed.PositionOf(b.Observed).Compare(observed.PositionOf(a.Observed)), a.Job.Submitted.Compare(b.Job.Submitted))
	})
	lead := func(d *candidate) int {
		switch {
		case !d.Job.Deadline.IsZero() && d.MayPass():
			return 2
		case returning[d]:
			return 1
		}
		return 0
	}
	turns := make([]*candidate, 0, len(queue))
	for _, d := range queue {
		place, own := len(turns), lead(d)
		for own > 0 && place > 0 && lead(turns[place-1]) < own && !steer.Outranks(turns[place-1].Observed, d.Observed) {
			place--
		}
		turns = slices.Insert(turns, place, d)
	}
	return turns
}
