package gain

import (
	"cmp"
	"slices"

	"dayahead/internal/slot"
	"dayahead/model"
)

// pools has the free GPUs of each pool over time, by the pool's name.
type pools map[string]*pool

type pool struct {
	// speed is that of the pool's GPU type: the hours of work done in an hour.
	speed float64
	// free has the number of free GPUs in each slot up to the horizon.
	free []int
}

// newPools returns the GPUs that the snapshot's blocks leave free, before any job is counted.
func newPools(s *model.Snapshot, grid slot.Grid) pools {
	all := pools{}
	poolOfNode := map[string]*model.Pool{}
	for _, site := range s.Sites {
		for i := range site.Pools {
			p := &site.Pools[i]
			for _, node := range p.Nodes() {
				poolOfNode[node] = p
			}
			gpus := p.Size() * p.GPUsPerNode
			all[p.Name] = &pool{speed: s.GPUTypes[p.GPUType].Speed, free: slices.Repeat([]int{gpus}, grid.Horizon())}
		}
	}
	for _, b := range s.Blocks {
		from, until := grid.AtOrAfter(b.From), grid.AtOrAfter(b.Until)
		for _, node := range b.Nodes {
			p := poolOfNode[node]
			// A block of 0 GPUs takes its nodes whole.
			all[p.Name].take(from, until, cmp.Or(b.GPUs, p.GPUsPerNode))
		}
	}
	return all
}

func (all pools) clone() pools {
	clone := make(pools, len(all))
	for name, p := range all {
		clone[name] = &pool{speed: p.speed, free: slices.Clone(p.free)}
	}
	return clone
}

// take marks GPUs as used from one slot until another, which may be past the horizon.
func (p *pool) take(from, until, gpus int) {
	for t := from; t < min(until, len(p.free)); t++ {
		p.free[t] -= gpus
	}
}

// firstFit returns the first slot, from earliest on, from which the GPUs are free for length slots or up to the horizon.
// It returns false if there is none.
func (p *pool) firstFit(earliest, length, gpus int) (start int, ok bool) {
	start = earliest
	for t := earliest; t < len(p.free) && t < start+length; t++ {
		if p.free[t] < gpus {
			start = t + 1
		}
	}
	return start, start < len(p.free)
}
