package view

import (
	"cmp"
	"time"
)

// Usage counts the GPUs in use in each slot up to the horizon.
type Usage struct {
	// Capacity counts all the fleet's own GPUs. Own counts those that jobs hold, planned or not, and Blocked those of the rest
	// that are down or reserved. OnDemand and Spot count rented GPUs.
	Capacity int   `json:"capacity"`
	Own      []int `json:"own"`
	Blocked  []int `json:"blocked"`
	OnDemand []int `json:"on_demand"`
	Spot     []int `json:"spot"`
}

// usage counts the GPUs that the jobs hold: by the plan if planned is set, and otherwise under the scheduler alone.
// Each GPU counts once, although blocks may overlap and jobs may run on blocked nodes.
func (f *fleet) usage(jobs []Job, planned bool) Usage {
	slots := f.grid.Horizon() // the number of slots in the horizon
	u := Usage{Own: make([]int, slots), Blocked: make([]int, slots), OnDemand: make([]int, slots), Spot: make([]int, slots)}
	for _, p := range f.poolOf { // once for each node
		if p.Rent == nil {
			u.Capacity += p.GPUsPerNode
		}
	}
	// For each node with a block, these count the GPUs in each slot that are blocked, and that jobs hold.
	blocked, taken := map[string][]int{}, map[string][]int{}
	for _, b := range f.Blocks {
		if b.InUse {
			continue
		}
		for _, node := range b.Nodes {
			if p, known := f.poolOf[node]; known && p.Rent == nil {
				if blocked[node] == nil {
					blocked[node], taken[node] = make([]int, slots), make([]int, slots)
				}
				f.addGPUs(blocked[node], b.From, b.Until, cmp.Or(b.GPUs, p.GPUsPerNode))
			}
		}
	}
	add := func(r *Run, until time.Time) {
		f.addGPUs(u.seriesFor(f.pools[r.Pool]), r.Start, until, len(r.Nodes)*r.GPUsPerNode)
		for _, node := range r.Nodes {
			f.addGPUs(taken[node], r.Start, until, r.GPUsPerNode)
		}
	}
	for _, run := range f.runsOutsideThePlan() {
		add(run, run.End)
	}
	for i := range jobs {
		j := &jobs[i]
		next, freed := j.Planned, j.Freed
		if !planned {
			next, freed = j.Expected, j.FreedAlone
		}
		if j.Running != nil {
			add(j.Running, freed)
		}
		if next != nil && next.Pool != "" {
			add(next, next.End)
		}
	}
	for node, series := range blocked {
		size, taken := f.poolOf[node].GPUsPerNode, taken[node]
		for t, gpus := range series {
			u.Blocked[t] += max(0, min(gpus, size-taken[t]))
		}
	}
	return u
}

// inUse counts the fleet's own GPUs that jobs hold now. The first slot of a Usage also has the jobs that are yet to start in it.
func (f *fleet) inUse(jobs []Job) (gpus int) {
	runs := f.runsOutsideThePlan()
	for i := range jobs {
		if run := jobs[i].Running; run != nil {
			runs = append(runs, run)
		}
	}
	for _, run := range runs {
		if f.pools[run.Pool].Rent == nil {
			gpus += len(run.Nodes) * run.GPUsPerNode
		}
	}
	return gpus
}

// runsOutsideThePlan returns a run for each node of each block whose GPUs are in use.
func (f *fleet) runsOutsideThePlan() (runs []*Run) {
	for _, b := range f.Blocks {
		for _, node := range b.Nodes {
			if p, known := f.poolOf[node]; known && b.InUse {
				runs = append(runs, &Run{Pool: p.Name, Nodes: []string{node}, GPUsPerNode: b.GPUs, Start: b.From, End: b.Until})
			}
		}
	}
	return runs
}

// seriesFor returns the counts to which a pool's runs belong.
func (u *Usage) seriesFor(p pool) []int {
	switch {
	case p.Rent == nil:
		return u.Own
	case p.Rent.Spot:
		return u.Spot
	}
	return u.OnDemand
}

// addGPUs adds gpus to each slot of a series that overlaps the time between from and until. It does nothing for a
// nil series.
func (f *fleet) addGPUs(series []int, from, until time.Time, gpus int) {
	end := min(f.grid.AtOrAfter(until), len(series))
	for t := f.grid.Containing(from); t < end; t++ {
		series[t] += gpus
	}
}
