package search

import (
	"context"
	"math"

	"dayahead/solver/internal/parallel"
)

// Climate says which losing moves are kept.
type Climate struct {
	// Heat is the temperature, as a share of what a job costs on average.
	Heat float64
	// Credit is the share of their price that idle GPUs are taken to be worth, since later moves will fill them.
	// Without it, clearing racks for a gang costs first and pays later, and is seldom kept.
	Credit float64
}

// After returns the climate after some share of an anneal that begins with this one. The last fifth has no credit.
func (c Climate) After(share float64) Climate {
	return Climate{c.Heat * math.Pow(0.05, share), c.Credit * max(0, 1-share*share/(0.8*0.8))}
}

// task is one worker's moves in one region, and where they led.
type task struct {
	region *region
	seed   uint64
	// It ends after so many moves or so much work, and then has how many it made and how much they took.
	moves, work int
	gain        float64
	result      *Assignment
}

const (
	// A region has about so many nodes.
	fewestNodes, mostNodes = 48, 700
	// movesPerTask is about how long threads work before their results are put together.
	movesPerTask = 250
)

// regionCount keeps regions small enough for quick moves and large enough for good ones.
// Now and then the fleet is left whole, for the gangs that no region holds.
func (s *Search) regionCount() int {
	nodes := len(s.problem.Nodes)
	perThread := (nodes + mostNodes*s.threads - 1) / (mostNodes * s.threads)
	count, whole := max(1, min(perThread*s.threads, nodes/fewestNodes)), 0.02
	for i := range s.problem.Pools {
		if s.problem.Pools[i].Size*count > nodes {
			whole = 0.1
		}
	}
	if nodes <= 2*mostNodes && s.random.Float64() < whole {
		return 1
	}
	return count
}

// Round makes a batch of about so many moves on all threads, or fewer, and returns what it counts for.
// Each task gets the same work, at the mean of the moves so far, so that no thread waits long for another.
// Threads that share a region compete, and the best result is kept. If the context ends, the round
// is dropped and it returns 0.
func (s *Search) Round(ctx context.Context, most int, climate Climate) int {
	regions := s.split.divide(s.regionCount(), s.current, s.table, s.frozen, s.random)
	count := max(len(regions), s.threads)
	for len(s.tasks) < count {
		s.tasks = append(s.tasks, task{result: s.current.clone()})
	}
	tasks, moves := s.tasks[:count], min(most, count*movesPerTask)
	for i := range tasks {
		t, share := &tasks[i], (moves+i)/count
		t.region, t.seed, t.moves, t.work = regions[i%len(regions)], s.random.Uint64(), share, math.MaxInt
		if s.moves > 0 {
			t.moves, t.work = 4*share, share*s.work/s.moves
		}
	}
	temperature := climate.Heat * s.Cost() / float64(len(s.problem.Jobs))
	s.worker(s.threads - 1)
	parallel.Run(s.threads, func(thread int) {
		w := s.workers[thread]
		w.load(s.current)
		for i := thread; i < count; i += s.threads {
			tasks[i].run(ctx, w, temperature, climate.Credit)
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
		s.moves, s.work = s.moves+winner.moves, s.work+winner.work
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

func (t *task) run(ctx context.Context, w *worker, temperature, credit float64) {
	w.region, w.work, t.gain = t.region, 0, 0
	w.source.Seed(t.seed, 0)
	w.countStranded()
	move := 0
	for ; move < t.moves && w.work < t.work && len(t.region.jobs) > 0 && (move%8 != 0 || ctx.Err() == nil); move++ {
		t.gain += w.move(w.seed(mostRivals), kickShare, temperature, credit)
	}
	t.moves, t.work = move, w.work
	for _, j := range t.region.jobs {
		t.result.put(j, w.Runs[j], w.Nodes(j))
	}
}
