package cycle

import (
	"cmp"
	"context"
	"math"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// JobUsage shows what a job asked for, what its latest run was given, and how much of that the run used.
// It does not tell how the job ended: a scheduler's exit state says little of whether the work succeeded.
type JobUsage struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
	User string `json:"user,omitzero"`
	Team string `json:"team,omitzero"`

	Requested Requested `json:"requested"`
	// Allocated is nil for a job that waits. Used is nil if nothing was measured.
	Allocated *Allocated `json:"allocated,omitzero"`
	Used      *model.Use `json:"used,omitzero"`
	Findings  []Finding  `json:"findings"`
}

// Requested is what a job asked for. Limit is zero if it has none.
type Requested struct {
	GPUs  int            `json:"gpus"`
	Limit model.Duration `json:"limit,omitzero"`
}

// Allocated is what a run holds or held.
type Allocated struct {
	GPUs int `json:"gpus"`
	// TakesUp also counts the GPUs that its CPUs and host memory keep from other jobs.
	TakesUp int `json:"takes_up"`
	// From is when the run started. Until is when it ended, or the time of the cycle while it goes on.
	From     time.Time `json:"from"`
	Until    time.Time `json:"until"`
	Ended    bool      `json:"ended"`
	GPUHours float64   `json:"gpu_hours"`
}

// Usage returns the usage of one of the cycle's jobs.
func (c *Cycle) Usage(o *model.Observed) JobUsage {
	u := JobUsage{
		ID: c.Name(o.ID.Cluster, o.ID.ID), Name: o.Name, User: o.User, Team: o.Account,
		Requested: Requested{GPUs: observed.GPUs(o)}, Allocated: allocatedTo(o, c.At),
	}
	if limit, ok := observed.Limit(o); ok && limit < times.Year { // Slurm shows a year for a running job that has none.
		u.Requested.Limit = model.Duration(limit)
	}
	if u.Allocated != nil {
		u.Used = o.Use
	}
	u.Findings = u.findings(o)
	return u
}

// allocatedTo returns what a job's latest run holds or held, or nil if the job waits or never started.
func allocatedTo(o *model.Observed, now time.Time) *Allocated {
	if o.Phase == model.PhaseWaiting || o.Started.IsZero() {
		return nil
	}
	a := &Allocated{From: o.Started, Until: now, Ended: o.Phase != model.PhaseRunning}
	if a.Ended && !o.Ended.IsZero() {
		a.Until = times.Earliest(o.Ended, now)
	}
	var takenUp float64 // In GPUs, as for Allocated.TakesUp.
	for _, h := range o.Holds {
		a.GPUs += h.GPUs
		takenUp += h.Share
	}
	if len(o.Holds) == 0 { // Its nodes have left the fleet, or were not recorded.
		a.GPUs = cmp.Or(o.Nodes*o.GPUsPerNode, o.GPUs)
	}
	a.Until = times.Latest(a.From, a.Until)
	a.TakesUp = max(a.GPUs, int(math.Round(takenUp)))
	a.GPUHours = float64(a.GPUs) * a.Until.Sub(a.From).Hours()
	return a
}

// ExplainUsage returns a job's usage in the current plan, with what the forecast says of its limit.
// The measured use is from the last cycle, since a tick measures none.
func (l *Log) ExplainUsage(ctx context.Context, c *Cycle, o *model.Observed) *JobUsage {
	measured := *o
	measured.Use = l.LastUses(ctx, o.ID.Cluster)[observed.RunOf(o)]
	u := c.Usage(&measured)
	if i := JobIndex(c.Snapshot, u.ID); i >= 0 {
		u.Findings = append(u.Findings, u.forecastFindings(c.Snapshot, &c.Snapshot.Jobs[i])...)
	}
	return &u
}
