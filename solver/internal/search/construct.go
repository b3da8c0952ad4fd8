package search

import (
	"context"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/parallel"
)

// To construct is to make a whole plan from the dual prices alone. The large jobs, which are large gangs and jobs that
// lose much without their best pool, are placed first. A job's preferred start is the one that is cheapest at those
// prices, if no other job is in its way.

// Construct has each thread make a plan from the prices alone, with about movesPerJob moves for each large job.
// The cheapest of these plans becomes the current one if it beats the current plan, or clearly beats the last
// construction that was adopted. If the context ends, Construct changes nothing and returns false.
func (s *Search) Construct(ctx context.Context, movesPerJob int) bool {
	s.seedWorkers()
	parallel.Run(s.threads, func(thread int) { s.workers[thread].construct(ctx, movesPerJob) })
	if ctx.Err() != nil {
		return false
	}
	best := s.cheapestWorker()
	if best.Cost < s.current.Cost || float64(best.Cost) < betterConstruction*float64(s.constructedCost) {
		s.constructedCost = best.Cost
		s.adopt(best.Assignment, nil)
	}
	return true
}

// construct replaces the worker's plan: it places the large jobs first, and then fills in the others.
func (w *worker) construct(ctx context.Context, movesPerJob int) {
	w.placeLargeJobs(ctx, movesPerJob)
	w.useWholeFleet(nil) // No job is excluded.
	rest := slices.DeleteFunc(slices.Clone(w.region.jobs), func(j int) bool { return w.isLarge(j) && !w.deferred(j) })
	w.fill(ctx, rest)
	w.enforcePauseLimit()
}

// fill inserts those of the given jobs that have no new run, in the order of their preferred starts (list scheduling).
// A waiting job with a deadline goes much sooner, since its key is the square root of that start.
// A second pass gives the room that is left to the jobs that the prices
// left out. It returns false if the context ends.
func (w *worker) fill(ctx context.Context, jobs []int) bool {
	order := make([]keyedJob, len(jobs))
	for i, j := range jobs {
		order[i] = keyedJob{j, w.preferredStart(j)}
		if job := &w.problem.Jobs[j]; job.HasDeadline && job.Running == nil {
			order[i].key = math.Sqrt(order[i].key)
		}
	}
	sortByKey(order)
	w.sortByChain(order)
	// In the second pass, eager, a job takes any run that is no worse for it than having none, whatever the prices say.
	for _, eager := range [...]bool{false, true} {
		for _, next := range order {
			if ctx.Err() != nil {
				return false
			}
			j := next.job
			if w.Runs[j].Start != dense.None || eager && !w.deferred(j) {
				continue
			}
			w.unassign(j)
			w.insert(j, eager)
			if eager {
				w.leftShift()
			}
			w.commit()
		}
	}
	return true
}
