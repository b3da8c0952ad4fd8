package sim

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"dayahead/internal/scheduler"
	"dayahead/internal/scheduler/placement"
	"dayahead/model"
)

// Ticket is the cluster's state of one job. Its exported fields are what a scheduler knows of the job, and callers
// must not change them. Times are Unix seconds.
type Ticket struct {
	// Number counts the jobs in order of submission, from zero.
	Number int
	// Nodes and GPUsPerNode are the job's shape. MaxRacks is the most racks that it may span, or zero for any number.
	Nodes, GPUsPerNode, MaxRacks int
	// Deadline is Never for a job that has none.
	Deadline int64
	// Checkpoint says that the job writes checkpoints, and so can be paused.
	Checkpoint bool
	// Allowed are all the pools that the job fits and has opted in to, in order of preference.
	Allowed []*Pool
	Phase   model.Phase
	// Pool is the pool of the job's latest run.
	Pool *Pool

	job       *Job
	submitted int64
	// queued is the job as the scheduler knows it. Its Limit doubles each time that the job is killed for exceeding it.
	queued scheduler.Job
	// home are the Allowed pools in which the scheduler starts the job unsteered.
	home []*Pool
	// partition is nil for a job that is bound to none.
	partition *partition
	// data is nil for a job that needs none.
	data *dataset
	// phaseChanges lets an event tell that the job has moved on since the event was scheduled.
	phaseChanges int
	// restarts counts the job's returns to the queue, after a pause or a lost run.
	restarts int

	// work is the true run time, and savedWork the part of it that checkpoints hold, both in seconds at speed 1.
	work, savedWork float64
	// runIndex is the place of the latest run in the log.
	runIndex int
	// heldNodes are that run's nodes, and holds caches them in the form that Read shows.
	heldNodes []*Node
	holds     []model.Hold

	// notBefore is the end of the wait after a requeue.
	notBefore int64
	// waitedEarlier is the seconds that the job spent in the queue before its runs so far.
	waitedEarlier int64
	// mayUseCloud says that the scheduler tries the job in the cloud too. Only [Options.RentRule] sets it.
	mayUseCloud bool
	// spilledTo are the pools at other sites in which the scheduler tries the job too. Only [Options.SpillOver] sets it.
	spilledTo []*Pool

	// These are the levers that a Writer sets, beside queued.Boost. Each is zero or nil if it is not set.
	startTime   int64
	placement   []*Pool
	reservation *reservation

	// cached is what Read last showed of the job, or nil if that is out of date.
	cached *model.Observed
}

// GPUs returns how many GPUs the job holds when it runs.
func (t *Ticket) GPUs() int { return t.Nodes * t.GPUsPerNode }

// newTicket gives a job the shape of its gang and its pools. The shape is that for the first home pool that can hold
// the job. objection says why the job can never run, or is empty.
func (c *Cluster) newTicket(job *Job) (t *Ticket, objection string) {
	t = &Ticket{
		MaxRacks: job.MaxRacks, Deadline: Never, Checkpoint: job.Checkpoint,
		job: job, submitted: job.Submitted.Unix(), data: c.datasets[job.Data],
		work: math.Max(1, job.Runtime.Seconds()), partition: c.partitions[job.partition],
	}
	t.queued.Limit = assumedLimit
	if t.partition != nil {
		t.queued.Allowed = &t.partition.open
	}
	if !job.Deadline.IsZero() {
		t.Deadline = job.Deadline.Unix()
	}
	if job.Limit > 0 {
		t.queued.Limit = seconds(job.Limit)
	}
	if job.GPUs <= 0 {
		return t, "it asks for no GPUs"
	}
	if !slices.ContainsFunc(c.pools, func(p *Pool) bool { return t.isHome(p) && t.shapeFor(p).canHold(t) }) {
		objection = fmt.Sprintf("no own pool at its site can hold its %d GPUs", job.GPUs)
		if job.GPUTypes != nil {
			objection += " of type " + strings.Join(job.GPUTypes, " or ")
		}
		if t.partition != nil {
			objection += " in partition " + job.Partition
		}
		if t.Nodes > 1 {
			objection += fmt.Sprintf(", as %d nodes of %d", t.Nodes, t.GPUsPerNode)
		}
		// Drop the shape that was tried last, so that GPUs returns what the job asked for.
		t.Nodes, t.GPUsPerNode = 1, job.GPUs
		return t, objection
	}
	for _, p := range c.pools {
		optedIn := job.AnySite
		if p.Rent != nil {
			optedIn = job.Rent && c.scenario.Policy.Classes[job.Class].MayRent && (job.Checkpoint || !p.Rent.Spot)
		}
		// A pool is allowed if it can hold the job, and is at the job's home or one that the job opted in to.
		if !t.isHome(p) && !optedIn || !p.canHold(t) {
			continue
		}
		t.Allowed = append(t.Allowed, p)
		if t.isHome(p) {
			t.home = append(t.home, p)
		}
	}
	return t, ""
}

// shapeFor sets the job's Nodes and GPUsPerNode to suit a pool, and returns that pool. A job that is larger than a
// node takes whole nodes, unless it says how many nodes it wants. On 8-GPU nodes, 12 GPUs become 2 × 8, or 3 × 4 if
// the job asks for 3 nodes.
func (t *Ticket) shapeFor(p *Pool) *Pool {
	gpus, nodes := t.job.GPUs, t.job.Nodes
	switch {
	// The job names a number of nodes, and its GPUs fit on so many. (a-1)/b+1 is a/b rounded up.
	case nodes > 0 && (gpus-1)/nodes < p.GPUsPerNode:
		t.Nodes, t.GPUsPerNode = nodes, (gpus-1)/nodes+1
	case gpus <= p.GPUsPerNode:
		t.Nodes, t.GPUsPerNode = 1, gpus
	default:
		t.Nodes, t.GPUsPerNode = (gpus-1)/p.GPUsPerNode+1, p.GPUsPerNode
	}
	t.queued.Nodes = t.Nodes
	t.queued.Shape = placement.Shape{GPUsPerNode: t.GPUsPerNode, MaxRacks: t.MaxRacks}
	return p
}

// setPhase moves a job to another phase, which cancels the events that atIfSamePhase has scheduled for it.
func (c *Cluster) setPhase(t *Ticket, phase model.Phase) {
	t.Phase = phase
	t.cached = nil
	t.phaseChanges++
	c.needsScheduling = true
	if c.options.Dispatcher != nil {
		c.changed = append(c.changed, t)
	}
}
