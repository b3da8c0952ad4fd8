package search

import (
	"context"
	"math"
	"slices"
)

// A move is one step of the local search, and to anneal is to make moves at a falling temperature. A job's priced cost
// is its own cost plus the dual price of its GPUs. To unassign a job is to take away its new run and, if it is running,
// to pause it as early as possible. A pause penalty is what a running job loses if a large job takes its node.

// placeLargeJobs is the first step in making a whole new plan. It unassigns every job, and then places and anneals the
// large jobs alone, with about movesPerJob moves for each.
//
// The small jobs are present only as prices and pause penalties. So clearing racks for a gang is judged by what it
// costs once the small jobs have found other room, and not by the harm that it does them at first.
func (w *worker) placeLargeJobs(ctx context.Context, movesPerJob int) {
	order := w.unassignAll()
	unplaced := slices.Repeat([]bool{true}, len(w.Runs))
	for len(order) > 0 && ctx.Err() == nil {
		// A stage takes the next jobs of about one size, or all that are left once none is very large.
		largest := w.problem.Jobs[order[0].job].Nodes
		count := 0
		for count < len(order) && (stageRatio*w.problem.Jobs[order[count].job].Nodes > largest || largest <= veryLargeNodes) {
			unplaced[order[count].job] = false
			count++
		}
		stageMoves := movesPerJob
		if count < len(order) {
			stageMoves *= earlyStageEffort
		}
		w.placeStage(ctx, order[:count], unplaced, stageMoves)
		order = order[count:]
	}
	w.pausePenalties = nil
}

// placingLargeJobs reports whether placeLargeJobs is under way.
func (w *worker) placingLargeJobs() bool { return w.pausePenalties != nil }

// isLarge reports whether a job is placed before the others: a gang that small moves seldom shift, or a job with a
// high regret, which loses much if its best place is taken.
func (w *worker) isLarge(j int) bool {
	job := &w.problem.Jobs[j]
	highRegret := w.table.MeanPrice > 0 && w.table.Preferences[j].Regret > largeRegret*w.table.MeanPrice
	return job.Nodes >= largeNodes || job.HasDeadline && job.Nodes >= largeDeadlineNodes || highRegret
}

// unassignAll unassigns every movable job, and leaves a pause penalty on the nodes of each running one.
// It returns the large jobs, largest first, but each after its predecessors.
func (w *worker) unassignAll() (large []keyedJob) {
	w.useWholeFleet(nil) // No job is excluded.
	w.pausePenalties = make(pausePenalties, len(w.problem.Nodes))
	for _, j := range w.region.jobs {
		job := &w.problem.Jobs[j]
		if w.isLarge(j) {
			// The random fraction breaks ties between gangs of one size.
			large = append(large, keyedJob{j, w.uniform() - float64(job.Nodes)})
		}
		if job.Running != nil {
			penalty := pausePenalty{j, job.Running.End, w.table.Preferences[j].PauseLoss / float64(job.Nodes)}
			for _, node := range job.Running.Nodes {
				w.pausePenalties[node] = append(w.pausePenalties[node], penalty)
			}
		}
		w.unassign(j)
	}
	w.commit()
	sortByKey(large)
	w.sortByChain(large)
	return large
}

// placeStage inserts one stage's jobs, and then anneals them together with those of the earlier stages.
// unplaced marks all other jobs.
func (w *worker) placeStage(ctx context.Context, jobs []keyedJob, unplaced []bool, movesPerJob int) {
	for node := range w.pausePenalties {
		w.pausePenalties[node] = slices.DeleteFunc(w.pausePenalties[node], func(p pausePenalty) bool { return !unplaced[p.job] })
	}
	w.useWholeFleet(unplaced)
	w.options.mayDelay = true
	totalPrice := 0.0
	for i, next := range jobs {
		if i%16 == 0 && ctx.Err() != nil {
			break
		}
		w.insert(next.job, false) // The prices may leave the job without a run.
		totalPrice += w.gpuPrice(next.job, &w.Runs[next.job])
	}
	w.commit()
	w.measureStranded()
	firstTemperature := stageTemperature * totalPrice / float64(len(jobs))
	moves := movesPerJob * min(len(w.region.jobs), stageNodeBudget/(1+len(w.problem.Nodes)))
	for i := 0; i < moves && ctx.Err() == nil; i++ {
		w.moveLarge(firstTemperature * math.Pow(stageCooling, float64(i)/float64(moves)))
	}
}

// moveLarge makes one move among the large jobs, and judges it by priced cost and pause penalties.
func (w *worker) moveLarge(temperature float64) {
	before := w.Cost
	w.options = moveOptions{priceScale: 1, noise: maxNoise * w.uniform(), mayDelay: w.intN(4) > 0}
	if !w.perturb(w.pickJob(), largeEjectShare) {
		return
	}
	delta := w.problem.ToCurrency(w.Cost - before)
	for i := range w.undoLog {
		old := &w.undoLog[i]
		newPenalty := w.pausePenalties.ofRun(&w.Runs[old.job], w.Nodes(old.job))
		oldPenalty := w.pausePenalties.ofRun(&old.run, w.nodesBefore(old))
		delta += newPenalty - oldPenalty
	}
	// With a credit of 1, the GPUs that the move takes or frees count at their full price.
	w.acceptWithCredit(delta, 1, temperature)
}

// pausePenalties stand in for the running jobs that are not placed yet. They have, by node, what each of those jobs
// loses if a large job takes the node and so forces a pause.
type pausePenalties [][]pausePenalty

// pausePenalty is one node's part of a running job's loss. It is due from a run that starts before the job's end.
type pausePenalty struct {
	job, end int
	cost     float64
}

// onNode returns the penalties that are due from a run that starts on a node in the given slot.
func (all pausePenalties) onNode(node int32, start int) float64 {
	total := 0.0
	for _, p := range all[node] {
		if start < p.end {
			total += p.cost
		}
	}
	return total
}

// ofRun returns the penalties that are due from a run on all its nodes.
func (all pausePenalties) ofRun(run *Run, nodes []int32) float64 {
	total := 0.0
	for _, node := range nodes {
		total += all.onNode(node, run.Start)
	}
	return total
}
