package search

import (
	"context"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/parallel"
)

// FirstPlan dispatches a plan on one thread. If the context ends, the plan is still valid but lacks jobs, and FirstPlan
// returns false.
func (s *Search) FirstPlan(ctx context.Context) bool {
	w := s.soleWorker()
	// No plan is valid until the upper tiers are placed.
	frozen, _ := w.dispatchUpperTiers(context.WithoutCancel(ctx), s.upperTiers)
	done := w.dispatchLowestTier(ctx, s.lowestTier, frozen)
	s.adopt(w.Assignment, frozen)
	return done
}

// Dispatch has each thread dispatch a plan at the present prices. The cheapest becomes the current plan if it beats that
// plan. With rigid tiers, it also does if it beats the last dispatch that was adopted. If the context ends, Dispatch changes
// nothing and returns false.
func (s *Search) Dispatch(ctx context.Context) bool {
	s.seedWorkers()
	frozen := make([][]bool, s.threads)
	parallel.Run(s.threads, func(thread int) {
		w := s.workers[thread]
		upper, done := w.dispatchUpperTiers(ctx, s.upperTiers)
		if done && w.dispatchLowestTier(ctx, s.lowestTier, upper) {
			frozen[thread] = upper
		}
	})
	if ctx.Err() != nil {
		return false
	}
	best := s.cheapestWorker()
	if best.Cost < s.current.Cost || s.TiersAreRigid() && best.Cost < s.dispatchedCost {
		s.dispatchedCost = best.Cost
		s.adopt(best.Assignment, frozen[slices.Index(s.workers, best)])
	}
	return true
}

// dispatchUpperTiers replaces the worker's plan by one that has runs only for the upper tiers, and keeps the rule on tiers.
// It returns the jobs that no move may change any more. done is false if the context ended first.
func (w *worker) dispatchUpperTiers(ctx context.Context, tiers [][]int) (frozen []bool, done bool) {
	w.useWholeFleet(nil) // No job is excluded.
	for _, j := range w.region.jobs {
		w.set(j, dense.NoChange, nil)
	}
	t := newTierLayer(w)
	d := w.newDispatcher(t.earliestFinder)
	for _, tier := range tiers {
		if w.placeDeadlines(ctx, tier) {
			t.vacancies.Forget()
		}
		if !t.underTheRule(tier, func() bool { return d.dispatch(ctx, tier, true) }) {
			return nil, false
		}
	}
	return t.frozen, true
}

// dispatchLowestTier completes the plan of dispatchUpperTiers. It returns false if the context ends.
func (w *worker) dispatchLowestTier(ctx context.Context, tier []int, frozen []bool) bool {
	w.useWholeFleet(frozen)
	// These are the paused jobs, and those of the upper tiers that have had to wait for a job of a lower.
	var others []int
	for _, j := range w.region.jobs {
		if w.Runs[j].Pause != dense.None {
			w.insertIfDeferred(j)
		} else if _, inTier := slices.BinarySearch(tier, j); !inTier && w.deferred(j) && w.problem.Jobs[j].MayWait() {
			others = append(others, j)
		}
	}
	w.commit()
	jobs := slices.Concat(others, tier)
	w.placeDeadlines(ctx, jobs)
	w.useWholeFleet(frozen)
	return w.newDispatcher(newEarliestFinder(w)).dispatch(ctx, jobs, false) && w.repair(ctx)
}

// placeDeadlines inserts those of some waiting jobs that have a deadline, largest first, since a dispatch would leave
// them to the last moment. If a deadline is then at risk, it repairs the plan among these jobs and the running ones,
// and reports that it did.
func (w *worker) placeDeadlines(ctx context.Context, jobs []int) (repaired bool) {
	var order []keyedJob
	for _, j := range jobs {
		if job := &w.problem.Jobs[j]; job.HasDeadline {
			order = append(order, keyedJob{j, w.uniform() - float64(job.Nodes)})
		}
	}
	sortByKey(order)
	w.sortByChain(order)
	for _, next := range order {
		w.insertIfDeferred(next.job)
	}
	if !slices.ContainsFunc(order, func(next keyedJob) bool { return w.atRisk(next.job) }) {
		return false
	}
	w.commit()
	excluded := make([]bool, len(w.Runs))
	for j := range excluded {
		// A pause would take the runs from the jobs that wait for the paused one, and the rule on tiers counts on those runs.
		excluded[j] = w.problem.Jobs[j].Running == nil || w.problem.Jobs[j].Dependents != nil
	}
	for _, next := range order {
		excluded[next.job] = false
	}
	w.useWholeFleet(excluded)
	w.repair(ctx)
	return true
}

// newDispatcher returns a dispatcher with a handicap and a noise that are drawn at random, so that dispatches differ.
func (w *worker) newDispatcher(f *earliestFinder) *dispatcher {
	gpuPrice := w.table.MeanGPUPrice()
	return &dispatcher{earliestFinder: f, bidder: bidder{
		worker: w, bids: make([][]bid, len(w.problem.Pools)),
		smallJobHandicap: maxSmallJobHandicap * w.uniform() * gpuPrice, noise: maxBidNoise * w.uniform() * gpuPrice,
	}}
}
