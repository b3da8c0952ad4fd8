package search

import (
	"context"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/parallel"
)

// Begin makes the first plan, in one pass over the jobs. If the context ends, it keeps what it has
// placed and returns false.
func (s *Search) Begin(ctx context.Context) bool {
	w := s.alone()
	done := w.build(ctx, 0)
	if w.Cost < s.current.Cost {
		s.adopt(w.Assignment)
	}
	return done
}

// Build has each thread make a plan from nothing but the prices, with effort moves for each large gang.
// The search goes on from the cheapest if that beats the current plan, or clearly beats the build that
// the current plan came from. If the context ends, it changes nothing and returns false.
func (s *Search) Build(ctx context.Context, effort int) bool {
	for thread := range s.threads {
		s.worker(thread).source.Seed(s.random.Uint64(), 0)
	}
	parallel.Run(s.threads, func(thread int) { s.workers[thread].build(ctx, effort) })
	if ctx.Err() != nil {
		return false
	}
	best := slices.MinFunc(s.workers, func(a, b *worker) int { return int(a.Cost - b.Cost) })
	const clearly = 0.998
	if best.Cost < s.current.Cost || float64(best.Cost) < clearly*float64(s.origin) {
		s.origin = best.Cost
		s.adopt(best.Assignment)
	}
	return true
}

// build leaves a new plan on the board. It returns false if the context ended first.
func (w *worker) build(ctx context.Context, effort int) bool {
	w.frame(ctx, effort)
	w.takeWhole(nil)
	defer w.keepPauseBudget()
	return w.fill(ctx, slices.DeleteFunc(slices.Clone(w.region.jobs), func(j int) bool { return w.large(j) && !w.deferred(j) }), effort == 0)
}

// fill places the jobs that have no new run: by their wished starts, those with a deadline much sooner.
// What the prices leave out gets the room that is left at the end. In haste a job first looks at only a part
// of a large pool, so that the time does not grow with jobs times nodes.
func (w *worker) fill(ctx context.Context, jobs []int, hasty bool) bool {
	const glanceNodes = 192
	order := make([]ranked, len(jobs))
	for i, j := range jobs {
		if order[i] = (ranked{j, w.wishedStart(j)}); w.problem.Jobs[j].HasDeadline && w.problem.Jobs[j].Held == nil {
			order[i].key = math.Sqrt(order[i].key)
		}
	}
	sortRanked(order)
	w.inChainOrder(order)
	for _, eager := range [...]bool{false, true} {
		for _, r := range order {
			if ctx.Err() != nil {
				return false
			}
			if j := r.job; w.Runs[j].Start == dense.None && (!eager || w.deferred(j)) {
				if w.style.glance = 0; hasty && !eager {
					w.style.glance, w.style.turn = max(glanceNodes, 32*w.problem.Jobs[j].Nodes), j
				}
				w.lift(j)
				w.insert(j, eager)
				if eager {
					w.closeGaps()
				}
				w.keep()
			}
		}
	}
	return true
}
