package search

import (
	"context"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

var (
	tBig    = int(prices.Tune("BIG", 8))
	tDL     = int(prices.Tune("DL", 4))
	tFrameN = int(prices.Tune("FN", 30))
	tFrameT = prices.Tune("FT", 0.001)
	tFKick  = prices.Tune("FKICK", 0.6)
)

// Build makes a plan from nothing but the prices, and goes on from it if it is cheaper than the
// current one. If the context ends, it gives up and returns false.
func (s *Search) Build(ctx context.Context) bool {
	w := s.alone()
	w.load(newAssignment(s.problem))
	jobs := slices.Clone(w.region.jobs)
	w.frame(ctx)
	s.alone2()
	done := w.fill(ctx, jobs)
	if (done || s.best == nil) && (w.Cost < s.current.Cost) {
		s.current.copyFrom(w.Assignment)
		s.frozen = nil
		s.record()
	}
	return done
}

func (s *Search) alone2() {
	w := s.workers[0]
	w.region = s.split.divide(1, w.Assignment, s.table, nil, s.random)[0]
	w.style = style{price: 1}
}

// fill places jobs that have the idle choice. Large gangs and deadlines go first, and push running
// jobs aside where prices say so. The others follow in the order of their wished starts.
func (w *worker) fill(ctx context.Context, jobs []int) bool {
	var rest []ranked
	for _, j := range jobs {
		key := w.wishedStart(j)
		if w.problem.Jobs[j].HasDeadline {
			key -= prices.Tune("DLK", 0)
		}
		if !w.large(j) || w.deferred(j) {
			rest = append(rest, ranked{j, key})
		}
	}
	sortRanked(rest)
	for _, eager := range [...]bool{false, true} {
		for _, r := range rest {
			if ctx.Err() != nil {
				return false
			}
			if j := r.job; w.Runs[j].Start == dense.None && (!eager || w.deferred(j)) {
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
