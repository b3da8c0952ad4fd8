package planner

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/booking"
)

// book adds the headroom and the bookings to a snapshot, whose jobs are the drafts'. If they cannot hold,
// the snapshot goes without, and the warning says why.
func (m *Maker) book(s *model.Snapshot, drafts []*draft) (warnings []string) {
	sharing := &m.config.Sharing
	maintenance := slices.ContainsFunc(s.Blocks, func(b model.Block) bool { return b.Kills })
	if !maintenance && !sharing.has(sharing.BookGangs) && !sharing.has(sharing.Pack) && !sharing.has(sharing.FastLane) {
		return nil
	}
	err := survive(func() error {
		jobs := make([]booking.Job, len(drafts))
		for i, d := range drafts {
			jobs[i] = d.forBooking()
		}
		board, err := booking.New(s, jobs)
		if err != nil {
			return err
		}
		board.Maintenance()
		if sharing.has(sharing.FastLane) {
			board.Headroom(m.lane())
		}
		if sharing.has(sharing.BookGangs) {
			idle := board.Gangs(m.starving(drafts), m.config.IdleShare*m.ownGPUs()*s.Policy.Horizon.Hours())
			board.Early(m.underserved(drafts, jobs), booking.Allowance{Within: model.Duration(sharing.turn()), Idle: idle, LeastGain: leastTurnGain})
			board.Fill(m.config.Limits.Protection)
		}
		if sharing.has(sharing.Pack) {
			pause := m.config.Policy.Pause
			board.Pack(booking.Prices{Node: sharing.WholeNodeValue, Pause: pause.Cost, PausedGPU: pause.CostPerGPU + m.config.PauseThresholdPerGPU})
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
		s.Jobs[i].Booked = drafts[i].job.Booked
	}
	return []string{fmt.Sprintf("nothing is booked in this plan, which is a bug in Dayahead: %v", err)}
}

// before returns the job as the last snapshot had it, if it had a booking there.
func (d *draft) before() *model.Job {
	if before := d.maker.booked[d.job.ID]; before != nil && before.Submitted.Equal(d.job.Submitted) {
		return before
	}
	return nil
}

// promised returns the start that the last snapshot booked for a waiting job, unless that was early and nobody has been signalled for it.
func (d *draft) promised() *model.Booking {
	if before := d.before(); before != nil && before.Running == nil && (!before.Booked.Early || d.cleared) {
		return before.Booked
	}
	return nil
}

// markCleared marks the jobs on whose early booking's nodes another is writing its checkpoint.
func markCleared(drafts []*draft) {
	stopping := map[string]bool{}
	for _, d := range drafts {
		for i := 0; d.stopping != nil && i < len(d.stopping.observed.Holds); i++ {
			stopping[d.cluster.prefix+d.stopping.observed.Holds[i].Node] = true
		}
	}
	for _, d := range drafts {
		before := d.before()
		d.cleared = before != nil && before.Booked.Early && slices.ContainsFunc(before.Booked.Nodes, func(node string) bool { return stopping[node] })
	}
}

func (d *draft) forBooking() booking.Job {
	job := booking.Job{Pausable: d.mayPause(), Cleared: d.cleared, Weight: cmp.Or(d.turnWeight, *d.job.Weight)}
	if at, paused := d.maker.pauses.of(d.observed); paused {
		job.Paused = at
	}
	if before := d.before(); before != nil {
		job.Before = before.Booked
	}
	// The scheduler would cancel a job with a deadline of its own, so that one is not held for a booking.
	if !d.may(model.ActionReservation) || !d.observed.Deadline.IsZero() {
		return job
	}
	for _, p := range d.reach.pools {
		hasData := d.job.Data == nil || d.job.Data.GB == 0 || d.job.Running != nil || slices.Contains(d.job.Data.Sites, p.site)
		if p.home && !p.cloud && hasData {
			job.Pools = append(job.Pools, p.Name)
		}
	}
	return job
}

// starving returns the gangs to book: those that were booked before, by their start, and then the longest starved.
// Under budgets they must be within theirs, and all but the large ones must be due for a turn.
func (m *Maker) starving(drafts []*draft) []booking.Gang {
	var gangs []booking.Gang
	fleet := m.ownGPUs()
	start := func(g booking.Gang) int64 {
		if booked := drafts[g.Job].promised(); booked != nil {
			return booked.Start.Unix()
		}
		return math.MaxInt64
	}
	for i, d := range drafts {
		g := booking.Gang{Job: i, Outweighs: math.Inf(1)}
		switch job := &d.job; {
		case job.Running != nil || job.Nodes == 1 || job.Charge == model.Free:
		case d.isLarge() && job.Deadline.IsZero(), d.isLarge() && job.Charge == model.Charged:
			gangs = append(gangs, g)
		case job.Deadline.IsZero() && d.starved() >= 1 && (d.claim.Ahead < fleet/2 || start(g) < math.MaxInt64):
			g.Outweighs = cmp.Or(d.turnWeight/waitingShare, *job.Weight)
			gangs = append(gangs, g)
		}
	}
	slices.SortStableFunc(gangs, func(a, b booking.Gang) int {
		return cmp.Or(cmp.Compare(start(a), start(b)), cmp.Compare(drafts[b.Job].starved(), drafts[a.Job].starved()))
	})
	return gangs
}

// underserved returns the gangs whose teams would lose their hours while they wait: those that were booked early before, by
// their start, and then by their place in line. It leaves to the plan a gang that could also go to a pool where it cannot be booked.
func (m *Maker) underserved(drafts []*draft, jobs []booking.Job) (gangs []int) {
	fleet := m.ownGPUs()
	start := func(i int) int64 {
		if before := jobs[i].Before; before != nil && before.Early {
			return before.Start.Unix()
		}
		return math.MaxInt64
	}
	for i, d := range drafts {
		job := &d.job
		waits := job.Running == nil && job.Nodes > 1 && job.Deadline.IsZero() && len(jobs[i].Pools) == len(d.reach.pools)
		if waits && job.Charge == model.Charged && (start(i) < math.MaxInt64 || d.claim.Underserved && d.claim.Ahead < fleet/2) {
			gangs = append(gangs, i)
		}
	}
	slices.SortStableFunc(gangs, func(a, b int) int {
		return cmp.Or(cmp.Compare(start(a), start(b)), cmp.Compare(drafts[a].claim.Ahead, drafts[b].claim.Ahead))
	})
	return gangs
}

// lane sizes the headroom from the short jobs of the window, for the clusters that can keep some.
func (m *Maker) lane() booking.Lane {
	sharing := &m.config.Sharing
	lane := booking.Lane{Limit: sharing.ShortLimit, Nodes: map[string]int{}, Reachable: func(node string) bool { return m.books.ShortOn[node] > 0 }}
	for _, c := range m.clusters {
		if c.NoHeadroom || slices.Contains(m.offer.unavailable[c.Cluster], model.ActionHeadroom) {
			continue
		}
		if c.Headroom != nil {
			lane.Kept = append(lane.Kept, c.names(c.Headroom.Nodes)...)
		}
		for _, p := range c.pools {
			// Less than one GPU's worth is too few jobs to keep a node for.
			if gpus := m.books.Headroom(p.Name); gpus >= 1 && !p.cloud {
				most := int(sharing.HeadroomShare * float64(p.Size()))
				lane.Nodes[p.Name] = min(most, max(1, int(math.Round(gpus/float64(p.GPUsPerNode)))))
			}
		}
	}
	return lane
}

// bookedIn returns the jobs of a snapshot that have a booking of Dayahead's own, by id.
func bookedIn(s *model.Snapshot) map[string]*model.Job {
	booked := map[string]*model.Job{}
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Booked != nil && !job.Booked.Preempts {
			booked[job.ID] = job
		}
	}
	return booked
}
