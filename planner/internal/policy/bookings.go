package policy

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/booking"
	"dayahead/planner/internal/panics"
	"dayahead/planner/internal/settings"
)

// isOn reports whether a rule under sharing holds. One that the site has not set holds where there are budgets.
func (p *policy) isOn(rule *bool) bool {
	if rule == nil {
		return p.Budgets.On()
	}
	return *rule
}

// book adds the headroom and the bookings to a snapshot, whose jobs are the drafts'. If they cannot hold,
// the snapshot goes without, and the warning says why.
func (p *policy) book(s *model.Snapshot, candidates []*candidate) (warnings []string) {
	sharing := &p.Config.Sharing
	maintenance := slices.ContainsFunc(s.Blocks, func(b model.Block) bool { return b.Kills })
	if !maintenance && !p.isOn(sharing.BookGangs) && !p.isOn(sharing.Pack) && !p.isOn(sharing.FastLane) {
		return nil
	}
	err := panics.Catch(func() error {
		jobs := make([]booking.Job, len(candidates))
		for i, d := range candidates {
			jobs[i] = d.forBooking()
		}
		board, err := booking.New(s, jobs)
		if err != nil {
			return err
		}
		board.Maintenance()
		if p.isOn(sharing.FastLane) {
			board.Headroom(p.lane())
		}
		if p.isOn(sharing.BookGangs) {
			idle := board.Gangs(p.starving(candidates), p.Config.IdleShare*p.Fleet.OwnGPUs()*s.Policy.Horizon.Hours())
			board.Early(p.underserved(candidates, jobs), booking.Allowance{Within: model.Duration(settings.Turn(sharing)), Idle: idle, LeastGain: leastTurnGain})
			board.Fill(p.Config.Limits.Protection)
		}
		if p.isOn(sharing.Pack) {
			pause := p.Config.Policy.Pause
			board.Pack(booking.Prices{Node: sharing.WholeNodeValue, Pause: pause.Cost, PausedGPU: pause.CostPerGPU + p.Config.PauseThresholdPerGPU})
		}
		if slices.ContainsFunc(s.Jobs, func(job model.Job) bool { return job.Booked != nil }) {
			_, err = model.NewProblem(*s)
		}
		return err
	})
	if err == nil {
		return nil
	}
	for i := range s.Jobs {
		s.Jobs[i].Booked = candidates[i].Job.Booked
	}
	return []string{fmt.Sprintf("nothing is booked in this plan, which is a bug in Dayahead: %v", err)}
}

// bookedIn returns the jobs of a snapshot that have a booking of Dayahead's own, by id. The snapshot may be nil.
func bookedIn(s *model.Snapshot) map[string]*model.Job {
	if s == nil {
		return nil
	}
	booked := map[string]*model.Job{}
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Booked != nil && !job.Booked.Preempts {
			booked[job.ID] = job
		}
	}
	return booked
}

// before returns the job as the last snapshot had it, if it had a booking there.
func (d *candidate) before() *model.Job {
	if before := d.policy.booked[d.Job.ID]; before != nil && before.Submitted.Equal(d.Job.Submitted) {
		return before
	}
	return nil
}

// promised returns the start that the last snapshot booked for a waiting job, unless that was early and nobody has been signalled for it.
func (d *candidate) promised() *model.Booking {
	if before := d.before(); before != nil && before.Running == nil && (!before.Booked.Early || d.cleared) {
		return before.Booked
	}
	return nil
}

func (d *candidate) forBooking() booking.Job {
	job := booking.Job{Pausable: d.MayPause(), Cleared: d.cleared, Weight: cmp.Or(d.turnWeight, *d.Job.Weight)}
	if at, paused := d.policy.Facts.Pauses.Of(d.Observed); paused {
		job.Paused = at
	}
	if before := d.before(); before != nil {
		job.Before = before.Booked
	}
	// The scheduler would cancel a job with a deadline of its own, so that one is not held for a booking.
	if !d.May(model.ActionReservation) || !d.Observed.Deadline.IsZero() {
		return job
	}
	for _, pool := range d.Reach.Pools {
		hasData := d.Job.Data == nil || d.Job.Data.GB == 0 || d.Job.Running != nil || slices.Contains(d.Job.Data.Sites, pool.Site)
		if pool.Home && !pool.Cloud && hasData {
			job.Pools = append(job.Pools, pool.Name)
		}
	}
	return job
}

// starving returns the gangs to book: those that were booked before, by their start, and then the longest starved.
// Under budgets they must be within theirs, and all but the large ones must be due for a turn.
func (p *policy) starving(candidates []*candidate) []booking.Gang {
	var gangs []booking.Gang
	ownGPUs := p.Fleet.OwnGPUs()
	start := func(g booking.Gang) int64 {
		if booked := candidates[g.Job].promised(); booked != nil {
			return booked.Start.Unix()
		}
		return math.MaxInt64
	}
	for i, d := range candidates {
		g := booking.Gang{Job: i, Outweighs: math.Inf(1)}
		switch job := &d.Job; {
		case job.Running != nil || job.Nodes == 1 || job.Charge == model.Free:
		case d.isLarge() && job.Deadline.IsZero(), d.isLarge() && job.Charge == model.Charged:
			gangs = append(gangs, g)
		case job.Deadline.IsZero() && d.starved() >= 1 && (d.claim.Ahead < ownGPUs/2 || start(g) < math.MaxInt64):
			g.Outweighs = cmp.Or(d.turnWeight/waitingShare, *job.Weight)
			gangs = append(gangs, g)
		}
	}
	slices.SortStableFunc(gangs, func(a, b booking.Gang) int {
		return cmp.Or(cmp.Compare(start(a), start(b)), cmp.Compare(candidates[b.Job].starved(), candidates[a.Job].starved()))
	})
	return gangs
}

// underserved returns the gangs whose teams would lose their hours while they wait: those that were booked early before, by
// their start, and then by their place in line. It leaves to the plan a gang that could also go to a pool where it cannot be booked.
func (p *policy) underserved(candidates []*candidate, jobs []booking.Job) (gangs []int) {
	ownGPUs := p.Fleet.OwnGPUs()
	start := func(i int) int64 {
		if before := jobs[i].Before; before != nil && before.Early {
			return before.Start.Unix()
		}
		return math.MaxInt64
	}
	for i, d := range candidates {
		job := &d.Job
		waits := job.Running == nil && job.Nodes > 1 && job.Deadline.IsZero() && len(jobs[i].Pools) == len(d.Reach.Pools)
		if waits && job.Charge == model.Charged && (start(i) < math.MaxInt64 || d.claim.Underserved && d.claim.Ahead < ownGPUs/2) {
			gangs = append(gangs, i)
		}
	}
	slices.SortStableFunc(gangs, func(a, b int) int {
		return cmp.Or(cmp.Compare(start(a), start(b)), cmp.Compare(candidates[a].claim.Ahead, candidates[b].claim.Ahead))
	})
	return gangs
}

// lane sizes the headroom from the short jobs of the window, for the clusters that can keep some.
func (p *policy) lane() booking.Lane {
	sharing := &p.Config.Sharing
	lane := booking.Lane{Limit: sharing.ShortLimit, Nodes: map[string]int{}, Reachable: func(node string) bool { return p.Budgets.Books.ShortOn[node] > 0 }}
	for _, c := range p.Fleet.Clusters {
		if c.NoHeadroom || slices.Contains(p.Levers.Unavailable[c.Cluster], model.ActionHeadroom) {
			continue
		}
		if c.Headroom != nil {
			lane.Kept = append(lane.Kept, c.Names(c.Headroom.Nodes)...)
		}
		for _, pool := range c.Pools {
			// Less than one GPU's worth is too few jobs to keep a node for.
			if gpus := p.Budgets.Books.Headroom(pool.Name); gpus >= 1 && !pool.Cloud {
				most := int(sharing.HeadroomShare * float64(pool.Size()))
				lane.Nodes[pool.Name] = min(most, max(1, int(math.Round(gpus/float64(pool.GPUsPerNode)))))
			}
		}
	}
	return lane
}
