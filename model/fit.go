package model

import (
	"fmt"
	"slices"
)

// Objection says why one of the snapshot's jobs may never start in a pool, whatever is free.
// It returns "" if the job may.
func (p *Problem) Objection(job *Job, pool string) string {
	at, ok := p.poolByName[pool]
	if !ok {
		return fmt.Sprintf("there is no pool %q", pool)
	}
	return p.objection(job, at)
}

// objection is Objection for a pool that has been looked up.
func (p *Problem) objection(job *Job, at *indexedPool) string {
	// The rules on who may rent apply only if Dayahead, and not the owner, sends the job to rented nodes.
	ourRent := at.Rent != nil && !job.SentToCloud
	switch {
	case job.Sites != nil && !slices.Contains(job.Sites, at.site.Name):
		return "the site is not allowed"
	case job.GPUTypes != nil && !slices.Contains(job.GPUTypes, at.Pool.GPUType):
		return "the GPU type is not allowed"
	case job.NodeSet != "" && !p.sets[job.NodeSet].pools[at]:
		return "none of the nodes is allowed"
	case job.TakesIn(at.Name) > at.GPUsPerNode:
		return "the nodes have too few GPUs"
	case at.mostResources.Lacks(job.Needs) != "":
		return "the nodes are short of " + ResourceWord(at.mostResources.Lacks(job.Needs))
	case job.GPUMemoryGB > at.MemoryGB:
		return "the GPUs have too little memory"
	case ourRent && !p.snapshot.Policy.Classes[job.Class].MayRent:
		return "its class may not rent"
	case ourRent && p.snapshot.Policy.RentFor == RentForDeadlines && job.Deadline.IsZero():
		return "rent is only for deadlines"
	case ourRent && at.Rent.Spot && !job.Checkpoint:
		return "spot needs checkpoints"
	case job.Limit > 0 && p.ceilSlots(job.Work.Hours()/at.Speed) > p.ceilSlots(job.Limit.Hours()):
		return "it would run past its time limit"
	}
	return p.capObjection(job)
}

// maxRacks returns how many racks of a pool the job may span.
func (at *indexedPool) maxRacks(job *Job) int {
	rule := job.RackRules[at.Name]
	racks := job.MaxRacks
	if racks == 0 {
		racks = at.fewestRacks(job.Nodes, rule)
	}
	if rule.MaxRacks > 0 {
		return min(racks, rule.MaxRacks)
	}
	return racks
}

// fewestRacks returns the fewest racks that could hold a gang of so many nodes.
func (at *indexedPool) fewestRacks(nodes int, rule RackRule) int {
	racks, held := 1, 0
	for _, size := range at.rackSizes { // The largest come first.
		held += rule.Usable(size)
		if held < nodes {
			racks++
		}
	}
	return racks
}

// MayUse reports whether the job's node set holds a node, the job does not exclude it, and no headroom keeps the job off it.
func (p *Problem) MayUse(job *Job, node string) bool {
	inSet := job.NodeSet == "" || p.sets[job.NodeSet].nodes[node]
	return inSet && !p.excludes(job, node) && !p.keptOffByHeadroom(job, node)
}

func (p *Problem) excludes(job *Job, node string) bool {
	return job.Excluded != "" && p.sets[job.Excluded].nodes[node]
}

// keptOffByHeadroom reports whether a node is kept for short jobs, and the job is not one of them.
func (p *Problem) keptOffByHeadroom(job *Job, node string) bool {
	return p.headroom[node] && !p.snapshot.Headroom.Admits(job)
}

// MostRacks returns how many racks of one of the snapshot's pools a job may span.
func (p *Problem) MostRacks(job *Job, pool string) int { return p.poolByName[pool].maxRacks(job) }
