package planner

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/booking"
)

// foreseePreemptions tells the drafts what their schedulers are expected to do by preemption: which jobs start that
// way, and which are the victims. It also marks the jobs that steering must leave alone, because helping or pausing
// them would lead to a preemption. The snapshot has the drafts' jobs, and its blocks.
func (m *Maker) foreseePreemptions(s model.Snapshot, drafts []*draft) (warnings []string) {
	if !slices.ContainsFunc(drafts, func(d *draft) bool { return d.observed.Preempts != "" }) {
		return nil
	}
	s.Jobs = jobsOf(drafts)
	err := survive(func() error {
		known := make([]booking.Job, len(drafts))
		for i, d := range drafts {
			known[i].Preemptible = d.observed.Preemptible
		}
		board, err := booking.New(&s, known)
		if err != nil {
			return err
		}
		for _, c := range m.clusters {
			c.playQueue(board, drafts)
		}
		_, err = model.NewProblem(s)
		return err
	})
	if err != nil {
		return []string{fmt.Sprintf("this plan shows no preemption, which is a bug in Dayahead: %v", err)}
	}
	for i, d := range drafts {
		d.job.Booked, d.job.Preempted = s.Jobs[i].Booked, s.Jobs[i].Preempted
		if d.job.Booked != nil || d.job.Preempted != nil {
			d.leftToScheduler = true
		}
		if d.leftToScheduler && d.job.Running != nil {
			d.protect()
		}
	}
	return nil
}

// playQueue plays one cluster's waiting jobs on the board, whose jobs are the drafts'.
func (c *cluster) playQueue(board *booking.Board, drafts []*draft) {
	victims := c.victims(drafts)
	var claims, queue []booking.Claim
	for i, d := range drafts {
		if d.cluster != c || d.job.Running != nil && !d.job.Checkpoint {
			continue
		}
		claim := booking.Claim{Job: i, Pools: d.homePools(), Victims: victims[d.observed.Preempts], FreesCaps: c.Preemption.FreesLimits}
		claims = append(claims, claim)
		if d.job.Running == nil && len(d.job.After) == 0 {
			queue = append(queue, claim)
		}
	}
	if !c.Preemption.Accepted {
		for i, preempts := range board.WouldPreempt(claims) {
			drafts[claims[i].Job].leftToScheduler = preempts
		}
	}
	slices.SortStableFunc(queue, func(a, b booking.Claim) int { return steeredOrder(drafts[a.Job].observed, drafts[b.Job].observed) })
	board.Preemptions(queue)
}

// victims returns the cluster's lists of victims, by the jobs' indexes among the drafts. A job that is left
// alone is in none: its GPUs count as held until it ends.
func (c *cluster) victims(drafts []*draft) map[string]*booking.Victims {
	index := map[string]int{}
	for i, d := range drafts {
		if d.cluster == c && d.job.Running != nil {
			index[d.observed.ID.ID] = i
		}
	}
	lists := map[string]*booking.Victims{}
	for name, ids := range c.Preemption.Victims {
		lists[name] = &booking.Victims{Order: map[int]int{}}
		for place, id := range ids {
			if i, planned := index[id]; planned {
				lists[name].Order[i] = place
			}
		}
	}
	return lists
}

// homePools are those in which the job's own scheduler would start it.
func (d *draft) homePools() (names []string) {
	for _, p := range d.reach.pools {
		if types := d.observed.GPUTypes; p.home && (types == nil || slices.Contains(types, p.GPUType)) {
			names = append(names, p.Name)
		}
	}
	return names
}

// steeredOrder puts first the job that its scheduler tries first, with the boosts that are in force.
func steeredOrder(a, b *model.Observed) int {
	return cmp.Or(
		cmp.Compare(b.Tier, a.Tier),
		cmp.Compare(b.Priority+b.Steering.Boost, a.Priority+a.Steering.Boost),
		a.ID.Submitted.Compare(b.ID.Submitted),
	)
}
