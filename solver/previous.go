package solver

import (
	"context"
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/search"
)

// previousPrices returns an earlier plan's price of a GPU for a slot, as prices[pool][slot], or nil if there is no such
// plan. Prices depend more on the distance to the horizon than on the time of day, so they are not shifted by the time
// that has passed.
func previousPrices(p *dense.Problem, previous *model.Plan) [][]float64 {
	if previous == nil {
		return nil
	}
	all := make([][]float64, len(p.Pools))
	for pool := range p.Pools {
		for _, hourly := range previous.Prices[p.Pools[pool].Name] {
			// The plan may come from a file. A price that is negative, infinite or NaN counts as 0.
			if !(hourly >= 0) || math.IsInf(hourly, 1) {
				hourly = 0
			}
			all[pool] = append(all[pool], hourly*p.SlotHours())
		}
	}
	return all
}

// warmStart makes the first plan from the previous one: by restoring it as it was if the cluster has not changed, and
// otherwise by keeping what still fits. It returns false if the context ends.
func (r *session) warmStart(ctx context.Context, previous *model.Plan) bool {
	hints := hintsFrom(r.problem, r.rules, previous)
	if r.unchanged(previous) {
		r.unchangedPlan = r.search.Restore(ctx, hints)
	}
	return r.unchangedPlan != nil || r.search.WarmStart(ctx, hints)
}

// unchanged reports whether an earlier plan is complete, is for this moment and these jobs, is still valid, and costs
// what it did. Churn is left out of the comparison, since it is now measured against that very plan.
func (r *session) unchanged(previous *model.Plan) bool {
	if previous.Terms == nil || previous.Search == nil {
		return false
	}
	if !previous.Now.Equal(r.problem.Snapshot.Now) || len(previous.Jobs) != len(r.problem.Jobs) {
		return false
	}
	v := r.rules.Price(*previous)
	return v.Valid && math.Abs(v.Cost-v.Terms.Churn-(previous.Cost-previous.Terms.Churn)) <= 1e-9*v.Cost
}

// hintsFrom returns an earlier plan's entries in indexes and slots, as hints for the search. It leaves out the settled
// jobs, and any job, pool or node that is gone.
func hintsFrom(p *dense.Problem, rules *model.Problem, previous *model.Plan) []search.Hint {
	entries := make(map[string]*model.Entry, len(previous.Jobs))
	for i := range previous.Jobs {
		entries[previous.Jobs[i].ID] = &previous.Jobs[i]
	}
	slot := func(t time.Time) int {
		if t.IsZero() {
			return dense.None
		}
		return max(0, int(math.Round(p.Grid.Offset(t))))
	}
	var all []search.Hint
	for j := range p.Jobs {
		e := entries[p.Snapshot.Jobs[j].ID]
		if _, settled := rules.Settled()[p.Snapshot.Jobs[j].ID]; settled || e == nil {
			continue
		}
		h := search.Hint{Job: j, Choice: dense.Choice{Pause: slot(e.Pause), Place: dense.None, Start: slot(e.Start)}}
		if pool, ok := p.PoolIndex[e.Pool]; ok {
			h.Place = p.Jobs[j].PlaceIn(pool)
		}
		for _, name := range e.Nodes {
			if node, ok := p.NodeIndex[name]; ok {
				h.Nodes = append(h.Nodes, int32(node))
			}
		}
		restartIsPast := !e.Pause.IsZero() && !e.Start.IsZero() && e.Start.Before(p.Snapshot.Now)
		if running := p.Jobs[j].Running; running != nil && restartIsPast && sameNodes(running.Nodes, h.Nodes) {
			continue // The job has been paused and has resumed since, so its entry is done with.
		}
		all = append(all, h)
	}
	return all
}

func sameNodes(a, b []int32) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
