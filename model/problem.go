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
	// slot is in hours. The four counts after it are in slots.
	slot                                 float64
	horizon, window, checkpoint, restart int

	pools    []*place
	poolName map[string]*place
	nodes    map[string]*node
	sets     map[string]nodeSet
	// lowestTier is that of the waiting jobs.
	lowestTier int
	// headroom has the nodes of the snapshot's.
	headroom map[string]bool
	// capBlocks are the blocks that count against caps.
	capBlocks []blockedSpan
	// settled and fixed are by job. caps and budget are what those jobs leave.
	settled map[string]Settled
	fixed   map[string]choice
	caps    map[string]Cap
	budget  Budget
}

// place is a pool with its site and GPU type.
type place struct {
	*Pool
	GPUType
	site *Site
	// rackSizes is sorted, largest first.
	rackSizes []int
}

type node struct {
	pool   *place
	rack   int
	blocks []blockedSpan
}

// blockedSpan is a block in slots. It may lie past the horizon.
type blockedSpan struct {
	from, until int
	*Block
}

type nodeSet struct {
	nodes map[string]bool
	pools map[*place]bool
}

// NewProblem validates a snapshot and indexes it.
func NewProblem(s Snapshot) (*Problem, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	p := &Problem{
		snapshot: s, slot: s.Policy.Slot.Hours(), lowestTier: math.MaxInt, caps: maps.Clone(s.Caps), budget: s.Budget,
		poolName: map[string]*place{}, nodes: make(map[string]*node, s.nodeCount()), sets: map[string]nodeSet{},
	}
	p.horizon = p.slots(s.Policy.Horizon.Hours())
	p.window = p.slots(s.Policy.Pause.Window.Hours())
	p.checkpoint = p.slots(s.Policy.Pause.Checkpoint.Hours())
	p.restart = p.slots(s.Policy.Pause.Restart.Hours())
	for i := range s.Sites {
		for k := range s.Sites[i].Pools {
			p.addPool(&s.Sites[i], &s.Sites[i].Pools[k])
		}
	}
	for i := range s.Blocks {
		p.addBlock(&s.Blocks[i])
	}
	for name, nodes := range s.NodeSets {
		set := nodeSet{nodes: make(map[string]bool, len(nodes)), pools: map[*place]bool{}}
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
	at := &place{Pool: pool, GPUType: p.snapshot.GPUTypes[pool.GPUType], site: site}
	for r, rack := range pool.Racks {
		at.rackSizes = append(at.rackSizes, len(rack.Nodes))
		nodes := slices.Repeat([]node{{pool: at, rack: r}}, len(rack.Nodes))
		for i, name := range rack.Nodes {
			p.nodes[name] = &nodes[i]
		}
	}
	slices.Sort(at.rackSizes)
	slices.Reverse(at.rackSizes)
	p.pools = append(p.pools, at)
	p.poolName[pool.Name] = at
}

func (p *Problem) addBlock(b *Block) {
	span := blockedSpan{
		from:  max(0, int(math.Floor(p.offset(b.From)/p.slot+epsilon))),
		until: p.slots(p.offset(b.Until)),
		Block: b,
	}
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

// epsilon keeps a float's last digit from costing a slot.
const epsilon = 1e-9

// slots rounds hours up to whole slots.
func (p *Problem) slots(hours float64) int { return int(math.Ceil(hours/p.slot - epsilon)) }

// offset returns the hours from now to t. Unlike Time.Sub, it holds for any year.
func (p *Problem) offset(t time.Time) float64 {
	now := p.snapshot.Now
	return (float64(t.Unix()-now.Unix()) + float64(t.Nanosecond()-now.Nanosecond())/1e9) / 3600
}

// time returns the beginning of a slot, or a time far enough off.
func (p *Problem) time(slot int) time.Time {
	const century = 100 * 365 * 24 * time.Hour
	length := int64(p.snapshot.Policy.Slot)
	return p.snapshot.Now.Add(time.Duration(min(int64(slot), int64(century)/length) * length))
}

// timeOf is time for messages.
func (p *Problem) timeOf(slot int) string { return p.time(slot).Format(time.RFC3339) }
