package search

import (
	"context"
	"math"

	"dayahead/solver/internal/parallel"
)

// A move is one step of the search. A region is a part of the fleet that one thread can change without regard to the
// others. Effort is a stand-in for CPU time that, unlike a clock, is the same whenever a search is repeated.

// task is the moves that one worker makes in one region during a round.
type task struct {
	region *region
	seed   uint64
	// The task ends after maxMoves moves, or once it has spent maxEffort.
	maxMoves, maxEffort int

	// These are the results. gain is what the accepted moves saved, counting the GPUs that they left idle as worth
	// a share of their price.
	moves, effort int
	gain          float64
	log           moveLog
}

// Round divides the fleet into regions, makes a batch of moves in each on all threads, and merges the results.
// It returns the number of moves that the round counts for, which is at most maxMoves. If the context ends, the round
// is dropped and Round returns 0.
//
// Each task gets the same effort, at the mean effort of the moves so far, so that no thread waits long for another.
// Threads that share a region compete, and the best result is kept.
func (s *Search) Round(ctx context.Context, maxMoves int, annealing Annealing) int {
	regions := s.partition.divide(s.regionCount(), s.current, s.table, s.frozen, s.random)
	count := max(len(regions), s.threads)
	moves := min(maxMoves, count*movesPerTask)
	tasks := s.prepareTasks(regions, count, moves)
	temperature := annealing.Temperature * s.CurrentCost() / float64(len(s.problem.Jobs))
	s.worker(s.threads - 1) // The workers must exist before the threads start.
	parallel.Run(s.threads, func(thread int) {
		w := s.workers[thread]
		w.load(s.current)
		for i := thread; i < count; i += s.threads {
			tasks[i].run(ctx, w, temperature, annealing.IdleCredit)
		}
	})
	if ctx.Err() != nil {
		return 0
	}
	winners := make([]*task, len(regions))
	for i := range regions {
		winner := &tasks[i]
		for k := i + len(regions); k < count; k += len(regions) {
			if tasks[k].gain > winner.gain {
				winner = &tasks[k]
			}
		}
		s.moves += winner.moves
		s.effort += winner.effort
		winners[i] = winner
	}
	s.merge(winners)
	s.updateIncumbent()
	return moves
}

// regionCount returns the number of regions for a round: a multiple of the threads, unless the regions would then be
// too small. Now and then a small fleet is left whole, for the gangs that no region holds.
func (s *Search) regionCount() int {
	nodes := len(s.problem.Nodes)
	perThread := (nodes + maxRegionNodes*s.threads - 1) / (maxRegionNodes * s.threads)
	count := max(1, min(perThread*s.threads, nodes/minRegionNodes))
	wholeShare := wholeFleetShare
	for i := range s.problem.Pools {
		if s.problem.Pools[i].Size*count > nodes {
			wholeShare = wholeFleetShareLargePool
		}
	}
	if nodes <= 2*maxRegionNodes && s.random.Float64() < wholeShare {
		return 1
	}
	return count
}

// prepareTasks returns count tasks that share so many moves, and take the regions in turn.
func (s *Search) prepareTasks(regions []*region, count, moves int) []task {
	for len(s.tasks) < count {
		s.tasks = append(s.tasks, task{})
	}
	tasks := s.tasks[:count]
	for i := range tasks {
		t := &tasks[i]
		t.region = regions[i%len(regions)]
		t.seed = s.random.Uint64()
		// Adding i spreads the remainder, so that the shares add up to moves.
		share := (moves + i) / count
		// In the first round the mean effort of a move is not known yet.
		if s.moves == 0 {
			t.maxMoves, t.maxEffort = share, math.MaxInt
		} else {
			t.maxMoves, t.maxEffort = maxMovesFactor*share, share*s.effort/s.moves
		}
	}
	return tasks
}

func (t *task) run(ctx context.Context, w *worker, temperature, idleCredit float64) {
	w.region = t.region
	w.effort = 0
	w.source.Seed(t.seed, 0)
	w.measureStranded()
	t.gain = 0
	t.log.clear()
	w.log = &t.log
	moves := 0
	for ; moves < t.maxMoves && w.effort < t.maxEffort && len(t.region.jobs) > 0; moves++ {
		if moves%8 == 0 && ctx.Err() != nil {
			break
		}
		t.gain += w.move(w.pickJob(), ejectShare, temperature, idleCredit)
	}
	t.moves, t.effort = moves, w.effort
	w.log = nil
}
