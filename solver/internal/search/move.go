package search

import (
	"context"
	"math"

	"dayahead/solver/internal/dense"
)

// style is how one move weighs places. It varies from move to move, so that the same ruin can end differently.
type style struct {
	// price scales the prices. At zero, only the job's own cost counts.
	price float64
	// noise is the share of a run's price by which chance may favour one rack or node.
	noise float64
	// float lets a run start when prices say, where otherwise it starts as soon as its nodes are free.
	float bool
	// local keeps the runs near what the move has taken out.
	local bool
	// soonest ranks runs by their start, and only then by cost.
	soonest bool
}

// The mix of moves, as found best on the benchmark snapshots. A share is of all moves.
const (
	mostNoise = 0.04
	// kickShare is of the moves that begin with a kick and not a ruin.
	kickShare                          = 0.35
	floatShare, cheapShare, localShare = 0.3, 0.3, 0.8
	// mostRivals is how many jobs a move may look at, to start from the one furthest from its wish.
	mostRivals = 16
)

// move changes the plan around a job, and keeps the result or not.
func (w *worker) move(j int, temperature float64) {
	before := w.Cost
	w.style = style{price: 1, noise: mostNoise * w.chance(), float: w.chance() < floatShare, local: w.chance() < localShare}
	if w.chance() < cheapShare {
		w.style.price = w.chance()
	}
	if w.change(j, kickShare) {
		w.judge(w.problem.Currency(w.Cost-before), temperature)
	}
}

// change kicks a job or ruins around it, and recreates. If it returns false, nothing has changed.
func (w *worker) change(j int, kickShare float64) bool {
	w.lifted = w.lifted[:0]
	if w.chance() >= kickShare {
		w.ruin(j)
	} else if !w.kick(j) {
		w.undo()
		return false
	}
	w.recreate()
	return true
}

// judge keeps a move if it gains, or by chance if it loses about the temperature.
func (w *worker) judge(delta, temperature float64) {
	if delta <= 0 || delta < -temperature*math.Log(w.chance()) {
		w.keep()
	} else {
		w.undo()
	}
}

// price returns the price of the GPUs that a job's choice uses.
func (w *worker) price(j int, run *Run) float64 {
	price := w.table.Hold(j, run.Pause)
	if run.Start != dense.None {
		price += w.table.Run(j, run.Place, run.Start, run.End)
	}
	return price
}

// regret returns how much dearer a job's choice is than its wish, at the prices.
func (w *worker) regret(j int) float64 {
	return w.problem.Currency(w.Runs[j].Cost) + w.price(j, &w.Runs[j]) - w.table.Wishes[j].Best.Priced
}

// seed picks the job that a move starts from: the one with most regret among a few.
func (w *worker) seed(mostRivals int) int {
	jobs := w.region.jobs
	j := jobs[w.below(len(jobs))]
	for range w.below(mostRivals) {
		if other := jobs[w.below(len(jobs))]; w.regret(other) > w.regret(j) {
			j = other
		}
	}
	return j
}

// Mend makes moves around the few jobs with most regret, and those that miss a deadline. After a small
// change to the cluster that is where the gain lies. If the context ends, it changes nothing and returns false.
func (s *Search) Mend(ctx context.Context) bool {
	const jobs, movesEach = 16, 24
	s.Unsettle()
	w := s.alone()
	order := make([]ranked, len(w.region.jobs))
	for i, j := range w.region.jobs {
		order[i] = ranked{j, -w.regret(j)}
	}
	sortRanked(order)
	for _, r := range order[:min(jobs, len(order))] {
		for try := 0; try < movesEach && w.regret(r.job) > -r.key/4; try++ {
			w.move(r.job, 0)
		}
		if ctx.Err() != nil {
			return false
		}
	}
	s.adopt(w.Assignment)
	s.Settle()
	return true
}
