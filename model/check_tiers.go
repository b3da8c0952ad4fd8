package model

import (
	"cmp"
	"maps"
	"slices"

	"github.com/bits-and-blooms/bitset"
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
	l := tierLoad{load: p.newLoad(), vacancies: map[*indexedPool]map[int]vacancies{}}
	l.addRunning()
	added := 0
	for _, c := range upper {
		for ; added < len(upper) && upper[added].job.Tier >= c.job.Tier; added++ {
			l.addRun(upper[added])
			l.updateVacancies(upper[added])
		}
		if !c.job.Deadline.IsZero() || len(c.job.After) > 0 {
			continue
		}
		if earlier, ok := l.earlierRun(c); ok {
			found.add("job "+c.job.ID, "is above the lowest tier, so it may not wait: it could start at %s in pool %s",
				p.formatSlot(earlier.start), earlier.pool.Name)
		}
	}
}

// earlierRun looks for a run of a waiting job that fits in the load and starts before the planned run.
func (l tierLoad) earlierRun(planned choice) (choice, bool) {
	before := planned.start
	if before == none {
		before = l.horizon
	}
	for _, pool := range l.pools {
		if pool.Rent != nil || l.copiedGB(planned.job, pool) > 0 || l.objection(planned.job, pool) != "" {
			continue
		}
		c := choice{job: planned.job, pause: none, pool: pool}
		vacant := l.vacanciesOf(pool, c.job.TakesIn(pool.Name))
		// The job's own run is not in its way, so its GPUs are taken out of the load meanwhile.
		l.countGPUs(planned, -1)
		c.start = l.firstFit(c, vacant, before)
		l.countGPUs(planned, 1)
		if c.start != none {
			return c, true
		}
	}
	return choice{}, false
}

// firstFit returns the first start before a given slot at which a gang fits in the pool of c, or none.
// vacant is for the GPUs that the gang takes of a node.
func (l load) firstFit(c choice, vacant vacancies, before int) int {
	// A run that starts in slot 0 ends at its length. Below, c.start serves as the start that is being tried.
	c.start = 0
	length := l.runEnd(c)
	caps := l.capsOf(c.job)
	candidates := bitset.New(uint(len(c.pool.nodes)))
	// shortages has those of the nodes that have been looked at.
	shortages := map[*node][]shortage{}
	for c.start = l.earliestStart(c); c.start < before; c.start++ {
		_, inTheWay := exceededCap(caps, c.start, c.start+length, capUse{gpus: c.job.GPUs(), jobs: 1})
		if inTheWay == none {
			// From slot before on, the vacancies still count the job's own run, so they are not asked about those slots.
			inTheWay = vacant.throughout(c.start, min(c.start+length, before), c.job.Nodes, candidates)
		}
		if inTheWay != none {
			c.start = inTheWay // Every start up to that slot would run into it too.
			continue
		}
		if c.pool.holdsGang(c.job, l.fittingByRack(c, candidates, shortages)) {
			return c.start
		}
	}
	return none
}

// fittingByRack counts, by rack, those of the candidate nodes that a new run could have. It adds to shortages.
func (l load) fittingByRack(c choice, candidates *bitset.BitSet, shortages map[*node][]shortage) map[int]int {
	end := min(l.runEnd(c), l.horizon)
	maxUsed := int32(c.pool.GPUsPerNode - c.job.TakesIn(c.pool.Name))
	meetsRun := func(s shortage) bool { return max(s.from, c.start) < min(s.until, end) }
	fitting := map[int]int{}
	for i := range candidates.EachSet() {
		n := &c.pool.nodes[i]
		if l.blockObjection(c, n) != "" || slices.Max(l.usedOn(n.name)[c.start:end]) > maxUsed || !l.MayUse(c.job, n.name) {
			continue
		}
		if _, known := shortages[n]; !known {
			shortages[n] = l.shortages(c.job, n.name)
		}
		if !slices.ContainsFunc(shortages[n], meetsRun) {
			fitting[n.rack]++
		}
	}
	return fitting
}

// holdsGang reports whether a job fits on so many nodes of each rack. It takes the fullest racks, as many as it may span.
func (at *indexedPool) holdsGang(job *Job, nodesByRack map[int]int) bool {
	counts := slices.Sorted(maps.Values(nodesByRack))
	nodes := 0
	for _, n := range counts[max(0, len(counts)-at.maxRacks(job)):] {
		nodes += job.RackRules[at.Name].Usable(n)
	}
	return nodes >= job.Nodes
}
