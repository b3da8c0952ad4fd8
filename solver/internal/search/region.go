package search

import (
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// region is a part of the fleet, with the jobs whose nodes all lie in it. Moves of the search in different regions
// share no node, so they can run side by side and all their gains are kept.
type region struct {
	index     int32
	partition *partition
	// pools and racks are indexed as in the problem. racks has the region's nodes of each rack, in order.
	pools []regionPool
	racks [][]int32
	jobs  []int
}

// regionPool is a region's part of one pool.
type regionPool struct {
	// nodes are in order.
	nodes []int32
	// interested are the region's jobs whose priced cost in this pool is about as low as anywhere. A job's priced cost is
	// its own cost plus the dual price of its GPUs.
	interested []int
}

// owns reports whether moves in the region may change a job.
func (r *region) owns(j int) bool { return r.partition.regionOfJob[j] == r.index }

// disown keeps the region's moves from changing a job, although the job stays in its lists.
func (r *region) disown(j int) { r.partition.regionOfJob[j] = dense.None }

// single returns a list of just one node, without allocating.
func (r *region) single(node int32) []int32 { return r.partition.allNodes[node : node+1] }

// clear empties the region, and keeps its memory.
func (r *region) clear() {
	r.jobs = r.jobs[:0]
	for i := range r.pools {
		r.pools[i] = regionPool{r.pools[i].nodes[:0], r.pools[i].interested[:0]}
	}
	for i := range r.racks {
		r.racks[i] = r.racks[i][:0]
	}
}

// addJob adds a job to the region, and to the interested jobs of each pool that suits it. Its runs are cheapest first.
func (r *region) addJob(j int, table *prices.Table) {
	r.jobs = append(r.jobs, j)
	job, prefs := &r.partition.problem.Jobs[j], &table.Preferences[j]
	for _, run := range prefs.Runs {
		price := table.RunPrice(j, run.Place, run.Start, run.Start+job.Mode(run.Pause, run.Place).Length)
		if run.PricedCost-prefs.Best.PricedCost > interestSlack*price {
			break
		}
		pool := &r.pools[job.Places[run.Place].Pool]
		pool.interested = append(pool.interested, j)
	}
}
