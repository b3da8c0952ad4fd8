package search

import (
	"context"
	"slices"

	"dayahead/solver/internal/dense"
)

// Hint is a job's part in an earlier plan. It may no longer be possible.
type Hint struct {
	Job int
	dense.Choice
	Nodes []int32
}

// Adopt makes the first plan from an earlier one. It keeps each pause and run that still can be, and
// places the other jobs around them. If the context ends, it stops there and returns false.
func (s *Search) Adopt(ctx context.Context, hints []Hint) bool {
	w := s.alone()
	for _, h := range hints {
		if job := &s.problem.Jobs[h.Job]; job.Pausable() && h.Pause != dense.None && h.Pause <= job.Held.LastPause {
			w.set(h.Job, dense.Choice{Pause: max(h.Pause, job.Held.FirstPause), Place: dense.None, Start: dense.None}, nil)
		}
	}
	slices.SortStableFunc(hints, func(a, b Hint) int { return a.Start - b.Start })
	for _, h := range hints {
		w.follow(h)
	}
	w.keep()
	done := w.fill(ctx, slices.DeleteFunc(slices.Clone(w.region.jobs), func(j int) bool {
		return w.Runs[j].Start != dense.None || s.problem.Jobs[j].Held != nil && w.Runs[j].Pause == dense.None
	}))
	s.adopt(w.Assignment)
	return done
}

// follow gives a job its hinted run, or the first later one on the same nodes, since a job that runs
// longer than was forecast should delay those behind it and not scatter them.
func (w *worker) follow(h Hint) {
	job := &w.problem.Jobs[h.Job]
	h.Pause = w.Runs[h.Job].Pause
	if h.Start == dense.None || h.Place == dense.None || (job.Held != nil) != (h.Pause != dense.None) || !w.isGang(h) {
		return
	}
	mode := job.Mode(h.Pause, h.Place)
	need := w.need(h.Job, h.Place, &mode)
	need.First = max(need.First, h.Start)
	need.Last = min(need.Last, need.First+w.problem.Horizon/16)
	w.windows = w.free.Windows(w.windows[:0], h.Nodes, &need)
	starts := make([]int, 0, len(w.windows))
	for _, window := range w.windows {
		starts = append(starts, int(window.First))
	}
	slices.Sort(starts)
	for _, h.Start = range slices.Compact(starts) {
		if w.fits(h.Job, h.Choice, h.Nodes) && job.Cost(h.Choice) <= job.Cost(w.Runs[h.Job].Choice) {
			w.set(h.Job, h.Choice, h.Nodes)
			return
		}
	}
}

// isGang reports whether a hint's nodes, which it sorts, are as many and as close together as the job needs.
func (w *worker) isGang(h Hint) bool {
	job := &w.problem.Jobs[h.Job]
	place, racks := &job.Places[h.Place], 0
	slices.Sort(h.Nodes)
	for i, node := range h.Nodes {
		if w.problem.Nodes[node].Pool != place.Pool || i > 0 && node == h.Nodes[i-1] {
			return false
		}
		if i == 0 || w.problem.Nodes[node].Rack != w.problem.Nodes[h.Nodes[i-1]].Rack {
			racks++
		}
	}
	return len(h.Nodes) == job.Nodes && (place.MaxRacks == 0 || racks <= place.MaxRacks)
}
