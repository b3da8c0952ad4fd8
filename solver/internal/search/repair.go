package search

import (
	"context"

	"dayahead/solver/internal/dense"
)

// A move is one step of the search. A job's preferred choice is the one that is cheapest at the dual prices, counting
// the job's own cost and the price of its GPUs. Its reduced cost is how much more its present choice costs by that
// measure.

// Repair is a short local search after a small change to the cluster. It makes moves around the jobs whose deadline is
// at risk and around the few with the highest reduced cost, since that is where the gain lies, and accepts no move that
// loses. It then cancels the pauses that are no longer needed. If the context ends, it returns false, and the incumbent stays as it was.
func (s *Search) Repair(ctx context.Context) bool {
	w := s.soleWorker()
	var frozen []bool
	if s.TiersAreRigid() {
		frozen = s.frozen
		w.useWholeFleet(frozen)
	}
	if !w.repair(ctx) {
		return false
	}
	if w.Cost < s.current.Cost {
		s.adopt(w.Assignment, frozen)
	}
	return s.EnforceTiers(ctx)
}

// repair is Repair within the worker's region. If the context ends, it returns false and keeps the moves so far.
func (w *worker) repair(ctx context.Context) bool {
	w.repairing = true
	defer func() { w.repairing = false }()
	order := make([]keyedJob, len(w.region.jobs))
	for i, j := range w.region.jobs {
		order[i] = keyedJob{j, -w.reducedCost(j)}
	}
	sortByKey(order)
	repaired, effortLeft := 0, repairEffortPerJob*len(w.problem.Jobs)
	for i, next := range order {
		j, reducedCost := next.job, -next.key
		if reducedCost <= 0 || repaired == repairTop+repairAtRisk {
			break
		}
		moves, atRisk := repairMoves, w.atRisk(j)
		if atRisk {
			moves *= min(repairMaxNodes, w.problem.Jobs[j].Nodes)
		} else if i >= repairTop {
			continue
		}
		repaired++
		for try := 0; try < moves && (atRisk || effortLeft > 0) && w.reducedCost(j) > repairEnough*reducedCost; try++ {
			if ctx.Err() != nil {
				return false
			}
			w.effort = 0
			// The temperature and the credit for idle GPUs are 0, so a move that raises the true cost is refused.
			w.move(j, repairEjectShare, 0, 0)
			if !atRisk {
				effortLeft -= w.effort
			}
		}
	}
	w.cancelNeedlessPauses()
	w.options = moveOptions{priceScale: 1}
	return true
}

// atRisk reports whether a job ends within its deadline's margin or later, although it might do better: it does not
// have its preferred choice, and does not start as early as it can.
func (w *worker) atRisk(j int) bool {
	job, run := &w.problem.Jobs[j], &w.Runs[j]
	preferred := w.table.Preferences[j].Best.Choice
	switch {
	case !job.HasDeadline || preferred == run.Choice:
		return false
	case run.Start == dense.None:
		return w.deferred(j) && job.Cost(run.Choice) > job.Cost(preferred) && job.Late(run.Choice)
	}
	mode := job.Mode(run.Pause, run.Place)
	return run.Start > max(mode.LastSafe(), mode.Earliest)
}

// cancelNeedlessPauses cancels each pause that no longer pays, as when the job that was to get the nodes has started
// elsewhere. The runs in the way are inserted again anywhere, and on a second try nearby.
func (w *worker) cancelNeedlessPauses() {
	for _, j := range w.region.jobs {
		for try := 0; try < 2 && w.Runs[j].Pause != dense.None; try++ {
			before := w.Cost
			w.removed = w.removed[:0]
			w.options = moveOptions{priceScale: 1, local: try == 1}
			if w.cancelPause(j) {
				w.recreate()
				w.accept(w.problem.ToCurrency(w.Cost-before), 0) // At temperature 0, so only if it loses nothing.
			} else {
				w.rollback()
			}
		}
	}
}
