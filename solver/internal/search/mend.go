package search

import (
	"context"

	"dayahead/solver/internal/dense"
)

// Mend makes moves around the jobs whose deadline is at risk, and a few others with most regret, and drops needless pauses. After
// a small change to the cluster that is where the gain lies. If the context ends, it changes nothing
// and returns false.
func (s *Search) Mend(ctx context.Context) bool {
	const others, mostAtRisk, movesEach = 8, 400, 12
	w := s.alone()
	w.mending = true
	defer func() { w.mending = false }()
	order := make([]ranked, len(w.region.jobs))
	for i, j := range w.region.jobs {
		order[i] = ranked{j, -w.regret(j)}
	}
	sortRanked(order)
	mended := 0
	for i, r := range order {
		if r.key >= 0 || mended == others+mostAtRisk {
			break
		}
		if i >= others && !w.atRisk(r.job) {
			continue
		}
		mended++
		// A gang is harder to place.
		moves := movesEach * min(4, w.problem.Jobs[r.job].Nodes)
		if !w.atRisk(r.job) {
			moves = movesEach
		}
		for try := 0; try < moves && w.regret(r.job) > -r.key/4; try++ {
			w.move(r.job, 0.7, 0, 0)
		}
		if ctx.Err() != nil {
			return false
		}
	}
	w.dropPauses()
	s.adopt(w.Assignment)
	s.Settle()
	return true
}

// atRisk reports whether a job's run ends within its deadline's margin or later, and its wish does not as much.
func (w *worker) atRisk(j int) bool {
	job, run, wish := &w.problem.Jobs[j], &w.Runs[j], &w.table.Wishes[j].Best
	switch {
	case !job.HasDeadline || wish.Choice == run.Choice:
		return false
	case run.Start == dense.None:
		return w.deferred(j) && job.Cost(run.Choice) > job.Cost(wish.Choice) && job.Late(run.Choice)
	}
	mode := job.Mode(run.Pause, run.Place)
	return run.Start > max(mode.LastSafe(), mode.Earliest)
}

// dropPauses takes back each pause that no longer pays, as when its successor has started elsewhere.
func (w *worker) dropPauses() {
	for _, j := range w.region.jobs {
		for try := 0; try < 2 && w.Runs[j].Pause != dense.None; try++ {
			before := w.Cost
			w.lifted, w.style = w.lifted[:0], style{price: 1, local: try == 1}
			if w.reprieve(j) {
				w.recreate()
				w.judge(w.problem.Currency(w.Cost-before), 0)
			} else {
				w.undo()
			}
		}
	}
}
