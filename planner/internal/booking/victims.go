package booking

import (
	"slices"

	"dayahead/model"
)

// This file chooses whom the scheduler would preempt for a job, while [Board.Preemptions] simulates the queue.
// All times are slots. A run lasts up to its slot until. The last argument of fits and fitsNode says which runs count as gone.

// queued is a waiting job for which the timetable seeks a start.
type queued struct {
	QueuedJob
	job *job
}

// victimPosition returns a run's position in the order in which the scheduler preempts for the job,
// and false if the job may not preempt the run.
func (q queued) victimPosition(r *run) (int, bool) {
	// A run that the simulation itself has started has no index in the snapshot, and is never preempted.
	if q.Victims == nil || r.index < 0 {
		return 0, false
	}
	position, ok := q.Victims.Order[r.index]
	return position, ok
}

// mayPreempt reports whether the job may preempt a run in a slot.
func (q queued) mayPreempt(r *run, slot int) bool {
	_, isVictim := q.victimPosition(r)
	return isVictim && r.preemptibleFrom <= slot
}

// pickLeastPreempting chooses a job's nodes among those on which it fits if it preempts. It takes free nodes first,
// and then those whose victims come first in the scheduler's order. It returns nil if there are too few.
func (t *timetable) pickLeastPreempting(q queued, s playedStart, fitting []*node) []*node {
	if len(fitting) < q.job.Nodes {
		return nil
	}
	// lastVictim is 0 for a free node, and otherwise 1 more than the position of its last victim.
	lastVictim := make(map[*node]int, len(fitting))
	var free []*node
	for _, n := range fitting {
		if t.fitsNode(q, n, s, func(*run) bool { return false }) {
			free = append(free, n)
			continue
		}
		for _, r := range t.onNode[n] {
			if position, isVictim := q.victimPosition(r); isVictim && r.until > s.slot {
				lastVictim[n] = max(lastVictim[n], 1+position)
			}
		}
	}
	if nodes := t.pickNodes(q.job, free); nodes != nil {
		return nodes
	}
	slices.SortStableFunc(fitting, func(x, y *node) int { return lastVictim[x] - lastVictim[y] })
	return t.pickNodes(q.job, fitting)
}

// chooseVictims returns the runs that must be preempted for a start. Like Slurm and Kueue, it first assumes that all
// possible victims go. It then tries to spare each in turn, beginning with the last in the order of victims.
// A run is spared if the job still fits.
func (t *timetable) chooseVictims(q queued, s playedStart) []*run {
	var candidates []*run
	consider := func(runs []*run) {
		for _, r := range runs {
			if r.until > s.slot && q.mayPreempt(r, s.slot) && !slices.Contains(candidates, r) {
				candidates = append(candidates, r)
			}
		}
	}
	for _, n := range s.nodes {
		consider(t.onNode[n])
	}
	if q.FreesCaps {
		for _, name := range q.job.Caps {
			consider(t.inCap[name])
		}
	}
	slices.SortFunc(candidates, func(x, y *run) int { return q.Victims.Order[y.index] - q.Victims.Order[x.index] })
	spared := map[*run]bool{}
	preempted := func(r *run) bool { return !spared[r] && q.mayPreempt(r, s.slot) }
	var victims []*run
	for _, r := range candidates {
		spared[r] = true
		if !t.fits(q, s, preempted) {
			spared[r] = false
			victims = append(victims, r)
		}
	}
	return victims
}

// afterGrace chooses a start's victims, and puts the start off until they have had their grace time: the time for
// which the scheduler lets a preempted job keep its GPUs.
// It returns false if the job no longer fits then.
func (t *timetable) afterGrace(q queued, s playedStart) (playedStart, bool) {
	s.victims = t.chooseVictims(q, s)
	preemptedAt := s.slot
	for _, v := range s.victims {
		grace := t.grid.Count(model.Duration(min(v.job.facts.Preemptible.Grace, longestGrace)))
		s.slot = max(s.slot, min(v.until, preemptedAt+grace))
	}
	return s, t.fits(q, s, func(r *run) bool { return slices.Contains(s.victims, r) })
}
