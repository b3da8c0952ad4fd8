// Package scheduler is Dayahead's one model of a cluster's scheduler. [Slurm] and [Kueue] decide which of the waiting
// jobs start, and which running jobs are preempted for them. The simulated cluster runs on this model, and package play
// runs it forward from a real cluster's state.
//
// The caller has the clock, and alone knows when a job really ends. Times are Unix seconds.
package scheduler

import (
	"cmp"

	"dayahead/internal/scheduler/placement"
)

// Job is what a scheduler knows of a job. The caller sets the exported fields, and numbers the jobs in Gang.Owner.
type Job struct {
	placement.Gang
	// Pools are those in which the scheduler tries the job, in that order.
	Pools []*placement.Pool
	// NotBefore is the job's earliest start. MayStartIn, unless nil, can keep it from a pool for other reasons.
	NotBefore  int64
	MayStartIn func(*placement.Pool) bool

	// Tier comes before any priority. The priority is BasePriority, with what the scheduler adds for age and fair share.
	Tier                int
	BasePriority, Boost int64
	// QueuedAt is when the job last joined the queue.
	QueuedAt int64
	// Limits are those that the job counts against while it runs.
	Limits []*Limit
	// Account is charged the job's Charge for each second that the job runs. It may be nil.
	Account *Account
	Charge  float64
	// Queue is the job's ClusterQueue on Kueue. It is nil on Slurm.
	Queue *Quota

	priority int64
	// isQueued is cleared at the start. It stays so if the job is preempted, until the caller queues it again.
	isQueued bool
	// pool is nil unless the job runs. startedAt and gpus are of that run, and flavor is where its quota is counted.
	pool      *placement.Pool
	startedAt int64
	gpus      int
	flavor    int
	// victims counts the jobs that Kueue evicts for this one.
	victims int
	// preemptions counts how often Kueue has begun to evict jobs for this one.
	preemptions int
	// booking is where backfill expects the job to start. It is valid only for the round numbered bookingRound.
	booking      placement.Slot
	bookingRound int
}

// Priority returns the job's priority as it was last computed, without the boost.
func (j *Job) Priority() int64 { return j.priority }

// Runs reports whether the job holds nodes.
func (j *Job) Runs() bool { return j.pool != nil }

// GPUs returns how many GPUs the job counts against limits and quotas.
func (j *Job) GPUs() int { return j.Nodes * j.GPUsPerNode }

// mayStart reports whether a job's start time and its other conditions let it start in a pool now. Until they do, the
// job blocks no other job there.
func (j *Job) mayStart(p *placement.Pool, now int64) bool {
	return j.NotBefore <= now && (j.MayStartIn == nil || j.MayStartIn(p))
}

// lengthIn returns for how long the scheduler expects the job to hold its nodes: for their boot, and its time limit.
func (j *Job) lengthIn(p *placement.Pool) int64 { return p.BootTime + j.Limit }

// Order is negative if a goes before b. Jobs with a reservation go first, and then all by tier, priority and arrival.
func Order(a, b *Job) int {
	if (a.Reservation == nil) != (b.Reservation == nil) {
		if a.Reservation != nil {
			return -1
		}
		return 1
	}
	if a.Tier != b.Tier {
		return b.Tier - a.Tier
	}
	if x, y := a.priority+a.Boost, b.priority+b.Boost; x != y {
		return cmp.Compare(y, x)
	}
	return cmp.Or(cmp.Compare(a.QueuedAt, b.QueuedAt), a.Owner-b.Owner)
}

// victimOrder is negative if a is preempted before b: the lowest in the queue's order, and of equals the last to start.
func victimOrder(a, b *Job) int {
	return cmp.Or(a.Tier-b.Tier, cmp.Compare(a.priority, b.priority), cmp.Compare(b.startedAt, a.startedAt), a.Owner-b.Owner)
}

// Limit caps what a group of jobs may have running at once. A maximum of zero is none.
type Limit struct {
	MaxGPUs, MaxJobs int
	// GPUs and Jobs are what runs now.
	GPUs, Jobs int
}

// FullLimit returns the first of the job's limits that has no room for it, or nil.
func (j *Job) FullLimit() *Limit {
	for _, l := range j.Limits {
		if l.MaxGPUs > 0 && l.GPUs+j.GPUs() > l.MaxGPUs || l.MaxJobs > 0 && l.Jobs >= l.MaxJobs {
			return l
		}
	}
	return nil
}
