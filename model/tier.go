package model

import (
	"cmp"
	"slices"
)

// checkTiers holds the plan to the rule that no job waits for a lower tier.
//
// It lets every running job run on, and adds the waiting jobs' runs tier by tier from the top. A job
// above the lowest tier must then have no earlier start in any own pool that holds its data.
// A job with a deadline is free to wait, since an early start on slow GPUs could make it late,
// and so is one that comes after another.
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
			l.addRun(upper[added], 1)
		}
		if !c.job.Deadline.IsZero() || len(c.job.After) > 0 {
			continue
		}
		l.addRun(c, -1)
		if sooner, ok := l.soonerRun(c); ok {
			found.add("job "+c.job.ID, "is above the lowest tier, so it may not wait: it could start at %s in pool %s",
				p.timeOf(sooner.start), sooner.pool.Name)
		}
		l.addRun(c, 1)
	}
}

// soonerRun looks for a run of a waiting job that starts before its planned one.
func (l load) soonerRun(planned choice) (choice, bool) {
	before := planned.start
	if before == none {
		before = l.horizon
	}
	for _, at := range l.pools {
		if at.Rent != nil || l.copiedGB(planned.job, at) > 0 || l.objection(planned.job, at) != "" {
			continue
		}
		c := choice{job: planned.job, pause: none, pool: at}
		if c.start = l.firstFit(c, l.earliest(c), before); c.start != none {
			return c, true
		}
	}
	return choice{}, false
}

// firstFit returns the first start in [from, before) at which the gang fits in its pool, or none.
func (l load) firstFit(c choice, from, before int) int {
	if from >= before {
		return none
	}
	c.start = 0
	length, room := l.end(c), int32(c.pool.GPUsPerNode-c.job.TakesIn(c.pool.Name))
	// fitting counts, by start and rack, the nodes that the run could have.
	fitting := make([][]int, before)
	for r, rack := range c.pool.Racks {
		for _, name := range rack.Nodes {
			if !l.MayUse(c.job, name) {
				continue
			}
			row, n := l.of(name), l.nodes[name]
			nextFull := before + length
			for c.start = min(l.horizon, before+length) - 1; c.start >= from; c.start-- {
				if row[c.start] > room {
					nextFull = c.start
				} else if c.start < before && c.start+length <= nextFull && l.fenced(c, n) == "" {
					if fitting[c.start] == nil {
						fitting[c.start] = make([]int, len(c.pool.Racks))
					}
					fitting[c.start][r]++
				}
			}
		}
	}
	for start, racks := range fitting {
		slices.Sort(racks)
		nodes := 0
		for _, n := range racks[max(0, len(racks)-c.pool.maxRacks(c.job)):] {
			nodes += n
		}
		if c.start = start; nodes >= c.job.Nodes && l.exceededCap(c, 1) == "" {
			return start
		}
	}
	return none
}
