package dense

import (
	"slices"

	"dayahead/internal/slot"
	"dayahead/model"
)

// Job is a snapshot's job, with all that its cost and its fit depend on worked out.
type Job struct {
	// Nodes and GPUs are the size of the whole gang.
	Nodes, GPUs int
	// Places are the pools in which a new run may start.
	Places []Place
	// Running is nil for a waiting job.
	Running *Running
	// Mask says, by node, whether a new run may use the node. Nil allows all.
	Mask []bool
	// WideMask is Mask with the job's excluded nodes allowed. Far more jobs share it, and a lower bound may go by it.
	WideMask []bool
	// LimitSlots is the time limit, or 0 for none.
	LimitSlots  int
	Tier        int
	HasDeadline bool
	// CapDemands are the caps that the job counts against.
	CapDemands []CapDemand
	// Predecessors are the jobs that must end before this job starts, and Dependents the jobs that wait for this one.
	Predecessors, Dependents []int
	// ChainDepth is greater than that of every predecessor, so sorting by ChainDepth puts a chain in order.
	ChainDepth int
	// FirstLike is the first of the consecutive jobs that differ from this one at most in their tier, as the tasks of an array do.
	// It is the job's own index if there is none before it.
	FirstLike int

	problem *Problem
	rates
}

// Place is a pool in which a job may start a new run, with what a run there needs and costs.
type Place struct {
	// Pool is an index in Problem.Pools.
	Pool int
	// GPUsPerNode is the GPUs that the job takes up on each node.
	GPUsPerNode int
	// Demand is what it takes of each node's stocks. It is nil if the pool has none.
	Demand *Demand
	Racks  RackLimit
	// CopySlots is how long the job's data takes to reach the pool.
	CopySlots int
	// OwnWithData says that the pool is not rented, and that the job's data is there or already on its way.
	OwnWithData bool

	// firstAllowedStart is the first slot that the job's NotBefore, its predecessors and a rented pool's lead time allow.
	firstAllowedStart int
	// entryCost is due once for a run here. rentPerSlot is in currency, and budgetPerSlot is the same rent in the unit
	// of Problem.RentBudget.
	entryCost, rentPerSlot, budgetPerSlot float64
	// latePrice is the class's price of a missed deadline, if a run here is rented as a last resort, and otherwise 0.
	// Such a run is charged a share of what it saves against that price: see model.RentReluctance.
	latePrice float64
}

// RackLimit says how a gang may lie in racks.
type RackLimit struct {
	// Most is how many racks the gang may span. It is 0 only where any choice of nodes will do.
	Most int
	// Segment is at least 1. The gang's nodes in each rack must be a multiple of it.
	Segment int
}

// AnyRacks allows any choice of nodes.
var AnyRacks = RackLimit{Segment: 1}

// Running describes a running job's present run.
type Running struct {
	// Pool and Nodes are indexes in the problem. GPUsPerNode is what the job takes up on each of the nodes.
	Pool, GPUsPerNode int
	Nodes             []int32
	// Demands has what the job takes of the stocks of each of the Nodes. It is nil if the pool has none.
	Demands []*Demand
	// End is the slot after the run's last, if the job is not paused.
	End int
	// FirstPause and LatestPauseSlot are the first and last slot in which the job may be paused. A pause that would not free
	// the nodes before End is left out. LatestPauseSlot is less than FirstPause if the job cannot be paused.
	FirstPause, LatestPauseSlot int

	rentPerSlot float64
	// killedAt is the first slot in which one of the job's nodes is under a block that kills, or never.
	killedAt int
}

// Pausable reports whether the job runs and could be paused.
func (j *Job) Pausable() bool {
	return j.Running != nil && j.Running.FirstPause <= j.Running.LatestPauseSlot
}

// Movable reports whether the job has more than one choice.
func (j *Job) Movable() bool {
	if j.Running != nil {
		return j.Pausable()
	}
	return slices.ContainsFunc(j.Places, func(at Place) bool { return at.firstAllowedStart < j.problem.Horizon })
}

// MayWait reports whether the rule on tiers lets a waiting job start later than it could.
func (j *Job) MayWait() bool { return j.HasDeadline || j.Predecessors != nil }

// PausableSlots returns the slots within the horizon in which a running job keeps its nodes only if it is not paused.
// Before slot from it keeps them in any plan.
func (j *Job) PausableSlots() (from, until int) {
	until = min(j.Running.End, j.problem.Horizon)
	if !j.Pausable() {
		return until, until
	}
	return min(j.VacatesAt(j.Running.FirstPause), until), until
}

// VacatesAt returns the slot in which a running job's present nodes are free again: after the checkpoint if the job is
// paused, and at the job's end if pause is None.
func (j *Job) VacatesAt(pause int) int {
	if pause == None {
		return j.Running.End
	}
	return pause + j.problem.CheckpointSlots
}

// PlaceIn returns the index of the job's place in a pool, or None.
func (j *Job) PlaceIn(pool int) int {
	for i := range j.Places {
		if j.Places[i].Pool == pool {
			return i
		}
	}
	return None
}

func (p *Problem) addJobs(rules *model.Problem) {
	masks := masks{p, map[maskKey][]bool{}}
	p.Jobs = make([]Job, len(p.Snapshot.Jobs))
	for i := range p.Jobs {
		original, job := &p.Snapshot.Jobs[i], &p.Jobs[i]
		*job = Job{
			Nodes: original.Nodes, GPUs: original.GPUs(), LimitSlots: p.slotsOf(original.Limit),
			Tier: original.Tier, HasDeadline: !original.Deadline.IsZero(), problem: p,
		}
		job.Mask, job.WideMask = masks.of(original)
		if original.Running != nil {
			job.Running = p.running(original)
		}
		fastest := 0.0
		for k := range p.Pools {
			if pool := &p.Pools[k]; rules.Objection(original, pool.Name) == "" {
				fastest = max(fastest, pool.WorkPerSlot)
				if original.Nodes <= pool.Size && (job.Running == nil || job.Pausable()) {
					job.Places = append(job.Places, p.place(original, k, rules))
				}
			}
		}
		job.rates = p.ratesOf(original, job.Running, fastest)
	}
}

// rackLimit returns how a job's gang may lie in the racks of a pool.
func rackLimit(job *model.Job, pool *Pool, rules *model.Problem) RackLimit {
	if job.Nodes == 1 {
		return AnyRacks
	}
	limit := RackLimit{Most: rules.MostRacks(job, pool.Name), Segment: max(1, job.RackRules[pool.Name].Segment)}
	// Each rack that the gang spans has at least one of its segments.
	limit.Most = min(limit.Most, job.Nodes/limit.Segment, len(pool.Racks))
	if limit.Segment == 1 && limit.Most == min(job.Nodes, len(pool.Racks)) {
		return AnyRacks
	}
	return limit
}

// place describes a job's new run in the pool with the given index.
func (p *Problem) place(job *model.Job, index int, rules *model.Problem) Place {
	pool := &p.Pools[index]
	place := Place{
		Pool: index, GPUsPerNode: job.TakesIn(pool.Name), Racks: rackLimit(job, pool, rules), OwnWithData: pool.Rent == nil,
		firstAllowedStart: p.Grid.AtOrAfter(job.NotBefore), rentPerSlot: p.rentPerSlot(job, pool),
		budgetPerSlot: p.budgetPerSlot(job, pool),
	}
	if pool.Rent != nil {
		policy := &p.Snapshot.Policy
		place.firstAllowedStart = max(place.firstAllowedStart, p.slotsOf(pool.Rent.LeadTime))
		if policy.RentFor == model.RentForDeadlines && !job.SentToCloud {
			place.latePrice = policy.Classes[job.Class].Late
			place.entryCost = model.RentReluctance * job.Stake
		}
	}
	if job.Data == nil || p.hasData(job, pool.Site) {
		return place
	}
	if arrival := job.Data.Arriving[pool.Site.Name]; job.Running == nil && !arrival.IsZero() {
		place.CopySlots = p.Grid.AtOrAfter(arrival)
	} else if job.Data.GB > 0 {
		place.CopySlots = min(never, slot.Ceil(pool.Site.CopyHours(job.Data.GB)/p.slotHours))
		place.entryCost += job.Data.GB * pool.Site.Copy.CostPerGB
		place.OwnWithData = false
	}
	return place
}

// hasData reports whether a job can start at a site without a copy. A running job's checkpoint is only at its present
// site.
func (p *Problem) hasData(job *model.Job, site *model.Site) bool {
	if job.Running != nil {
		return p.Pools[p.PoolIndex[job.Running.Pool]].Site == site
	}
	return slices.Contains(job.Data.Sites, site.Name)
}

func (p *Problem) rentPerSlot(job *model.Job, pool *Pool) float64 {
	if pool.Rent == nil {
		return 0
	}
	return pool.Rent.PerGPUHour * p.slotHours * float64(job.Nodes*job.TakesIn(pool.Name))
}

// running describes the present run of a job that has one.
func (p *Problem) running(job *model.Job) *Running {
	index := p.PoolIndex[job.Running.Pool]
	pool := &p.Pools[index]
	run := &Running{
		Pool: index, GPUsPerNode: job.TakesIn(pool.Name), End: max(1, slot.Ceil(job.Work.Hours()/pool.WorkPerSlot)),
		LatestPauseSlot: None, rentPerSlot: p.rentPerSlot(job, pool), killedAt: never,
	}
	for _, name := range job.Running.Nodes {
		node := p.NodeIndex[name]
		run.Nodes = append(run.Nodes, int32(node))
		for _, b := range p.Nodes[node].Blocks {
			if b.Kills {
				run.killedAt = min(run.killedAt, b.From)
			}
		}
	}
	if job.Checkpoint && job.GPUs() <= p.PauseBudget {
		run.FirstPause = p.Grid.AtOrAfter(job.ProtectedUntil())
		run.LatestPauseSlot = min(p.slotsOf(p.Snapshot.Policy.Pause.Window), p.Horizon-1, run.End-1-p.CheckpointSlots)
	}
	return run
}
