// Package follow compares the current plan with a fresh read of the clusters. [Plan.View] pairs each job with its entry
// in the plan, as the input of package steer. [Plan.NeedsReplan] says when the plan no longer fits.
package follow

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/snapshot"
	"dayahead/planner/internal/tracking"
)

// Plan is the current plan: the last cycle's, with the replans since.
type Plan struct {
	// Result has the plan's snapshot, and the drafts of its jobs.
	*snapshot.Result
	Plan *model.Plan

	// index gives each job's index in the snapshot and the plan, by id.
	index map[string]int
	// rented is true for the pools that cost rent, by name.
	rented map[string]bool
}

// NewPlan returns the current plan for a snapshot and the plan that was made for it.
func NewPlan(built *snapshot.Result, plan *model.Plan) *Plan {
	p := &Plan{built, plan, make(map[string]int, len(built.Snapshot.Jobs)), map[string]bool{}}
	for i := range built.Snapshot.Jobs {
		p.index[built.Snapshot.Jobs[i].ID] = i
	}
	for _, pool := range p.Fleet().Pools {
		p.rented[pool.Name] = pool.Rent != nil
	}
	return p
}

// Waiting returns the waiting jobs of one of the fleet's clusters, with the pool of each that the plan starts now. Rented
// nodes take their time to come up, so a start on those does not count.
func (p *Plan) Waiting(c *fleet.Cluster) (jobs []tracking.Start) {
	for i, d := range p.Drafts {
		if d.Cluster != c || d.Job.Running != nil || d.Stopping != nil {
			continue
		}
		job := tracking.Start{Observed: d.Observed, Home: d.Home, Free: d.IsFreeToStart()}
		if e := &p.Plan.Jobs[i]; e.Start.Equal(p.Snapshot.Now) && !p.Fleet().PoolOf[e.Nodes[0]].Cloud {
			job.PoolNow = e.Pool
			if pool := p.Fleet().PoolOf[e.Nodes[0]]; pool.Cluster != c && slices.Contains(d.Observed.Steering.Pools, e.Pool) {
				job.SentTo = pool.Site
			}
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// Fleet returns the clusters as they were read for the plan.
func (p *Plan) Fleet() *fleet.Fleet { return p.Maker.Fleet }

// HasNewTrouble reports whether a waiting job with a deadline is now late or on rented GPUs, although the earlier plan
// had it on time and on own GPUs, or did not have it at all.
func (p *Plan) HasNewTrouble(before *Plan) bool {
	for i := range p.Snapshot.Jobs {
		if job := &p.Snapshot.Jobs[i]; job.Running == nil && p.lateOrRented(i) {
			if k, known := before.index[job.ID]; !known || !before.lateOrRented(k) {
				return true
			}
		}
	}
	return false
}

// lateOrRented reports whether job i has a deadline, and the plan misses it or rents GPUs for the job.
// A job without a planned end is taken to start at the horizon.
func (p *Plan) lateOrRented(i int) bool {
	job, e := &p.Snapshot.Jobs[i], &p.Plan.Jobs[i]
	if job.Deadline.IsZero() {
		return false
	}
	if e.End.IsZero() {
		return job.Deadline.Before(p.Snapshot.Now.Add(time.Duration(p.Snapshot.Policy.Horizon + job.Work)))
	}
	return e.End.After(job.Deadline) || p.rented[e.Pool]
}
