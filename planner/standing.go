package planner

import (
	"time"

	"dayahead/model"
)

// standingPlan is the plan that is being followed: the last cycle's, with what ticks have fitted into it.
type standingPlan struct {
	snapshot *model.Snapshot
	plan     *model.Plan
	// jobs gives each job's index in the snapshot and the plan.
	jobs map[string]int
	// homes are by that index.
	homes [][]string
	// rented is by pool.
	rented map[string]bool
}

func newStandingPlan(s *model.Snapshot, plan *model.Plan, homes [][]string) *standingPlan {
	jobs := make(map[string]int, len(s.Jobs))
	for i := range s.Jobs {
		jobs[s.Jobs[i].ID] = i
	}
	rented := map[string]bool{}
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			rented[pool.Name] = pool.Rent != nil
		}
	}
	return &standingPlan{s, plan, jobs, homes, rented}
}

// inTrouble reports whether a waiting job is late or on rented GPUs, and was neither in an earlier plan.
func (s *standingPlan) inTrouble(before *standingPlan) bool {
	for i := range s.snapshot.Jobs {
		if job := &s.snapshot.Jobs[i]; job.Running == nil && s.lateOrRented(i) {
			if k, known := before.jobs[job.ID]; !known || !before.lateOrRented(k) {
				return true
			}
		}
	}
	return false
}

func (s *standingPlan) lateOrRented(i int) bool {
	job, e := &s.snapshot.Jobs[i], &s.plan.Jobs[i]
	if job.Deadline.IsZero() {
		return false
	}
	if e.End.IsZero() {
		return job.Deadline.Before(s.snapshot.Now.Add(time.Duration(s.snapshot.Policy.Horizon + job.Work)))
	}
	return e.End.After(job.Deadline) || s.rented[e.Pool]
}
