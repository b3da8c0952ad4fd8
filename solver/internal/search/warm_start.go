package search

import (
	"context"
	"slices"

	"dayahead/solver/internal/dense"
)

// Hint is a job's choice and nodes in an earlier plan. They may no longer be possible.
type Hint struct {
	Job int
	dense.Choice
	Nodes []int32
}

// WarmStart makes the first plan from an earlier one. It keeps each pause and run that is still possible, and inserts
// the other jobs around them. If the context ends, it keeps what it has placed and returns false.
func (s *Search) WarmStart(ctx context.Context, hints []Hint) bool {
	w := s.soleWorker()
	w.applyHintedPauses(hints)
	sortByStart(hints)
	for _, h := range hints {
		w.placeOnHintedNodes(h)
	}
	w.commit()
	deferred := slices.DeleteFunc(slices.Clone(w.region.jobs), func(j int) bool { return !w.deferred(j) })
	done := w.fill(ctx, deferred)
	w.enforcePauseLimit()
	s.adopt(w.Assignment, nil)
	kept := s.CurrentCost()
	s.EnforceTiers(context.WithoutCancel(ctx)) // No plan is valid until then.
	if done && s.CurrentCost() > (1+maxTiersLoss)*kept {
		return s.Dispatch(ctx)
	}
	return done
}

// Restore makes an earlier plan the current one, just as it was, and returns a copy. If that plan is no longer valid,
// Restore changes nothing and returns nil.
func (s *Search) Restore(ctx context.Context, hints []Hint) *Assignment {
	w := s.worker(0)
	w.applyHintedPauses(hints)
	sortByStart(hints)
	for _, h := range hints {
		if h.Start != dense.None && w.isUsable(h) && w.fits(h.Job, h.Choice, h.Nodes) {
			w.set(h.Job, h.Choice, h.Nodes)
		}
	}
	differs := slices.ContainsFunc(hints, func(h Hint) bool { return w.Runs[h.Job].Choice != h.Choice })
	if differs || !w.keepsConstraints() {
		w.rollback()
		return nil
	}
	w.commit()
	restored := w.clone()
	s.adopt(restored, nil)
	s.EnforceTiers(context.WithoutCancel(ctx))
	return restored
}

func sortByStart(hints []Hint) {
	slices.SortStableFunc(hints, func(a, b Hint) int { return a.Start - b.Start })
}

// applyHintedPauses makes the hinted pauses that are still possible. A pause that is now too early is made as soon as it may be.
func (w *worker) applyHintedPauses(hints []Hint) {
	for _, h := range hints {
		if job := &w.problem.Jobs[h.Job]; job.Pausable() && h.Pause != dense.None && h.Pause <= job.Running.LatestPauseSlot {
			w.set(h.Job, dense.WithoutRun(max(h.Pause, job.Running.FirstPause)), nil)
		}
	}
}

// isUsable reports whether a hint's pool and nodes suit the job, and its pause is the one that the job has now.
// A running job can have a new run only after a pause, and a waiting job has no pause.
func (w *worker) isUsable(h Hint) bool {
	running := w.problem.Jobs[h.Job].Running != nil
	paused := h.Pause != dense.None
	return h.Place != dense.None && h.Pause == w.Runs[h.Job].Pause && running == paused && w.formsGang(h)
}

// placeOnHintedNodes gives a job its cheapest start on its hinted nodes, if there is one that is not much later than the
// hinted start. So a job that ends early or late shifts the jobs behind it, and does not scatter them.
func (w *worker) placeOnHintedNodes(h Hint) {
	job := &w.problem.Jobs[h.Job]
	h.Pause = w.Runs[h.Job].Pause
	if h.Start == dense.None || !w.isUsable(h) {
		return
	}
	mode := job.Mode(h.Pause, h.Place)
	need := w.need(h.Job, h.Place, &mode)
	need.Last = min(need.Last, max(need.First, h.Start)+w.problem.Horizon/slipDivisor)
	w.findWindows(h.Job, h.Nodes, &need)
	// Try the first start of each window, a range of starts that fit on a node, and the first start that costs no
	// churn.
	starts := make([]int, 0, len(w.windows)+1)
	for _, window := range w.windows {
		starts = append(starts, int(window.First))
	}
	if need.First < mode.NoChurnFirst && mode.NoChurnFirst <= need.Last {
		starts = append(starts, mode.NoChurnFirst)
	}
	slices.Sort(starts)
	best := w.Runs[h.Job].Choice
	least := job.Cost(best)
	found := false
	for _, start := range slices.Compact(starts) {
		c := dense.Choice{Pause: h.Pause, Place: h.Place, Start: start}
		// A run wins a tie with having no run.
		if cost := mode.Cost(start); (cost < least || cost == least && !found) && w.fits(h.Job, c, h.Nodes) {
			best, least = c, cost
			found = true
		}
	}
	if found {
		w.set(h.Job, best, h.Nodes)
	}
}

// formsGang reports whether a hint's nodes are in its pool, as many as the job needs, and within its limit on racks. It sorts them.
func (w *worker) formsGang(h Hint) bool {
	job := &w.problem.Jobs[h.Job]
	place := &job.Places[h.Place]
	slices.Sort(h.Nodes)
	for i, node := range h.Nodes {
		if w.problem.Nodes[node].Pool != place.Pool || i > 0 && node == h.Nodes[i-1] {
			return false
		}
	}
	for _, node := range h.Nodes {
		w.rackCount.Add(w.problem.Nodes[node].Rack)
	}
	holds := len(h.Nodes) == job.Nodes && w.rackCount.Holds(job.Nodes, place.Racks)
	for _, node := range h.Nodes {
		w.rackCount.Remove(w.problem.Nodes[node].Rack)
	}
	return holds
}
