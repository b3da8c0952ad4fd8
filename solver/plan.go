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
	problem, result := r.problem, r.result()
	plan := model.Plan{
		Version: model.Version, Now: problem.Snapshot.Now, Cost: problem.ToCurrency(result.Cost) + r.settledCost, Bound: r.bound() + r.settledCost,
		Jobs: make([]model.Entry, len(problem.Jobs)), Prices: map[string][]float64{},
	}
	for j, run := range result.Runs {
		job, e := &problem.Jobs[j], &plan.Jobs[j]
		e.ID = problem.Snapshot.Jobs[j].ID
		plan.Cost += problem.AboveCap(job.Cost(run.Choice))
		if run.Pause != dense.None {
			e.Pause = problem.Grid.Time(run.Pause)
		} else if job.Running != nil {
			e.End = problem.Grid.Time(job.Running.End)
		}
		if run.Start != dense.None {
			e.Start, e.End = problem.Grid.Time(run.Start), problem.Grid.Time(run.End)
			e.Pool = problem.Pools[job.Places[run.Place].Pool].Name
			for _, node := range result.Nodes(j) {
				e.Nodes = append(e.Nodes, problem.Nodes[node].Name)
			}
		}
		if e.End.Year() > 9999 { // RFC 3339 cannot write such a year
			e.End = time.Time{}
		}
	}
	// openRules are those of the snapshot that the search had, in which blocks stand in for the settled jobs.
	explain(problem, r.openRules, result, plan.Jobs)
	// The search had only a stand-in for a settled job. The plan shows the real job's entry.
	for j := range plan.Jobs {
		if settled, ok := r.rules.Settled()[plan.Jobs[j].ID]; ok {
			plan.Jobs[j] = settled.Entry
		}
	}
	for pool := range problem.Pools {
		hourly := make([]float64, problem.Horizon)
		for slot, price := range r.dual.Prices(pool) {
			// A plan states the price of a GPU for an hour, to four decimals.
			hourly[slot] = math.Round(price/problem.SlotHours()*1e4) / 1e4
		}
		plan.Prices[problem.Pools[pool].Name] = hourly
	}
	return plan
}
