package prices

import (
	"maps"
	"slices"
)

// jobsOnWholeNodes returns, by pool, the movable jobs that take whole nodes there, in their present run or in a new one.
func (r *relaxation) jobsOnWholeNodes() [][]int {
	p := r.problem
	byPool := make([][]int, len(p.Pools))
	for _, j := range r.movable {
		add := func(pool, gpusPerNode int) {
			jobs := byPool[pool]
			if gpusPerNode == p.Pools[pool].GPUsPerNode && (len(jobs) == 0 || jobs[len(jobs)-1] != j) {
				byPool[pool] = append(jobs, j)
			}
		}
		for _, place := range p.Jobs[j].Places {
			add(place.Pool, place.GPUsPerNode)
		}
		if run := p.Jobs[j].Running; run != nil {
			add(run.Pool, run.GPUsPerNode)
		}
	}
	return byPool
}

// cuts returns side rows that keep fractions of gangs out of a pool, where the whole gangs would not fit.
//
// A cut counts nodes in whole units, and rounds down (a Chvátal-Gomory cut). With a unit of 64 nodes, a pool with 96
// nodes free holds one unit, a gang of 64 takes one, and a gang of 32 takes none. Without the cut, the prices would let
// one and a half gangs of 64 into the pool. Only nodes that are wholly free count, and only the given jobs, which take
// whole nodes. running is Table.runningUse.
func (r *relaxation) cuts(pool int, jobs []int, running [][]segment) (rows []sideRow) {
	p := r.problem
	gpusPerNode := p.Pools[pool].GPUsPerNode
	takesWholeNodes := func(j, place int) bool {
		at := &p.Jobs[j].Places[place]
		return at.Pool == pool && at.GPUsPerNode == gpusPerNode
	}
	runsOnWholeNodes := func(j int) bool {
		run := p.Jobs[j].Running
		return run != nil && run.Pool == pool && run.GPUsPerNode == gpusPerNode
	}
	units := map[int]bool{1: true}
	for _, j := range jobs {
		if nodes := p.Jobs[j].Nodes; nodes*mostUnitsInPool >= p.Pools[pool].Size {
			units[nodes] = true
		}
	}
	free := wholeNodes(p, r.fixed, pool)
	for _, unit := range slices.Sorted(maps.Keys(units)) {
		// Amounts are in GPUs, as in the pool's own row.
		roundedDown := func(nodes int) float64 { return float64(nodes / unit * unit * gpusPerNode) }
		row := sideRow{pool: pool, unit: unit, size: float64(p.Pools[pool].Size * gpusPerNode)}
		row.jobs = slices.DeleteFunc(slices.Clone(jobs), func(j int) bool { return p.Jobs[j].Nodes < unit })
		for _, nodes := range free {
			row.supply = append(row.supply, roundedDown(nodes))
		}
		row.ofNewRun = func(j, place int) float64 {
			if !takesWholeNodes(j, place) {
				return 0
			}
			return roundedDown(p.Jobs[j].Nodes)
		}
		row.ofPresentRun = func(j int) (rounded []segment) {
			for _, s := range running[j] {
				s.gpus = roundedDown(int(s.gpus) / gpusPerNode)
				if s.shift == 0 && s.gpus > 0 && runsOnWholeNodes(j) {
					rounded = append(rounded, s)
				}
			}
			return rounded
		}
		rows = append(rows, row)
	}
	return rows
}
