package search

import (
	"math/rand/v2"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/timeline"
)

// Search holds the plan being worked on, and the workers that do it.
// Its results depend on the seed, the number of threads and the calls made, and never on timing.
type Search struct {
	problem *dense.Problem
	table   *prices.Table
	fixed   *timeline.Timeline
	threads int
	workers []*worker
	split   *split
	random  *rand.Rand

	current, best *Assignment
	// origin is the cost of the build that the current plan came from, or 0.
	origin dense.Money
	// frozen marks the jobs that the rule on tiers has pinned, while it has.
	frozen []bool
	tiers  [][]int
	tasks  []task
	// moves counts those of all rounds so far, and work is what they took.
	moves, work int
}

// New returns a search that stands at the plan which changes nothing. It reads the table whenever it is called.
func New(p *dense.Problem, fixed *timeline.Timeline, table *prices.Table, seed uint64, threads int) *Search {
	return &Search{
		problem: p, table: table, fixed: fixed, threads: threads, split: newSplit(p),
		random: rand.New(rand.NewPCG(seed, 0)), current: newAssignment(p), tiers: upperTiers(p),
	}
}

// Follow has the search go by another table.
func (s *Search) Follow(table *prices.Table) {
	s.table = table
	for _, w := range s.workers {
		w.table = table
	}
}

// Best returns the cheapest valid plan so far.
func (s *Search) Best() *Assignment {
	if s.best == nil {
		s.Settle()
	}
	return s.best
}

// Cost returns that of the plan being worked on.
func (s *Search) Cost() float64 { return s.problem.Currency(s.current.Cost) }

// record notes the current plan if it is valid and the best.
func (s *Search) record() {
	switch {
	case !s.Settled():
	case s.best == nil:
		s.best = s.current.clone()
	case s.current.Cost < s.best.Cost:
		s.best.copyFrom(s.current)
	}
}

// adopt goes on from a plan that a worker has made.
func (s *Search) adopt(a *Assignment) {
	s.current.copyFrom(a)
	s.Unsettle()
	s.record()
}

// Retreat goes back to the best plan.
func (s *Search) Retreat() { s.adopt(s.Best()) }

func (s *Search) worker(i int) *worker {
	for len(s.workers) <= i {
		s.workers = append(s.workers, newWorker(s.problem, s.table, s.fixed))
	}
	return s.workers[i]
}

// alone returns a worker that has the current plan, and the whole fleet as its region.
func (s *Search) alone() *worker {
	w := s.worker(0)
	w.load(s.current)
	w.source.Seed(s.random.Uint64(), 0)
	w.takeWhole(nil)
	return w
}
