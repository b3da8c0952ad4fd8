package search

import (
	"context"
	"fmt"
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
func New(p *dense.Problem, table *prices.Table, seed uint64, threads int) *Search {
	s := &Search{
		problem: p, table: table, fixed: timeline.New(p), threads: threads, split: newSplit(p),
		random: rand.New(rand.NewPCG(seed, 0)), current: newAssignment(p), tiers: upperTiers(p),
	}
	return s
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

func (s *Search) worker(i int) *worker {
	for len(s.workers) <= i {
		w := newWorker(s.problem, s.fixed)
		w.table = s.table
		s.workers = append(s.workers, w)
	}
	return s.workers[i]
}

// alone returns a worker that has the current plan, and the whole fleet as its region.
func (s *Search) alone() *worker {
	w := s.worker(0)
	w.load(s.current)
	w.region = s.split.divide(1, s.current, s.table, nil, s.random)[0]
	w.source.Seed(s.random.Uint64(), 0)
	w.style = style{price: 1}
	return w
}

var (
	tRegion = int(prices.Tune("REGION", 700))
	tMinReg = int(prices.Tune("MINREG", 48))
	tWhole  = prices.Tune("WHOLE", 0.1)
	tMoves  = int(prices.Tune("MOVES", 250))
)

// regionCount keeps regions small enough for quick moves and large enough for good ones.
// Now and then the fleet is left whole, for the gangs that no region holds.
func (s *Search) regionCount() int {
	nodes := len(s.problem.Nodes)
	if nodes <= 2*tRegion && s.random.Float64() < tWhole {
		return 1
	}
	perThread := (nodes + tRegion*s.threads - 1) / (tRegion * s.threads)
	return max(1, min(perThread*s.threads, nodes/tMinReg))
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
	tasks, moves := s.tasks[:count], min(most, count*tMoves)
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
		for _, j := range r.jobs {
			s.current.put(j, winner.result.Runs[j], winner.result.Nodes(j))
		}
	}
	s.record()
	return moves
}

func (t *task) run(ctx context.Context, w *worker, temperature float64) {
	w.region = t.region
	w.source.Seed(t.seed, 0)
	before := w.Cost
	for move := 0; move < t.moves && len(t.region.jobs) > 0 && (move%8 != 0 || ctx.Err() == nil); move++ {
		w.move(temperature)
	}
	t.gain = before - w.Cost
	for _, j := range t.region.jobs {
		t.result.put(j, w.Runs[j], w.Nodes(j))
	}
}

func (s *Search) Report() {
	w := s.alone()
	for k, v := range w.Stats {
		fmt.Printf("  %s n=%.0f improved=%.0f gain=%.0f size=%.1f\n", k, v[0], v[1], v[2], v[3]/v[0])
	}
	by, n := map[string]float64{}, map[string]int{}
	tot := 0.0
	for j := range s.problem.Jobs {
		if job := &s.problem.Jobs[j]; job.Movable() {
			g := s.problem.Snapshot.Jobs[j].GPUs()
			k := fmt.Sprintf("%04d", min(max(g, 4), 128))
			if job.Held != nil {
				k += "R"
			}
			by[k] += w.regret(j)
			n[k]++
			tot += w.regret(j)
			if w.regret(j) > prices.Tune("SHOW", 1e9) {
				fmt.Printf("   %s g=%d regret %.0f is %v wish %v dl=%v\n", s.problem.Snapshot.Jobs[j].ID, g, w.regret(j), w.Runs[j], s.table.Wishes[j].Best, job.HasDeadline)
			}
		}
	}
	idle := 0.0
	for node := range s.problem.Nodes {
		st, sums := w.free.Steps(int32(node)), s.table.Sums(s.problem.Nodes[node].Pool)
		for i, x := range st {
			idle += float64(max(0, x.Free)) * (sums[w.free.End(st, i)] - sums[x.At])
		}
	}
	fmt.Printf("  regret %.0f idle %.0f %v\n", tot, idle, func() map[string]int {
		m := map[string]int{}
		for k, v := range by {
			m[k] = int(v)
		}
		return m
	}())
}
