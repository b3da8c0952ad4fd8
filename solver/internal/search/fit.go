package search

import (
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// A place is an index in the pools that a job may use, and a mode is the job's run there with only the start left open.
// A window is a range of starts at which a run fits on one node.

// need returns what a job's new run asks of each of its nodes, and the starts that the jobs before and after it
// in its chain, and the limit on rent, allow.
func (s *state) need(j, place int, mode *dense.Mode) timeline.Need {
	job := &s.problem.Jobs[j]
	need := timeline.Need{
		GPUs: job.Places[place].GPUsPerNode, Length: mode.Length, First: mode.Earliest, Last: s.problem.Horizon - 1,
		Demand: job.Places[place].Demand, LimitSlots: job.LimitSlots, Mask: job.Mask,
	}
	if s.constrained {
		s.narrowToConstraints(j, place, &need)
	}
	return need
}

// fits reports whether a job that has no new run could have the given one, on the given nodes.
func (s *state) fits(j int, c dense.Choice, nodes []int32) bool {
	job := &s.problem.Jobs[j]
	mode := job.Mode(c.Pause, c.Place)
	need := s.need(j, c.Place, &mode)
	if c.Start < need.First || c.Start > need.Last || s.usage.lastFull(j, c.Start, min(c.Start+mode.Length, s.problem.Horizon)) != dense.None {
		return false
	}
	return !slices.ContainsFunc(nodes, func(node int32) bool { return !s.free.Fits(node, c.Start, &need) })
}

// canStayUntil returns the slot up to which a paused job could keep its present nodes. Only a new run can be in its
// way: a running job may stay on a node that is blocked or overfull.
func (s *state) canStayUntil(j int) int {
	job := &s.problem.Jobs[j]
	from, until := job.VacatesAt(s.Runs[j].Pause), job.Running.End
	demands := job.Running.Demands
	for i, node := range job.Running.Nodes {
		for _, other := range s.newRunsOn[node] {
			if run := &s.Runs[other]; run.Start < until && run.End > from {
				fullAt := s.free.FreeUntil(node, max(from, run.Start), job.Running.GPUsPerNode)
				if demands != nil {
					fullAt = min(fullAt, s.free.OverdrawnAt(node, max(from, run.Start), s.demandOf(int(other)), demands[i]))
				}
				if fullAt < min(run.End, s.problem.Horizon) {
					until = min(until, fullAt)
				}
			}
		}
	}
	if demands != nil {
		if rival := s.firstNewRival(job.Running.Nodes, demands[0], from, until); rival != dense.None {
			until = max(from, s.Runs[rival].Start)
		}
	}
	return s.usage.canStayUntil(j, from, until)
}

// demandOf returns what a job's new run takes of the stocks of each of its nodes.
func (s *state) demandOf(j int) *dense.Demand {
	return s.problem.Jobs[j].Places[s.Runs[j].Place].Demand
}

// slotRange is the slots from first to last.
type slotRange struct{ first, last int32 }

// findWindows fills w.windows with the starts, on the given nodes, that a job without a new run could have.
// The windows keep the job's caps.
func (w *worker) findWindows(j int, nodes []int32, need *timeline.Need) {
	w.windows = w.windows[:0]
	w.capStarts = w.usage.appendStarts(w.capStarts[:0], j, need.First, need.Last, need.Length)
	w.effort += 16 // This and the next are estimates of CPU time.
	if len(w.capStarts) == 0 {
		return
	}
	narrowed := *need
	narrowed.First, narrowed.Last = int(w.capStarts[0].first), int(w.capStarts[len(w.capStarts)-1].last)
	w.windows = w.free.Windows(w.windows, nodes, &narrowed)
	w.effort += len(nodes)/2 + 2*len(w.windows)
	if len(w.capStarts) == 1 {
		return
	}
	// The intersections are appended after the uncut windows, and then moved to the front.
	uncut := w.windows
	for _, window := range uncut {
		for _, r := range w.capStarts {
			cut := window
			cut.First, cut.Last = max(window.First, r.first), min(window.Last, r.last)
			if cut.First <= cut.Last {
				w.windows = append(w.windows, cut)
			}
		}
	}
	kept := copy(w.windows, w.windows[len(uncut):])
	w.windows = w.windows[:kept]
}
