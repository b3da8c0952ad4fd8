package search

import (
	"context"
	"math/rand/v2"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/parallel"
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
}

// task is one worker's moves in one region, and where they led.
type task struct {
	region *region
	seed   uint64
	moves  int
	gain   dense.Money
	result *Assignment
}

// New returns a search that stands at the plan which changes nothing. It reads the table whenever it is called.
func New(p *dense.Problem, fixed *timeline.Timeline, table *prices.Table, seed uint64, threads int) *Search {
	return &Search{
		problem: p, table: table, fixed: fixed, threads: threads, split: newSplit(p),
		random: rand.New(rand.NewPCG(seed, 0)), current: newAssignment(p), tiers: upperTiers(p),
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

const (
	// A region has about so many nodes.
	fewestNodes, mostNodes = 48, 700
	// movesPerTask is how long threads work before their results are put together.
	movesPerTask = 250
)

// regionCount keeps regions small enough for quick moves and large enough for good ones.
// Now and then the fleet is left whole, for the gangs that no region holds.
func (s *Search) regionCount() int {
	nodes := len(s.problem.Nodes)
	if nodes <= 2*mostNodes && s.random.Float64() < 0.1 {
		return 1
	}
	perThread := (nodes + mostNodes*s.threads - 1) / (mostNodes * s.threads)
	return max(1, min(perThread*s.threads, nodes/fewestNodes))
}

// Round makes a batch of at most so many moves on all threads, and returns how many it made.
// Threads that share a region compete, and the best result is kept. If the context ends, the round
// is dropped and it returns 0.
func (s *Search) Round(ctx context.Context, most int, temperature float64) int {
	regions := s.split.divide(s.regionCount(), s.current, s.table, s.frozen, s.random)
	count := max(len(regions), s.threads)
	for len(s.tasks) < count {
		s.tasks = append(s.tasks, task{result: s.current.clone()})
	}
	tasks, moves := s.tasks[:count], min(most, count*movesPerTask)
	for i := range tasks {
		tasks[i].region, tasks[i].seed, tasks[i].moves = regions[i%len(regions)], s.random.Uint64(), (moves+i)/count
	}
	s.worker(s.threads - 1)
	parallel.Run(s.threads, func(thread int) {
		w := s.workers[thread]
		w.load(s.current)
		for i := thread; i < count; i += s.threads {
			tasks[i].run(ctx, w, temperature)
		}
	})
	if ctx.Err() != nil {
		return 0
	}
	for i, r := range regions {
		winner := &tasks[i]
		for k := i + len(regions); k < count; k += len(regions) {
			if tasks[k].gain > winner.gain {
				winner = &tasks[k]
			}
		}
		s.merge(r.jobs, winner.result)
	}
	s.record()
	return moves
}

// merge takes over one region's result. Regions keep the shared rules each on its own, so one that
// breaks them together with those before it is dropped.
func (s *Search) merge(jobs []int, result *Assignment) {
	if !s.problem.Shared() {
		for _, j := range jobs {
			s.current.put(j, result.Runs[j], result.Nodes(j))
		}
		return
	}
	w := s.workers[0]
	w.load(s.current)
	for _, j := range jobs {
		if !w.same(result, j) {
			w.set(j, result.Runs[j].Choice, result.Nodes(j))
		}
	}
	if w.keepsShared() {
		s.current.copyFrom(w.Assignment)
	}
	w.keep()
}

func (t *task) run(ctx context.Context, w *worker, temperature float64) {
	w.region = t.region
	w.source.Seed(t.seed, 0)
	before := w.Cost
	for move := 0; move < t.moves && len(t.region.jobs) > 0 && (move%8 != 0 || ctx.Err() == nil); move++ {
		w.move(w.seed(mostRivals), kickShare, temperature)
	}
	t.gain = before - w.Cost
	for _, j := range t.region.jobs {
		t.result.put(j, w.Runs[j], w.Nodes(j))
	}
}
