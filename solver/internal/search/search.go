package search

import (
	"math/rand/v2"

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
	// constructedCost is the cost of the last plan that Construct adopted, or 0.
	constructedCost dense.Money
	// upperTiers lists the waiting jobs above the lowest tier, tier by tier from the top.
	upperTiers [][]int
	// frozen marks the jobs that no move may change. It is nil except between EnforceTiers and UnfreezeTiers.
	frozen []bool
	// tasks are kept from one Round to the next, for their memory.
	tasks []task
	// moves and effort are totals over all rounds so far. Effort is a stand-in for CPU time, and a move is one step of
	// the search.
	moves, effort int
}

// New returns a search whose current plan changes nothing. The search keeps the table, and sees later changes to it.
func New(p *dense.Problem, fixed *timeline.Timeline, table *prices.Table, seed uint64, threads int) *Search {
	return &Search{
		problem: p, table: table, fixedTimeline: fixed, threads: threads, partition: newPartition(p),
		random: rand.New(rand.NewPCG(seed, 0)), current: newAssignment(p), upperTiers: upperTiers(p),
	}
}

// UsePrices makes the search go by another table of prices.
func (s *Search) UsePrices(table *prices.Table) {
	s.table = table
	for _, w := range s.workers {
		w.table = table
	}
}

// Incumbent returns the cheapest valid plan so far.
func (s *Search) Incumbent() *Assignment {
	if s.incumbent == nil {
		s.EnforceTiers() // This makes the current plan valid, and the incumbent.
	}
	return s.incumbent
}

// CurrentCost returns the cost of the current plan, which may be more than the incumbent's.
func (s *Search) CurrentCost() float64 { return s.problem.ToCurrency(s.current.Cost) }

// ReturnToIncumbent makes the incumbent the current plan.
func (s *Search) ReturnToIncumbent() { s.setCurrent(s.Incumbent()) }

// setCurrent makes a copy of an assignment the current plan.
func (s *Search) setCurrent(a *Assignment) {
	s.current.copyFrom(a)
	s.UnfreezeTiers()
	s.updateIncumbent()
}

// updateIncumbent makes the current plan the incumbent, if it is known to be valid and is cheaper.
func (s *Search) updateIncumbent() {
	switch {
	case !s.TiersEnforced(): // A job may be waiting for one of a lower tier, which is not valid.
	case s.incumbent == nil:
		s.incumbent = s.current.clone()
	case s.current.Cost < s.incumbent.Cost:
		s.incumbent.copyFrom(s.current)
	}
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
