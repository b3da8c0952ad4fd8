package search

import (
	"cmp"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// Caps, chains and the budget bind jobs that share no node. An insertion keeps to them as far as its
// own job goes. What else a move may break is found by keepsShared, and the move is undone.

// end returns the slot after a job's last. It is past the horizon for one that is deferred.
func (b *board) end(j int) int {
	p := b.problem
	switch run := &b.Runs[j]; {
	case run.Start != dense.None:
		return run.End
	case p.Jobs[j].Held != nil && run.Pause == dense.None:
		return p.Jobs[j].Held.Full
	}
	return p.Horizon + 1
}

// release returns the first start that the jobs before a job allow it.
func (b *board) release(j int) int {
	first := 0
	for _, before := range b.problem.Jobs[j].After {
		first = max(first, b.end(before))
	}
	return first
}

// narrowToShared keeps a run within its chain and the rent budget.
func (b *board) narrowToShared(j, place int, need *timeline.Need) {
	job := &b.problem.Jobs[j]
	need.First = max(need.First, b.release(j))
	for _, next := range job.Before {
		if start := b.Runs[next].Start; start != dense.None {
			need.Last = min(need.Last, start-need.Length)
		}
	}
	if b.ledger.rent+job.RentOf(place, need.Length) > b.problem.RentBudget {
		need.Last = dense.None
	}
}

// findWindows leaves in windows where a job without a new run could have one, among some nodes.
func (w *worker) findWindows(j int, nodes []int32, need *timeline.Need) {
	w.windows = w.free.Windows(w.windows[:0], nodes, need)
	w.work += 16 + len(nodes)/2 + 2*len(w.windows)
	if len(w.problem.Jobs[j].Claims) == 0 || len(w.windows) == 0 {
		return
	}
	// Each stretch of slots with room in the caps gives a range of starts.
	horizon, opens := w.problem.Horizon, need.First
	w.ranges = w.ranges[:0]
	for t := need.First; t < horizon; t++ {
		if !w.ledger.hasRoom(j, t) {
			if t-need.Length >= opens {
				w.ranges = append(w.ranges, [2]int32{int32(opens), int32(t - need.Length)})
			}
			opens = t + 1
		}
	}
	w.ranges = append(w.ranges, [2]int32{int32(opens), int32(horizon - 1)})
	all := w.windows
	for _, window := range all {
		for _, r := range w.ranges {
			if part := window; max(window.First, r[0]) <= min(window.Last, r[1]) {
				part.First, part.Last = max(window.First, r[0]), min(window.Last, r[1])
				w.windows = append(w.windows, part)
			}
		}
	}
	w.windows = w.windows[:copy(w.windows, w.windows[len(all):])]
}

// keepsShared reports whether the move in hand has broken none of the shared rules.
func (w *worker) keepsShared() bool {
	// While the large gangs are placed alone, all other running jobs count as paused.
	if w.ledger.rent > w.problem.RentBudget || w.tolls == nil && w.ledger.paused > w.problem.PauseBudget {
		return false
	}
	for i := range w.saved {
		if !w.keeps(w.saved[i].job) {
			return false
		}
	}
	return true
}

// keeps reports whether a job's caps hold, and its links in a chain.
func (b *board) keeps(j int) bool {
	job := &b.problem.Jobs[j]
	for _, claim := range job.Claims {
		if b.ledger.exceeded(claim.Cap, 0) != dense.None {
			return false
		}
	}
	inTime := func(j int) bool { return b.Runs[j].Start == dense.None || b.Runs[j].Start >= b.release(j) }
	return inTime(j) && !slices.ContainsFunc(job.Before, func(next int) bool { return !inTime(next) })
}

// evictFromCaps takes out other jobs until the caps hold with a job's choice, as far as there are any to take.
func (w *worker) evictFromCaps(j int) {
	for _, claim := range w.problem.Jobs[j].Claims {
		members, first := w.problem.Caps[claim.Cap].Jobs, w.below(len(w.problem.Caps[claim.Cap].Jobs))
		slot := w.ledger.exceeded(claim.Cap, 0)
		for i := 0; i < 2*len(members) && slot != dense.None; i++ {
			other := members[(first+i)%len(members)]
			// New runs go before any running job is paused.
			run, job := &w.Runs[other], &w.problem.Jobs[other]
			if run.Start != dense.None && run.Start <= slot && slot < run.End || i >= len(members) && job.Held != nil && slot < job.HeldUntil(run.Pause) {
				w.takeOut(other)
				slot = w.ledger.exceeded(claim.Cap, slot)
			}
		}
	}
}

// inChainOrder puts each job after those that it waits for, and otherwise leaves the order as it is.
func (w *worker) inChainOrder(jobs []ranked) {
	if w.problem.Chained {
		slices.SortStableFunc(jobs, func(a, b ranked) int { return cmp.Compare(w.problem.Jobs[a.job].Depth, w.problem.Jobs[b.job].Depth) })
	}
}

// keepPauseBudget lets paused jobs run on until the budget holds, and places anew what was in their way.
func (w *worker) keepPauseBudget() {
	if w.ledger.paused <= w.problem.PauseBudget {
		return
	}
	var paused []ranked
	for _, j := range w.region.jobs {
		if wishes := &w.table.Wishes[j]; w.Runs[j].Pause != dense.None {
			paused = append(paused, ranked{j, -wishes.PauseLoss / float64(w.problem.Jobs[j].GPUs)})
		}
	}
	sortRanked(paused)
	for _, p := range paused {
		if w.ledger.paused > w.problem.PauseBudget {
			w.set(p.job, dense.Idle, nil)
		}
	}
	had := w.clone()
	w.clearRuns()
	w.restore(w.region.jobs, had)
	w.keep()
}
