package booking

import (
	"cmp"
	"slices"

	"dayahead/model"
)

// Prices are what [Board.Pack] weighs, in the currency of the plan's cost.
type Prices struct {
	// Node is the worth of a wholly free node, for each of its GPUs and each hour.
	Node float64
	// Pause is the cost of moving one job, and PausedGPU that for each of its GPUs. The work lost meanwhile comes on top.
	Pause, PausedGPU float64
}

// packing is the state of one call of Pack.
type packing struct {
	*Board
	prices Prices
	// sources are the nodes that jobs move off, and targets those that they move to. No node is both.
	sources, targets map[*node]bool
	// emptied counts nodes and racks.
	emptied int
}

// Pack defragments the pools. It moves single-node jobs onto fuller nodes, by a pause and a new start, where the nodes or
// racks that this empties are worth more than the moves cost.
func (b *Board) Pack(prices Prices) {
	k := &packing{Board: b, prices: prices, sources: map[*node]bool{}, targets: map[*node]bool{}}
	k.continueMoves()
	for _, p := range b.pools {
		// A gap that a waiting job fits is about to be filled, so only nodes with a smaller gap are tried, the emptiest first.
		smallestJob := k.smallestWaiting(p)
		partlyUsed := nodesWhere(p.nodes, func(n *node) bool {
			return n.running != nil && n.freeGPUs() > 0 && n.freeGPUs() < smallestJob
		})
		slices.SortStableFunc(partlyUsed, func(x, y *node) int { return y.freeGPUs() - x.freeGPUs() })
		for _, n := range partlyUsed {
			k.tryToEmpty(emptying{name: "node " + n.name, nodes: []*node{n}, gpus: float64(p.GPUsPerNode)})
		}
		if k.rackBoundGangWaits(p) {
			k.tryToEmptyRacks(p)
		}
	}
}

// continueMoves books the new node again for each job that an earlier snapshot paused in order to move it.
func (k *packing) continueMoves() {
	oldestPause := k.grid.Time(-moveCheckpoints*k.checkpoint - moveSpareSlots)
	for i := range k.jobs {
		j := &k.jobs[i]
		before := j.known.Before
		if before == nil || !before.Moves || j.known.Paused.Before(oldestPause) {
			continue
		}
		n := k.nodes[before.Nodes[0]]
		start := k.grid.AtOrAfter(j.NotBefore)
		if n == nil || !k.mayBook(j, n.pool) || !k.hasRoom(j, n, start) {
			continue
		}
		j.Booked = &model.Booking{Start: k.grid.Time(start), Pool: n.pool.Name, Nodes: before.Nodes, Moves: true, Reason: before.Reason}
		k.capsUsed.Add(j.Job)
		n.bookedGPUs += j.TakesIn(n.pool.Name)
		k.targets[n] = true
	}
}

// smallestWaiting returns the GPUs of the smallest single-node job that could start in a pool now, or never if there is none.
func (k *packing) smallestWaiting(p *pool) int {
	gpus := never
	for i := range k.jobs {
		j := &k.jobs[i]
		if j.Nodes == 1 && j.TakesIn(p.Name) < gpus && k.grid.AtOrAfter(j.NotBefore) == 0 && k.mayBook(j, p) {
			gpus = j.TakesIn(p.Name)
		}
	}
	return gpus
}

// rackBoundGangWaits reports whether a gang that must keep to a few racks waits for a pool. Only then is a free rack worth anything.
func (k *packing) rackBoundGangWaits(p *pool) bool {
	return slices.ContainsFunc(k.jobs, func(j job) bool {
		return j.Running == nil && j.Nodes > 1 && slices.Contains(j.known.Pools, p.Name) && k.isRackBound(&j, p)
	})
}

// tryToEmptyRacks tries the racks in which few nodes are busy.
func (k *packing) tryToEmptyRacks(p *pool) {
	for r, rack := range p.Racks {
		busy := nodesWhere(p.nodes, func(n *node) bool { return n.rack == r && k.staysBusy(n) })
		if len(busy) > 0 && sparseRackDivisor*len(busy) <= len(rack.Nodes) {
			gpus := freeRackValue * float64(len(rack.Nodes)*p.GPUsPerNode)
			k.tryToEmpty(emptying{name: "rack " + rack.Name, nodes: busy, gpus: gpus, isRack: true})
		}
	}
}

// staysBusy reports whether a node has running jobs that are not moving off it.
func (k *packing) staysBusy(n *node) bool { return n.running != nil && !k.sources[n] }

// hasRoom reports whether a moved job can restart on a node in the slot start.
func (k *packing) hasRoom(j *job, n *node, start int) bool {
	return n.freeGPUs() >= j.TakesIn(n.pool.Name) && n.gangRuns == nil && !k.sources[n] && k.mayUse(j, n) &&
		firstClearStart(n.blocks, start, k.restart+k.runLength(j, n.pool), k.grid.Count(j.Limit)) == start
}

// movable reports whether a running job may be paused now and restarted in its pool, and whether it has run, and will
// still run, long enough for that to make sense.
func (k *packing) movable(j *job) bool {
	p := j.runsOn[0].pool
	overhead := k.checkpoint + k.restart
	pausableNow := j.Nodes == 1 && j.Booked == nil && j.firstPause == 0
	mayRestart := k.rules.Objection(j.Job, p.Name) == "" && slices.Contains(j.known.Pools, p.Name)
	ranLongEnough := !j.Running.Since.After(k.grid.Time(-minRunInOverheads * overhead))
	return pausableNow && mayRestart && ranLongEnough && j.forecastEnd > overhead
}

// emptying is a node or a rack that Pack might empty.
type emptying struct {
	// name is for the bookings' reason: "node n7".
	name string
	// nodes are the busy ones.
	nodes []*node
	// gpus is how many GPUs of free nodes the result is worth.
	gpus   float64
	isRack bool
}

// tryToEmpty books a move for every job on a node or a rack, or for none if one cannot move or the moves cost too much.
//
// The gain lasts until those jobs would have ended, or until a node that they go to would have become free without them.
// For example, a node of 8 GPUs that is free 4 hours sooner gains 32 × Prices.Node.
func (k *packing) tryToEmpty(e emptying) {
	var jobs []*job
	for _, n := range e.nodes {
		spokenFor := k.targets[n] || k.sources[n] || n.headroom || n.gangRuns != nil || n.firstUnblocked() > 0
		if spokenFor || k.emptied == maxEmptied {
			return
		}
		jobs = append(jobs, n.running...)
	}
	slices.SortStableFunc(jobs, func(x, y *job) int { return y.GPUsPerNode - x.GPUsPerNode })

	p := e.nodes[0].pool
	var (
		targets     []*node // by the index in jobs
		cost        float64
		pausedGPUs  int
		lastEnd     int
		targetsBusy = k.horizon
	)
	for _, j := range jobs {
		to := k.chooseTarget(j, e)
		if to == nil {
			break
		}
		targets = append(targets, to)
		to.bookedGPUs += j.TakesIn(p.Name)
		pausedGPUs += j.GPUs()
		lastEnd = max(lastEnd, j.forecastEnd)
		if to.running != nil {
			targetsBusy = min(targetsBusy, to.busyUntil())
		}
		cost += k.moveCost(j, p)
	}
	gain := k.prices.Node * e.gpus * k.grid.Hours(min(lastEnd, targetsBusy)-k.checkpoint)
	if len(targets) < len(jobs) || pausedGPUs > k.pausableGPUs || gain <= cost {
		for i, to := range targets {
			to.bookedGPUs -= jobs[i].TakesIn(p.Name)
		}
		return
	}

	for i, j := range jobs {
		k.bookMove(j, targets[i], e.name)
	}
	for _, n := range e.nodes {
		k.sources[n] = true
	}
	k.emptied++
}

// moveCost returns the price of a job's pause, and of the work that it does not do during its checkpoint and restart.
func (k *packing) moveCost(j *job, p *pool) float64 {
	lostWorkPerGPU := k.snapshot.Policy.Classes[j.Class].Value * p.speed * k.grid.Hours(k.checkpoint+k.restart)
	return k.prices.Pause + float64(j.GPUs())*(k.prices.PausedGPU+lostWorkPerGPU)
}

// bookMove books a job's pause for now, and its start on another node right after its checkpoint.
func (k *packing) bookMove(j *job, to *node, emptied string) {
	k.bookPause(j, 0, "it moves to node "+to.name+", which frees "+emptied)
	j.Booked.Start = k.grid.Time(k.checkpoint)
	j.Booked.Pool = to.pool.Name
	j.Booked.Nodes = []string{to.name}
	j.Booked.Moves = true
	k.targets[to] = true
}

// busyUntil returns the slot at which the last of a node's running jobs is expected to leave.
func (n *node) busyUntil() (until int) {
	for _, j := range n.running {
		until = max(until, j.likelyGone)
	}
	return until
}

// chooseTarget returns the node to which a job should move, or nil. To empty a node, the job must go to another busy one.
// To empty a rack, it may go to any node of a rack that is at least as busy.
func (k *packing) chooseTarget(j *job, e emptying) *node {
	if !k.movable(j) {
		return nil
	}
	p := e.nodes[0].pool
	busyInRack := map[int]int{}
	for _, n := range p.nodes {
		if k.staysBusy(n) {
			busyInRack[n.rack]++
		}
	}
	candidates := nodesWhere(p.nodes, func(n *node) bool {
		helps := n.running != nil
		if e.isRack {
			helps = n.rack != e.nodes[0].rack && busyInRack[n.rack] >= len(e.nodes)
		}
		return helps && !slices.Contains(e.nodes, n) && k.hasRoom(j, n, k.checkpoint)
	})
	if len(candidates) == 0 {
		return nil
	}
	// A node that stays busy for as long as the job is better than a fuller one that would soon be free.
	busyAnyway := func(n *node) int { return min(n.busyUntil(), j.forecastEnd, k.horizon/targetBusyDivisor) }
	return slices.MinFunc(candidates, func(x, y *node) int {
		return cmp.Or(busyAnyway(y)-busyAnyway(x), x.freeGPUs()-y.freeGPUs(), busyInRack[y.rack]-busyInRack[x.rack])
	})
}
