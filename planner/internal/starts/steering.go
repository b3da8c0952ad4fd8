package starts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
)

// steering foresees what Dayahead will do to the jobs of one steered cluster. The writes in force stay. Beyond those,
// the plan is carried out with the levers that need no approval: jobs are boosted into the plan's order, placed and paused.
type steering struct {
	*Basis
	cluster *fleet.Cluster
	now     time.Time
	policy  *model.Policy
	// planned gives each of the cluster's jobs its index in the plan.
	planned map[observed.Key]int
}

func newSteering(b *Basis, c *fleet.Cluster, now time.Time) *steering {
	s := &steering{b, c, now, &b.Fleet.SnapshotWithoutJobs.Policy, map[observed.Key]int{}}
	for i, d := range b.Drafts {
		if d.Cluster.Cluster == c.Cluster {
			s.planned[observed.KeyOf(d.Observed.ID)] = i
		}
	}
	return s
}

// actions returns what Dayahead does to a job.
func (s *steering) actions(o *model.Observed) play.Actions {
	a := play.Actions{Steering: o.Steering}
	i, isPlanned := s.planned[observed.KeyOf(o.ID)]
	if !isPlanned {
		return a
	}
	d, entry := s.Drafts[i], &s.Plan.Jobs[i]
	off := slices.Concat(s.Levers.Off(s.cluster.Cluster, o), s.Levers.Advised[s.cluster.Cluster], o.Cannot, d.Off)
	may := func(kind model.ActionKind) bool { return !slices.Contains(off, kind) }
	checkpoint := time.Duration(s.policy.Pause.Checkpoint)
	switch {
	case o.Phase == model.PhaseStopping:
		a.Freed = s.now.Add(checkpoint / 2) // The plan has a stopping job only if it is writing its checkpoint.
	case o.Phase == model.PhaseRunning && !entry.Pause.IsZero() && may(model.ActionPause):
		a.Freed = entry.Pause.Add(checkpoint)
	case o.Phase == model.PhaseRunning:
		return a
	}
	if may(model.ActionPriority) {
		a.Boost = s.boost(o, entry)
	}
	if entry.Pool != "" && may(model.ActionPlacement) {
		s.place(&a, d, entry)
	}
	return a
}

// boost returns a boost that is the larger the sooner the plan starts a job, and that takes it past no higher rank.
func (s *steering) boost(o *model.Observed, entry *model.Entry) int64 {
	if entry.Start.IsZero() {
		return 0
	}
	const unbounded = 1 << 40
	most := float64(cmp.Or(o.RankGap, unbounded) - 1)
	ahead := entry.Start.Sub(s.now).Hours() / (s.policy.Horizon + s.policy.Slot).Hours()
	return int64(most * (1 - min(max(0, ahead), 1)))
}

// place sends a job to its planned pool if the scheduler would not start it there. Such a run waits for a copy or for
// rented nodes, so it does not start before the plan says.
func (s *steering) place(a *play.Actions, d *draft.Draft, entry *model.Entry) {
	if slices.Contains(d.Home, entry.Pool) {
		return
	}
	a.HoldReason = cmp.Or(entry.Reason, "Dayahead moves it to "+entry.Pool)
	if pool, isOwn := strings.CutPrefix(entry.Pool, s.cluster.Prefix); isOwn {
		a.Pools, a.StartTime = []string{pool}, entry.Start
	} else {
		a.Elsewhere = entry.Start
	}
}
