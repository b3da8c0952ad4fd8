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

// FirstPlan constructs a plan quickly, in one pass over the jobs. If the context ends, it keeps the jobs that it has
// placed and returns false.
func (s *Search) FirstPlan(ctx context.Context) bool {
	w := s.soleWorker()
	done := w.construct(ctx, 0) // No moves improve the large jobs.
	if w.Cost < s.current.Cost {
		s.setCurrent(w.Assignment)
	}
	return done
}

// Construct has each thread make a plan from the prices alone, with about movesPerJob moves for each large job.
// The cheapest of these plans becomes the current one if it beats the current plan, or clearly beats the last
// construction that was adopted. If the context ends, Construct changes nothing and returns false.
func (s *Search) Construct(ctx context.Context, movesPerJob int) bool {
	for thread := range s.threads {
		s.worker(thread).source.Seed(s.random.Uint64(), 0)
	}
	parallel.Run(s.threads, func(thread int) { s.workers[thread].construct(ctx, movesPerJob) })
	if ctx.Err() != nil {
		return false
	}
	best := slices.MinFunc(s.workers, func(a, b *worker) int { return int(a.Cost - b.Cost) })
	if best.Cost < s.current.Cost || float64(best.Cost) < betterConstruction*float64(s.constructedCost) {
		s.constructedCost = best.Cost
		s.setCurrent(best.Assignment)
	}
	return true
}

// construct replaces the worker's plan: it places the large jobs first, and then fills in the others. A movesPerJob
// of 0 makes a quick construction. It returns false if the context ended first.
func (w *worker) construct(ctx context.Context, movesPerJob int) bool {
	w.placeLargeJobs(ctx, movesPerJob)
	w.useWholeFleet(nil) // No job is excluded.
	rest := slices.DeleteFunc(slices.Clone(w.region.jobs), func(j int) bool { return w.isLarge(j) && !w.deferred(j) })
	done := w.fill(ctx, rest, movesPerJob == 0)
	w.enforcePauseLimit()
	return done
}

// fill inserts those of the given jobs that have no new run, in the order of their preferred starts (list scheduling).
// A waiting job with a deadline goes much sooner, since its key is the square root of that start.
// A second pass gives the room that is left to the jobs that the prices
// left out. If quick is set, the first pass tries only a sample of a large pool's nodes, so that the time does not grow
// with jobs times nodes. It returns false if the context ends.
func (w *worker) fill(ctx context.Context, jobs []int, quick bool) bool {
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
			w.options.sampleSize = 0
			if quick && !eager {
				w.options.sampleSize = max(sampleNodes, sampleFactor*w.problem.Jobs[j].Nodes)
				w.options.sampleIndex = j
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
