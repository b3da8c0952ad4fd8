package prices

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// propagate narrows the domains of the other gangs by the GPUs that the jobs of some branching decisions are sure to
// take, their compulsory parts. A domain is the set of choices that are open to a job. Constraint programming calls
// this timetable propagation.
//
// For example, if a 48-GPU job must run in a pool of 64 at noon, no 32-GPU gang can run there at noon. Prices alone
// would let half of that gang into the 16 GPUs that are left.
func (d *Dual) propagate(decisions []decision) {
	if len(decisions) == 0 {
		return
	}
	p, rowLength := d.problem, d.problem.Horizon+1
	// The supply has a row for each pool, with an entry for each slot and one for the end of the horizon.
	// A segment's from and until are indexes into it.
	// left is the supply less the compulsory parts, and counted marks the jobs whose part has been taken from it.
	left := slices.Clone(d.supply)
	counted := map[int]bool{}
	// scarcest is, by pool, the least that is left in a slot that has lost any GPUs.
	scarcest := map[int]float64{}
	for _, dec := range decisions {
		if counted[dec.job] {
			continue
		}
		pool, s := d.compulsoryPart(dec.job)
		for i := s.from; i < s.until; i++ {
			left[i] -= s.gpus
			if least, ok := scarcest[pool]; !ok || left[i] < least {
				scarcest[pool] = left[i]
			}
			counted[dec.job] = true
		}
	}
	for _, j := range d.movable {
		job, dom := &p.Jobs[j], &d.domains[j]
		if counted[j] || job.Nodes <= 1 || d.likeJobs[j] > 1 {
			continue
		}
		cloned := false
		for k := range job.Places {
			place := &job.Places[k]
			gpus := float64(job.Nodes * place.GPUsPerNode)
			if least, ok := scarcest[place.Pool]; !ok || least >= gpus {
				continue
			}
			// Domains share their slices, so the first change needs a copy.
			if !cloned {
				dom.starts = slices.Clone(dom.starts)
				cloned = true
			}
			dom.starts[k] = cutAtShortages(dom.starts[k], left[place.Pool*rowLength:][:p.Horizon], gpus)
		}
	}
}

// compulsoryPart returns the GPUs that a job takes whichever choice of its domain it picks: from its latest start to
// its earliest end. The segment is empty unless the job must have a new run, and only one place is open to it.
// A place is one pool as that job may use it.
func (d *Dual) compulsoryPart(j int) (pool int, s segment) {
	job, dom := &d.problem.Jobs[j], &d.domains[j]
	place := dense.None
	for k, starts := range dom.starts {
		if len(starts) > 0 {
			if place != dense.None {
				return 0, s
			}
			place = k
		}
	}
	if place == dense.None || dom.allowsNoChange || dom.allowsPauseOnly && job.Pausable() {
		return 0, s
	}
	// The latest pause that is allowed leaves the least work, and so the shortest run. A mode has the run's length for a pause and a place.
	pause := dense.None
	if job.Pausable() {
		pause = job.Running.LatestPauseSlot
	}
	starts, at := dom.starts[place], &job.Places[place]
	latestStart := starts[len(starts)-1].last
	earliestEnd := min(starts[0].first+job.Mode(pause, place).Length, d.problem.Horizon)
	offset := at.Pool * (d.problem.Horizon + 1)
	return at.Pool, segment{from: int32(offset + latestStart), until: int32(offset + earliestEnd), gpus: float64(job.Nodes * at.GPUsPerNode)}
}

// cutAtShortages splits ranges of starts so that no run covers a slot in which fewer than gpus are left.
// A range has the slot by which its runs must end. So each part gets the next shortage as its end, and the runs that are
// too long for that are ruled out when the range is priced. appendRange drops a part without starts.
func cutAtShortages(starts []startRange, left []float64, gpus float64) []startRange {
	var kept []startRange
	for _, r := range starts {
		for first := r.first; first <= r.last; first++ {
			end := first
			for end < r.end && left[end] >= gpus {
				end++
			}
			kept = appendRange(kept, first, min(r.last, end-1), end)
			first = end
		}
	}
	return kept
}
