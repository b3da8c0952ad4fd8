package solver

import (
	"math"
	"time"

	"dayahead/model"
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/search"
)

// previousPrices returns an earlier plan's prices of a GPU for a slot, by pool and slot from now.
// The horizon shapes prices more than the hour does, so they are not shifted by the time that has passed.
func previousPrices(p *dense.Problem, previous *model.Plan) [][]float64 {
	if previous == nil {
		return nil
	}
	all := make([][]float64, len(p.Pools))
	for pool := range p.Pools {
		for _, hourly := range previous.Prices[p.Pools[pool].Name] {
			if !(hourly >= 0) || math.IsInf(hourly, 1) {
				hourly = 0
			}
			all[pool] = append(all[pool], hourly*p.SlotHours())
		}
	}
	return all
}

// hints returns what an earlier plan says of the jobs, pools and nodes that are still there.
func hints(p *dense.Problem, previous *model.Plan) []search.Hint {
	entries := make(map[string]*model.Entry, len(previous.Jobs))
	for i := range previous.Jobs {
		entries[previous.Jobs[i].ID] = &previous.Jobs[i]
	}
	slot := func(t time.Time) int {
		if t.IsZero() {
			return dense.None
		}
		return max(0, int(math.Round(p.Offset(t))))
	}
	var all []search.Hint
	for j := range p.Jobs {
		e := entries[p.Snapshot.Jobs[j].ID]
		if e == nil {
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
		all = append(all, h)
	}
	return all
}
