package model

import (
	"maps"
	"math"
	"slices"
	"time"
)

// Problem is a valid snapshot with the indexes that its rules need. It is safe for concurrent use,
// as long as nobody changes the snapshot's lists and maps.
type Problem struct {
	snapshot Snapshot
	// slotHours is the length of a slot, in hours.
	slotHours float64
	// These are the policy's horizon, pause window, checkpoint time and restart time, in slots.
	horizon, pauseWindowSlots, checkpointSlots, restartSlots int

	pools      []*indexedPool
	poolByName map[string]*indexedPool
	nodes      map[string]*node
	// sets are the snapshot's NodeSets, by name.
	sets map[string]nodeSet
	// lowestTier is the lowest tier of any waiting job.
	lowestTier int
	// headroom marks the nodes that are kept for short jobs.
	headroom map[string]bool
	// capBlocks are the blocks that count against caps.
	capBlocks []blockedSpan
	// occupants are the snapshot's, and the booked runs.
	occupants stays
	// anyWholeRacks says that some job or occupant keeps racks to itself.
	anyWholeRacks bool
	// settled has, by id, the jobs that have only one valid entry, and settledChoices that entry in slots.
	settled        map[string]Settled
	settledChoices map[string]choice
	// caps and budget are the snapshot's, less what the settled jobs take of them.
	caps   map[string]Cap
	budget Budget
}

// indexedPool is a pool with its site and its GPU type looked up.
type indexedPool struct {
	*Pool
	GPUType
	site *Site
	// nodes are the pool's, rack by rack.
	nodes []node
	// rackSizes has the number of nodes of each rack, largest first.
	rackSizes []int
	// mostResources has the most that any node has of each resource which all the nodes count.
	mostResources Resources
}

type node struct {
	name string
	pool *indexedPool
	// rack is an index in the pool's Racks, and index one in the pool's nodes.
	rack, index int
	blocks      []blockedSpan
}

// blockedSpan is a block, from slot from up to slot until. It may lie past the horizon.
type blockedSpan struct {
	from, until int
	*Block
}

// nodeSet is one of the snapshot's node sets, with the pools that have any of its nodes.
type nodeSet struct {
	nodes map[string]bool
	pools map[*indexedPool]bool
}

// NewProblem validates a snapshot and indexes it.
func NewProblem(s Snapshot) (*Problem, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	p := &Problem{
		snapshot: s, slotHours: s.Policy.Slot.Hours(), lowestTier: math.MaxInt, caps: maps.Clone(s.Caps), budget: s.Budget,
		poolByName: map[string]*indexedPool{}, nodes: make(map[string]*node, s.nodeCount()), sets: map[string]nodeSet{},
		occupants: newStays(), anyWholeRacks: s.wantsWholeRacks(),
	}
	p.horizon = p.ceilSlots(s.Policy.Horizon.Hours())
	p.pauseWindowSlots = p.ceilSlots(s.Policy.Pause.Window.Hours())
	p.checkpointSlots = p.ceilSlots(s.Policy.Pause.Checkpoint.Hours())
	p.restartSlots = p.ceilSlots(s.Policy.Pause.Restart.Hours())
	for i := range s.Sites {
		for k := range s.Sites[i].Pools {
			p.addPool(&s.Sites[i], &s.Sites[i].Pools[k])
		}
	}
	for i := range s.Blocks {
		p.addBlock(&s.Blocks[i])
	}
	for i := range s.Occupants {
		p.addOccupant(&s.Occupants[i])
	}
	for name, nodes := range s.NodeSets {
		set := nodeSet{nodes: make(map[string]bool, len(nodes)), pools: map[*indexedPool]bool{}}
		for _, n := range nodes {
			set.nodes[n], set.pools[p.nodes[n].pool] = true, true
		}
		p.sets[name] = set
	}
	for i := range s.Jobs {
		if s.Jobs[i].Running == nil {
			p.lowestTier = min(p.lowestTier, s.Jobs[i].Tier)
		}
	}
	if s.Headroom != nil {
		p.headroom = map[string]bool{}
		for _, name := range s.Headroom.Nodes {
			p.headroom[name] = true
		}
	}
	if err := p.settle(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Problem) addPool(site *Site, pool *Pool) {
	at := &indexedPool{Pool: pool, GPUType: p.snapshot.GPUTypes[pool.GPUType], site: site, mostResources: pool.mostResources()}
	for r, rack := range pool.Racks {
		at.rackSizes = append(at.rackSizes, len(rack.Nodes))
		for _, name := range rack.Nodes {
			at.nodes = append(at.nodes, node{name: name, pool: at, rack: r, index: len(at.nodes)})
		}
	}
	for i := range at.nodes {
		p.nodes[at.nodes[i].name] = &at.nodes[i]
	}
	slices.Sort(at.rackSizes)
	slices.Reverse(at.rackSizes)
	p.pools = append(p.pools, at)
	p.poolByName[pool.Name] = at
}

// addBlock gives a block to each of its nodes, rounded outwards to whole slots. It drops a block that is over.
func (p *Problem) addBlock(b *Block) {
	span := blockedSpan{Block: b}
	span.from, span.until = p.slotsBetween(b.From, b.Until)
	if span.from >= span.until {
		return
	}
	if len(b.Caps) > 0 {
		p.capBlocks = append(p.capBlocks, span)
	}
	for _, name := range b.Nodes {
		p.nodes[name].blocks = append(p.nodes[name].blocks, span)
	}
}

// slotsBetween rounds a period outwards to whole slots. It returns the first slot, and the one after the last.
func (p *Problem) slotsBetween(from, until time.Time) (first, end int) {
	return max(0, int(math.Floor(p.hoursFromNow(from)/p.slotHours+epsilon))), p.ceilSlots(p.hoursFromNow(until))
}

// epsilon keeps the rounding error of a float from adding or losing a whole slot.
const epsilon = 1e-9

// ceilSlots rounds hours up to whole slots.
func (p *Problem) ceilSlots(hours float64) int { return int(math.Ceil(hours/p.slotHours - epsilon)) }

// hoursFromNow returns the hours from now to t. Unlike Time.Sub, it holds for any year.
func (p *Problem) hoursFromNow(t time.Time) float64 {
	now := p.snapshot.Now
	return (float64(t.Unix()-now.Unix()) + float64(t.Nanosecond()-now.Nanosecond())/1e9) / 3600
}

// timeOf returns the beginning of a slot. It stops at a century from now, to fit a time.Duration.
func (p *Problem) timeOf(slot int) time.Time {
	const century = 100 * 365 * 24 * time.Hour
	length := int64(p.snapshot.Policy.Slot)
	return p.snapshot.Now.Add(time.Duration(min(int64(slot), int64(century)/length) * length))
}

// formatSlot returns the beginning of a slot, for a message.
func (p *Problem) formatSlot(slot int) string { return p.timeOf(slot).Format(time.RFC3339) }
