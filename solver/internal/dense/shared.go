package dense

import (
	"cmp"
	"math"
	"slices"

	"dayahead/model"
)

// Cap is a limit on the GPUs, or the number, of some jobs that run at once.
type Cap struct {
	Name string
	Most int
	Jobs []int
	// Blocked is what blocks take of it, by slot.
	Blocked []int
}

// Claim is a job's part of a cap while it runs.
type Claim struct{ Cap, Amount int }

// CapUse returns what blocks and all jobs but one, which may be None, have of a cap in a slot. planned gives a job's choice,
// and the slot after its new run.
func (p *Problem) CapUse(index, without, slot int, planned func(job int) (c Choice, end int)) (used int) {
	used = p.Caps[index].Blocked[slot]
	for _, j := range p.Caps[index].Jobs {
		if j == without {
			continue
		}
		job := &p.Jobs[j]
		if c, end := planned(j); job.Held != nil && slot < job.HeldUntil(c.Pause) || c.Start != None && c.Start <= slot && slot < end {
			used += job.Claims[slices.IndexFunc(job.Claims, func(c Claim) bool { return c.Cap == index })].Amount
		}
	}
	return used
}

// Unlimited stands for an absent budget.
const Unlimited = math.MaxInt64 / 4

// rentUnit is the share of the rent budget that is counted as 1, so that sums do not drift.
const rentUnit = 1e-12

// Shared reports whether any rule but capacity binds jobs together.
func (p *Problem) Shared() bool {
	return len(p.Caps) > 0 || p.Chained || p.RentBudget != Unlimited || p.PauseBudget != Unlimited
}

// RentOf returns what a run of a job takes of RentBudget.
func (j *Job) RentOf(place, length int) int {
	rent := j.Places[place].budgetPerSlot * float64(max(length, j.Limit))
	return int(min(rent, 2/rentUnit))
}

func (p *Problem) addBudget() {
	budget := p.Snapshot.Budget
	p.RentBudget, p.PauseBudget = Unlimited, Unlimited
	if budget.Rent != nil {
		p.RentBudget = int(1 / rentUnit)
	}
	if budget.PausedGPUs != nil {
		p.PauseBudget = *budget.PausedGPUs
	}
}

func (p *Problem) budgetPerSlot(job *model.Job, pool *Pool) float64 {
	budget, rent := p.Snapshot.Budget.Rent, p.rentPerSlot(job, pool)
	if budget == nil || rent == 0 || job.SentToCloud {
		return 0
	}
	return rent / *budget / rentUnit
}

// addCaps leaves out a cap that all its jobs together cannot exceed.
func (p *Problem) addCaps() {
	var names []string
	members := map[string][]int{}
	for j := range p.Snapshot.Jobs {
		for _, name := range p.Snapshot.Jobs[j].Caps {
			if members[name] == nil {
				names = append(names, name)
			}
			members[name] = append(members[name], j)
		}
	}
	blocks := map[string][]*model.Block{}
	for i := range p.Snapshot.Blocks {
		for _, name := range p.Snapshot.Blocks[i].Caps {
			blocks[name] = append(blocks[name], &p.Snapshot.Blocks[i])
		}
	}
	for _, name := range names {
		p.addCap(name, p.Snapshot.Caps[name].GPUs, members[name], blocks[name], func(gpus int) int { return gpus })
		p.addCap(name, p.Snapshot.Caps[name].Jobs, members[name], blocks[name], func(int) int { return 1 })
	}
}

// addCap adds one limit of a cap. amount says what a job or a block of so many GPUs takes of it.
func (p *Problem) addCap(name string, most *int, jobs []int, blocks []*model.Block, amount func(gpus int) int) {
	total := 0
	for _, j := range jobs {
		total += amount(p.Jobs[j].GPUs)
	}
	if most == nil || total <= *most && blocks == nil {
		return
	}
	for _, j := range jobs {
		p.Jobs[j].Claims = append(p.Jobs[j].Claims, Claim{len(p.Caps), amount(p.Jobs[j].GPUs)})
	}
	blocked := make([]int, p.Horizon)
	for _, b := range blocks {
		gpus := 0
		for _, node := range b.Nodes {
			gpus += cmp.Or(b.GPUs, p.Pools[p.Nodes[p.NodeIndex[node]].Pool].GPUsPerNode)
		}
		for slot := max(0, floor(p.Offset(b.From))); slot < min(ceil(p.Offset(b.Until)), p.Horizon); slot++ {
			blocked[slot] += amount(gpus)
		}
	}
	p.Caps = append(p.Caps, Cap{name, *most, jobs, blocked})
}

// addChains links the jobs, and gives each its depth. Jobs that wait for each other in a circle never
// start, so their depth does not matter.
func (p *Problem) addChains() {
	var index map[string]int
	for j := range p.Jobs {
		for _, id := range p.Snapshot.Jobs[j].After {
			if index == nil {
				index = make(map[string]int, len(p.Jobs))
				for k := range p.Jobs {
					index[p.Snapshot.Jobs[k].ID] = k
				}
			}
			before := index[id]
			p.Jobs[j].After, p.Jobs[before].Before = append(p.Jobs[j].After, before), append(p.Jobs[before].Before, j)
		}
	}
	if p.Chained = index != nil; !p.Chained {
		return
	}
	var ready []int
	open := make([]int, len(p.Jobs))
	for j := range p.Jobs {
		if open[j] = len(p.Jobs[j].After); open[j] == 0 {
			ready = append(ready, j)
		}
	}
	for i := 0; i < len(ready); i++ {
		job := &p.Jobs[ready[i]]
		for _, next := range job.Before {
			p.Jobs[next].Depth = max(p.Jobs[next].Depth, job.Depth+1)
			if open[next]--; open[next] == 0 {
				ready = append(ready, next)
			}
		}
	}
}
