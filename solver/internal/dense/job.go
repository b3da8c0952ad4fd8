package dense

import (
	"slices"

	"dayahead/model"
)

// Job is a job with all that its cost and fit depend on worked out.
type Job struct {
	Nodes, GPUs int
	// Places are the pools in which it may start.
	Places []Place
	// Held is nil for a waiting job.
	Held *Held
	// Mask says by node whether a new run may use it. Nil allows all.
	Mask []bool
	// Limit is the time limit in slots, or 0.
	Limit       int
	Tier        int
	HasDeadline bool
	Claims      []Claim
	// After are the jobs that it waits for, and Before those that wait for it. Depth is more than that of any of the former.
	After, Before []int
	Depth         int

	problem *Problem
	rates
}

// Place is a pool in which a job may start.
type Place struct {
	Pool int
	// Takes is the GPUs that the job takes up on each node.
	Takes int
	// MaxRacks is 0 where racks do not bind.
	MaxRacks int
	// Copy is the slots that its data takes to get there.
	Copy int
	// Home says that the pool is the site's own, and needs no copy but one under way.
	Home bool

	// release is the first slot that the job and the offer allow.
	release int
	// entryCost is due once for a run here.
	entryCost, rentPerSlot, budgetPerSlot float64
	// late is what the reluctance to rent goes by, or 0.
	late float64
}

// Held is what a running job has now.
type Held struct {
	Pool, Takes int
	Nodes       []int32
	// Full is the slots until it ends, if it runs on.
	Full int
	// It may pause from FirstPause to LastPause. A pause that would free nothing is not offered.
	FirstPause, LastPause int

	rentPerSlot float64
	// killedAt is the first slot in which one of its nodes is under a block that kills.
	killedAt int
}

// Pausable reports whether the job runs and could be paused.
func (j *Job) Pausable() bool { return j.Held != nil && j.Held.FirstPause <= j.Held.LastPause }

// Movable reports whether the job has more than one choice.
func (j *Job) Movable() bool { return j.Pausable() || j.Held == nil && len(j.Places) > 0 }

// HeldUntil returns the slot in which a running job's present nodes are free again.
func (j *Job) HeldUntil(pause int) int {
	if pause == None {
		return j.Held.Full
	}
	return pause + j.problem.Checkpoint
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
	masks := p.newMasks()
	fewest := p.fewestRacks()
	p.Jobs = make([]Job, len(p.Snapshot.Jobs))
	for i := range p.Jobs {
		from, job := &p.Snapshot.Jobs[i], &p.Jobs[i]
		*job = Job{
			Nodes: from.Nodes, GPUs: from.GPUs(), Mask: masks.of(from), Limit: p.slotsOf(from.Limit), Tier: from.Tier,
			HasDeadline: !from.Deadline.IsZero(), problem: p,
		}
		if from.Running != nil {
			job.Held = p.held(from)
		}
		fastest := 0.0
		for k := range p.Pools {
			if pool := &p.Pools[k]; rules.Objection(from, pool.Name) == "" {
				fastest = max(fastest, pool.Speed)
				if from.Nodes <= pool.Size && (job.Held == nil || job.Pausable()) {
					job.Places = append(job.Places, p.place(from, k, fewest[k][from.Nodes-1]))
				}
			}
		}
		job.rates = p.ratesOf(from, job.Held, fastest)
	}
}

// fewestRacks returns, by pool and gang size less one, the fewest racks that could hold the gang.
func (p *Problem) fewestRacks() [][]int {
	fewest := make([][]int, len(p.Pools))
	for k := range p.Pools {
		var sizes []int
		for _, r := range p.Pools[k].Racks {
			sizes = append(sizes, p.Racks[r].End-p.Racks[r].First)
		}
		slices.Sort(sizes)
		for i, size := range slices.Backward(sizes) {
			fewest[k] = append(fewest[k], slices.Repeat([]int{len(sizes) - i}, size)...)
		}
	}
	return fewest
}

func (p *Problem) place(job *model.Job, index, fewestRacks int) Place {
	pool := &p.Pools[index]
	place := Place{
		Pool: index, Takes: job.TakesIn(pool.Name), MaxRacks: job.MaxRacks, Home: pool.Rent == nil,
		release: p.slotAt(job.NotBefore), rentPerSlot: p.rentPerSlot(job, pool), budgetPerSlot: p.budgetPerSlot(job, pool),
	}
	if place.MaxRacks == 0 {
		place.MaxRacks = fewestRacks
	}
	if place.MaxRacks >= min(job.Nodes, len(pool.Racks)) {
		place.MaxRacks = 0
	}
	if policy := &p.Snapshot.Policy; pool.Rent != nil {
		place.release = max(place.release, p.slotsOf(pool.Rent.LeadTime))
		if policy.RentFor == model.RentForDeadlines && !job.SentToCloud {
			place.late, place.entryCost = policy.Classes[job.Class].Late, model.RentReluctance*job.Stake
		}
	}
	if job.Data == nil || p.hasData(job, pool.Site) {
		return place
	}
	if arrival := job.Data.Arriving[pool.Site.Name]; job.Running == nil && !arrival.IsZero() {
		place.Copy = p.slotAt(arrival)
	} else if job.Data.GB > 0 {
		place.Copy = min(never, ceil(job.Data.GB/pool.Site.Copy.GBPerHour/p.slotHours))
		place.entryCost += job.Data.GB * pool.Site.Copy.CostPerGB
		place.Home = false
	}
	return place
}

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

func (p *Problem) held(job *model.Job) *Held {
	index := p.PoolIndex[job.Running.Pool]
	pool := &p.Pools[index]
	h := &Held{
		Pool: index, Takes: job.TakesIn(pool.Name), Full: max(1, ceil(job.Work.Hours()/pool.Speed)),
		LastPause: None, rentPerSlot: p.rentPerSlot(job, pool), killedAt: never,
	}
	for _, name := range job.Running.Nodes {
		node := p.NodeIndex[name]
		h.Nodes = append(h.Nodes, int32(node))
		for _, b := range p.Nodes[node].Blocks {
			if b.Kills {
				h.killedAt = min(h.killedAt, b.From)
			}
		}
	}
	if job.Checkpoint && job.GPUs() <= p.PauseBudget {
		h.FirstPause = p.slotAt(job.ProtectedUntil())
		h.LastPause = min(p.slotsOf(p.Snapshot.Policy.Pause.Window), p.Horizon-1, h.Full-1-p.Checkpoint)
	}
	return h
}
