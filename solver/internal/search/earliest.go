package search

import (
	"context"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/timeline"
)

// earliestFinder finds the earliest starts of waiting jobs among the runs of a worker's plan. An own place is a pool
// in which a job needs neither rent nor a copy of its data.
type earliestFinder struct {
	*worker
	// vacancies are those of the plan as of the finder's last commit.
	vacancies *timeline.Vacancies
	// searchedUpTo, if it is not nil, has the slot before which a job has been found to have no run in a place. That stays
	// true only as long as no run is taken away.
	searchedUpTo map[jobInPlace]int
	// vacant is scratch space.
	vacant []int32
}

type jobInPlace struct{ job, place int }

func newEarliestFinder(w *worker) *earliestFinder {
	return &earliestFinder{worker: w, vacancies: timeline.NewVacancies(w.free)}
}

// commit keeps the changes of the present move, and brings the vacancies up to date.
func (f *earliestFinder) commit() {
	for _, old := range f.undoLog {
		job, run := &f.problem.Jobs[old.job], &f.Runs[old.job]
		f.vacancies.Update(f.nodesBefore(&old), old.run.Start, old.run.End)
		f.vacancies.Update(f.Nodes(old.job), run.Start, run.End)
		if run.Pause != old.run.Pause {
			f.vacancies.Update(job.Running.Nodes, 0, job.Running.End)
		}
	}
	f.worker.commit()
}

// startAllEarliest moves waiting jobs to earlier starts in their own places, until none can start earlier. It leaves
// out the jobs that may wait. It returns false if the context ends.
func (f *earliestFinder) startAllEarliest(ctx context.Context, jobs []int) bool {
	var order []keyedJob
	for moved := true; moved; {
		moved = false
		order = order[:0]
		for _, j := range jobs {
			if start := f.startOrHorizon(j); start > 0 && !f.problem.Jobs[j].MayWait() {
				order = append(order, keyedJob{j, float64(start)})
			}
		}
		sortByKey(order)
		for _, next := range order {
			if ctx.Err() != nil {
				return false
			}
			moved = f.startEarlier(next.job) || moved
		}
	}
	return true
}

func (s *state) startOrHorizon(j int) int {
	if s.Runs[j].Start == dense.None {
		return s.problem.Horizon
	}
	return s.Runs[j].Start
}

// startEarlier moves a waiting job to its earliest start in its own places, and reports whether that is before its present start.
func (f *earliestFinder) startEarlier(j int) bool {
	before := f.startOrHorizon(j)
	f.unassign(j)
	best := f.earliestInOwnPlaces(j, 0, before)
	if best.Start == dense.None {
		f.rollback()
		return false
	}
	f.applyInsertion(j, &best)
	f.unassignBrokenChain(j)
	f.leftShift()
	f.commit()
	return true
}

// earliestInOwnPlaces is earliestIn for all of a job's own places. Of two runs with the same start it takes the cheaper.
func (f *earliestFinder) earliestInOwnPlaces(j, from, before int) insertion {
	best := noInsertion
	for place := range f.problem.Jobs[j].Places {
		if !f.problem.Jobs[j].Places[place].OwnWithData {
			continue
		}
		run := f.earliestIn(j, place, from, before)
		if run.Start != dense.None && (best.Start == dense.None || run.Start < best.Start || run.score < best.score) {
			best, before = run, run.Start+1
		}
	}
	return best
}

// earliestIn returns an unassigned job's earliest run in a place that starts from slot from up to slot before, or
// noInsertion. It ignores the jobs that wait for this one.
func (f *earliestFinder) earliestIn(j, place, from, before int) insertion {
	job, at := &f.problem.Jobs[j], &f.problem.Jobs[j].Places[place]
	mode := job.Mode(dense.None, place)
	start := max(from, mode.Earliest, f.searchedUpTo[jobInPlace{j, place}])
	if f.searchedUpTo != nil {
		defer func() { f.searchedUpTo[jobInPlace{j, place}] = start }()
	}
	for start < before {
		end := min(start+mode.Length, f.problem.Horizon)
		if full := f.usage.lastFull(j, start, end); full != dense.None {
			start = full + 1
			continue
		}
		// From slot before on, the vacancies may still count the job's old run, so they are not asked about those slots.
		var retry int
		f.vacant, retry = f.vacancies.Throughout(f.vacant[:0], at.Pool, at.GPUsPerNode, job.Nodes, start, min(end, before))
		if run := f.bestRunAt(j, place, start, f.vacant); run.Start != dense.None {
			run.nodes = slices.Clone(run.nodes) // They may be a part of f.vacant.
			return run
		}
		start = retry
	}
	return noInsertion
}

// bestRunAt returns an unassigned job's best run on some nodes of a place at one start, or noInsertion.
func (f *earliestFinder) bestRunAt(j, place, start int, nodes []int32) insertion {
	best, job := noInsertion, &f.problem.Jobs[j]
	if len(nodes) < job.Nodes {
		return best
	}
	c := dense.Choice{Pause: dense.None, Place: place}
	sc := f.newScorer(j, dense.None, &prices.PricedChoice{Choice: c})
	if start < sc.need.First || f.usage.rent+job.RentOf(place, sc.mode.Length) > f.problem.RentBudget {
		return best
	}
	sc.need.First, sc.need.Last = start, start
	f.tryNodes(j, &sc, c, nodes, &best)
	return best
}

// noInsertion stands for the lack of a run. Any run beats it.
var noInsertion = insertion{Choice: dense.NoChange, score: math.Inf(1)}
