package search

import (
	"iter"
	"slices"

	"dayahead/solver/internal/dense"
)

// Two runs in one rack are rivals if either wants the rack to itself. The timeline keeps a new run from starting beside
// a rival. This file finds the rivals, for the steps that make room or that let a running job stay.

// rackMates yields each node that is in the same rack as one of the given nodes, these included. They must be of one pool.
// It yields nothing in a pool where nobody wants whole racks.
func (s *state) rackMates(nodes []int32) iter.Seq[int] {
	return func(yield func(int) bool) {
		p := s.problem
		if !p.Pools[p.Nodes[nodes[0]].Pool].HasWholeRacks {
			return
		}
		for i, node := range nodes {
			rack := p.Nodes[node].Rack
			if slices.ContainsFunc(nodes[:i], func(earlier int32) bool { return p.Nodes[earlier].Rack == rack }) {
				continue
			}
			for mate := p.Racks[rack].First; mate < p.Racks[rack].End; mate++ {
				if !yield(mate) {
					return
				}
			}
		}
	}
}

// firstNewRival returns the job with the earliest new run that is a rival of a run on some nodes, between two slots.
// It returns dense.None if there is none.
func (s *state) firstNewRival(nodes []int32, demand *dense.Demand, from, until int) int {
	first := dense.None
	for node := range s.rackMates(nodes) {
		for _, j := range s.newRunsOn[node] {
			run := &s.Runs[j]
			isRival := demand.WholeRacks || s.demandOf(int(j)).WholeRacks
			overlaps := max(from, run.Start) < min(until, run.End, s.problem.Horizon)
			if isRival && overlaps && (first == dense.None || run.Start < s.Runs[first].Start) {
				first = int(j)
			}
		}
	}
	return first
}

// removeNewRivals removes the new runs that are rivals of a run on some nodes, between two slots. It returns false if
// one of them belongs to another region, or has been changed by the present move already.
func (w *worker) removeNewRivals(nodes []int32, demand *dense.Demand, from, until int) bool {
	for {
		rival := w.firstNewRival(nodes, demand, from, until)
		if rival == dense.None {
			return true
		}
		if !w.region.owns(rival) || w.changedInMove[rival] {
			return false
		}
		w.remove(rival)
	}
}

// pauseRivals clears the racks for a new run with the given nodes, demand and start slot. It calls remove on each running
// rival that would still be there at the start, which gives that job its earliest pause. It skips a job that belongs to
// another region or that the present move has changed already, so rivals may remain.
func (w *worker) pauseRivals(nodes []int32, demand *dense.Demand, start int) {
	for node := range w.rackMates(nodes) {
		for _, other := range w.runningOn[node] {
			j, job := int(other), &w.problem.Jobs[other]
			isRival := demand.WholeRacks || job.Running.Demands[0].WholeRacks
			if isRival && job.VacatesAt(w.Runs[j].Pause) > start && w.region.owns(j) && !w.changedInMove[j] {
				w.remove(j)
			}
		}
	}
}
