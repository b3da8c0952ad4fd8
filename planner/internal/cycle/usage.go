package cycle

import (
	"cmp"
	"context"
	"math"
	"slices"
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
		Requested: Requested{GPUs: observed.GPUs(o)}, Allocated: c.allocatedTo(o),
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
func (c *Cycle) allocatedTo(o *model.Observed) *Allocated {
	now := c.At
	if o.Phase == model.PhaseWaiting || o.Started.IsZero() {
		return nil
	}
	a := &Allocated{From: o.Started, Until: now, Ended: o.Phase != model.PhaseRunning}
	if a.Ended && !o.Ended.IsZero() {
		a.Until = times.Earliest(o.Ended, now)
	}
	var takenUp float64 // In GPUs, as for Allocated.TakesUp.
	pool := c.poolHeldBy(o)
	for _, h := range o.Holds {
		a.GPUs += h.GPUs
		takenUp += max(h.Share, worthInGPUs(o.HeldResources[h.Node], pool, h.Node))
	}
	if len(o.Holds) == 0 { // Its nodes have left the fleet, or were not recorded.
		a.GPUs = cmp.Or(o.Nodes*o.GPUsPerNode, o.GPUs)
	}
	a.Until = times.Latest(a.From, a.Until)
	a.TakesUp = max(a.GPUs, int(math.Round(takenUp)))
	a.GPUHours = float64(a.GPUs) * a.Until.Sub(a.From).Hours()
	return a
}

// poolHeldBy returns the pool of a job's first node, or nil if that is not known or the job holds only GPUs.
func (c *Cycle) poolHeldBy(o *model.Observed) *model.Pool {
	state := slices.IndexFunc(c.States, func(s model.State) bool { return s.Cluster == o.ID.Cluster })
	if state < 0 || len(o.Holds) == 0 || len(o.HeldResources) == 0 {
		return nil
	}
	hasNode := func(rack model.Rack) bool { return slices.Contains(rack.Nodes, o.Holds[0].Node) }
	for _, site := range c.States[state].Sites {
		if i := slices.IndexFunc(site.Pools, func(p model.Pool) bool { return slices.ContainsFunc(p.Racks, hasNode) }); i >= 0 {
			return &site.Pools[i]
		}
	}
	return nil
}

// worthInGPUs returns the part of a node's GPUs that equals the larger of a job's parts of its CPUs and host memory. Half
// the CPUs of a node of 8 GPUs are worth 4. pool may be nil.
func worthInGPUs(held model.Resources, pool *model.Pool, node string) (gpus float64) {
	if pool == nil {
		return 0
	}
	for _, name := range []string{model.MilliCPUs, model.MemoryMB} {
		if size := pool.ResourcesOf(node)[name]; size > 0 {
			gpus = max(gpus, float64(pool.GPUsPerNode)*min(1, float64(held.Of(name, size))/float64(size)))
		}
	}
	return gpus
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
