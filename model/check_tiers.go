package model

import (
	"cmp"
	"slices"
)

// checkTiers checks the rule that no job waits for a job of a lower tier.
//
// It lets every running job run on, and adds the waiting jobs' runs tier by tier from the top. A job above the lowest
// tier must then have no earlier start in any pool that is not rented and has the job's data. A job with a deadline may
// wait, since an early start on slow GPUs could make it late. So may a job that waits for another to end.
func (p *Problem) checkTiers(choices []choice, found *faults) {
	var upper []choice
	for _, c := range choices {
		if c.job.Running == nil && c.job.Tier > p.lowestTier && c.job.Booked == nil {
			upper = append(upper, c)
		}
	}
	if len(upper) == 0 {
		return
	}
	slices.SortStableFunc(upper, func(a, b choice) int { return cmp.Compare(b.job.Tier, a.job.Tier) })
	l := p.newLoad()
	l.addRunning()
	added := 0
	for _, c := range upper {
		for ; added < len(upper) && upper[added].job.Tier >= c.job.Tier; added++ {
			l.addRun(upper[added])
		}
		if !c.job.Deadline.IsZero() || len(c.job.After) > 0 {
			continue
		}
		// Take the job's own GPUs out of the load while looking for an earlier run, and then put them back.
		l.countGPUs(c, -1)
		if earlier, ok := l.earlierRun(c); ok {
			found.add("job "+c.job.ID, "is above the lowest tier, so it may not wait: it could start at %s in pool %s",
				p.formatSlot(earlier.start), earlier.pool.Name)
		}
		l.countGPUs(c, 1)
	}
}

// earlierRun looks for a run of a waiting job that fits in the load and starts before the planned run.
func (l load) earlierRun(planned choice) (choice, bool) {
	before := planned.start
	if before == none {
		before = l.horizon
	}
	for _, pool := range l.pools {
		if pool.Rent != nil || l.copiedGB(planned.job, pool) > 0 || l.objection(planned.job, pool) != "" {
			continue
		}
		c := choice{job: planned.job, pause: none, pool: pool}
		c.start = l.firstFit(c, l.earliestStart(c), before)
		if c.start != none {
			return c, true
		}
	}
	return choice{}, false
}

// firstFit returns the first start, from slot from up to slot before, at which a gang fits in the pool of c, or none.
func (l load) firstFit(c choice, from, before int) int {
	if from >= before {
		return none
	}
	// A run that starts in slot 0 ends at its length. Below, c.start serves as the start that is being tried.
	c.start = 0
	length := l.runEnd(c)
	// maxUsed is the most GPUs of a node that may be in use if the run is to fit.
	maxUsed := int32(c.pool.GPUsPerNode - c.job.TakesIn(c.pool.Name))
	// fitting counts, by start and rack, the nodes that the run could have.
	fitting := make([][]int, before)
	// isShort marks, for one node at a time, the slots of its shortages.
	isShort := make([]bool, min(l.horizon, before+length))
	for r, rack := range c.pool.Racks {
		for _, name := range rack.Nodes {
			if !l.MayUse(c.job, name) {
				continue
			}
			row, n := l.usedOn(name), l.nodes[name]
			if !slices.ContainsFunc(row[from:before], func(used int32) bool { return used <= maxUsed }) {
				continue
			}
			markSlots(isShort, l.shortages(c.job, name))
			// Going backwards in time, nextFull is the next slot in which the node has no room.
			nextFull := before + length
			for c.start = len(isShort) - 1; c.start >= from; c.start-- {
				if row[c.start] > maxUsed || isShort[c.start] {
					nextFull = c.start
				} else if c.start < before && c.start+length <= nextFull && l.blockObjection(c, n) == "" {
					if fitting[c.start] == nil {
						fitting[c.start] = make([]int, len(c.pool.Racks))
					}
					fitting[c.start][r]++
				}
			}
		}
	}
	for start, racks := range fitting {
		c.start = start
		// The run is not in the load, so it counts as 1 extra job in its caps.
		if c.pool.holdsGang(c.job, racks) && l.exceededCap(c, 1) == "" {
			return start
		}
	}
	return none
}

// holdsGang reports whether a job fits on so many nodes of each rack. It takes the fullest racks, as many as it may span.
// holdsGang sorts nodesByRack.
func (at *indexedPool) holdsGang(job *Job, nodesByRack []int) bool {
	slices.Sort(nodesByRack)
	nodes := 0
	for _, n := range nodesByRack[max(0, len(nodesByRack)-at.maxRacks(job)):] {
		nodes += job.RackRules[at.Name].Usable(n)
	}
	return nodes >= job.Nodes
}

// markSlots sets the slots that lie in one of the shortages, and clears the others.
func markSlots(slots []bool, shortages []shortage) {
	clear(slots)
	for _, s := range shortages {
		for t := s.from; t < min(s.until, len(slots)); t++ {
			slots[t] = true
		}
	}
}
