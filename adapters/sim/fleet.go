package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
)

// Pool is a pool of the simulated fleet. Callers must not change its fields.
type Pool struct {
	model.Pool
	model.GPUType
	// Nodes are in the order of their racks.
	Nodes []*Node

	// index is the pool's place in Cluster.pools. siteSpec is the pool's site, and site its index among the scenario's.
	index, site int
	siteSpec    *model.Site
	// bootTime is the seconds that a cloud node takes to boot. It is zero for an own pool.
	bootTime int64
	// nodesByFreeGPUs[n] counts the nodes that have n GPUs free. A node that is down has none free.
	nodesByFreeGPUs []int
	// failedRequests are the requests that found no room in this round of scheduling.
	failedRequests []request
}

// Node is a simulated machine. Callers must not change its fields.
type Node struct {
	// Rack is an index into its pool's racks.
	Rack int
	// Holders are the jobs that hold GPUs of the node.
	Holders []*Ticket

	name string
	pool *Pool
	// index numbers the nodes of the whole fleet.
	index int
	// size is the node's number of GPUs, and free how many of them a job could take now.
	size, free int
	down       bool
	// inference has the times for which the node is reserved for inference, which is work outside the queue. They are
	// in order, without those that are over. The last ends at inferenceEnd, and no two in a row are more than
	// longestInferenceGap seconds apart.
	inference                         []span
	longestInferenceGap, inferenceEnd int64
	reservations                      []*reservation

	// steps has the node's free GPUs over time, as the scheduler expects them. It is valid only in the round of
	// scheduling that is numbered stepsRound.
	steps      []step
	stepsRound int
}

// span is the time from one Unix second until another, which it does not include.
type span struct{ from, until int64 }

// buildFleet creates the scenario's pools and nodes. It puts the pools in the order in which a job tries them: the
// own pools, fastest first, and then the cloud's by their price for a unit of work.
func (c *Cluster) buildFleet() error {
	s := c.scenario
	for i := range s.Sites {
		site := &s.Sites[i]
		c.sites[site.Name] = i
		for _, pool := range site.Pools {
			c.addPool(&Pool{Pool: pool, GPUType: s.GPUTypes[pool.GPUType], siteSpec: site, site: i})
		}
	}
	// An own pool gets -1, which sorts before every real price.
	price := func(p *Pool) float64 {
		if p.Rent == nil {
			return -1
		}
		return p.Rent.PerGPUHour / p.Speed
	}
	slices.SortStableFunc(c.pools, func(a, b *Pool) int {
		return cmp.Or(cmp.Compare(price(a), price(b)), cmp.Compare(b.Speed, a.Speed))
	})
	for i, p := range c.pools {
		p.index = i
	}
	return c.reserveInference()
}

func (c *Cluster) addPool(p *Pool) {
	p.nodesByFreeGPUs = make([]int, p.GPUsPerNode+1)
	if p.Rent != nil {
		p.bootTime = seconds(time.Duration(p.Rent.LeadTime))
	}
	for r, rack := range p.Racks {
		for _, name := range rack.Nodes {
			size := max(0, p.GPUsPerNode-c.scenario.missingGPUs[name])
			n := &Node{name: name, Rack: r, free: size, size: size, pool: p, index: len(c.nodes)}
			p.Nodes = append(p.Nodes, n)
			c.nodes[name] = n
			p.nodesByFreeGPUs[size]++
			if p.Rent == nil {
				c.log.OwnGPUs += size
				c.log.NodeGPUs[name] = size
			}
		}
	}
	c.pools = append(c.pools, p)
}

// reserveInference gives the nodes the scenario's blocks for inference, and schedules the end of each block.
func (c *Cluster) reserveInference() error {
	blocks := slices.Clone(c.scenario.Inference)
	slices.SortStableFunc(blocks, func(a, b model.Block) int { return a.From.Compare(b.From) })
	for _, b := range blocks {
		nodes, err := c.findNodes(b.Nodes)
		if err != nil {
			return fmt.Errorf("inference: %w", err)
		}
		for _, n := range nodes {
			if len(n.inference) > 0 {
				n.longestInferenceGap = max(n.longestInferenceGap, b.From.Unix()-n.inferenceEnd)
			}
			n.inferenceEnd = max(n.inferenceEnd, b.Until.Unix())
			n.inference = append(n.inference, span{b.From.Unix(), b.Until.Unix()})
		}
		c.at(b.Until.Unix(), func() {
			for _, n := range nodes {
				for len(n.inference) > 0 && n.inference[0].until <= c.now {
					n.inference = n.inference[1:]
				}
			}
			c.needsScheduling = true
			c.readCache.blocks = nil
		})
	}
	return nil
}

func (c *Cluster) findNodes(names []string) ([]*Node, error) {
	nodes := make([]*Node, len(names))
	for i, name := range names {
		if nodes[i] = c.nodes[name]; nodes[i] == nil {
			return nil, fmt.Errorf("there is no node %q", name)
		}
	}
	return nodes, nil
}

func nodeNames(nodes []*Node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.name
	}
	return names
}

// addFree adds to a node's free GPUs, or takes from them if the number is negative.
func (n *Node) addFree(gpus int) {
	n.pool.nodesByFreeGPUs[n.free]--
	n.free += gpus
	n.pool.nodesByFreeGPUs[n.free]++
}

// Free returns the number of GPUs that are up and that no job holds.
func (p *Pool) Free() (gpus int) {
	for free, nodes := range p.nodesByFreeGPUs {
		gpus += free * nodes
	}
	return gpus
}

// hasFree reports whether enough nodes have a job's GPUs free, whatever is booked on them.
func (p *Pool) hasFree(t *Ticket) bool {
	nodes := 0
	for _, count := range p.nodesByFreeGPUs[t.GPUsPerNode:] {
		nodes += count
	}
	return nodes >= t.Nodes
}

// canHold reports whether the job could run in the pool if the pool were empty.
func (p *Pool) canHold(t *Ticket) bool {
	if t.job.GPUMemoryGB > p.MemoryGB || t.job.GPUTypes != nil && !slices.Contains(t.job.GPUTypes, p.Pool.GPUType) {
		return false
	}
	// This is only a shortcut for the commonest case.
	if t.Nodes == 1 && len(p.Nodes) > 0 && t.mayUse(p.Nodes[0]) {
		return true
	}
	byRack := make([]int, len(p.Racks))
	for _, n := range p.Nodes {
		if t.mayUse(n) {
			byRack[n.Rack]++
		}
	}
	return holdsGang(byRack, t)
}

// holdsGang reports whether byRack, the usable nodes in each rack, is enough for a job within its limit on racks. It
// may reorder byRack.
func holdsGang(byRack []int, t *Ticket) bool {
	if t.MaxRacks > 0 && t.MaxRacks < len(byRack) {
		slices.Sort(byRack)
		byRack = byRack[len(byRack)-t.MaxRacks:]
	}
	nodes := 0
	for _, count := range byRack {
		nodes += count
	}
	return nodes >= t.Nodes
}
