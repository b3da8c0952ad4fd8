package policy

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/booking"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/panics"
	"dayahead/planner/internal/settings"
)

// foreseePreemptions tells the drafts what their schedulers are expected to do by preemption: which jobs start that
// way, and which are the victims. It also turns off the levers that could lead to a preemption.
// The snapshot has the drafts' jobs, and its blocks.
func (p *policy) foreseePreemptions(s model.Snapshot, candidates []*candidate) (warnings []string) {
	if !slices.ContainsFunc(candidates, func(d *candidate) bool { return d.Observed.Preempts != "" }) {
		return nil
	}
	s.Jobs = jobsOf(candidates)
	err := panics.Catch(func() error {
		known := make([]booking.Job, len(candidates))
		for i, d := range candidates {
			known[i].Preemptible = d.Observed.Preemptible
		}
		board, err := booking.New(&s, known)
		if err != nil {
			return err
		}
		for _, c := range p.Fleet.Clusters {
			playQueue(c, board, candidates)
		}
		_, err = model.NewProblem(s)
		return err
	})
	if err != nil {
		return []string{fmt.Sprintf("this plan shows no preemption, which is a bug in Dayahead: %v", err)}
	}
	for i, d := range candidates {
		d.Job.Booked, d.Job.Preempted = s.Jobs[i].Booked, s.Jobs[i].Preempted
		if d.Job.Booked != nil || d.Job.Preempted != nil {
			d.Off = settings.Kinds()
		}
		if d.Job.Running != nil && slices.Contains(d.Off, model.ActionPause) {
			d.Protect()
		}
	}
	return nil
}

// playQueue plays one cluster's waiting jobs on the board, whose jobs are the drafts'.
func playQueue(c *fleet.Cluster, board *booking.Board, candidates []*candidate) {
	victims := victimsIn(c, candidates)
	var claims, queue []booking.Claim
	for i, d := range candidates {
		if d.Cluster != c || d.Job.Running != nil && !d.Job.Checkpoint {
			continue
		}
		claim := booking.Claim{Job: i, Pools: d.HomePools(), Victims: victims[d.Observed.Preempts], FreesCaps: c.Preemption.FreesLimits}
		claims = append(claims, claim)
		if d.Job.Running == nil && len(d.Job.After) == 0 {
			queue = append(queue, claim)
		}
	}
	if !c.Preemption.Accepted {
		keepClearOfPreemptors(board, claims, candidates)
	}
	slices.SortStableFunc(queue, func(a, b booking.Claim) int {
		return steeredOrder(candidates[a.Job].Observed, candidates[b.Job].Observed)
	})
	board.Preemptions(queue)
}

// keepClearOfPreemptors turns off the levers that would decide whether a job preempts. A job that could preempt
// gets none: started sooner, held or paused, it could find no free nodes. For the same reason no job may pass it.
func keepClearOfPreemptors(board *booking.Board, claims []booking.Claim, candidates []*candidate) {
	// first has, by pool, the standing of the first such job in the queue that is free to start.
	first := map[string]observed.Position{}
	for i, could := range board.CouldPreempt(claims) {
		if !could {
			continue
		}
		claim := claims[i]
		d := candidates[claim.Job]
		d.Off = settings.Kinds()
		if !d.IsEligible() || !claim.FreesCaps && board.IsAtCap(claim.Job) {
			continue
		}
		for _, pool := range claim.Pools {
			if ahead, ok := first[pool]; !ok || observed.PositionOf(d.Observed).Compare(ahead) > 0 {
				first[pool] = observed.PositionOf(d.Observed)
			}
		}
	}
	for _, claim := range claims {
		d := candidates[claim.Job]
		isBehind := slices.ContainsFunc(claim.Pools, func(pool string) bool {
			ahead, ok := first[pool]
			return ok && observed.PositionOf(d.Observed).Compare(ahead) <= 0
		})
		if isBehind && d.Off == nil {
			d.Off = []model.ActionKind{model.ActionPriority, model.ActionReservation}
		}
	}
}

// victims returns the cluster's lists of victims, by the jobs' indexes among the drafts. A job that is left
// alone is in none: its GPUs count as held until it ends.
func victimsIn(c *fleet.Cluster, candidates []*candidate) map[string]*booking.Victims {
	index := map[string]int{}
	for i, d := range candidates {
		if d.Cluster == c && d.Job.Running != nil {
			index[d.Observed.ID.ID] = i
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

// steeredOrder puts first the job that its scheduler tries first, with the boosts that are in force.
func steeredOrder(a, b *model.Observed) int {
	return cmp.Or(
		cmp.Compare(b.Tier, a.Tier),
		cmp.Compare(b.Priority+b.Steering.Boost, a.Priority+a.Steering.Boost),
		a.ID.Submitted.Compare(b.ID.Submitted),
	)
}
