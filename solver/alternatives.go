package solver

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// Alternative is a run that a job could have had, other than the one that the plan gave it.
type Alternative struct {
	Pool       string
	Start, End time.Time
	// Own is how much more the run costs the job itself than its planned run, and is exact.
	//
	// Others estimates the cost to the jobs that the run displaces. It is the price of the run's GPUs less the price of
	// the planned run's, at the plan's dual prices, and at least 0.
	Own, Others float64
	// Displaces says that the run has room only if other jobs wait or are paused.
	Displaces bool
}

// JobCosts returns what a valid plan costs each job, in the snapshot's order.
func JobCosts(s model.Snapshot, plan *model.Plan) ([]float64, error) {
	ip, err := indexPlan(s, plan)
	if err != nil {
		return nil, err
	}
	costs := make([]float64, len(ip.runs))
	for j, run := range ip.runs {
		costs[j] = ip.Jobs[j].Cost(run.Choice)
		// The solver has only a stand-in for a settled job, so package model prices the real one.
		if own, settled := ip.rules.Settled()[s.Jobs[j].ID]; settled {
			terms, _, err := ip.rules.PriceEntry(&s.Jobs[j], own.Entry)
			if err != nil {
				return nil, err
			}
			costs[j] = terms.Total()
		}
	}
	return costs, nil
}

// Alternatives returns other runs for a waiting or paused job of a valid plan, cheapest first. For each pool it gives
// up to two: the earliest run that leaves the rest of the plan as it is, and the earliest if the other jobs made way. A
// job that runs on has none.
func Alternatives(s model.Snapshot, plan *model.Plan, id string) ([]Alternative, error) {
	j := slices.IndexFunc(s.Jobs, func(job model.Job) bool { return job.ID == id })
	if j < 0 {
		return nil, fmt.Errorf("the snapshot has no job %q", id)
	}
	ip, err := indexPlan(s, plan)
	if err != nil {
		return nil, err
	}
	job, planned := &ip.Jobs[j], ip.runs[j].Choice
	if job.Running != nil && planned.Pause == dense.None {
		return nil, nil
	}
	// These are the free GPUs if all other jobs made way as far as they can, and if the rest of the plan stays.
	freeIfCleared, freeInPlan := timeline.New(ip.Problem), ip.freeWithout(j)
	anyTime := func(int) bool { return true }
	var all []Alternative
	// A place is a pool in which the job may start. A mode is the job's run there, with only the start left open.
	for place := range job.Places {
		mode := job.Mode(planned.Pause, place)
		if job.RentOf(place, mode.Length) > ip.RentBudget {
			continue
		}
		for _, before := range job.Predecessors {
			mode.Earliest = max(mode.Earliest, ip.end(before))
		}
		inGap := ip.firstStart(freeInPlan, j, place, &mode, ip.constraintsAllow(j, place, mode.Length))
		displacing := ip.firstStart(freeIfCleared, j, place, &mode, anyTime)
		for _, start := range slices.Compact([]int{displacing, inGap}) {
			c := dense.Choice{Pause: planned.Pause, Place: place, Start: start}
			if start == dense.None || c == planned {
				continue
			}
			a := Alternative{
				Pool: ip.Pools[job.Places[place].Pool].Name, Start: ip.Grid.Time(start), End: ip.Grid.Time(start + mode.Length),
				Own: job.Cost(c) - job.Cost(planned), Displaces: start != inGap,
			}
			if a.Displaces {
				a.Others = max(0, ip.gpuPrice(job, c)-ip.gpuPrice(job, planned))
			}
			all = append(all, a)
		}
	}
	slices.SortStableFunc(all, func(a, b Alternative) int { return cmp.Compare(a.Own+a.Others, b.Own+b.Others) })
	return all, nil
}
