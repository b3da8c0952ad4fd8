package gain

import (
	"cmp"
	"math"
	"slices"

	"dayahead/model"
)

// pools is by name.
type pools map[string]*pool

type pool struct {
	speed float64
	// free counts GPUs by slot.
	free []int
}

// slotsOf rounds hours up to slots.
func slotsOf(s *model.Snapshot, hours float64) int {
	return int(max(0, min(1e9, math.Ceil(hours/s.Policy.Slot.Hours()-1e-9))))
}

func newPools(s *model.Snapshot) pools {
	all, poolOf := pools{}, map[string]*model.Pool{}
	for _, site := range s.Sites {
		for i := range site.Pools {
			p := &site.Pools[i]
			for _, node := range p.Nodes() {
				poolOf[node] = p
			}
			all[p.Name] = &pool{s.GPUTypes[p.GPUType].Speed, slices.Repeat([]int{p.Size() * p.GPUsPerNode}, slotsOf(s, s.Policy.Horizon.Hours()))}
		}
	}
	for _, b := range s.Blocks {
		from, until := slotsOf(s, b.From.Sub(s.Now).Hours()), slotsOf(s, b.Until.Sub(s.Now).Hours())
		for _, node := range b.Nodes {
			p := poolOf[node]
			all[p.Name].take(from, until, cmp.Or(b.GPUs, p.GPUsPerNode))
		}
	}
	return all
}

func (all pools) clone() pools {
	clone := make(pools, len(all))
	for name, p := range all {
		clone[name] = &pool{p.speed, slices.Clone(p.free)}
	}
	return clone
}

func (p *pool) take(from, until, gpus int) {
	for slot := from; slot < min(until, len(p.free)); slot++ {
		p.free[slot] -= gpus
	}
}

// room returns the first start from which the GPUs are free for so many slots or to the horizon, or -1.
func (p *pool) room(earliest, slots, gpus int) int {
	start := earliest
	for slot := earliest; slot < len(p.free) && slot < start+slots; slot++ {
		if p.free[slot] < gpus {
			start = slot + 1
		}
	}
	if start >= len(p.free) {
		return -1
	}
	return start
}
