package booking

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/model"
)

// Fill starts waiting jobs now on GPUs that would stand idle until a booked gang needs them.
//
// The scheduler's own backfill starts only jobs whose time limit ends before the gang starts. Fill adds longer jobs
// that can be paused, and books each with its stop. protection is how long any run is safe from pauses after its start.
// The nodes of an early booking are not filled, since its gang might not be allowed to have those jobs paused again.
func (b *Board) Fill(protection model.Duration) {
	isEarly := func(run span) bool { return run.gang.Booked.Early }
	for _, p := range b.pools {
		idle := nodesWhere(p.nodes, func(n *node) bool {
			return n.gangRuns != nil && n.freeGPUs() > 0 && !slices.ContainsFunc(n.gangRuns, isEarly)
		})
		if len(idle) == 0 {
			continue
		}
		for _, j := range b.fillCandidates(p) {
			// The bookings of this loop may have used up one of the job's caps.
			if b.mayBook(j, p) {
				b.fillWith(j, p, idle, protection)
			}
		}
	}
}

// fillCandidates returns the waiting jobs that could start in a pool now and be paused later.
// Those that take most of a node come first, since smaller ones fit into what is left.
func (b *Board) fillCandidates(p *pool) (jobs []*job) {
	for i := range b.jobs {
		j := &b.jobs[i]
		pausable := j.Checkpoint && j.known.Pausable && j.Deadline.IsZero()
		if pausable && b.grid.AtOrAfter(j.NotBefore) == 0 && b.mayBook(j, p) {
			jobs = append(jobs, j)
		}
	}
	slices.SortStableFunc(jobs, func(x, y *job) int {
		return cmp.Or(cmp.Compare(y.TakesIn(p.Name), x.TakesIn(p.Name)), cmp.Compare(y.known.Weight, x.known.Weight))
	})
	return jobs
}

// firstGangRun returns the earliest of a node's gangRuns, of which there must be one.
func (n *node) firstGangRun() span {
	return slices.MinFunc(n.gangRuns, func(x, y span) int { return x.from - y.from })
}

// fillWith books a job on the fullest of the idle nodes that suit it, if there are enough.
func (b *Board) fillWith(j *job, p *pool, idle []*node, protection model.Duration) {
	if j.Charge != model.Free {
		protection = max(protection, j.MinRuntime)
	}
	// The run must be worth its restart and its checkpoint, and must outlast its protection from pauses.
	shortestRun := max(minRunInOverheads*(b.restart+b.checkpoint)+1, b.grid.Count(protection)+fillProtectionSpareSlots)
	gpus := j.TakesIn(p.Name)
	length := b.runLength(j, p)
	limit := b.grid.Count(j.Limit)
	candidates := nodesWhere(idle, func(n *node) bool {
		gangFrom := n.firstGangRun().from
		leftToBackfill := limit > 0 && limit < gangFrom
		return n.freeGPUs() >= gpus && gangFrom-b.checkpoint >= shortestRun && !leftToBackfill &&
			b.mayUse(j, n) && firstClearStart(n.blocks, 0, length, limit) == 0
	})
	slices.SortStableFunc(candidates, func(x, y *node) int { return x.freeGPUs() - y.freeGPUs() })
	nodes := b.pickNodes(j, candidates)
	if nodes == nil || j.GPUs() > b.pausableGPUs {
		return
	}
	neededFirst := slices.MinFunc(nodes, func(x, y *node) int { return x.firstGangRun().from - y.firstGangRun().from })
	gangRun := neededFirst.firstGangRun()
	stop := gangRun.from - b.checkpoint
	j.Booked = &model.Booking{
		Start: b.grid.Time(0), Pool: p.Name, Nodes: sortedNames(nodes),
		Reason: fmt.Sprintf("it fills the time until job %s needs the nodes, and is paused by %s", gangRun.gang.ID, formatTime(b.grid.Time(stop))),
	}
	if stop < length {
		j.Booked.Stop = b.grid.Time(stop)
	}
	b.pausableGPUs -= j.GPUs()
	b.capsUsed.Add(j.Job)
	for _, n := range nodes {
		n.bookedGPUs += gpus
	}
}
