package search

import (
	"context"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

var tBig = int(prices.Tune("BIG", 8))
var tBuildFloat = prices.Tune("BF", 0)

// Build makes a plan from nothing but the prices, and goes on from it if it is cheaper than the
// current one. If the context ends, it gives up and returns false.
func (s *Search) Build(ctx context.Context) bool {
	w := s.alone()
	w.load(newAssignment(s.problem))
	done := w.fill(ctx, w.region.jobs)
	if (done || s.best == nil) && (w.Cost < s.current.Cost) {
		s.current.copyFrom(w.Assignment)
		s.frozen = nil
		s.record()
	}
	return done
}

// fill places jobs that have the idle choice. Large gangs and deadlines go first, and push running
// jobs aside where prices say so. The others follow in the order of their wished starts.
func (w *worker) fill(ctx context.Context, jobs []int) bool {
	var first, rest []ranked
	for _, j := range jobs {
		job, wishes := &w.problem.Jobs[j], &w.table.Wishes[j]
		if job.Held == nil && wishes.Best.Start != dense.None && (job.Nodes >= tBig || job.HasDeadline && job.Nodes*2 >= tBig) {
			first = append(first, ranked{j, w.wishedStart(j)/float64(2*w.problem.Horizon) - float64(job.Nodes)})
		} else {
			rest = append(rest, ranked{j, w.wishedStart(j)})
		}
	}
	sortRanked(first)
	for i := 0; i < len(first) && ctx.Err() == nil; i++ {
		j := first[i].job
		if !w.push(j) {
			rest = append(rest, ranked{j, w.wishedStart(j)})
		}
		for _, l := range w.lifted {
			rest = append(rest, ranked{l.job, w.wishedStart(l.job)})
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

// push places a waiting job near its wish, and leaves in lifted whoever had to make way.
func (w *worker) push(j int) bool {
	w.lifted = w.lifted[:0]
	w.lift(j)
	if !w.force(j, &w.table.Wishes[j].Best, 8) {
		w.undo()
		w.lifted = w.lifted[:0]
		return false
	}
	w.keep()
	return true
}
