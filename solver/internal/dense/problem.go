// Package dense holds a snapshot in the form that the solver computes with: names are indexes, times are slots from
// now, and a job's cost is a few multiplications. A Problem never changes once it is made.
//
// Start with Problem and Job. A Choice is what a plan decides for one job, and Job.Cost prices it. The cost and the
// rules must agree with the plain ones in package model, which check every plan.
package dense

import (
	"time"

	"dayahead/internal/slot"
	"dayahead/model"
)

// None stands for an absent slot or index, such as a choice's pause, place or start.
const None = -1

// never is a slot later than anything that matters. A sum of a few of them is still far from overflow.
const never = 1 << 40

// Problem is a snapshot in indexes. Jobs are in the snapshot's order, and a pool's nodes are consecutive.
type Problem struct {
	Snapshot *model.Snapshot
	// Grid converts between times and slots.
	Grid slot.Grid
	// Horizon is in slots. CheckpointSlots is how long a paused job keeps its nodes, and RestartSlots how long its next
	// run takes to load the checkpoint.
	Horizon, CheckpointSlots, RestartSlots int

	Pools []Pool
	Racks []Rack
	Nodes []Node
	Jobs  []Job
	// Stocks are the resources other than GPUs that can bind, and Occupants what no plan can change of their use.
	Stocks    []Stock
	Occupants []Occupant
	// Caps has only the caps that can bind.
	Caps []Cap
	// RentBudget is the spending limit on rent, in the unit of Job.RentOf. PauseBudget is the limit on the GPUs of all
	// paused jobs together. Either may be Unlimited.
	RentBudget, PauseBudget int
	// Chained says that some job must wait for another to end.
	Chained bool
	// PoolIndex and NodeIndex give the index in Pools and in Nodes for a name.
	PoolIndex, NodeIndex map[string]int

	slotHours float64
	// moneyPerCurrency is the Money that equals 1 of the snapshot's currency.
	moneyPerCurrency float64
}

// Pool is a set of like nodes.
type Pool struct {
	*model.Pool
	Site *model.Site
	// WorkPerSlot is the hours of work, at speed 1, that a job does here in one slot.
	WorkPerSlot float64
	// Racks are indexes in Problem.Racks.
	Racks []int
	// The pool has Size nodes, from the index FirstNode on.
	FirstNode, Size int
	// HasWholeRacks says that some run or occupant wants racks of this pool to itself.
	HasWholeRacks bool
}

// Rack is the nodes with the indexes from First up to, but not including, End.
type Rack struct{ Pool, First, End int }

// Node is one machine.
type Node struct {
	Name       string
	Pool, Rack int
	Blocks     []Block
	// Stocks are indexes in Problem.Stocks.
	Stocks []int
}

// Block takes GPUs of a node from slot From up to slot Until, which may be past the horizon.
type Block struct {
	From, Until, GPUs int
	// Whole says that the block takes the whole node, and so also keeps off a run whose time limit reaches the block.
	// Kills says that a job which is on the node when the block begins is lost.
	Whole, Kills bool
	// Original is the snapshot's block.
	Original *model.Block
}

// New indexes a snapshot that rules has validated.
func New(s *model.Snapshot, rules *model.Problem) *Problem {
	p := &Problem{Snapshot: s, Grid: slot.GridOf(s), slotHours: s.Policy.Slot.Hours(), PoolIndex: map[string]int{}}
	p.Horizon = p.Grid.Horizon()
	p.CheckpointSlots = p.slotsOf(s.Policy.Pause.Checkpoint)
	p.RestartSlots = p.slotsOf(s.Policy.Pause.Restart)
	for i := range s.Sites {
		for k := range s.Sites[i].Pools {
			p.addPool(&s.Sites[i], &s.Sites[i].Pools[k])
		}
	}
	p.NodeIndex = make(map[string]int, len(p.Nodes))
	for i := range p.Nodes {
		p.NodeIndex[p.Nodes[i].Name] = i
	}
	for i := range s.Blocks {
		p.addBlock(&s.Blocks[i])
	}
	p.addBudget()
	p.addJobs(rules)
	p.addResources()
	p.addCaps()
	p.addChains()
	p.markLikeJobs()
	p.chooseUnit()
	return p
}

// HasSideConstraints reports whether a rule other than capacity ties jobs together: a cap, a chain or a spending limit.
func (p *Problem) HasSideConstraints() bool {
	return len(p.Caps) > 0 || p.Chained || p.RentBudget != Unlimited || p.PauseBudget != Unlimited
}

func (p *Problem) addPool(site *model.Site, from *model.Pool) {
	index := len(p.Pools)
	pool := Pool{Pool: from, Site: site, FirstNode: len(p.Nodes), WorkPerSlot: p.Snapshot.GPUTypes[from.GPUType].Speed * p.slotHours}
	for _, rack := range from.Racks {
		if len(rack.Nodes) == 0 {
			continue
		}
		pool.Racks = append(pool.Racks, len(p.Racks))
		pool.Size += len(rack.Nodes)
		first := len(p.Nodes)
		for _, name := range rack.Nodes {
			p.Nodes = append(p.Nodes, Node{Name: name, Pool: index, Rack: len(p.Racks)})
		}
		p.Racks = append(p.Racks, Rack{Pool: index, First: first, End: len(p.Nodes)})
	}
	p.PoolIndex[from.Name] = index
	p.Pools = append(p.Pools, pool)
}

func (p *Problem) addBlock(from *model.Block) {
	b := Block{Whole: from.GPUs == 0, Kills: from.Kills, Original: from}
	b.From, b.Until = p.slotsBetween(from.From, from.Until)
	if b.From >= b.Until {
		return
	}
	for _, name := range from.Nodes {
		node := &p.Nodes[p.NodeIndex[name]]
		b.GPUs = from.GPUs
		if b.Whole {
			b.GPUs = p.Pools[node.Pool].GPUsPerNode
		}
		node.Blocks = append(node.Blocks, b)
	}
}

// SlotHours returns the length of a slot in hours.
func (p *Problem) SlotHours() float64 { return p.slotHours }

// slotsOf rounds a duration up to whole slots. Unlike Grid.Count it has no upper limit, since a cost must agree with
// package model's however long a job or a checkpoint is.
func (p *Problem) slotsOf(d model.Duration) int { return slot.Ceil(d.Hours() / p.slotHours) }

// slotsBetween returns the first slot that a period touches, and the slot after its last. Both may be far past the horizon.
func (p *Problem) slotsBetween(from, until time.Time) (first, end int) {
	return max(0, slot.Floor(p.Grid.Offset(from))), slot.Ceil(p.Grid.Offset(until))
}
