package search

import (
	"math"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// A place is a pool in which a job may start. A run's priced cost is the job's own cost plus the dual price of its
// GPUs, and the job's preferred run in a place is the one with the least priced cost there. An unassigned job has no
// new run and, if it is running, its earliest pause. A window is a range of starts at which a run fits on one node.
// Waste is the price of the GPUs that a run leaves hard to use. The region is the part of the fleet that this worker
// may change.

// insertion is the best choice found so far for the job that is being inserted.
type insertion struct {
	dense.Choice
	// score is the priced cost, plus waste and noise. Lower is better.
	score float64
	// nodes are those from which the run's nodes will be picked: one node, some of a rack, or some of a pool.
	nodes []int32
}

// insert gives an unassigned job its best choice in the region (greedy insertion). The job is left without a new run
// if that has a lower priced cost, so that jobs which gain more can have the room. If eager is set, the job instead
// gets any run whose own cost is no more than that of having none.
func (w *worker) insert(j int, eager bool) {
	job := &w.problem.Jobs[j]
	withoutRun, lastPause := w.bestWithoutRun(j)
	maxCost := job.Cost(withoutRun.Choice)
	best := withoutRun
	// An infinite score lets any run beat having none. A large job gets it too, if branch and bound forbids it to have
	// no run.
	if eager || w.placingLargeJobs() && !w.table.Allows(j, withoutRun.Choice, 0) {
		best.score = math.Inf(1)
	}
	runs := w.table.Preferences[j].Runs
	for i := range runs {
		preferred := &runs[i]
		// The runs are cheapest first, and each is a lower bound for its place.
		if preferred.PricedCost*w.options.priceScale >= best.score {
			break
		}
		if len(w.allowedNodes(job.Places[preferred.Place].Pool)) < job.Nodes {
			continue
		}
		pause := min(preferred.Pause, lastPause)
		if job.Running != nil && w.intN(randomPauseOneIn) == 0 {
			pause = job.Running.FirstPause + w.intN(lastPause-job.Running.FirstPause+1)
		}
		w.tryPlace(j, pause, preferred, maxCost, &best)
		// If the job is paused even without a new run, also try its latest pause, which gets the most work done first.
		if pause != lastPause && withoutRun.Pause != dense.None {
			w.tryPlace(j, lastPause, preferred, maxCost, &best)
		}
	}
	switch {
	case best.Start != dense.None:
		w.applyInsertion(j, &best)
	case withoutRun.Choice != w.Runs[j].Choice:
		w.set(j, withoutRun.Choice, nil)
	}
}

// bestWithoutRun returns an unassigned job's best choice that has no new run, and its latest pause that still fits.
func (w *worker) bestWithoutRun(j int) (best insertion, lastPause int) {
	job := &w.problem.Jobs[j]
	if job.Running == nil {
		return insertion{Choice: dense.NoChange, score: job.Cost(dense.NoChange)}, dense.None
	}
	until := w.canStayUntil(j)
	lastPause = min(job.Running.LatestPauseSlot, until-w.problem.CheckpointSlots)
	pauses := []int{dense.None, lastPause, job.Running.FirstPause, min(lastPause, w.table.Preferences[j].BestPause)}
	if until != job.Running.End {
		pauses = pauses[1:] // The job cannot run on to its end.
	}
	best = insertion{Choice: dense.NoChange, score: math.Inf(1)}
	for _, pause := range pauses {
		c := dense.WithoutRun(pause)
		if score := job.Cost(c) + w.options.priceScale*w.table.RunningPrice(j, pause); score < best.score {
			best.Choice, best.score = c, score
		}
	}
	return best, lastPause
}

// allowedNodes returns the nodes of a pool that the present move may give to a run, in order.
func (w *worker) allowedNodes(pool int) []int32 {
	if w.options.local {
		return w.localNodes[pool]
	}
	return w.region.pools[pool].nodes
}

// tryPlace improves best with a job's runs after one pause, in the place of the preferred run. A run whose own cost is
// above maxCost does not count.
func (w *worker) tryPlace(j, pause int, preferred *prices.PricedChoice, maxCost float64, best *insertion) {
	nodes := w.allowedNodes(w.problem.Jobs[j].Places[preferred.Place].Pool)
	sc := w.newScorer(j, pause, preferred)
	sc.maxCost = min(sc.maxCost, maxCost)
	if sc.need.First > sc.need.Last {
		return
	}
	if len(nodes) > narrowAboveNodes {
		sc.dropLateStarts(best.score)
	}
	w.tryNodes(j, &sc, dense.Choice{Pause: pause, Place: preferred.Place}, nodes, best)
}

// tryNodes improves best with a job's runs on some nodes of one pool. c has the pause and the place.
func (w *worker) tryNodes(j int, sc *scorer, c dense.Choice, nodes []int32, best *insertion) {
	job := &w.problem.Jobs[j]
	place := &job.Places[c.Place]
	w.findWindows(j, nodes, &sc.need)
	switch {
	case len(w.windows) < job.Nodes: // Too few nodes have room.
	case job.Nodes == 1:
		w.trySingleNodes(sc, c, best)
	case place.Racks.Most == 1:
		w.tryEachRack(sc, c, job.Nodes, nodes, best)
	default:
		w.tryGang(sc, c, job.Nodes, place.Racks, w.windows, nodes, best)
	}
}

// trySingleNodes improves best with the best start in each of w.windows, for a job of one node. c has the pause and the place.
func (w *worker) trySingleNodes(sc *scorer, c dense.Choice, best *insertion) {
	for i := range w.windows {
		window := &w.windows[i]
		start, score := w.bestStart(sc, int(window.First), int(window.Last))
		// The waste is never less than minus the refund, so this start cannot win.
		if score-sc.strandedRefund(start) >= best.score {
			continue
		}
		score += w.waste(sc, window, start) + w.noise(sc, start)
		if score < best.score {
			c.Start = start
			*best = insertion{c, score, w.region.single(window.Node)}
		}
	}
}

// applyInsertion gives a job the run of an insertion, on the nodes where the run wastes least.
func (w *worker) applyInsertion(j int, in *insertion) {
	job := &w.problem.Jobs[j]
	if len(in.nodes) == job.Nodes {
		w.set(j, in.Choice, in.nodes)
		return
	}
	sc := w.newScorer(j, in.Pause, &prices.PricedChoice{Choice: in.Choice})
	sc.need.First, sc.need.Last = in.Start, in.Start
	w.windows = w.free.Windows(w.windows[:0], in.nodes, &sc.need)
	w.effort += 4 * len(w.windows) // An estimate of this step's CPU time.
	w.scoredNodes = w.scoredNodes[:0]
	for i := range w.windows {
		window := &w.windows[i]
		idleSlots := float64(in.Start - int(window.Opens))
		score := w.waste(&sc, window, in.Start) + idleTieBreak*sc.nodeSlotPrice*idleSlots
		w.scoredNodes = append(w.scoredNodes, scoredNode{window.Node, score})
	}
	w.pickNodes(job.Nodes, job.Places[in.Place].Racks)
	w.set(j, in.Choice, w.pickedNodes)
}
