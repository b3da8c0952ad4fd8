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
// s must have its blocks. It is a copy, to which the candidates' jobs are added here.
func (p *policy) foreseePreemptions(s model.Snapshot, candidates []*candidate) (warnings []string) {
	// Preempts names the list of the jobs that a job may preempt, and is empty if there are none.
	if !slices.ContainsFunc(candidates, func(c *candidate) bool { return c.Observed.Preempts != "" }) {
		return nil
	}
	s.Jobs = jobsOf(candidates)
	err := panics.Catch(func() error {
		facts := make([]booking.Job, len(candidates))
		for i, c := range candidates {
			facts[i].Preemptible = c.Observed.Preemptible
		}
		board, err := booking.New(&s, facts)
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
			c.Off = settings.Kinds() // All levers are off.
		}
		if c.Job.Running != nil && slices.Contains(c.Off, model.ActionPause) {
			c.Protect() // The plan must not pause it.
		}
	}
	return nil
}

// playQueue has the board play one cluster's queue forward as its scheduler would. The board's jobs are the candidates'.
func playQueue(cluster *fleet.Cluster, board *booking.Board, candidates []*candidate) {
	victims := victimsIn(cluster, candidates)
	// queued has the jobs that wait, or would after a pause. startable has those of them that the scheduler could start now.
	var queued, startable []booking.QueuedJob
	for i, c := range candidates {
		if c.Cluster != cluster || c.Job.Running != nil && !c.Job.Checkpoint {
			continue
		}
		job := booking.QueuedJob{Job: i, Pools: c.HomePools(), Victims: victims[c.Observed.Preempts], FreesCaps: cluster.Preemption.FreesLimits}
		queued = append(queued, job)
		if c.Job.Running == nil && len(c.Job.After) == 0 {
			startable = append(startable, job)
		}
	}
	// Accepted says that the site allows actions after which the scheduler may preempt.
	if !cluster.Preemption.Accepted {
		keepClearOfPreemptors(board, queued, candidates)
	}
	slices.SortStableFunc(startable, func(a, b booking.QueuedJob) int {
		return boostedOrder(candidates[a.Job].Observed, candidates[b.Job].Observed)
	})
	board.Preemptions(startable)
}

// keepClearOfPreemptors turns off the levers that would decide whether a job preempts. All levers are off for a job
// that could preempt: if it were started sooner, held or paused, it might find no free nodes, and so preempt. For the same
// reason no job may pass it.
func keepClearOfPreemptors(board *booking.Board, queued []booking.QueuedJob, candidates []*candidate) {
	// first has, by pool, the position of the first such job in the queue that is free to start.
	first := map[string]observed.Position{}
	for i, couldPreempt := range board.CouldPreempt(queued) {
		if !couldPreempt {
			continue
		}
		job := queued[i]
		c := candidates[job.Job]
		c.Off = settings.Kinds()
		// A job that cannot start now may be passed. A full cap stops it, unless it preempts to make room in caps too.
		if !c.IsFreeToStart() || !job.FreesCaps && board.IsAtCap(job.Job) {
			continue
		}
		for _, pool := range job.Pools {
			// The greater position is the one further ahead in the queue.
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
