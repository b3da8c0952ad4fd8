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
	w.pauseAs(hints)
	for _, h := range hints {
		w.follow(h)
	}
	w.keep()
	done := w.fill(ctx, slices.DeleteFunc(slices.Clone(w.region.jobs), func(j int) bool {
		return w.Runs[j].Start != dense.None || s.problem.Jobs[j].Held != nil && w.Runs[j].Pause == dense.None
	}), false)
	w.keepPauseBudget()
	s.adopt(w.Assignment)
	return done
}

// Restore makes an earlier plan the first just as it was, and returns a copy. If it is no longer valid,
// it changes nothing and returns nil.
func (s *Search) Restore(hints []Hint) *Assignment {
	w := s.worker(0)
	w.pauseAs(hints)
	for _, h := range hints {
		if h.Start != dense.None && w.mayFollow(h) && w.fits(h.Job, h.Choice, h.Nodes) {
			w.set(h.Job, h.Choice, h.Nodes)
		}
	}
	if slices.ContainsFunc(hints, func(h Hint) bool { return w.Runs[h.Job].Choice != h.Choice }) || !w.keepsShared() {
		w.undo()
		return nil
	}
	w.keep()
	s.adopt(w.Assignment)
	return w.clone()
}

// pauseAs makes the hinted pauses that still can be, and sorts the hints by start.
func (w *worker) pauseAs(hints []Hint) {
	for _, h := range hints {
		if job := &w.problem.Jobs[h.Job]; job.Pausable() && h.Pause != dense.None && h.Pause <= job.Held.LastPause {
			w.set(h.Job, dense.Choice{Pause: max(h.Pause, job.Held.FirstPause), Place: dense.None, Start: dense.None}, nil)
		}
	}
	slices.SortStableFunc(hints, func(a, b Hint) int { return a.Start - b.Start })
}

// mayFollow reports whether a job could have its hinted place and nodes, after the pause that it has.
func (w *worker) mayFollow(h Hint) bool {
	return h.Place != dense.None && h.Pause == w.Runs[h.Job].Pause && (w.problem.Jobs[h.Job].Held != nil) == (h.Pause != dense.None) && w.isGang(h)
}

// follow gives a job the first start on its hinted nodes. So a job that ends early or late moves those
// behind it, and does not scatter them.
func (w *worker) follow(h Hint) {
	job := &w.problem.Jobs[h.Job]
	h.Pause = w.Runs[h.Job].Pause
	if h.Start == dense.None || !w.mayFollow(h) {
		return
	}
	mode := job.Mode(h.Pause, h.Place)
	need := w.need(h.Job, h.Place, &mode)
	need.Last = min(need.Last, max(need.First, h.Start)+w.problem.Horizon/16)
	w.findWindows(h.Job, h.Nodes, &need)
	starts := make([]int, 0, len(w.windows)+1)
	for _, window := range w.windows {
		starts = append(starts, int(window.First))
	}
	if need.First < mode.CalmFirst && mode.CalmFirst <= need.Last {
		starts = append(starts, mode.CalmFirst)
	}
	slices.Sort(starts)
	best, least := dense.None, job.Cost(w.Runs[h.Job].Choice)
	for _, h.Start = range slices.Compact(starts) {
		if cost := mode.Cost(h.Start); (cost < least || cost == least && best == dense.None) && w.fits(h.Job, h.Choice, h.Nodes) {
			best, least = h.Start, cost
		}
	}
	if h.Start = best; best != dense.None {
		w.set(h.Job, h.Choice, h.Nodes)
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
