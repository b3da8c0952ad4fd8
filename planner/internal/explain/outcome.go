// Package explain answers questions about the current plan: [Why] a job waits, and [WhatIf] something changed.
// It reaches no scheduler and changes nothing.
package explain

import (
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
	"dayahead/solver"
)

// askedCycle is the cycle that a question is put to.
type askedCycle struct{ *cycle.Cycle }

// Outcome is how a plan treats a job. Start is zero for a job that keeps running or is deferred. End is zero for one that is deferred.
type Outcome struct {
	Cluster string `json:"cluster,omitzero"`
	Site    string `json:"site,omitzero"`
	Pool    string `json:"pool,omitzero"`
	// Pause is when the present run is paused. Start and End are those of the next run, or End that of a run that goes on.
	Pause time.Time `json:"pause,omitzero"`
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// Stop is when the run that begins at Start is itself paused. The job then has no End.
	Stop time.Time `json:"stop,omitzero"`
	// Preempted is when the scheduler is expected to end the present run. The job then has no End.
	Preempted time.Time `json:"preempted,omitzero"`
	// Late says that the job misses its deadline, and Cost is its part of the plan's cost.
	Late bool    `json:"late,omitzero"`
	Cost float64 `json:"cost"`
	// Reason says why the job does not start now, or why its run is ended.
	Reason string `json:"reason,omitzero"`
}

// clusterOf returns the cluster that a snapshot's pool or job belongs to.
func (c askedCycle) clusterOf(name string) string {
	if len(c.Clusters) == 1 {
		return c.Clusters[0]
	}
	if cluster, _, ok := strings.Cut(name, "/"); ok {
		return cluster
	}
	return ""
}

// reported returns a snapshot's job as its cluster reported it, with that cluster's state. Both are nil if no cluster lists the job.
func (c askedCycle) reported(id string) (*model.State, *model.Observed) {
	for i := range c.States {
		state := &c.States[i]
		for k := range state.Jobs {
			if o := &state.Jobs[k]; o.Phase != model.PhaseEnded && c.Name(state.Cluster, o.ID.ID) == id {
				return state, o
			}
		}
	}
	return nil, nil
}

// outcomes returns how a plan treats each job of a snapshot, in its order.
func (c askedCycle) outcomes(s *model.Snapshot, plan *model.Plan) ([]Outcome, error) {
	costs, err := solver.JobCosts(*s, plan)
	if err != nil {
		return nil, err
	}
	pools := cycle.PoolsOf(s)
	entries := plan.Entries()
	outcomes := make([]Outcome, len(s.Jobs))
	for i := range s.Jobs {
		job, e := &s.Jobs[i], entries[s.Jobs[i].ID]
		if job.Running != nil && e.Pause.IsZero() {
			e.Pool = job.Running.Pool
		}
		outcomes[i] = c.outcome(s, job, e, pools)
		outcomes[i].Cost = costs[i]
	}
	return outcomes, nil
}

// outcome turns a plan's entry into an Outcome without a cost. To judge lateness, work that the plan
// does not finish is taken to go on at the horizon.
func (c askedCycle) outcome(s *model.Snapshot, job *model.Job, e model.Entry, pools map[string]cycle.SitedPool) Outcome {
	o := Outcome{Pool: e.Pool, Pause: e.Pause, Start: e.Start, End: e.End, Stop: e.Stop, Preempted: e.Preempted, Reason: e.Reason}
	end := e.End
	if e.Pool == "" || !e.Preempted.IsZero() {
		end = s.Now.Add(time.Duration(s.Policy.Horizon + job.Work))
	} else if !e.Stop.IsZero() {
		end = s.Now.Add(time.Duration(s.Policy.Horizon+job.Work) - e.Stop.Sub(e.Start))
	}
	if e.Pool != "" {
		o.Cluster, o.Site = c.clusterOf(e.Pool), pools[e.Pool].Site
	}
	o.Late = !job.Deadline.IsZero() && end.After(job.Deadline)
	return o
}
