package search

import (
	"cmp"
	"slices"

	"dayahead/solver/internal/dense"
)

// recreate puts the lifted jobs back, in one of several orders, and closes the gaps that are left.
func (w *worker) recreate() {
	order := w.below(8)
	for i := range w.lifted {
		w.lifted[i].key = w.rank(w.lifted[i].job, order)
	}
	sortRanked(w.lifted)
	w.inChainOrder(w.lifted)
	if w.style.local {
		w.markNear()
	}
	for _, l := range w.lifted {
		w.insert(l.job, false)
	}
	if w.tolls != nil {
		w.passOn()
		return
	}
	w.closeGaps()
	for _, l := range w.lifted {
		w.anywhere(l.job)
	}
	if w.rescue(); !w.mending {
		w.passOn()
	}
}

// anywhere gives a deferred job whatever run is better than none.
func (w *worker) anywhere(j int) {
	if w.deferred(j) {
		w.lift(j)
		w.insert(j, true)
	}
}

// markNear notes the pieces of the fleet in which the move has made room.
func (w *worker) markNear() {
	w.touched = append(w.touched[:0], w.savedNodes...)
	for _, s := range w.saved {
		if held := w.problem.Jobs[s.job].Held; held != nil {
			w.touched = append(w.touched, held.Nodes...)
		}
		w.touched = append(w.touched, w.Nodes(s.job)...)
	}
	slices.Sort(w.touched)
	for pool := range w.near {
		w.near[pool] = w.near[pool][:0]
	}
	end, split := 0, w.region.split
	for _, node := range w.touched {
		if piece := &split.pieceOf[node]; piece.End > end {
			w.near[piece.Pool], end = append(w.near[piece.Pool], split.numbers[piece.First:piece.End]...), piece.End
		}
	}
}

// scope returns the nodes of a pool that the move may give to a run.
func (w *worker) scope(pool int) []int32 {
	if w.style.local {
		return w.near[pool]
	}
	nodes := w.region.pools[pool].nodes
	if n := w.style.glance; n > 0 && len(nodes) > n {
		first := min(len(nodes)-n, n*(w.style.turn%((len(nodes)+n-1)/n)))
		return nodes[first : first+n]
	}
	return nodes
}

func sortRanked(jobs []ranked) {
	slices.SortStableFunc(jobs, func(a, b ranked) int { return cmp.Compare(a.key, b.key) })
}

// rank returns a job's key in an order of insertion; the lowest goes first.
func (w *worker) rank(j, order int) float64 {
	job, wishes := &w.problem.Jobs[j], &w.table.Wishes[j]
	size := float64(job.GPUs)
	start := w.wishedStart(j) + (w.chance()-0.5)*float64(w.problem.Horizon)/8
	switch {
	case order < 3:
		return start
	case order < 6:
		return start/float64(4*w.problem.Horizon) - size
	case order < 7 && job.Held != nil:
		return -wishes.PauseLoss * (0.5 + w.chance())
	case order < 7:
		return (wishes.Best.Priced - job.Cost(dense.Idle)) * (0.5 + w.chance())
	}
	return w.chance()
}

// wishedStart returns when prices would have the job start: 0 if it is to run on, and after the horizon if not at all.
func (w *worker) wishedStart(j int) float64 {
	wishes := &w.table.Wishes[j]
	switch best := wishes.Best; {
	case best.Start != dense.None:
		return float64(best.Start)
	case w.problem.Jobs[j].Held != nil && best.Pause == dense.None:
		return 0
	case len(wishes.Places) > 0:
		return float64(wishes.Places[0].Start+w.problem.Horizon) / 2
	}
	return float64(w.problem.Horizon)
}

// closeGaps moves runs earlier on their own nodes, wherever the move has made room.
func (w *worker) closeGaps() {
	w.touched = w.touched[:0]
	for i := range w.saved {
		w.touchChanged(&w.saved[i])
	}
	for next := 0; next < len(w.touched); {
		node := w.touched[next]
		next++
		w.isTouched[node] = false
		w.work += 2 * len(w.guests[node])
		for _, guest := range slices.Backward(w.guests[node]) {
			if j := int(guest); w.Runs[j].Start > 0 && w.advance(j, node) {
				w.touch(w.Nodes(j))
			}
		}
	}
}

// touchChanged queues the nodes on which the move has changed a job.
func (w *worker) touchChanged(s *savedRun) {
	had, has := w.savedNodes[s.from:s.until], w.Nodes(s.job)
	if s.run == w.Runs[s.job] && slices.Equal(had, has) {
		return
	}
	w.touch(had)
	w.touch(has)
	if w.Runs[s.job].Pause != s.run.Pause {
		w.touch(w.problem.Jobs[s.job].Held.Nodes)
	}
}

// touch queues the nodes that are not yet waiting for a look.
func (w *worker) touch(nodes []int32) {
	for _, node := range nodes {
		if !w.isTouched[node] {
			w.touched, w.isTouched[node] = append(w.touched, node), true
		}
	}
}

// advance moves a run as early as its nodes allow, if that is no dearer. It looks at the given node first.
func (w *worker) advance(j int, node int32) bool {
	job, run := &w.problem.Jobs[j], w.Runs[j]
	takes := job.Places[run.Place].Takes
	start := w.free.FreeSince(node, run.Start, takes)
	if start == run.Start || !w.region.owns(j) {
		return false
	}
	mode := job.Mode(run.Pause, run.Place)
	start = max(start, mode.Earliest, w.release(j))
	for t := run.Start - 1; len(job.Claims) > 0 && t >= start; t-- {
		if !w.ledger.hasRoom(j, t) {
			start = t + 1
		}
	}
	for _, other := range w.Nodes(j) {
		if start >= run.Start {
			return false
		}
		start = max(start, w.free.FreeSince(other, run.Start, takes))
	}
	if start < mode.CalmFirst && mode.CalmFirst <= run.Start && mode.Cost(mode.CalmFirst) <= mode.Cost(start) {
		start = mode.CalmFirst
	}
	if start >= run.Start {
		return false
	}
	run.Start = start
	w.picked = append(w.picked[:0], w.Nodes(j)...)
	w.set(j, run.Choice, w.picked)
	return true
}
