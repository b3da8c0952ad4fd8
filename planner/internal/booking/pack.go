package booking

import (
	"cmp"
	"slices"

	"dayahead/model"
)

const (
	// mostCleared bounds the nodes and racks that one snapshot empties.
	mostCleared = 12
	// A free rack is worth so much, for each of its GPUs, of what a free node is.
	rackShare = 0.25
)

// Prices are what a move is weighed by.
type Prices struct {
	// Node is what a wholly free node is worth, for each GPU and hour.
	Node float64
	// Pause and PausedGPU are what a move costs, beside the work that is lost meanwhile.
	Pause, PausedGPU float64
}

// packing is one call of Pack.
type packing struct {
	*Board
	Prices
	// leaving and arrived mark the nodes that jobs move from and to.
	leaving, arrived map[*node]bool
	cleared          int
}

// Pack moves small jobs onto fuller nodes, where the nodes or racks that this frees are worth more than the moves.
func (b *Board) Pack(prices Prices) {
	k := &packing{Board: b, Prices: prices, leaving: map[*node]bool{}, arrived: map[*node]bool{}}
	k.followThrough()
	for _, p := range b.pools {
		// A gap that a waiting job fits is about to be filled.
		smallest := k.smallestWaiting(p)
		partly := slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool { return n.holders == nil || n.free() <= 0 || n.free() >= smallest })
		slices.SortStableFunc(partly, func(x, y *node) int { return y.free() - x.free() })
		for _, n := range partly {
			k.clear([]*node{n}, float64(p.GPUsPerNode), "node "+n.name, false)
		}
		if k.racksBind(p) {
			k.clearRacks(p)
		}
	}
}

// followThrough books the new node of each job that is on its way there.
func (k *packing) followThrough() {
	for i := range k.jobs {
		j := &k.jobs[i]
		before := j.known.Before
		if before == nil || !before.Moves || j.known.Paused.Before(k.time(-3*k.checkpoint-2)) {
			continue
		}
		if n, start := k.nodes[before.Nodes[0]], k.slotAt(j.NotBefore); n != nil && k.mayStart(j, n.pool) && k.hasRoom(j, n, start) {
			j.Booked = &model.Booking{Start: k.time(start), Pool: n.pool.Name, Nodes: before.Nodes, Moves: true, Reason: before.Reason}
			k.useCaps(j)
			n.promised, k.arrived[n] = n.promised+j.TakesIn(n.pool.Name), true
		}
	}
}

// smallestWaiting returns the least part of one node that a job waits for in a pool.
func (k *packing) smallestWaiting(p *pool) int {
	least := never
	for i := range k.jobs {
		if j := &k.jobs[i]; j.Nodes == 1 && j.TakesIn(p.Name) < least && k.slotAt(j.NotBefore) == 0 && k.mayStart(j, p) {
			least = j.TakesIn(p.Name)
		}
	}
	return least
}

func (k *packing) racksBind(p *pool) bool {
	return slices.ContainsFunc(k.jobs, func(j job) bool {
		return j.Running == nil && j.Nodes > 1 && slices.Contains(j.known.Pools, p.Name) && k.rules.MostRacks(j.Job, p.Name) < min(j.Nodes, len(p.Racks))
	})
}

// clearRacks tries the racks in which at most a quarter of the nodes are busy.
func (k *packing) clearRacks(p *pool) {
	for r, rack := range p.Racks {
		busy := slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool { return n.rack != r || n.holders == nil || k.leaving[n] })
		if len(busy) > 0 && 4*len(busy) <= len(rack.Nodes) {
			k.clear(busy, rackShare*float64(len(rack.Nodes)*p.GPUsPerNode), "rack "+rack.Name, true)
		}
	}
}

func (k *packing) hasRoom(j *job, n *node, start int) bool {
	return n.free() >= j.TakesIn(n.pool.Name) && n.booked == nil && !k.leaving[n] && k.open(j, n) &&
		clearOf(n.blocks, start, k.restart+k.length(j, n.pool), k.slots(j.Limit)) == start
}

// movable reports whether a job may be moved now, and has run long enough since it last started.
func (k *packing) movable(j *job) bool {
	p, overhead := j.on[0].pool, k.checkpoint+k.restart
	return j.Nodes == 1 && j.Booked == nil && j.firstPause == 0 && j.ends > overhead && k.rules.Objection(j.Job, p.Name) == "" &&
		slices.Contains(j.known.Pools, p.Name) && !j.Running.Since.After(k.time(-2*overhead))
}

// clear moves all jobs off some nodes, if that pays. It frees so many GPUs for as long as those jobs would have
// stayed, and as the nodes that they go to stay busy anyway.
func (k *packing) clear(nodes []*node, gpus float64, what string, forRack bool) {
	var jobs []*job
	for _, n := range nodes {
		if k.cleared == mostCleared || k.arrived[n] || k.leaving[n] || n.headroom || n.booked != nil || n.blocks != nil && clearOf(n.blocks, 0, 1, 0) > 0 {
			return
		}
		jobs = append(jobs, n.holders...)
	}
	slices.SortStableFunc(jobs, func(x, y *job) int { return y.GPUsPerNode - x.GPUsPerNode })
	policy, pool := &k.snapshot.Policy, nodes[0].pool
	cost, paused, stays, busy := 0.0, 0, 0, k.horizon
	var targets []*node
	for _, j := range jobs {
		to := k.target(j, nodes, forRack)
		if to == nil {
			break
		}
		targets, to.promised = append(targets, to), to.promised+j.TakesIn(pool.Name)
		paused, stays = paused+j.GPUs(), max(stays, j.ends)
		if to.holders != nil {
			busy = min(busy, to.busyUntil())
		}
		cost += k.Pause + float64(j.GPUs())*(k.PausedGPU+policy.Classes[j.Class].Value*pool.speed*k.hours(k.checkpoint+k.restart))
	}
	if len(targets) < len(jobs) || paused > k.pausesLeft || k.Node*gpus*k.hours(min(stays, busy)-k.checkpoint) <= cost {
		for i, to := range targets {
			to.promised -= jobs[i].TakesIn(pool.Name)
		}
		return
	}
	for i, j := range jobs {
		k.pause(j, 0, "it moves to node "+targets[i].name+", which frees "+what)
		j.Booked.Start, j.Booked.Pool, j.Booked.Nodes = k.time(k.checkpoint), pool.Name, []string{targets[i].name}
		j.Booked.Moves, k.arrived[targets[i]] = true, true
	}
	for _, n := range nodes {
		k.leaving[n] = true
	}
	k.cleared++
}

func (n *node) busyUntil() (slot int) {
	for _, h := range n.holders {
		slot = max(slot, h.frees)
	}
	return slot
}

// target returns the fullest other node with room for a job, or nil. To free a rack, that may be an empty one in a busier rack.
func (k *packing) target(j *job, from []*node, forRack bool) *node {
	if !k.movable(j) {
		return nil
	}
	p, busy := from[0].pool, map[int]int{}
	for _, n := range p.nodes {
		if n.holders != nil && !k.leaving[n] {
			busy[n.rack]++
		}
	}
	candidates := slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool {
		if forRack && (n.rack == from[0].rack || busy[n.rack] < len(from)) || !forRack && n.holders == nil {
			return true
		}
		return slices.Contains(from, n) || !k.hasRoom(j, n, k.checkpoint)
	})
	if len(candidates) == 0 {
		return nil
	}
	// A node that stays busy for as long as the job is better than a fuller one that would soon be free.
	return slices.MinFunc(candidates, func(x, y *node) int {
		return cmp.Or(min(y.busyUntil(), j.ends, k.horizon/4)-min(x.busyUntil(), j.ends, k.horizon/4), x.free()-y.free(), busy[y.rack]-busy[x.rack])
	})
}
