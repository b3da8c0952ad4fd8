package search

import (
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
	// wary keeps a kick off running jobs that would be late if they found no other place.
	wary bool
	// soonest ranks runs by their start, and only then by cost.
	soonest bool
	// glance, unless it is 0, keeps a run to so many neighbouring nodes of a pool. Turn says which.
	glance, turn int
}

// The mix of moves, as found best on the benchmark snapshots. A share is of all moves.
const (
	mostNoise = 0.04
	// kickShare is of the moves that begin with a kick and not a ruin.
	kickShare = 0.35
	// reprieveShare is of the moves around a paused job.
	reprieveShare                      = 0.3
	floatShare, cheapShare, localShare = 0.3, 0.3, 0.8
	// mostRivals is how many jobs a move may look at, to start from the one furthest from its wish.
	mostRivals = 32
)

// move changes the plan around a job, and keeps the result or not. It returns what it gained, with credit.
func (w *worker) move(j int, kickShare, temperature, credit float64) float64 {
	before := w.Cost
	w.style = style{price: 1, noise: mostNoise * w.chance(), float: w.chance() < floatShare, local: w.chance() < localShare, wary: w.below(2) == 0}
	if w.chance() < cheapShare {
		w.style.price = w.chance()
	}
	if !w.change(j, kickShare) {
		return 0
	}
	return w.judgeAtPrices(w.problem.Currency(w.Cost-before), credit, temperature)
}

// change reprieves a job, kicks it or ruins around it, and recreates. If it returns false, nothing has changed.
func (w *worker) change(j int, kickShare float64) bool {
	w.lifted = w.lifted[:0]
	// What holds a job up may lie further up its chain.
	for after := w.problem.Jobs[j].After; len(after) > 0 && w.below(2) == 0; after = w.problem.Jobs[j].After {
		if before := after[w.below(len(after))]; w.region.owns(before) {
			j = before
		}
	}
	done := true
	switch {
	case w.Runs[j].Pause != dense.None && w.tolls == nil && w.chance() < reprieveShare:
		done = w.reprieve(j)
	case w.chance() < kickShare:
		done = w.kick(j)
	default:
		w.ruin(j)
	}
	if done {
		w.recreate()
	} else {
		w.undo()
	}
	return done
}

// judge keeps a move if it gains, or by chance if it loses about the temperature.
func (w *worker) judge(delta, temperature float64) (kept bool) {
	if kept = (delta <= 0 || delta < -temperature*math.Log(w.chance())) && (!w.shared || w.keepsShared()); kept {
		w.keep()
	} else {
		w.undo()
	}
	return kept
}

// price returns the price of the GPUs that a job's choice uses.
func (w *worker) price(j int, run *Run) float64 {
	price := w.table.Hold(j, run.Pause)
	if run.Start != dense.None {
		price += w.table.Run(j, run.Place, run.Start, run.End)
	}
	if w.tolls != nil && !w.table.Allows(j, run.Choice, run.End) {
		price += disobedience * w.table.Wishes[j].Best.Priced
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
