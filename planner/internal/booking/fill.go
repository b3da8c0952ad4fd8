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
// that can be paused, and books each with a pause in time for the gang. protection is how long any run is safe from pauses
// after its start.
//
// The nodes of an early booking are not filled: its gang may have jobs paused only where that pays, so a job might stay.
func (b *Board) Fill(protection model.Duration) {
	isEarly := func(run span) bool { return run.gang.Booked.Early }
	for _, p := range b.pools {
		idleNodes := nodesWhere(p.nodes, func(n *node) bool {
			return n.gangRuns != nil && n.freeGPUs() > 0 && !slices.ContainsFunc(n.gangRuns, isEarly)
		})
		if len(idleNodes) == 0 {
			continue
		}
		for _, j := range b.fillCandidates(p) {
			// The bookings of this loop may have used up one of the job's caps.
			if b.mayBook(j, p) {
				b.fillWith(j, p, idleNodes, protection)
			}
		}
	}
}

// fillCandidates returns the waiting jobs that could start in a pool now and be paused later.
// Those that take the most GPUs of a node (TakesIn) come first, since smaller ones fit into what is left.
func (b *Board) fillCandidates(p *pool) (jobs []*job) {
	for i := range b.jobs {
		j := &b.jobs[i]
		pausable := j.Checkpoint && j.facts.Pausable && j.Deadline.IsZero()
		// Slot 0 is now.
		if pausable && b.grid.AtOrAfter(j.NotBefore) == 0 && b.mayBook(j, p) {
			jobs = append(jobs, j)
		}
	}
	slices.SortStableFunc(jobs, func(x, y *job) int {
		return cmp.Or(cmp.Compare(y.TakesIn(p.Name), x.TakesIn(p.Name)), cmp.Compare(y.facts.Weight, x.facts.Weight))
	})
	return jobs
}

// firstGangRun returns the earliest run that is booked for a gang on a node. There must be one.
func (n *node) firstGangRun() span {
	return slices.MinFunc(n.gangRuns, func(x, y span) int { return x.from - y.from })
}

// fillWith books a job on the fullest of the idle nodes that suit it, if there are enough.
func (b *Board) fillWith(j *job, p *pool, idleNodes []*node, protection model.Duration) {
	// A job that runs free, beyond its team's budget, has no claim to its minimum runtime.
	if j.Charge != model.Free {
		protection = max(protection, j.MinRuntime)
	}
	// shortestRun is in slots. The run must be worth its restart and its checkpoint, and must outlast its protection from pauses.
	shortestRun := max(minRunInOverheads*(b.restartSlots+b.checkpointSlots)+1, b.grid.Count(protection)+fillProtectionSpareSlots)
	lengthSlots := b.runSlots(j, p)
	limitSlots := b.grid.Count(j.Limit)
	candidates := nodesWhere(idleNodes, func(n *node) bool {
		gangFrom := n.firstGangRun().from
		// The scheduler's backfill starts a job whose time limit ends before the gang starts. A limit of 0 is none.
		leftToBackfill := limitSlots > 0 && limitSlots < gangFrom
		return n.hasRoomFor(j) && gangFrom-b.checkpointSlots >= shortestRun && !leftToBackfill &&
			b.mayUse(j, n) && firstClearStart(n.blocks, 0, lengthSlots, limitSlots) == 0
	})
	slices.SortStableFunc(candidates, func(x, y *node) int { return x.freeGPUs() - y.freeGPUs() })
	nodes := b.pickNodes(j, candidates)
	if nodes == nil || j.GPUs() > b.pausableGPUsLeft {
		return
	}
	neededFirst := slices.MinFunc(nodes, func(x, y *node) int { return x.firstGangRun().from - y.firstGangRun().from })
	gangRun := neededFirst.firstGangRun()
	stop := gangRun.from - b.checkpointSlots
	j.Booked = &model.Booking{
		Start: b.grid.Time(0), Pool: p.Name, Nodes: sortedNames(nodes),
		Reason: fmt.Sprintf("it fills the time until job %s needs the nodes, and is paused by %s", gangRun.gang.ID, formatTime(b.grid.Time(stop))),
	}
	if stop < lengthSlots {
		// Stop is when the new run is paused. A job that ends sooner needs none.
		j.Booked.Stop = b.grid.Time(stop)
	}
	b.pausableGPUsLeft -= j.GPUs()
	b.capsUsed.Add(j.Job)
	for _, n := range nodes {
		n.booked = append(n.booked, j)
	}
}
