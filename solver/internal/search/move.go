package search

import (
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// A move is one step of the search: it removes a few jobs from the plan and inserts them again. It starts with a ruin,
// which removes neighbouring jobs, with an ejection, which forces one job in, or by cancelling a pause. A place is a
// pool in which a job may start. A choice's priced cost is the job's own cost plus the dual price of its GPUs, and the
// job's preferred choice is the one with the least. The region is the part of the fleet that this worker may change.

// moveOptions say how one move scores the places for a job. They are drawn anew for each move, so that removing the
// same jobs can lead to different plans.
type moveOptions struct {
	// priceScale multiplies the dual prices. At 0, only a job's own cost counts.
	priceScale float64
	// noise is the most that is added at random to the score of a node, as a share of the run's price there.
	noise float64
	// mayDelay lets a run start as late as the prices prefer. Otherwise it starts as soon as its nodes are free.
	mayDelay bool
	// local keeps the inserted runs near the nodes that the move has changed.
	local bool
	// protectDeadlines makes an ejection avoid the running jobs that would be late if they found no other run.
	protectDeadlines bool
}

// move changes the plan around job j, and accepts the result or rolls it back. ejectChance is the probability that the
// move starts with an ejection and not a ruin. idleCredit is the share of their price that idle GPUs are taken to be
// worth. move returns what it gained with that credit, or 0 after a rollback.
func (w *worker) move(j int, ejectChance, temperature, idleCredit float64) float64 {
	before := w.Cost
	w.options = moveOptions{
		priceScale:       1,
		noise:            maxNoise * w.uniform(),
		mayDelay:         w.uniform() < mayDelayShare,
		local:            w.uniform() < localShare,
		protectDeadlines: w.intN(2) == 0,
	}
	if w.uniform() < discountShare {
		w.options.priceScale = w.uniform()
	}
	if !w.perturb(j, ejectChance) {
		return 0
	}
	return w.acceptWithCredit(w.problem.ToCurrency(w.Cost-before), idleCredit, temperature)
}

// perturb removes jobs around job j, by one of three kinds of move, and inserts them again. The caller must then commit
// or roll back. If perturb returns false, it has rolled back already.
func (w *worker) perturb(j int, ejectChance float64) bool {
	w.removed = w.removed[:0]
	// What delays a job may lie further up its chain, so walk up a random number of steps.
	for len(w.problem.Jobs[j].Predecessors) > 0 && w.intN(2) == 0 {
		predecessors := w.problem.Jobs[j].Predecessors
		if other := predecessors[w.intN(len(predecessors))]; w.region.owns(other) {
			j = other
		}
	}
	ok := true
	switch {
	case w.Runs[j].Pause != dense.None && !w.placingLargeJobs() && w.uniform() < cancelPauseShare:
		ok = w.cancelPause(j)
	case w.uniform() < ejectChance:
		ok = w.eject(j)
	default:
		w.ruin(j)
	}
	if !ok {
		w.rollback()
		return false
	}
	w.recreate()
	return true
}

// pickJob picks the job that a move starts from, by tournament: the one with the highest reduced cost among a few.
func (w *worker) pickJob() int {
	jobs := w.region.jobs
	j := jobs[w.intN(len(jobs))]
	for range w.intN(tournamentSize) {
		if other := jobs[w.intN(len(jobs))]; w.reducedCost(other) > w.reducedCost(j) {
			j = other
		}
	}
	return j
}

// reducedCost returns how much the priced cost of a job's present choice is above that of its preferred choice.
func (w *worker) reducedCost(j int) float64 {
	return w.problem.ToCurrency(w.Runs[j].Cost) + w.gpuPrice(j, &w.Runs[j]) - w.table.Preferences[j].Best.PricedCost
}

// gpuPrice returns the price of the GPUs that a job's choice uses. While a new plan has only its large jobs placed, it
// adds a penalty for a choice that the present leaf of branch and bound forbids.
func (w *worker) gpuPrice(j int, run *Run) float64 {
	price := w.table.RunningPrice(j, run.Pause)
	if run.Start != dense.None {
		price += w.table.RunPrice(j, run.Place, run.Start, run.End)
	}
	if w.placingLargeJobs() && !w.table.Allows(j, run.Choice, run.End) {
		price += branchPenalty * w.table.Preferences[j].Best.PricedCost
	}
	return price
}

// samplePreferredRun returns a job's cheapest run in one of the places where the region has enough nodes for it, or nil.
// It takes the cheapest such place with probability 1/2, the next with 1/4, and so on.
func (w *worker) samplePreferredRun(j int) *prices.PricedChoice {
	job, runs := &w.problem.Jobs[j], w.table.Preferences[j].Runs
	var found *prices.PricedChoice
	for i := range runs {
		if len(w.region.pools[job.Places[runs[i].Place].Pool].nodes) < job.Nodes {
			continue
		}
		found = &runs[i]
		if w.intN(2) == 0 {
			break
		}
	}
	return found
}

// remove unassigns a job and its dependents, and lists them for recreate. It leaves alone a job that the move has
// changed already, or that belongs to another region.
func (w *worker) remove(j int) {
	if !w.changedInMove[j] && w.region.owns(j) {
		w.unassign(j)
		w.removed = append(w.removed, keyedJob{job: j})
		w.removeDependents(j)
	}
}

// removeDependents removes the jobs that wait for job j, so that they can move with it.
func (w *worker) removeDependents(j int) {
	for _, next := range w.problem.Jobs[j].Dependents {
		if len(w.removed) < maxRemovedWithChains {
			w.remove(next)
		}
	}
}
