package placement

import "slices"

// Gang is what one job needs of the nodes, all at once and in one pool, and what it holds while it runs.
type Gang struct {
	// Owner is for the caller, to find the job from its gang.
	Owner int
	Nodes int
	// Shape applies in each pool, unless ShapeIn has one for each pool by its index.
	Shape
	ShapeIn []Shape
	// Needs is what the job takes of each node beside GPUs.
	Needs Resources
	// Allowed has the nodes that the job may use. Nil stands for all.
	Allowed *NodeSet
	// Limit is the job's time limit.
	Limit int64
	// Reservation is the job's own, or nil.
	Reservation *Reservation
	// PreemptibleAs has the job's class, if other jobs may preempt it. It must not change while the job runs.
	// Preempts has the classes that the job may preempt.
	PreemptibleAs, Preempts Classes
	// ExpectedEnd is when the scheduler expects a running job's nodes back.
	ExpectedEnd int64

	held []*Node
}

// Shape is how a gang lies in a pool. A MaxRacks of zero allows any number of racks.
type Shape struct{ GPUsPerNode, MaxRacks int }

// Classes is a set of up to 64 classes of jobs, with a bit for each.
type Classes uint64

// NodeSet says, by a node's index, whether the node is in the set.
type NodeSet struct{ Has []bool }

// In returns the gang's shape in a pool.
func (g *Gang) In(p *Pool) Shape {
	if g.ShapeIn != nil {
		return g.ShapeIn[p.Index]
	}
	return g.Shape
}

// Held returns the nodes of a running job.
func (g *Gang) Held() []*Node { return g.held }

// Release frees all that the gang holds.
func (g *Gang) Release() {
	for _, n := range g.held {
		n.release(g)
	}
	g.held = nil
}

// Lift frees all that the gang holds, to try what would fit without it. The result gives it back.
func (g *Gang) Lift() (putBack func()) {
	nodes := g.held
	holds := make([]hold, len(nodes))
	for i, n := range nodes {
		holds[i] = n.release(g)
	}
	g.held = nil
	return func() {
		for i, n := range nodes {
			n.Hold(g, holds[i].gpus, holds[i].resources)
		}
	}
}

// MayUse reports whether a node is open to the gang and large enough, whatever runs on it.
func (g *Gang) MayUse(n *Node) bool {
	return n.Size >= g.In(n.Pool).GPUsPerNode && (g.Allowed == nil || g.Allowed.Has[n.Index])
}

// HasRoomOn reports whether a node has the gang's GPUs and other resources free now.
func (g *Gang) HasRoomOn(n *Node) bool {
	return n.Free() >= g.In(n.Pool).GPUsPerNode && n.lacks(g.Needs, n.used) < 0
}

// CanHold reports whether a gang could run in the pool if the pool were empty.
func (p *Pool) CanHold(g *Gang) bool {
	byRack := make([]int, p.racks)
	for _, n := range p.Nodes {
		if !g.MayUse(n) {
			continue
		}
		if g.Nodes == 1 {
			return true
		}
		byRack[n.Rack]++
	}
	return racksHold(byRack, g.Nodes, g.In(p).MaxRacks)
}

// racksHold reports whether so many nodes can be had from at most maxRacks racks, or from any number if that is zero.
// byRack has the usable nodes in each rack, and may be reordered.
func racksHold(byRack []int, nodes, maxRacks int) bool {
	if maxRacks > 0 && maxRacks < len(byRack) {
		slices.Sort(byRack)
		byRack = byRack[len(byRack)-maxRacks:]
	}
	for _, count := range byRack {
		nodes -= count
	}
	return nodes <= 0
}
