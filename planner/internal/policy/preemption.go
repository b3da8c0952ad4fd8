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

// foreseePreemptions tells the candidates what their schedulers are expected to do by preemption: which jobs start that
// way, and which are the victims. It also turns off the levers that could lead to a preemption.
// The snapshot has the candidates' jobs, and its blocks.
func (p *policy) foreseePreemptions(s model.Snapshot, candidates []*candidate) (warnings []string) {
	if !slices.ContainsFunc(candidates, func(c *candidate) bool { return c.Observed.Preempts != "" }) {
		return nil
	}
	s.Jobs = jobsOf(candidates)
	err := panics.Catch(func() error {
		known := make([]booking.Job, len(candidates))
		for i, c := range candidates {
			known[i].Preemptible = c.Observed.Preemptible
		}
		board, err := booking.New(&s, known)
		if err != nil {
			return err
		}
		for _, cluster := range p.Fleet.Clusters {
			playQueue(cluster, board, candidates)
		}
		_, err = model.NewProblem(s)
		return err
	})
	if err != nil {
		return []string{fmt.Sprintf("this plan shows no preemption, which is a bug in Dayahead: %v", err)}
	}
	for i, c := range candidates {
		c.Job.Booked, c.Job.Preempted = s.Jobs[i].Booked, s.Jobs[i].Preempted
		if c.Job.Booked != nil || c.Job.Preempted != nil {
			c.Off = settings.Kinds()
		}
		if c.Job.Running != nil && slices.Contains(c.Off, model.ActionPause) {
			c.Protect()
		}
	}
	return nil
}

// playQueue has the board play one cluster's queue forward as its scheduler would. The board's jobs are the candidates'.
func playQueue(cluster *fleet.Cluster, board *booking.Board, candidates []*candidate) {
	victims := victimsIn(cluster, candidates)
	// queued has the jobs that wait, or would after a pause. queue has those of them that the scheduler could start now.
	var queued, queue []booking.QueuedJob
	for i, c := range candidates {
		if c.Cluster != cluster || c.Job.Running != nil && !c.Job.Checkpoint {
			continue
		}
		job := booking.QueuedJob{Job: i, Pools: c.HomePools(), Victims: victims[c.Observed.Preempts], FreesCaps: cluster.Preemption.FreesLimits}
		queued = append(queued, job)
		if c.Job.Running == nil && len(c.Job.After) == 0 {
			queue = append(queue, job)
		}
	}
	if !cluster.Preemption.Accepted {
		keepClearOfPreemptors(board, queued, candidates)
	}
	slices.SortStableFunc(queue, func(a, b booking.QueuedJob) int {
		return boostedOrder(candidates[a.Job].Observed, candidates[b.Job].Observed)
	})
	board.Preemptions(queue)
}

// keepClearOfPreemptors turns off the levers that would decide whether a job preempts. A job that could preempt
// gets none: started sooner, held or paused, it could find no free nodes. For the same reason no job may pass it.
func keepClearOfPreemptors(board *booking.Board, queued []booking.QueuedJob, candidates []*candidate) {
	// first has, by pool, the position of the first such job in the queue that is free to start.
	first := map[string]observed.Position{}
	for i, could := range board.CouldPreempt(queued) {
		if !could {
			continue
		}
		job := queued[i]
		c := candidates[job.Job]
		c.Off = settings.Kinds()
		if !c.IsFreeToStart() || !job.FreesCaps && board.IsAtCap(job.Job) {
			continue
		}
		for _, pool := range job.Pools {
			if ahead, ok := first[pool]; !ok || observed.PositionOf(c.Observed).Compare(ahead) > 0 {
				first[pool] = observed.PositionOf(c.Observed)
			}
		}
	}
	for _, job := range queued {
		c := candidates[job.Job]
		isBehind := slices.ContainsFunc(job.Pools, func(pool string) bool {
			ahead, ok := first[pool]
			return ok && observed.PositionOf(c.Observed).Compare(ahead) <= 0
		})
		if isBehind && c.Off == nil {
			c.Off = []model.ActionKind{model.ActionPriority, model.ActionReservation}
		}
	}
}

// victimsIn returns the cluster's lists of victims, by the jobs' indexes among the candidates. A job that is left
// alone is in none: its GPUs count as held until it ends.
func victimsIn(cluster *fleet.Cluster, candidates []*candidate) map[string]*booking.Victims {
	index := map[string]int{}
	for i, c := range candidates {
		if c.Cluster == cluster && c.Job.Running != nil {
			index[c.Observed.ID.ID] = i
		}
	}
	lists := map[string]*booking.Victims{}
	for name, ids := range cluster.Preemption.Victims {
		lists[name] = &booking.Victims{Order: map[int]int{}}
		for place, id := range ids {
			if i, planned := index[id]; planned {
				lists[name].Order[i] = place
			}
		}
	}
	return lists
}

// boostedOrder puts first the job that its scheduler tries first, with the boosts that are in force.
func boostedOrder(a, b *model.Observed) int {
	return cmp.Or(
		cmp.Compare(b.Tier, a.Tier),
		cmp.Compare(b.Priority+b.Steering.Boost, a.Priority+a.Steering.Boost),
		a.ID.Submitted.Compare(b.ID.Submitted),
	)
}
