package policy

import (
	"cmp"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/steer"
)

// setTiers gives each cluster's waiting jobs their tiers in the snapshot (Job.Tier), with 0 as the lowest. These are finer
// than the scheduler's own (Observed.Tier). The plan makes no job wait for one of a lower tier, so a new tier begins wherever
// steering must not or cannot take a job past the one ahead of it.
func (p *policy) setTiers(candidates []*candidate) {
	queues := map[*fleet.Cluster][]*candidate{}
	for _, c := range candidates {
		if c.Job.Running == nil {
			queues[c.Cluster] = append(queues[c.Cluster], c)
		}
	}
	for _, queue := range queues {
		returning := p.returning(queue)
		queue = inSteeredOrder(queue, returning)
		setTiersOf(queue, returning)
	}
}

// setTiersOf sets the tiers of one cluster's queue, which is in the steered order.
func setTiersOf(queue []*candidate, returning map[*candidate]bool) {
	// The tiers count down from 0 at the head of the queue, and are then raised so that the last is 0.
	// orderTiers counts those that begin only because of staysBehind.
	tier, orderTiers := 0, 0
	for i := 1; i < len(queue); i++ {
		ahead, c := queue[i-1], queue[i]
		switch {
		case ahead.Observed.Tier != c.Observed.Tier, returning[ahead] && !returning[c]:
			tier--
		case orderTiers < mostOrderTiers && c.staysBehind(ahead):
			tier--
			orderTiers++
		}
		c.Job.Tier = tier
	}
	for _, c := range queue {
		c.Job.Tier -= tier
	}
}

// staysBehind reports whether steering must not or cannot take the job past the one ahead of it.
func (c *candidate) staysBehind(ahead *candidate) bool {
	return steer.Outranks(ahead.Observed, c.Observed) || !c.MayBoostOrReserve()
}

// returning finds the paused jobs that must have their nodes back before any job without a deadline, since no reservation
// keeps them. A job is not returning while its successor, the job that it was paused for, still waits and has no deadline.
// Under budgets no job is, since turns decide.
func (p *policy) returning(queue []*candidate) map[*candidate]bool {
	returning := map[*candidate]bool{}
	for _, c := range queue {
		if _, paused := p.Facts.Pauses.SignalledAt(c.Observed); !paused || p.Budgets.On() || c.May(model.ActionReservation) || !c.MayBoostOrReserve() {
			continue
		}
		successor := p.Facts.Pauses.Successor(c.Observed)
		returning[c] = !slices.ContainsFunc(queue, func(other *candidate) bool { return other.Job.ID == successor && other.Job.Deadline.IsZero() })
	}
	return returning
}

// inSteeredOrder returns a queue in its scheduler's order, but with the jobs that have a deadline and then the returning ones moved
// up as far as steering can take them: to the head of their tier, or to just behind the last job that outranks them.
func inSteeredOrder(queue []*candidate, returning map[*candidate]bool) []*candidate {
	slices.SortStableFunc(queue, func(a, b *candidate) int {
		return cmp.Or(observed.PositionOf(b.Observed).Compare(observed.PositionOf(a.Observed)), a.Job.Submitted.Compare(b.Job.Submitted))
	})
	// This urgency is a coarse form of steering's: a job moves up past those with a lower number.
	urgency := func(c *candidate) int {
		switch {
		case !c.Job.Deadline.IsZero() && c.MayBoostOrReserve():
			return 2
		case returning[c]:
			return 1
		}
		return 0
	}
	// A group is neighbours with the same urgency, tiers and rank. A later job passes all of them or none, so it takes one
	// step for the whole group.
	var groups [][]*candidate
	goTogether := func(a, b *candidate) bool {
		x, y := a.Observed, b.Observed
		return urgency(a) == urgency(b) && x.Tier == y.Tier && x.TiersDown == y.TiersDown && x.Rank == y.Rank
	}
	for _, c := range queue {
		place, own := len(groups), urgency(c)
		for own > 0 && place > 0 && urgency(groups[place-1][0]) < own && !steer.Outranks(groups[place-1][0].Observed, c.Observed) {
			place--
		}
		if place > 0 && goTogether(groups[place-1][0], c) {
			groups[place-1] = append(groups[place-1], c)
		} else {
			groups = slices.Insert(groups, place, []*candidate{c})
		}
	}
	return slices.Concat(groups...)
}
