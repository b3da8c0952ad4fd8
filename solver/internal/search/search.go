package search

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/timeline"
)

// Search holds the current plan, the incumbent (the cheapest valid plan so far), and the workers that improve them.
// Its results depend on the seed, the number of threads and the calls made, and never on timing.
type Search struct {
	problem *dense.Problem
	table   *prices.Table
	// fixedTimeline has the GPUs that the blocks and the running jobs leave free, if every job is paused as early as it
	// may be.
	fixedTimeline *timeline.Timeline
	threads       int
	workers       []*worker
	partition     *partition
	random        *rand.Rand

	current, incumbent *Assignment
	// constructedCost and dispatchedCost are those of the last plans that Construct and Dispatch adopted, or 0.
	constructedCost, dispatchedCost dense.Money
	// upperTiers lists the waiting jobs above the lowest tier, tier by tier from the top.
	upperTiers [][]int
	lowestTier []int
	// frozen marks the jobs that no move may change. It is nil unless the current plan is known to keep the rule on
	// tiers. frozenInIncumbent is the same for the incumbent.
	frozen, frozenInIncumbent []bool
	// tasks are kept from one Round to the next, for their memory.
	tasks []task
	// moves and effort are totals over all rounds so far. Effort is a stand-in for CPU time, and a move is one step of
	// the search.
	moves, effort int
}

// New returns a search whose current plan changes nothing. The search keeps the table, and sees later changes to it.
func New(p *dense.Problem, fixed *timeline.Timeline, table *prices.Table, seed uint64, threads int) *Search {
	upper, lowest := tiersOf(p)
	return &Search{
		problem: p, table: table, fixedTimeline: fixed, threads: threads, partition: newPartition(p),
		random: rand.New(rand.NewPCG(seed, 0)), current: newAssignment(p), upperTiers: upper, lowestTier: lowest,
	}
}

// UsePrices makes the search go by another table of prices.
func (s *Search) UsePrices(table *prices.Table) {
	s.table = table
	for _, w := range s.workers {
		w.table = table
	}
}

// Incumbent returns the cheapest valid plan so far. There is one after FirstPlan, WarmStart or a Restore that succeeds.
func (s *Search) Incumbent() *Assignment { return s.incumbent }

// CurrentCost returns the cost of the current plan, which may be more than the incumbent's.
func (s *Search) CurrentCost() float64 { return s.problem.ToCurrency(s.current.Cost) }

// ReturnToIncumbent makes the incumbent the current plan.
func (s *Search) ReturnToIncumbent() { s.adopt(s.incumbent, s.frozenInIncumbent) }

// adopt makes a copy of an assignment the current plan. frozen is as in Search: nil, unless the plan keeps the rule on tiers.
func (s *Search) adopt(a *Assignment, frozen []bool) {
	s.current.copyFrom(a)
	s.frozen = frozen
	s.updateIncumbent()
}

// updateIncumbent makes the current plan the incumbent, if it is known to be valid and is cheaper.
func (s *Search) updateIncumbent() {
	// Unless the tiers are enforced, a job may be waiting for one of a lower tier.
	if !s.TiersEnforced() || s.incumbent != nil && s.current.Cost >= s.incumbent.Cost {
		return
	}
	if s.incumbent == nil {
		s.incumbent = s.current.clone()
	}
	s.incumbent.copyFrom(s.current)
	s.frozenInIncumbent = s.frozen
}

// seedWorkers gives each thread's worker new random numbers.
func (s *Search) seedWorkers() {
	for thread := range s.threads {
		s.worker(thread).source.Seed(s.random.Uint64(), 0)
	}
}

func (s *Search) cheapestWorker() *worker {
	return slices.MinFunc(s.workers, func(a, b *worker) int { return cmp.Compare(a.Cost, b.Cost) })
}

// worker returns a thread's worker. It first makes the workers up to that one, if they do not exist yet.
func (s *Search) worker(thread int) *worker {
	for len(s.workers) <= thread {
		s.workers = append(s.workers, newWorker(s.problem, s.table, s.fixedTimeline))
	}
	return s.workers[thread]
}

// soleWorker returns a worker that has the current plan, and the whole fleet as its region.
func (s *Search) soleWorker() *worker {
	w := s.worker(0)
	w.load(s.current)
	w.source.Seed(s.random.Uint64(), 0)
	w.useWholeFleet(nil) // No job is excluded.
	return w
}
