package gain

import (
	"maps"
	"slices"

	"dayahead/internal/slot"
	"dayahead/model"
)

// pools has what is free in each pool over time, by the pool's name.
type pools map[string]*pool

// amounts has a number of GPUs, and then an amount of each of a pool's other resources. Sums over many nodes can be
// too large for an integer.
type amounts []float64

type pool struct {
	*model.Pool
	// speed is that of the pool's GPU type: the hours of work done in an hour.
	speed float64
	// resources names the resources beside GPUs, in the order of amounts.
	resources []string
	// free has a row for each element of amounts, with what is free in each slot up to the horizon.
	free [][]float64
}

// newPools returns what the snapshot's blocks and occupants leave free, before any job is counted.
func newPools(s *model.Snapshot, grid slot.Grid) pools {
	all, poolOfNode := pools{}, map[string]*pool{}
	for _, site := range s.Sites {
		for i := range site.Pools {
			p := newPool(&site.Pools[i], s.GPUTypes[site.Pools[i].GPUType].Speed, grid.Horizon())
			all[p.Name] = p
			for _, node := range p.Nodes() {
				poolOfNode[node] = p
			}
		}
	}
	for _, b := range s.Blocks {
		for _, node := range b.Nodes {
			p := poolOfNode[node]
			taken := p.amounts(1, b.GPUs, nil)
			if b.GPUs == 0 { // The block takes its nodes whole.
				taken = p.sizeOf(node)
			}
			p.take(grid.AtOrAfter(b.From), grid.AtOrAfter(b.Until), taken)
		}
	}
	for _, o := range s.Occupants {
		for _, node := range o.Nodes {
			p := poolOfNode[node]
			p.take(grid.AtOrAfter(o.From), grid.AtOrAfter(o.Until), p.amounts(1, 0, o.Resources))
		}
	}
	return all
}

// newPool returns a pool in which everything is free for so many slots. It counts the resources that all nodes count.
func newPool(from *model.Pool, speed float64, slots int) *pool {
	p := &pool{Pool: from, speed: speed, resources: slices.Sorted(maps.Keys(from.Resources))}
	for _, own := range from.NodeResources {
		p.resources = slices.DeleteFunc(p.resources, func(name string) bool {
			_, counted := own[name]
			return !counted
		})
	}
	total := make(amounts, 1+len(p.resources))
	for _, node := range p.Nodes() {
		for i, size := range p.sizeOf(node) {
			total[i] += size
		}
	}
	for _, size := range total {
		p.free = append(p.free, slices.Repeat([]float64{size}, slots))
	}
	return p
}

func (all pools) clone() pools {
	clone := make(pools, len(all))
	for name, p := range all {
		own := *p
		own.free = nil
		for _, row := range p.free {
			own.free = append(own.free, slices.Clone(row))
		}
		clone[name] = &own
	}
	return clone
}

// amounts returns the sum over some nodes, given the GPUs and the other resources on each.
func (p *pool) amounts(nodes, gpus int, resources model.Resources) amounts {
	sum := append(make(amounts, 0, 1+len(p.resources)), float64(nodes*gpus))
	for _, name := range p.resources {
		sum = append(sum, float64(nodes)*float64(resources.Of(name, p.Resources[name])))
	}
	return sum
}

// sizeOf returns all that one of the pool's nodes has.
func (p *pool) sizeOf(node string) amounts { return p.amounts(1, p.GPUsPerNode, p.ResourcesOf(node)) }

// neededBy returns what a new run of a job takes of the pool.
func (p *pool) neededBy(job *model.Job) amounts {
	return p.amounts(job.Nodes, job.TakesIn(p.Name), job.Needs)
}

// take marks amounts as used from one slot until another, which may be past the horizon.
func (p *pool) take(from, until int, taken amounts) {
	for i, row := range p.free {
		for t := from; t < min(until, len(row)); t++ {
			row[t] -= taken[i]
		}
	}
}

// firstFit returns the first slot, from earliest on, from which the amounts are free for length slots or up to the horizon.
// It returns false if there is none.
func (p *pool) firstFit(earliest, length int, needed amounts) (start int, ok bool) {
	horizon := len(p.free[0])
	start = earliest
	for t := earliest; t < horizon && t < start+length; t++ {
		for i, amount := range needed {
			if amount > 0 && p.free[i][t] < amount {
				start = t + 1
				break
			}
		}
	}
	return start, start < horizon
}
