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
	for r, rack := range c.pool.Racks {
		for _, name := range rack.Nodes {
			if !l.MayUse(c.job, name) {
				continue
			}
			row, n := l.usedOn(name), l.nodes[name]
			if !slices.ContainsFunc(row[from:before], func(used int32) bool { return used <= maxUsed }) {
				continue
			}
			shortages := l.shortages(c.job, name)
			isShort := func(s shortage) bool { return s.from <= c.start && c.start < s.until }
			// Going backwards in time, nextFull is the next slot in which the node has no room.
			nextFull := before + length
			for c.start = min(l.horizon, before+length) - 1; c.start >= from; c.start-- {
				if row[c.start] > maxUsed || slices.ContainsFunc(shortages, isShort) {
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
		// racks has the number of fitting nodes of each rack. The gang takes the fullest racks, as many as it may span.
		slices.Sort(racks)
		nodes := 0
		for _, n := range racks[max(0, len(racks)-c.pool.maxRacks(c.job)):] {
			nodes += c.job.RackRules[c.pool.Name].Usable(n)
		}
		c.start = start
		// The run is not in the load, so it counts as 1 extra job in its caps.
		if nodes >= c.job.Nodes && l.exceededCap(c, 1) == "" {
			return start
		}
	}
	return none
}
