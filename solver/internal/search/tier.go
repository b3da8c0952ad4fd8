package search

import (
	"cmp"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// upperTiers returns the waiting jobs above the lowest tier, tier by tier from the top.
func upperTiers(p *dense.Problem) [][]int {
	var waiting []int
	for j := range p.Jobs {
		if p.Jobs[j].Held == nil {
			waiting = append(waiting, j)
		}
	}
	slices.SortStableFunc(waiting, func(a, b int) int { return cmp.Compare(p.Jobs[b].Tier, p.Jobs[a].Tier) })
	var tiers [][]int
	first := 0
	for i, j := range waiting {
		if p.Jobs[j].Tier != p.Jobs[waiting[first]].Tier {
			// A job that comes after another must be laid out with the lowest tier, where that one may be.
			tier := slices.DeleteFunc(slices.Clone(waiting[first:i]), func(j int) bool { return len(p.Jobs[j].After) > 0 })
			tiers, first = append(tiers, tier), i
		}
	}
	return tiers
}

// Settled reports whether the plan being worked on is known to keep the rule on tiers.
func (s *Search) Settled() bool { return len(s.tiers) == 0 || s.frozen != nil }

// Settle makes the plan keep the rule on tiers, which moves know nothing of. The upper tiers then stay
// as they are, so that every round's plan is valid, until Unsettle.
//
// It lays the plan out again from the top tier down, and starts each job as soon as it fits.
func (s *Search) Settle() {
	if !s.Settled() {
		w := s.alone()
		w.clearRuns()
		s.frozen = make([]bool, len(w.Runs))
		for _, tier := range s.tiers {
			w.restore(tier, s.current)
			w.hasten(tier)
			for _, j := range tier {
				s.frozen[j] = true
			}
		}
		w.restore(slices.DeleteFunc(slices.Clone(w.region.jobs), func(j int) bool { return s.frozen[j] }), s.current)
		w.keep()
		s.current.copyFrom(w.Assignment)
	}
	s.record()
}

// Unsettle lets moves change the upper tiers again.
func (s *Search) Unsettle() { s.frozen = nil }

// restore gives jobs that have no new run the one they had, or else the best that is left.
func (w *worker) restore(jobs []int, had *Assignment) {
	var order, displaced []ranked
	for _, j := range jobs {
		if start := had.Runs[j].Start; start != dense.None {
			order = append(order, ranked{j, float64(start)})
		}
	}
	sortRanked(order)
	for _, r := range order {
		if choice, nodes := had.Runs[r.job].Choice, had.Nodes(r.job); w.fits(r.job, choice, nodes) {
			w.set(r.job, choice, nodes)
		} else {
			displaced = append(displaced, r)
		}
	}
	for _, d := range displaced {
		w.lift(d.job)
		w.insert(d.job, true)
	}
}

// hasten starts jobs sooner in their home pools until none can. One with a deadline is free to wait.
func (w *worker) hasten(jobs []int) {
	order := make([]ranked, 0, len(jobs))
	for again := true; again; {
		again, order = false, order[:0]
		for _, j := range jobs {
			if start := w.Runs[j].Start; start != 0 && !w.problem.Jobs[j].HasDeadline {
				if start == dense.None {
					start = w.problem.Horizon
				}
				order = append(order, ranked{j, float64(start)})
			}
		}
		sortRanked(order)
		for _, r := range order {
			again = w.startBefore(r.job, int(r.key)) || again
		}
	}
}

// startBefore moves a waiting job to its first start in a home pool, if that is before the given one.
func (w *worker) startBefore(j, before int) bool {
	job, was := &w.problem.Jobs[j], w.Runs[j].Choice
	w.touched = append(w.touched[:0], w.Nodes(j)...)
	w.lift(j)
	best := bid{Choice: dense.Idle, score: float64(before)}
	w.style.soonest = true
	for place := range job.Places {
		if job.Places[place].Home {
			w.bidIn(j, dense.None, &prices.Wish{Choice: dense.Choice{Place: place}}, math.Inf(1), &best)
		}
	}
	w.style.soonest = false
	if best.Start == dense.None {
		w.set(j, was, w.touched)
		return false
	}
	w.place(j, &best)
	return true
}
