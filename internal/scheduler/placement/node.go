// Package placement finds nodes for jobs as a scheduler does: now, or at the first time at which there will be room.
//
// A [Pool] has the nodes, and a [Gang] says what one job needs of them. Start reading at [Timeline.FitNow] and
// [Timeline.Earliest]. Times are Unix seconds, and lengths are seconds.
package placement

import (
	"iter"
	"math"
	"math/bits"
	"slices"
)

// Never is later than any time, and small enough to add a length to.
const Never = math.MaxInt64 / 4

// Pool is a set of like nodes. No job spans two pools.
type Pool struct {
	// Index numbers the pools of a cluster from zero.
	Index int
	// BootTime is how long a rented node takes to come up before a job can work on it.
	BootTime int64
	Nodes    []*Node

	racks int
	// nodesByFreeGPUs[n] counts the nodes that have n GPUs free. A node that is down has none free.
	nodesByFreeGPUs []int
	// unfilled has a bit for each node, by its place in Nodes, that is set while the node has a GPU free.
	unfilled []uint64
	// preemptibleGPUs counts the GPUs that are held by gangs with a PreemptibleAs.
	preemptibleGPUs int
	// failed has the requests that found no room in the round of scheduling that is numbered failedRound.
	failed      []request
	failedRound int
}

// Node is one machine.
type Node struct {
	// Index numbers the nodes of a cluster from zero, and Rack the racks of the pool.
	Index, Rack int
	Pool        *Pool
	// Size is the node's number of GPUs.
	Size int
	// Resources is what the node has beside GPUs. An amount of zero is not counted, so a job may need any of it.
	Resources Resources

	// place is the node's index in its pool.
	place int
	free  int
	used  Resources
	down  bool
	holds []hold

	closures     closures
	reservations []*Reservation

	// steps has the node's free GPUs over time, as the scheduler expects them. It is valid only in the round of
	// scheduling that is numbered stepsRound.
	steps      []step
	stepsRound int

	// These are where holds and steps begin, which spares most nodes any allocation.
	firstHolds [1]hold
	firstSteps [4]step
}

// hold is the part of a node that one gang has.
type hold struct {
	gang      *Gang
	gpus      int
	resources Resources
}

// NewPool returns a pool without nodes. No node that is added may have more than gpusPerNode GPUs.
func NewPool(index, gpusPerNode int, bootTime int64) *Pool {
	return &Pool{Index: index, BootTime: bootTime, nodesByFreeGPUs: make([]int, gpusPerNode+1)}
}

// Add puts an empty node in the pool.
func (p *Pool) Add(n *Node) {
	n.Pool = p
	n.place = len(p.Nodes)
	n.holds, n.steps = n.firstHolds[:0], n.firstSteps[:0]
	if n.place%wordBits == 0 {
		p.unfilled = append(p.unfilled, 0)
	}
	p.Nodes = append(p.Nodes, n)
	p.racks = max(p.racks, n.Rack+1)
	p.nodesByFreeGPUs[0]++
	n.setFree(n.Size, false)
}

const wordBits = 64

// unfilledNodes yields the nodes that have a GPU free, in order. In a busy pool these are few.
func (p *Pool) unfilledNodes() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for i, word := range p.unfilled {
			for ; word != 0; word &= word - 1 {
				if !yield(p.Nodes[i*wordBits+bits.TrailingZeros64(word)]) {
					return
				}
			}
		}
	}
}

// setFree sets the node's free GPUs and whether it is down, and keeps its pool's counts in step.
func (n *Node) setFree(free int, down bool) {
	p := n.Pool
	p.nodesByFreeGPUs[n.Free()]--
	n.free, n.down = free, down
	p.nodesByFreeGPUs[n.Free()]++
	word, bit := &p.unfilled[n.place/wordBits], uint64(1)<<(n.place%wordBits)
	*word &^= bit
	if n.Free() > 0 {
		*word |= bit
	}
}

// Free returns the number of GPUs that are up and that no job holds.
func (p *Pool) Free() (gpus int) {
	for free, nodes := range p.nodesByFreeGPUs {
		gpus += free * nodes
	}
	return gpus
}

// hasFree reports whether so many nodes have so many GPUs free, whatever is booked on them.
func (p *Pool) hasFree(nodes, gpus int) bool {
	for free := gpus; free < len(p.nodesByFreeGPUs); free++ {
		nodes -= p.nodesByFreeGPUs[free]
	}
	return nodes <= 0
}

// Free returns how many of the node's GPUs a job could take now.
func (n *Node) Free() int {
	if n.down {
		return 0
	}
	return n.free
}

// IsDown reports whether the node takes no new jobs.
func (n *Node) IsDown() bool { return n.down }

// SetDown stops or lets the node take new jobs. The jobs that it has run on.
func (n *Node) SetDown(down bool) { n.setFree(n.free, down) }

// Hold gives a gang a part of the node, or as much of that part as is free.
func (n *Node) Hold(g *Gang, gpus int, resources Resources) {
	h := hold{g, min(gpus, n.free), resources.on(n)}
	n.holds = append(n.holds, h)
	g.held = append(g.held, n)
	n.count(h, 1)
}

// release frees what a gang holds of the node, and returns that.
func (n *Node) release(g *Gang) hold {
	i := slices.IndexFunc(n.holds, func(h hold) bool { return h.gang == g })
	h := n.holds[i]
	n.holds = slices.Delete(n.holds, i, i+1)
	n.count(h, -1)
	return h
}

// count adds a hold to what the node and its pool have in use, or with a sign of -1 takes it off.
func (n *Node) count(h hold, sign int) {
	n.setFree(n.free-sign*h.gpus, n.down)
	n.used = n.used.plus(h.resources, sign)
	if h.gang.PreemptibleAs != 0 {
		n.Pool.preemptibleGPUs += sign * h.gpus
	}
}
