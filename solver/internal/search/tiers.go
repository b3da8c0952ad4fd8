package search

import (
	"cmp"
	"context"
	"slices"

	"dayahead/solver/internal/dense"
)

// The rule on tiers says that a waiting job above the lowest tier starts as early as it fits, among the running jobs
// and the runs of its own and higher tiers. A plan comes to keep the rule in one of two ways: it is dispatched, or
// EnforceTiers repairs it. The runs of the upper tiers are then frozen: no move may change them.

// tiersOf returns the waiting jobs that can start within the horizon: those above the lowest tier, tier by tier from the
// top, and those of the lowest.
func tiersOf(p *dense.Problem) (upper [][]int, lowest []int) {
	var waiting []int
	for j := range p.Jobs {
		if p.Jobs[j].Running == nil {
			waiting = append(waiting, j)
		}
	}
	slices.SortStableFunc(waiting, func(a, b int) int { return cmp.Compare(p.Jobs[b].Tier, p.Jobs[a].Tier) })
	for i, j := range waiting {
		if i > 0 && p.Jobs[j].Tier != p.Jobs[waiting[i-1]].Tier && lowest != nil {
			upper, lowest = append(upper, lowest), nil
		}
		if p.Jobs[j].Movable() {
			lowest = append(lowest, j)
		}
	}
	return upper, lowest
}

// HasTiers reports whether the rule on tiers applies to any job.
func (s *Search) HasTiers() bool { return len(s.upperTiers) > 0 }

// TiersEnforced reports whether the current plan is known to keep the rule on tiers.
func (s *Search) TiersEnforced() bool { return !s.HasTiers() || s.frozen != nil }

// UnfreezeTiers lets moves change the upper tiers again, unless they are rigid.
func (s *Search) UnfreezeTiers() {
	if !s.TiersAreRigid() {
		s.frozen = nil
	}
}

// TiersAreRigid reports whether the upper tiers have so many jobs that they stay frozen. In a long queue, a job that
// EnforceTiers moves leaves room for the next, and so on through thousands, which loses more than moves could gain.
func (s *Search) TiersAreRigid() bool {
	jobs := 0
	for _, tier := range s.upperTiers {
		jobs += len(tier)
	}
	return jobs >= rigidTierJobs
}

// EnforceTiers makes the current plan keep the rule on tiers, and changes as little as it can. It places the runs
// again from the top tier down, and moves a job of an upper tier only if it could start earlier. If the context
// ends, it changes nothing and returns false.
func (s *Search) EnforceTiers(ctx context.Context) bool {
	if s.TiersEnforced() {
		return true
	}
	w := s.soleWorker()
	w.clearRuns()
	t := newTierLayer(w)
	for _, tier := range s.upperTiers {
		for _, j := range w.restoreRuns(tier, s.current) {
			if w.problem.Jobs[j].MayWait() {
				w.insert(j, true) // It takes any run that is no worse than having none.
			}
		}
		if !t.underTheRule(tier, func() bool { return t.startAllEarliest(ctx, tier) }) {
			return false
		}
	}
	w.useWholeFleet(t.frozen)
	w.restoreOrInsert(w.region.jobs, s.current)
	if w.Cost > s.current.Cost && !w.repair(ctx) {
		return false
	}
	s.adopt(w.Assignment, t.frozen)
	return true
}

// tierLayer lays the runs of the upper tiers into a worker's plan, one tier after the other.
type tierLayer struct {
	*earliestFinder
	// frozen marks the jobs whose runs are laid.
	frozen   []bool
	pausable []int
}

// newTierLayer starts from a plan without new runs.
func newTierLayer(w *worker) *tierLayer {
	w.commit()
	t := &tierLayer{earliestFinder: newEarliestFinder(w), frozen: make([]bool, len(w.Runs))}
	t.pausable = slices.DeleteFunc(slices.Clone(w.region.jobs), func(j int) bool { return w.problem.Jobs[j].Running == nil })
	return t
}

// underTheRule calls place with the plan as the rule on tiers sees it, in which every running job runs on. It then
// makes the pauses again, without the runs after them, and freezes the tier's runs. It returns what place returns.
func (t *tierLayer) underTheRule(tier []int, place func() bool) bool {
	type pause struct{ job, slot int }
	var pauses []pause
	for _, j := range t.pausable {
		if slot := t.Runs[j].Pause; slot != dense.None {
			pauses = append(pauses, pause{j, slot})
			t.set(j, dense.NoChange, nil)
		}
	}
	t.commit()
	done := place()
	for _, p := range pauses {
		t.set(p.job, dense.WithoutRun(p.slot), nil)
	}
	t.commit()
	for _, j := range tier {
		// A job without a run takes no room that the rule counts on, so moves may still give it one.
		if t.Runs[j].Start != dense.None {
			t.frozen[j] = true
			t.region.disown(j)
		}
	}
	return done
}
