package view

import (
	"cmp"
	"time"
)

// Usage is GPUs by slot.
type Usage struct {
	// Capacity counts all own GPUs. Own are those that jobs take, and Blocked those of the rest that are down or reserved.
	Capacity int   `json:"capacity"`
	Own      []int `json:"own"`
	Blocked  []int `json:"blocked"`
	OnDemand []int `json:"on_demand"`
	Spot     []int `json:"spot"`
}

// usage counts each GPU once, though blocks overlap and jobs run on blocked nodes.
func (f *fleet) usage(jobs []Job, planned bool) Usage {
	slots := f.grid.Horizon()
	u := Usage{Own: make([]int, slots), Blocked: make([]int, slots), OnDemand: make([]int, slots), Spot: make([]int, slots)}
	for _, p := range f.poolOf {
		if p.Rent == nil {
			u.Capacity += p.GPUsPerNode
		}
	}
	blocked, taken := map[string][]int{}, map[string][]int{}
	for _, b := range f.Blocks {
		for _, node := range b.Nodes {
			if p, known := f.poolOf[node]; known && p.Rent == nil {
				if blocked[node] == nil {
					blocked[node], taken[node] = make([]int, slots), make([]int, slots)
				}
				f.raise(blocked[node], b.From, b.Until, cmp.Or(b.GPUs, p.GPUsPerNode))
			}
		}
	}
	add := func(r *Run, until time.Time) {
		f.raise(u.rowOf(f.pools[r.Pool]), r.Start, until, len(r.Nodes)*r.GPUsPerNode)
		for _, node := range r.Nodes {
			f.raise(taken[node], r.Start, until, r.GPUsPerNode)
		}
	}
	for i := range jobs {
		j := &jobs[i]
		next, freed := j.Planned, j.Freed
		if !planned {
			next, freed = j.Expected, time.Time{}
		}
		if j.Running != nil {
			add(j.Running, cmp.Or(freed, j.Running.End))
		}
		if next != nil && next.Pool != "" {
			add(next, next.End)
		}
	}
	for node, row := range blocked {
		size, taken := f.poolOf[node].GPUsPerNode, taken[node]
		for t, gpus := range row {
			u.Blocked[t] += max(0, min(gpus, size-taken[t]))
		}
	}
	return u
}

func (u *Usage) rowOf(p pool) []int {
	switch {
	case p.Rent == nil:
		return u.Own
	case p.Rent.Spot:
		return u.Spot
	}
	return u.OnDemand
}

// raise adds to each slot of a row that a time touches.
func (f *fleet) raise(row []int, from, until time.Time, by int) {
	end := min(f.grid.AtOrAfter(until), len(row))
	for t := f.grid.Containing(from); t < end; t++ {
		row[t] += by
	}
}
