package search

import (
	"math/rand/v2"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// partition divides the fleet into regions, anew and at random for each round of the search. A region is some
// nodes and the jobs on them, which one thread can change without regard to the others.
type partition struct {
	problem *dense.Problem
	regions []*region
	// regionOfNode and regionOfJob are indexes in regions. A job that lies across two regions, or may not move, has dense.None.
	regionOfNode, regionOfJob []int32
	// allNodes is 0, 1, 2 and so on. A slice of it is a list of neighbouring nodes that needs no allocation.
	allNodes []int32
	// chunks are by pool. A chunk is a rack, or a part of a large rack, and always goes to one region as a whole.
	chunks [][]dense.Rack
	// chunkOf gives each node's chunk.
	chunkOf []dense.Rack
}

func newPartition(problem *dense.Problem) *partition {
	p := &partition{
		problem:      problem,
		regionOfNode: make([]int32, len(problem.Nodes)),
		regionOfJob:  make([]int32, len(problem.Jobs)),
		chunks:       make([][]dense.Rack, len(problem.Pools)),
	}
	for node := range problem.Nodes {
		p.allNodes = append(p.allNodes, int32(node))
	}
	for _, rack := range problem.Racks {
		size := maxChunkNodes
		if problem.Pools[rack.Pool].HasWholeRacks { // A run then bears on all nodes of its rack.
			size = rack.End - rack.First
		}
		for first := rack.First; first < rack.End; first += size {
			chunk := dense.Rack{Pool: rack.Pool, First: first, End: min(first+size, rack.End)}
			p.chunks[rack.Pool] = append(p.chunks[rack.Pool], chunk)
			p.chunkOf = append(p.chunkOf, slices.Repeat([]dense.Rack{chunk}, chunk.End-first)...)
		}
	}
	return p
}

// divide returns count regions of about the same size, which are valid until the next call. The jobs that are marked
// in excluded, which may be nil, belong to no region.
func (p *partition) divide(count int, a *Assignment, table *prices.Table, excluded []bool, random *rand.Rand) []*region {
	for len(p.regions) < count {
		p.regions = append(p.regions, &region{
			index: int32(len(p.regions)), partition: p,
			pools: make([]regionPool, len(p.problem.Pools)), racks: make([][]int32, len(p.problem.Racks)),
		})
	}
	regions := p.regions[:count]
	for _, r := range regions {
		r.clear()
	}
	p.assignNodes(count, random)
	for node, index := range p.regionOfNode {
		r, at := regions[index], &p.problem.Nodes[node]
		r.pools[at.Pool].nodes = append(r.pools[at.Pool].nodes, int32(node))
		r.racks[at.Rack] = append(r.racks[at.Rack], int32(node))
	}
	for j := range p.regionOfJob {
		index := int32(dense.None)
		if p.problem.Jobs[j].Movable() && (excluded == nil || !excluded[j]) {
			index = p.regionFor(j, a, table.Preferences[j].Runs, random)
		}
		p.regionOfJob[j] = index
		if index != dense.None {
			regions[index].addJob(j, table)
		}
	}
	return regions
}

// assignNodes fills in regionOfNode. Mostly it lines the pools up in random order and cuts the line into count parts,
// keeping whole each pool that is no larger than a region, as large gangs need. Otherwise it spreads each pool over
// several regions, so that in time any two racks share a region.
func (p *partition) assignNodes(count int, random *rand.Rand) {
	total := len(p.regionOfNode)
	wholePools := random.Float64() < wholePoolsShare
	// inEarlierPools and inThisPool count the nodes that have their region.
	inEarlierPools := 0
	for _, pool := range random.Perm(len(p.chunks)) {
		chunks, size := p.chunks[pool], p.problem.Pools[pool].Size
		if size == 0 {
			continue
		}
		firstChunk := random.IntN(len(chunks))
		firstRegion := random.IntN(count)
		inThisPool := 0
		for i := range chunks {
			var index int
			switch {
			case !wholePools:
				// Spread the pool over two more regions than it would fill, from a random one on.
				parts := min(count, 2+size*count/total)
				index = (firstRegion + inThisPool*parts/size) % count
			case size*count <= total:
				// The pool is no larger than a region, and goes whole to the region in which its middle lies.
				index = (inEarlierPools + size/2) * count / total
			default:
				// The pool is larger than a region, so each chunk goes by its own position in the line.
				index = (inEarlierPools + inThisPool) * count / total
			}
			chunk := chunks[(firstChunk+i)%len(chunks)]
			for node := chunk.First; node < chunk.End; node++ {
				p.regionOfNode[node] = int32(index)
			}
			inThisPool += chunk.End - chunk.First
		}
		inEarlierPools += size
	}
}

// regionFor returns the region that holds all of a job's present and new nodes, or dense.None if no one region does.
// A job without nodes goes to a region in one of the pools of preferred, which has its cheapest run in each pool,
// cheapest first. The first is taken with probability 1/2, the next with 1/4, and so on.
func (p *partition) regionFor(j int, a *Assignment, preferred []prices.PricedChoice, random *rand.Rand) int32 {
	job := &p.problem.Jobs[j]
	newNodes := a.Nodes(j)
	var presentNodes []int32
	if job.Running != nil {
		presentNodes = job.Running.Nodes
	}
	if len(newNodes)+len(presentNodes) == 0 {
		if len(preferred) == 0 {
			return dense.None
		}
		i := 0
		for i+1 < len(preferred) && random.IntN(2) == 0 {
			i++
		}
		chunks := p.chunks[job.Places[preferred[i].Place].Pool]
		return p.regionOfNode[chunks[random.IntN(len(chunks))].First]
	}
	index := int32(dense.None)
	for _, nodes := range [...][]int32{newNodes, presentNodes} {
		for _, node := range nodes {
			if index != dense.None && p.regionOfNode[node] != index {
				return dense.None
			}
			index = p.regionOfNode[node]
		}
	}
	return index
}
