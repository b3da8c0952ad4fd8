package planner

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/booking"
)

// foreseePreemptions tells the drafts what their schedulers are expected to do by preemption: which jobs start that
// way, and which are the victims. It also turns off the levers that could lead to a preemption.
// The snapshot has the drafts' jobs, and its blocks.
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
			d.off = Kinds()
		}
		if d.job.Running != nil && slices.Contains(d.off, model.ActionPause) {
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
		keepClearOfPreemptors(board, claims, drafts)
	}
	slices.SortStableFunc(queue, func(a, b booking.Claim) int { return steeredOrder(drafts[a.Job].observed, drafts[b.Job].observed) })
	board.Preemptions(queue)
}

// keepClearOfPreemptors turns off the levers that would decide whether a job preempts. A job that could preempt
// gets none: started sooner, held or paused, it could find no free nodes. For the same reason no job may pass it.
func keepClearOfPreemptors(board *booking.Board, claims []booking.Claim, drafts []*draft) {
	// first has, by pool, the standing of the first such job in the queue that is free to start.
	first := map[string]standing{}
	for i, could := range board.CouldPreempt(claims) {
		if !could {
			continue
		}
		claim := claims[i]
		d := drafts[claim.Job]
		d.off = Kinds()
		if !d.isEligible() || !claim.FreesCaps && board.IsAtCap(claim.Job) {
			continue
		}
		for _, pool := range claim.Pools {
			if ahead, ok := first[pool]; !ok || standingOf(d.observed).compare(ahead) > 0 {
				first[pool] = standingOf(d.observed)
			}
		}
	}
	for _, claim := range claims {
		d := drafts[claim.Job]
		isBehind := slices.ContainsFunc(claim.Pools, func(pool string) bool {
			ahead, ok := first[pool]
			return ok && standingOf(d.observed).compare(ahead) <= 0
		})
		if isBehind && d.off == nil {
			d.off = []model.ActionKind{model.ActionPriority, model.ActionReservation}
		}
	}
}

// isEligible reports whether the job waits, and neither for another job nor for a begin time.
func (d *draft) isEligible() bool {
	return d.job.Running == nil && len(d.job.After) == 0 && d.job.NotBefore.IsZero()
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
