package search

import (
	"math/rand/v2"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// region is a part of the fleet and the jobs that lie wholly in it. Moves in different regions cannot
// collide, so they run side by side and all their gains are kept.
type region struct {
	index int32
	split *split
	pools []regionPool
	// racks has the region's nodes of each rack, in order.
	racks [][]int32
	jobs  []int
}

type regionPool struct {
	// nodes are in order.
	nodes []int32
	// suitors are the jobs that are about as well off here as anywhere.
	suitors []int
}

func (r *region) owns(j int) bool { return r.split.ofJob[j] == r.index }

// only returns a list of just one node.
func (r *region) only(node int32) []int32 { return r.split.numbers[node : node+1] }

// split divides the fleet into regions, anew for each round.
type split struct {
	problem *dense.Problem
	regions []*region
	// ofNode and ofJob give the region. A job that lies across two, or may not move, has dense.None.
	ofNode, ofJob []int32
	numbers       []int32
	// pieces are what is dealt out, by pool: racks, or parts of large ones.
	pieces [][]dense.Rack
	// pieceOf gives each node's piece.
	pieceOf []dense.Rack
}

func newSplit(p *dense.Problem) *split {
	const largestPiece = 16
	s := &split{problem: p, ofNode: make([]int32, len(p.Nodes)), ofJob: make([]int32, len(p.Jobs)), pieces: make([][]dense.Rack, len(p.Pools))}
	for node := range p.Nodes {
		s.numbers = append(s.numbers, int32(node))
	}
	for _, rack := range p.Racks {
		for first := rack.First; first < rack.End; first += largestPiece {
			piece := dense.Rack{Pool: rack.Pool, First: first, End: min(first+largestPiece, rack.End)}
			s.pieces[rack.Pool] = append(s.pieces[rack.Pool], piece)
			s.pieceOf = append(s.pieceOf, slices.Repeat([]dense.Rack{piece}, piece.End-first)...)
		}
	}
	return s
}

// divide makes count regions of about one size. Jobs for which frozen holds belong to none.
func (s *split) divide(count int, a *Assignment, table *prices.Table, frozen []bool, random *rand.Rand) []*region {
	for len(s.regions) < count {
		s.regions = append(s.regions, &region{
			index: int32(len(s.regions)), split: s,
			pools: make([]regionPool, len(s.problem.Pools)), racks: make([][]int32, len(s.problem.Racks)),
		})
	}
	regions := s.regions[:count]
	for _, r := range regions {
		r.clear()
	}
	s.dealNodes(count, random)
	for node, index := range s.ofNode {
		r, at := regions[index], &s.problem.Nodes[node]
		r.pools[at.Pool].nodes = append(r.pools[at.Pool].nodes, int32(node))
		r.racks[at.Rack] = append(r.racks[at.Rack], int32(node))
	}
	for j := range s.ofJob {
		if s.ofJob[j] = dense.None; s.problem.Jobs[j].Movable() && (frozen == nil || !frozen[j]) {
			s.ofJob[j] = s.regionOf(j, a, table.Wishes[j].Places, random)
		}
		if s.ofJob[j] != dense.None {
			regions[s.ofJob[j]].add(j, table)
		}
	}
	return regions
}

func (r *region) clear() {
	r.jobs = r.jobs[:0]
	for i := range r.pools {
		r.pools[i] = regionPool{r.pools[i].nodes[:0], r.pools[i].suitors[:0]}
	}
	for i := range r.racks {
		r.racks[i] = r.racks[i][:0]
	}
}

func (r *region) add(j int, table *prices.Table) {
	const suitorSlack = 0.15
	r.jobs = append(r.jobs, j)
	wishes := &table.Wishes[j]
	for _, wish := range wishes.Places {
		job := &r.split.problem.Jobs[j]
		price := table.Run(j, wish.Place, wish.Start, wish.Start+job.Mode(wish.Pause, wish.Place).Length)
		if wish.Priced-wishes.Best.Priced > suitorSlack*price {
			break
		}
		pool := &r.pools[job.Places[wish.Place].Pool]
		pool.suitors = append(pool.suitors, j)
	}
}

// dealNodes mostly keeps pools whole, which large gangs need. Otherwise it deals out runs of racks,
// so that in time any two racks share a region.
func (s *split) dealNodes(count int, random *rand.Rand) {
	total, dealt := len(s.ofNode), 0
	wholePools := random.Float64() < 0.7
	for _, pool := range random.Perm(len(s.pieces)) {
		pieces, size := s.pieces[pool], s.problem.Pools[pool].Size
		if size == 0 {
			continue
		}
		first, shift := random.IntN(len(pieces)), random.IntN(count)
		for i, done := 0, 0; i < len(pieces); i++ {
			piece := pieces[(first+i)%len(pieces)]
			index := (dealt + done) * count / total
			switch {
			case !wholePools:
				parts := min(count, 2+size*count/total)
				index = (shift + done*parts/size) % count
			case size*count <= total:
				index = (dealt + size/2) * count / total
			}
			for node := piece.First; node < piece.End; node++ {
				s.ofNode[node] = int32(index)
			}
			done += piece.End - piece.First
		}
		dealt += size
	}
}

// regionOf returns the region that holds all of a job's nodes. A job with none goes where one of its wishes is.
func (s *split) regionOf(j int, a *Assignment, wishes []prices.Wish, random *rand.Rand) int32 {
	job := &s.problem.Jobs[j]
	nodes, held := a.Nodes(j), []int32(nil)
	if job.Held != nil {
		held = job.Held.Nodes
	}
	if len(nodes)+len(held) == 0 {
		if len(wishes) == 0 {
			return dense.None
		}
		i := 0
		for i+1 < len(wishes) && random.IntN(2) == 0 {
			i++
		}
		pieces := s.pieces[job.Places[wishes[i].Place].Pool]
		return s.ofNode[pieces[random.IntN(len(pieces))].First]
	}
	index := int32(dense.None)
	for _, list := range [...][]int32{nodes, held} {
		for _, node := range list {
			if index != dense.None && s.ofNode[node] != index {
				return dense.None
			}
			index = s.ofNode[node]
		}
	}
	return index
}
