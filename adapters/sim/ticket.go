package sim

import (
	"fmt"
	"math"
	"slices"

	"dayahead/model"
)

// noLimit is how long a job without a time limit is taken to run. Slurm, too, reckons with a year.
const noLimit = 365 * day

// Ticket is a submitted job. Its exported fields are what a scheduler knows, and are for reading.
type Ticket struct {
	// Number counts the jobs in order of submission, from zero.
	Number                       int
	Nodes, GPUsPerNode, MaxRacks int
	// Deadline is Never for a job that has none.
	Deadline   int64
	Checkpoint bool
	// Allowed are all the pools that it fits and has opted in to, in order of preference.
	Allowed []*Pool
	Phase   model.Phase
	// Pool is that of its latest run.
	Pool *Pool

	job       *Job
	submitted int64
	limit     int64
	home      []*Pool
	data      *dataset
	// turn counts its changes of phase, so that an event can tell that it is out of date.
	turn     int
	restarts int

	// work is the true run time and saved the part of it that checkpoints hold, in seconds at speed 1.
	work, saved float64
	// run indexes its latest run in the log. until is when the scheduler expects its nodes back.
	run   int
	held  []*Node
	holds []model.Hold
	until int64

	// eligible are the pools that the scheduler tries. queued is when it last joined the queue.
	eligible          []*Pool
	queued, notBefore int64
	// waited is its time in the queue before that.
	waited   int64
	priority int64
	renting  bool
	// booking is where backfill expects it to start. It holds for the round numbered bookedIn.
	booking  Slot
	bookedIn int

	boost       int64
	startTime   int64
	placement   []*Pool
	reservation *reservation

	// seen is what Read last showed of it, or nil if that has changed.
	seen *model.Observed
}

// GPUs returns the size of the gang.
func (t *Ticket) GPUs() int { return t.Nodes * t.GPUsPerNode }

// newTicket shapes a job for the fleet. It says why if the job can never run.
func (c *Cluster) newTicket(job *Job) (t *Ticket, objection string) {
	t = &Ticket{
		MaxRacks: job.MaxRacks, Deadline: Never, Checkpoint: job.Checkpoint,
		job: job, submitted: job.Submitted.Unix(), limit: noLimit, data: c.datasets[job.Data],
		work: math.Max(1, job.Runtime.Seconds()),
	}
	if !job.Deadline.IsZero() {
		t.Deadline = job.Deadline.Unix()
	}
	if job.Limit > 0 {
		t.limit = seconds(job.Limit)
	}
	if job.GPUs <= 0 {
		return t, "it asks for no GPUs"
	}
	atHome := func(p *Pool) bool { return p.Rent == nil && (job.Site == "" || job.Site == p.location.Name) }
	if !slices.ContainsFunc(c.pools, func(p *Pool) bool { return atHome(p) && t.shapeFor(p).suits(t) }) {
		objection = fmt.Sprintf("no own pool at its site can hold its %d GPUs", job.GPUs)
		if t.Nodes > 1 {
			objection += fmt.Sprintf(", as %d nodes of %d", t.Nodes, t.GPUsPerNode)
		}
		t.Nodes, t.GPUsPerNode = 1, job.GPUs
		return t, objection
	}
	for _, p := range c.pools {
		optedIn := job.AnySite
		if p.Rent != nil {
			optedIn = job.Rent && c.scenario.Policy.Classes[job.Class].MayRent && (job.Checkpoint || !p.Rent.Spot)
		}
		if !atHome(p) && !optedIn || !p.suits(t) {
			continue
		}
		t.Allowed = append(t.Allowed, p)
		if atHome(p) {
			t.home = append(t.home, p)
		}
	}
	return t, ""
}

// shapeFor spreads the job over a pool's nodes, and returns the pool. A job that is larger than a
// node takes whole nodes, unless it says how many it wants.
func (t *Ticket) shapeFor(p *Pool) *Pool {
	gpus, nodes := t.job.GPUs, t.job.Nodes
	switch {
	case nodes > 0 && (gpus-1)/nodes < p.GPUsPerNode:
		t.Nodes, t.GPUsPerNode = nodes, (gpus-1)/nodes+1
	case gpus <= p.GPUsPerNode:
		t.Nodes, t.GPUsPerNode = 1, gpus
	default:
		t.Nodes, t.GPUsPerNode = (gpus-1)/p.GPUsPerNode+1, p.GPUsPerNode
	}
	return p
}

// enter moves a job to another phase.
func (c *Cluster) enter(t *Ticket, phase model.Phase) {
	t.Phase, t.seen = phase, nil
	t.turn++
	c.stirred = true
	if c.options.Dispatcher != nil {
		c.changed = append(c.changed, t)
	}
}
