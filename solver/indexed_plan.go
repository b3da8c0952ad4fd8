package solver

import (
	"fmt"
	"slices"

	"dayahead/model"
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/search"
	"dayahead/solver/internal/timeline"
)

// indexedPlan is a finished plan in the solver's indexes. j is the index of a job, and a place is an index in that
// job's Places: the pools in which it may start.
type indexedPlan struct {
	*dense.Problem
	rules *model.Problem
	// runs has each job's choice and nodes.
	runs []search.Hint
	// prices are the dual prices of one GPU, by pool and slot.
	prices [][]float64
}

// indexPlan converts a plan for a snapshot. It fails if an entry cannot be that of its job.
func indexPlan(s model.Snapshot, plan *model.Plan) (*indexedPlan, error) {
	rules, err := model.NewProblem(s)
	if err != nil {
		return nil, err
	}
	p, _, err := indexOpenPart(s, rules)
	if err != nil {
		return nil, err
	}
	ip := &indexedPlan{p, rules, slices.Repeat([]search.Hint{{Choice: dense.NoChange}}, len(p.Jobs)), previousPrices(p, plan)}
	for _, h := range hintsFrom(p, rules, plan) {
		// A new run needs both a start and a place, and only a running job can be paused.
		if (h.Start == dense.None) != (h.Place == dense.None) || h.Pause != dense.None && p.Jobs[h.Job].Running == nil {
			return nil, fmt.Errorf("the plan does not fit the snapshot at job %s", s.Jobs[h.Job].ID)
		}
		ip.runs[h.Job] = h
	}
	return ip, nil
}

// freeWithout returns the GPUs that the plan would leave free if one job had no new run.
func (ip *indexedPlan) freeWithout(leftOut int) *timeline.Timeline {
	free := timeline.New(ip.Problem)
	for j, run := range ip.runs {
		job := &ip.Jobs[j]
		if job.Pausable() {
			// The new timeline counts a running job only up to its earliest pause. Add the rest of its planned stay.
			free.MoveVacating(job.Running, job.VacatesAt(job.Running.FirstPause), job.VacatesAt(run.Pause))
		}
		if run.Start != dense.None && j != leftOut {
			free.TakeNew(run.Nodes, run.Start, ip.end(j), &job.Places[run.Place], 1)
		}
	}
	return free
}

// end returns the slot after a job's last, or the horizon if it is deferred.
func (ip *indexedPlan) end(j int) int {
	job, run := &ip.Jobs[j], ip.runs[j]
	switch {
	case run.Start != dense.None:
		return run.Start + job.Mode(run.Pause, run.Place).Length
	case job.Running != nil && run.Pause == dense.None:
		return job.Running.End
	}
	return ip.Horizon
}

// constraintsAllow returns a test of whether the rest of the plan lets a job's run of length slots begin at some start.
// The test covers the job's caps, the jobs that wait for it, and the limit on rent.
func (ip *indexedPlan) constraintsAllow(j, place, length int) func(start int) bool {
	job := &ip.Jobs[j]
	last := ip.Horizon
	rent := job.RentOf(place, length)
	for k, run := range ip.runs {
		if k == j || run.Start == dense.None {
			continue
		}
		rent += ip.Jobs[k].RentOf(run.Place, ip.end(k)-run.Start)
		if slices.Contains(job.Dependents, k) {
			last = min(last, run.Start-length)
		}
	}
	planned := func(k int) (dense.Choice, int) { return ip.runs[k].Choice, ip.end(k) }
	// full marks the slots in which one of the job's caps has no room for it.
	full := make([]bool, ip.Horizon)
	for _, demand := range job.CapDemands {
		for slot, used := range ip.CapUse(demand.Cap, j, planned) {
			full[slot] = full[slot] || used+demand.Amount > ip.Caps[demand.Cap].Limit
		}
	}
	return func(start int) bool {
		return rent <= ip.RentBudget && start <= last && !slices.Contains(full[start:min(start+length, ip.Horizon)], true)
	}
}

// firstStart returns the first allowed slot in which a job's gang has room in the given place, or dense.None.
func (ip *indexedPlan) firstStart(free *timeline.Timeline, j, place int, mode *dense.Mode, allowed func(start int) bool) int {
	job, at := &ip.Jobs[j], &ip.Jobs[j].Places[place]
	need := timeline.Need{GPUs: at.GPUsPerNode, Length: mode.Length, First: mode.Earliest, Last: ip.Horizon - 1,
		Demand: at.Demand, LimitSlots: job.LimitSlots, Mask: job.Mask}
	var nodes []int32
	for _, rack := range ip.Pools[at.Pool].Racks {
		for node := ip.Racks[rack].First; node < ip.Racks[rack].End; node++ {
			nodes = append(nodes, int32(node))
		}
	}
	// opening and closing list, by slot, the racks of the nodes whose windows begin and end there. A window
	// is a range of starts at which the run fits on one node.
	opening, closing := make([][]int, ip.Horizon), make([][]int, ip.Horizon)
	for _, w := range free.Windows(nil, nodes, &need) {
		rack := ip.Nodes[w.Node].Rack
		opening[w.First] = append(opening[w.First], rack)
		closing[w.Last] = append(closing[w.Last], rack)
	}
	count := timeline.NewRackCount(len(ip.Racks), len(ip.Nodes))
	for slot := range ip.Horizon {
		for _, rack := range opening[slot] {
			count.Add(rack)
		}
		if count.Holds(job.Nodes, at.Racks) && allowed(slot) {
			return slot
		}
		for _, rack := range closing[slot] {
			count.Remove(rack)
		}
	}
	return dense.None
}

// gpuPrice returns the price of the GPUs of a choice's new run, at the plan's prices.
func (ip *indexedPlan) gpuPrice(job *dense.Job, c dense.Choice) (sum float64) {
	if c.Start == dense.None {
		return 0
	}
	at := &job.Places[c.Place]
	prices := ip.prices[at.Pool]
	for slot := c.Start; slot < min(len(prices), c.Start+job.Mode(c.Pause, c.Place).Length); slot++ {
		sum += prices[slot]
	}
	return sum * float64(job.Nodes*at.GPUsPerNode)
}
