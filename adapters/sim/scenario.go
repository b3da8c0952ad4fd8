package sim

import (
	"time"

	"dayahead/model"
)

// Scenario is all that a simulation is given: a fleet, its prices, and the jobs that will come.
// A Cluster does not change it, so several policies can be run on one.
type Scenario struct {
	Name string
	// Fictional is true unless the jobs are a real history.
	Fictional bool
	// Seed decides when nodes fail and spot is reclaimed.
	Seed uint64

	Sites    []model.Site
	GPUTypes map[string]model.GPUType
	// Policy gives the classes, and how long a checkpoint and a restart take.
	Policy model.Policy
	// missingGPUs has, by node, how many GPUs the node has fewer than the others of its pool.
	missingGPUs map[string]int
	// partitions has, by name, the nodes of the partitions that jobs are bound to.
	partitions map[string][]string
	// Inference reserves whole nodes for serving models, which is work outside the queue. The scheduler knows these
	// times in advance.
	Inference []model.Block
	// nodesFail makes the own nodes fail. Spot nodes are reclaimed whether it is set or not.
	nodesFail bool

	Datasets map[string]model.Dataset
	Jobs     []Job
	// WarmUp is the time after the first submission that a replay's figures leave out.
	WarmUp time.Duration

	// Shares is the tree of budgets, with each parent before its teams. The cluster reports it and does not go by it.
	Shares []model.Share
	Gaming Gaming

	Scheduler Scheduler
	// preemptibleQOS has the QOS whose jobs any job of another may preempt. It is nil if there are none.
	preemptibleQOS map[string]bool
	// Notes say what was assumed in making the scenario from a history.
	Notes []string
}

// Gaming names a team that tries to get more than its share, and one with the same share and jobs that does not.
type Gaming struct{ Team, Twin string }

// Job is a history's record, with what else the job's owner tells the cluster. The record's Site is the job's home. A
// job without a site is at home at every site.
type Job struct {
	model.Record
	// Priority is the job's base priority, to which the scheduler adds for age and size.
	Priority int64
	// Data names one of the scenario's Datasets.
	Data string
	// GPUMemoryGB is the memory that the job needs on each GPU.
	GPUMemoryGB float64
	// GPUTypes is nil for a job that takes any type.
	GPUTypes []string
	// partition is a key of the scenario's partitions, or empty for a job that may use any node.
	partition string
	// MaxRacks is the most racks that the job may span, or zero for any number.
	MaxRacks int
	// AnySite and Rent opt in to other sites and to the cloud.
	AnySite, Rent bool
	// MinRuntime is the job's tag min_runtime: how long a run should last before it is paused.
	MinRuntime time.Duration
	// Patience is how long the owner lets the job wait, over all its runs, before withdrawing it. Zero means no limit.
	Patience time.Duration
}

// Scheduler holds the settings of the cluster's own scheduler. Jobs go by priority, then by arrival.
type Scheduler struct {
	// AgeWeight is added to the priority of a job that has waited MaxAge, and in proportion before.
	AgeWeight int64
	MaxAge    time.Duration
	// SizeWeight is added for a job as large as the own fleet, and in proportion for a smaller one.
	SizeWeight int64
	// FairShareWeight is added for the user who has used least, by Slurm's Fair Tree with equal shares.
	FairShareWeight int64 `json:",omitzero"`

	// Backfill lets a job pass others if, going by the time limits, it delays no booked job. To book a waiting job is
	// to keep nodes for it from its earliest possible start.
	Backfill bool
	// Interval is the time between two rounds of backfill.
	Interval time.Duration
	// Depth is the most jobs that a round of backfill tries in each pool, and Booked the most that it books there.
	Depth, Booked int
	// Window is how far ahead a job may be booked. Zero means any time.
	Window time.Duration
}

// DefaultScheduler has Slurm's default interval and depth, and a window that covers every time
// limit, as Slurm's manual advises.
func DefaultScheduler() Scheduler {
	return Scheduler{MaxAge: 7 * 24 * time.Hour, Backfill: true, Interval: 30 * time.Second, Depth: 500, Booked: 50}
}

// Span returns the first and the last submission, in whole seconds.
func (s *Scenario) Span() (first, last time.Time) {
	for i := range s.Jobs {
		at := timeOf(s.Jobs[i].Submitted.Unix())
		if i == 0 || at.Before(first) {
			first = at
		}
		if i == 0 || at.After(last) {
			last = at
		}
	}
	return first, last
}
