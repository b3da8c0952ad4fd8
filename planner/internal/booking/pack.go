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
	// Pause is the fixed cost of pausing one job, and PausedGPU the cost for each of its GPUs. The work lost meanwhile comes on top.
	Pause, PausedGPU float64
}

// packing is the state of one call of Pack.
type packing struct {
	*Board
	prices Prices
	// sources are the nodes that jobs move off, and targets those that they move to. No node is both.
	sources, targets map[*node]bool
	// emptied counts the nodes and racks that this call has emptied so far.
	emptied int
}

// Pack defragments the pools. It moves single-node jobs onto fuller nodes, by a pause and a new start, where the nodes or
// racks that this empties are worth more than the moves cost. In this file, a move is such a change of node, and not one
// of steering's moves. Slot 0 is now, and a job's TakesIn is the GPUs that it takes of each of its nodes.
func (b *Board) Pack(prices Prices) {
	pk := &packing{Board: b, prices: prices, sources: map[*node]bool{}, targets: map[*node]bool{}}
	pk.continueMoves()
	for _, p := range b.pools {
		// A gap that a waiting job fits is about to be filled, so only nodes with a smaller gap are tried, the emptiest first.
		smallestJobGPUs := pk.smallestWaitingGPUs(p)
		partlyUsed := nodesWhere(p.nodes, func(n *node) bool {
			return n.running != nil && n.freeGPUs() > 0 && n.freeGPUs() < smallestJobGPUs
		})
		slices.SortStableFunc(partlyUsed, func(x, y *node) int { return y.freeGPUs() - x.freeGPUs() })
		for _, n := range partlyUsed {
			pk.tryToEmpty(emptying{name: "node " + n.name, nodes: []*node{n}, worthGPUs: float64(p.GPUsPerNode)})
		}
		if pk.rackBoundGangWaits(p) {
			pk.tryToEmptyRacks(p)
		}
	}
}

// continueMoves books the new node again for each job that an earlier snapshot paused in order to move it.
func (pk *packing) continueMoves() {
	// A job that was paused before oldestPause no longer keeps its new node. A negative slot is in the past.
	oldestPause := pk.grid.Time(-moveCheckpoints*pk.checkpointSlots - moveSpareSlots)
	for i := range pk.jobs {
		j := &pk.jobs[i]
		before := j.facts.LastBooking
		if before == nil || !before.Moves || j.facts.PausedAt.Before(oldestPause) {
			continue
		}
		n := pk.nodes[before.Nodes[0]]
		start := pk.grid.AtOrAfter(j.NotBefore)
		if n == nil || !pk.mayBook(j, n.pool) || !pk.hasRoom(j, n, start) {
			continue
		}
		j.Booked = &model.Booking{Start: pk.grid.Time(start), Pool: n.pool.Name, Nodes: before.Nodes, Moves: true, Reason: before.Reason}
		pk.capsUsed.Add(j.Job)
		n.booked = append(n.booked, j)
		pk.targets[n] = true
	}
}

// smallestWaitingGPUs returns the GPUs of the smallest single-node job that could start in a pool now, or never if there is none.
func (pk *packing) smallestWaitingGPUs(p *pool) int {
	gpus := never
	for i := range pk.jobs {
		j := &pk.jobs[i]
		if j.Nodes == 1 && j.TakesIn(p.Name) < gpus && pk.grid.AtOrAfter(j.NotBefore) == 0 && pk.mayBook(j, p) {
			gpus = j.TakesIn(p.Name)
		}
	}
	return gpus
}

// rackBoundGangWaits reports whether a gang that must keep to a few racks waits for a pool. Only then is a free rack worth anything.
func (pk *packing) rackBoundGangWaits(p *pool) bool {
	return slices.ContainsFunc(pk.jobs, func(j job) bool {
		return j.Running == nil && j.Nodes > 1 && slices.Contains(j.facts.BookablePools, p.Name) && pk.isRackBound(&j, p)
	})
}

// tryToEmptyRacks tries the racks in which few nodes are busy.
func (pk *packing) tryToEmptyRacks(p *pool) {
	for r, rack := range p.Racks {
		busy := nodesWhere(p.nodes, func(n *node) bool { return n.rack == r && pk.staysBusy(n) })
		if len(busy) > 0 && sparseRackDivisor*len(busy) <= len(rack.Nodes) {
			gpus := freeRackValue * float64(len(rack.Nodes)*p.GPUsPerNode)
			pk.tryToEmpty(emptying{name: "rack " + rack.Name, nodes: busy, worthGPUs: gpus, isRack: true})
		}
	}
}

// staysBusy reports whether a node has running jobs that are not moving off it.
func (pk *packing) staysBusy(n *node) bool { return n.running != nil && !pk.sources[n] }

// hasRoom reports whether a moved job can restart on a node in the slot start.
func (pk *packing) hasRoom(j *job, n *node, start int) bool {
	return n.hasRoomFor(j) && n.gangRuns == nil && !pk.sources[n] && pk.mayUse(j, n) &&
		firstClearStart(n.blocks, start, pk.restartSlots+pk.runSlots(j, n.pool), pk.grid.Count(j.Limit)) == start
}

// movable reports whether a running job may be paused now and restarted in its pool, and whether it has run, and will
// still run, long enough for that to make sense.
func (pk *packing) movable(j *job) bool {
	p := j.runsOn[0].pool
	overhead := pk.checkpointSlots + pk.restartSlots
	pausableNow := j.Nodes == 1 && j.Booked == nil && j.firstPauseSlot == 0
	// Objection is empty if no rule keeps the job out of the pool.
	mayRestart := pk.rules.Objection(j.Job, p.Name) == "" && slices.Contains(j.facts.BookablePools, p.Name)
	ranLongEnough := !j.Running.Since.After(pk.grid.Time(-minRunInOverheads * overhead))
	return pausableNow && mayRestart && ranLongEnough && j.forecastEndSlot > overhead
}

// emptying is a node or a rack that Pack might empty.
type emptying struct {
	// name is for the bookings' reason: "node n7".
	name string
	// nodes are the node itself, or the rack's busy nodes.
	nodes []*node
	// worthGPUs is what the emptied node or rack is worth, in GPUs of wholly free nodes.
	worthGPUs float64
	isRack    bool
}

// tryToEmpty books a move for every job on a node or a rack, or for none if one cannot move or the moves cost too much.
//
// The gain lasts until those jobs would have ended, or until a node that they go to would have become free without them.
// For example, a node of 8 GPUs that is free 4 hours sooner gains 8 × 4 × Prices.Node.
func (pk *packing) tryToEmpty(unit emptying) {
	var jobs []*job
	for _, n := range unit.nodes {
		spokenFor := pk.targets[n] || pk.sources[n] || n.headroom || n.gangRuns != nil || n.firstUnblockedSlot() > 0
		if spokenFor || n.isOccupied() || pk.emptied == maxEmptied {
			return
		}
		jobs = append(jobs, n.running...)
	}
	slices.SortStableFunc(jobs, func(x, y *job) int { return y.GPUsPerNode - x.GPUsPerNode })

	p := unit.nodes[0].pool
	var (
		targets          []*node // by the index in jobs
		cost             float64
		pausedGPUs       int
		lastEnd          int
		targetsBusyUntil = pk.horizonSlots
	)
	for _, j := range jobs {
		to := pk.chooseTarget(j, unit)
		if to == nil {
			break
		}
		targets = append(targets, to)
		to.booked = append(to.booked, j)
		pausedGPUs += j.GPUs()
		lastEnd = max(lastEnd, j.forecastEndSlot)
		if to.running != nil {
			targetsBusyUntil = min(targetsBusyUntil, to.busyUntil())
		}
		cost += pk.moveCost(j, p)
	}
	gain := pk.prices.Node * unit.worthGPUs * pk.grid.Hours(min(lastEnd, targetsBusyUntil)-pk.checkpointSlots)
	if len(targets) < len(jobs) || pausedGPUs > pk.pausableGPUsLeft || gain <= cost {
		// Give back the room that the loop above took on trial.
		for _, to := range targets {
			to.booked = to.booked[:len(to.booked)-1]
		}
		return
	}

	for i, j := range jobs {
		pk.bookMove(j, targets[i], unit.name)
	}
	for _, n := range unit.nodes {
		pk.sources[n] = true
	}
	pk.emptied++
}

// moveCost returns the price of a job's pause, and of the work that it does not do during its checkpoint and restart.
func (pk *packing) moveCost(j *job, p *pool) float64 {
	lostWorkPerGPU := pk.snapshot.Policy.Classes[j.Class].Value * p.speed * pk.grid.Hours(pk.checkpointSlots+pk.restartSlots)
	return pk.prices.Pause + float64(j.GPUs())*(pk.prices.PausedGPU+lostWorkPerGPU)
}

// bookMove books a job's pause for now, and its start on another node right after its checkpoint.
func (pk *packing) bookMove(j *job, to *node, emptied string) {
	pk.bookPause(j, 0, "it moves to node "+to.name+", which frees "+emptied)
	j.Booked.Start = pk.grid.Time(pk.checkpointSlots)
	j.Booked.Pool = to.pool.Name
	j.Booked.Nodes = []string{to.name}
	j.Booked.Moves = true
	pk.targets[to] = true
}

// busyUntil returns the slot at which the last of a node's running jobs is expected to leave.
func (n *node) busyUntil() (until int) {
	for _, j := range n.running {
		until = max(until, j.likelyLeaveSlot)
	}
	return until
}

// chooseTarget returns the node to which a job should move, or nil. To empty a node, the job must go to another busy one.
// To empty a rack, it may go to any node of a rack that is at least as busy.
func (pk *packing) chooseTarget(j *job, unit emptying) *node {
	if !pk.movable(j) {
		return nil
	}
	p := unit.nodes[0].pool
	busyInRack := map[int]int{}
	for _, n := range p.nodes {
		if pk.staysBusy(n) {
			busyInRack[n.rack]++
		}
	}
	candidates := nodesWhere(p.nodes, func(n *node) bool {
		helps := n.running != nil
		if unit.isRack {
			helps = n.rack != unit.nodes[0].rack && busyInRack[n.rack] >= len(unit.nodes)
		}
		return helps && !slices.Contains(unit.nodes, n) && pk.hasRoom(j, n, pk.checkpointSlots)
	})
	if len(candidates) == 0 {
		return nil
	}
	// A node that stays busy for as long as the job is better than a fuller one that would soon be free.
	busyAnyway := func(n *node) int { return min(n.busyUntil(), j.forecastEndSlot, pk.horizonSlots/targetBusyDivisor) }
	return slices.MinFunc(candidates, func(x, y *node) int {
		return cmp.Or(busyAnyway(y)-busyAnyway(x), x.freeGPUs()-y.freeGPUs(), busyInRack[y.rack]-busyInRack[x.rack])
	})
}
