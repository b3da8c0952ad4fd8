package dense

import (
	"cmp"
	"slices"

	"dayahead/model"
)

// Cap is a limit on the GPUs, or on the number, of some jobs that run at once. A snapshot's cap that limits both
// becomes two of these.
type Cap struct {
	Name  string
	Limit int
	// Jobs are the jobs that count against the cap.
	Jobs []int
	// Blocked is how much of the cap the blocks take, by slot.
	Blocked []int
}

// CapDemand is how much of one cap a job takes while it runs. Cap is an index in Problem.Caps.
type CapDemand struct{ Cap, Amount int }

// CapUse returns how much of a cap the blocks and the jobs take, by slot. It does not count the job with the index
// leftOut, which may be None. planned gives a job's choice, and the slot after its new run.
func (p *Problem) CapUse(index, leftOut int, planned func(job int) (c Choice, end int)) []int {
	used := slices.Clone(p.Caps[index].Blocked)
	for _, j := range p.Caps[index].Jobs {
		if j == leftOut {
			continue
		}
		job := &p.Jobs[j]
		take := func(from, until int) {
			amount := job.CapAmount(index)
			for slot := from; slot < min(until, p.Horizon); slot++ {
				used[slot] += amount
			}
		}
		c, end := planned(j)
		if job.Running != nil {
			take(0, job.VacatesAt(c.Pause))
		}
		if c.Start != None {
			take(c.Start, end)
		}
	}
	return used
}

// CapAmount returns how much the job takes of the cap with the given index, which must be one of its caps.
func (j *Job) CapAmount(index int) int {
	return j.CapDemands[slices.IndexFunc(j.CapDemands, func(d CapDemand) bool { return d.Cap == index })].Amount
}

// addCaps adds the snapshot's caps, in the order in which the jobs name them.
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

// addCap adds a cap's limit on GPUs or on jobs. It skips a limit that cannot bind: one that is nil, or that has no
// blocks and holds all its jobs at once. amount says how much of the limit a job or a block of so many GPUs takes.
func (p *Problem) addCap(name string, limit *int, jobs []int, blocks []*model.Block, amount func(gpus int) int) {
	total := 0
	for _, j := range jobs {
		total += amount(p.Jobs[j].GPUs)
	}
	if limit == nil || total <= *limit && blocks == nil {
		return
	}
	for _, j := range jobs {
		p.Jobs[j].CapDemands = append(p.Jobs[j].CapDemands, CapDemand{len(p.Caps), amount(p.Jobs[j].GPUs)})
	}
	blocked := make([]int, p.Horizon)
	for _, b := range blocks {
		gpus := 0
		for _, node := range b.Nodes {
			// A block whose GPUs is 0 takes whole nodes.
			gpus += cmp.Or(b.GPUs, p.Pools[p.Nodes[p.NodeIndex[node]].Pool].GPUsPerNode)
		}
		from, until := p.slotsBetween(b.From, b.Until)
		for slot := from; slot < min(until, p.Horizon); slot++ {
			blocked[slot] += amount(gpus)
		}
	}
	p.Caps = append(p.Caps, Cap{name, *limit, jobs, blocked})
}
