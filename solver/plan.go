package solver

import (
	"math"
	"time"

	"dayahead/model"
	"dayahead/solver/internal/dense"
)

// plan turns the search's result from indexes and slots into names and times, with an entry for each job in the
// snapshot's order.
func (r *session) plan() model.Plan {
	p, a := r.problem, r.result()
	plan := model.Plan{
		Version: model.Version, Now: p.Snapshot.Now, Cost: p.Currency(a.Cost) + r.settledCost, Bound: r.bound() + r.settledCost,
		Jobs: make([]model.Entry, len(p.Jobs)), Prices: map[string][]float64{},
	}
	for j, run := range a.Runs {
		job, e := &p.Jobs[j], &plan.Jobs[j]
		e.ID = p.Snapshot.Jobs[j].ID
		if run.Pause != dense.None {
			e.Pause = p.Grid.Time(run.Pause)
		} else if job.Running != nil {
			e.End = p.Grid.Time(job.Running.End)
		}
		if run.Start != dense.None {
			e.Start, e.End = p.Grid.Time(run.Start), p.Grid.Time(run.End)
			e.Pool = p.Pools[job.Places[run.Place].Pool].Name
			for _, node := range a.Nodes(j) {
				e.Nodes = append(e.Nodes, p.Nodes[node].Name)
			}
		}
		if e.End.Year() > 9999 { // RFC 3339 cannot write such a year
			e.End = time.Time{}
		}
	}
	explain(p, r.openRules, a, plan.Jobs)
	// The search had only a stand-in for a settled job. The plan shows the real job's entry.
	for j := range plan.Jobs {
		if own, ok := r.rules.Settled()[plan.Jobs[j].ID]; ok {
			plan.Jobs[j] = own.Entry
		}
	}
	for pool := range p.Pools {
		hourly := make([]float64, p.Horizon)
		for slot, price := range r.dual.Prices(pool) {
			// A plan states the price of a GPU for an hour, to four decimals.
			hourly[slot] = math.Round(price/p.SlotHours()*1e4) / 1e4
		}
		plan.Prices[p.Pools[pool].Name] = hourly
	}
	return plan
}
