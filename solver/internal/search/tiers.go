package search

import (
	"cmp"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// The rule on tiers says that no waiting job is made to wait for a job of a lower tier. The moves of the search ignore
// this rule. The plan is repaired to keep it, and the jobs of the upper tiers are then frozen: no move may change them.

// upperTiers returns the waiting jobs above the lowest tier, tier by tier from the top.
func upperTiers(p *dense.Problem) [][]int {
	var waiting []int
	for j := range p.Jobs {
		if p.Jobs[j].Running == nil {
			waiting = append(waiting, j)
		}
	}
	slices.SortStableFunc(waiting, func(a, b int) int { return cmp.Compare(p.Jobs[b].Tier, p.Jobs[a].Tier) })
	var tiers [][]int
	first := 0
	for i, j := range waiting {
		if p.Jobs[j].Tier != p.Jobs[waiting[first]].Tier {
			// A job with a predecessor is placed with the lowest tier, since the predecessor may be in that tier.
			tier := slices.DeleteFunc(slices.Clone(waiting[first:i]), func(j int) bool { return len(p.Jobs[j].Predecessors) > 0 })
			tiers = append(tiers, tier)
			first = i
		}
	}
	// The jobs from first on are the lowest tier, which is left out.
	return tiers
}

// TiersEnforced reports whether the current plan is known to keep the rule on tiers.
func (s *Search) TiersEnforced() bool { return len(s.upperTiers) == 0 || s.frozen != nil }

// EnforceTiers makes the current plan keep the rule on tiers. It places the new runs again from the top tier down, and
// starts each job of an upper tier as soon as it fits. Those jobs then stay frozen until UnfreezeTiers, so that the plan
// is valid after every round.
func (s *Search) EnforceTiers() {
	if !s.TiersEnforced() {
		w := s.soleWorker()
		w.clearRuns()
		s.frozen = make([]bool, len(w.Runs))
		for _, tier := range s.upperTiers {
			w.restoreRuns(tier, s.current)
			w.startEarliest(tier)
			for _, j := range tier {
				s.frozen[j] = true
			}
		}
		rest := slices.DeleteFunc(slices.Clone(w.region.jobs), func(j int) bool { return s.frozen[j] })
		w.restoreRuns(rest, s.current)
		w.commit()
		s.current.copyFrom(w.Assignment)
	}
	s.updateIncumbent()
}

// UnfreezeTiers lets moves change the upper tiers again.
func (s *Search) UnfreezeTiers() { s.frozen = nil }

// restoreRuns gives jobs without a new run the run that they have in an older assignment, earliest first. A job whose
// old run no longer fits gets the best run that is left.
func (w *worker) restoreRuns(jobs []int, old *Assignment) {
	var order []keyedJob
	for _, j := range jobs {
		if start := old.Runs[j].Start; start != dense.None {
			order = append(order, keyedJob{j, float64(start)})
		}
	}
	sortByKey(order)
	var displaced []int
	for _, next := range order {
		j := next.job
		if w.fits(j, old.Runs[j].Choice, old.Nodes(j)) {
			w.set(j, old.Runs[j].Choice, old.Nodes(j))
		} else {
			displaced = append(displaced, j)
		}
	}
	for _, j := range displaced {
		w.unassign(j)
		w.insert(j, true) // It takes any run that is no worse than having none.
	}
}

// startEarliest moves waiting jobs to earlier starts, until none can start earlier. It looks only at the pools that
// need neither rent nor a copy of the job's data. A job with a deadline is left as it is, since the rule lets it wait.
func (w *worker) startEarliest(jobs []int) {
	order := make([]keyedJob, 0, len(jobs))
	for moved := true; moved; {
		moved = false
		order = order[:0]
		for _, j := range jobs {
			if start := w.Runs[j].Start; start != 0 && !w.problem.Jobs[j].HasDeadline {
				if start == dense.None {
					start = w.problem.Horizon
				}
				order = append(order, keyedJob{j, float64(start)})
			}
		}
		sortByKey(order)
		for _, next := range order {
			if w.startBefore(next.job, int(next.key)) {
				moved = true
			}
		}
	}
}

// startBefore moves a waiting job to its earliest start in a pool that needs neither rent nor a copy, if that start is
// before the given slot. It reports whether the job moved.
func (w *worker) startBefore(j, slot int) bool {
	job, old := &w.problem.Jobs[j], w.Runs[j].Choice
	w.nodeList = append(w.nodeList[:0], w.Nodes(j)...)
	w.unassign(j)
	// With earliestFirst, a run's score is its start plus a fraction. So only a start before slot beats this score.
	best := insertion{Choice: dense.NoChange, score: float64(slot)}
	w.options.earliestFirst = true
	for place := range job.Places {
		if job.Places[place].OwnWithData {
			// A waiting job has no pause, and no cost rules a run out.
			w.tryPlace(j, dense.None, &prices.PricedChoice{Choice: dense.Choice{Place: place}}, math.Inf(1), &best)
		}
	}
	w.options.earliestFirst = false
	if best.Start == dense.None {
		w.set(j, old, w.nodeList)
		return false
	}
	w.applyInsertion(j, &best)
	return true
}
