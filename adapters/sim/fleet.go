package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
)

// Pool is a pool of the simulated fleet. Its fields are for reading.
type Pool struct {
	model.Pool
	model.GPUType
	// Nodes are in the order of their racks.
	Nodes []*Node

	// site is the index of its location.
	index, site int
	location    *model.Site
	// lead is the time that a cloud node takes to boot.
	lead int64
	// byFree counts the nodes that are up, by their number of free GPUs.
	byFree []int
	// misses are the demands that found no room in this round.
	misses []miss
}

// Node is a machine. Its fields are for reading.
type Node struct {
	// Rack is an index into its pool's racks.
	Rack    int
	Holders []*Ticket

	name string
	pool *Pool
	// free is how many of its GPUs no job holds.
	size, free int
	down       bool
	// inference is in order of time, and begins with the first span that has not ended.
	// The last one ends at lastInference, and no two are more than longestGap apart.
	inference                 []span
	longestGap, lastInference int64
	reservations              []*reservation

	// steps is the node's row of the board. It holds for the round numbered drawn.
	steps []step
	drawn int
}

type span struct{ from, until int64 }

// buildFleet indexes the sites. Pools are put in the order in which a job tries them: own ones
// first and the fastest first, then the cloud by its price for a unit of work.
func (c *Cluster) buildFleet() error {
	s := c.scenario
	for i := range s.Sites {
		site := &s.Sites[i]
		c.sites[site.Name] = i
		for _, pool := range site.Pools {
			c.addPool(&Pool{Pool: pool, GPUType: s.GPUTypes[pool.GPUType], location: site, site: i})
		}
	}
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
	return c.bookInference()
}

func (c *Cluster) addPool(p *Pool) {
	p.byFree = make([]int, p.GPUsPerNode+1)
	if p.Rent != nil {
		p.lead = seconds(time.Duration(p.Rent.LeadTime))
	}
	for r, rack := range p.Racks {
		for _, name := range rack.Nodes {
			size := max(0, p.GPUsPerNode-c.scenario.missing[name])
			n := &Node{name: name, Rack: r, free: size, size: size, pool: p}
			p.Nodes, c.nodes[name] = append(p.Nodes, n), n
			p.byFree[size]++
			if p.Rent == nil {
				c.log.OwnGPUs += size
				c.log.NodeGPUs[name] = size
			}
		}
	}
	c.pools = append(c.pools, p)
}

func (c *Cluster) bookInference() error {
	blocks := slices.Clone(c.scenario.Inference)
	slices.SortStableFunc(blocks, func(a, b model.Block) int { return a.From.Compare(b.From) })
	for _, b := range blocks {
		nodes, err := c.findNodes(b.Nodes)
		if err != nil {
			return fmt.Errorf("inference: %w", err)
		}
		for _, n := range nodes {
			if len(n.inference) > 0 {
				n.longestGap = max(n.longestGap, b.From.Unix()-n.lastInference)
			}
			n.lastInference = max(n.lastInference, b.Until.Unix())
			n.inference = append(n.inference, span{b.From.Unix(), b.Until.Unix()})
		}
		c.at(b.Until.Unix(), func() {
			for _, n := range nodes {
				for len(n.inference) > 0 && n.inference[0].until <= c.now {
					n.inference = n.inference[1:]
				}
			}
			c.stirred, c.view.blocks = true, nil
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

// addFree gives GPUs back to a node that is up, or takes them if the number is negative.
func (n *Node) addFree(gpus int) {
	n.pool.byFree[n.free]--
	n.free += gpus
	n.pool.byFree[n.free]++
}

// Free returns the number of GPUs that are up and that no job holds.
func (p *Pool) Free() (gpus int) {
	for free, nodes := range p.byFree {
		gpus += free * nodes
	}
	return gpus
}

// hasFree reports whether enough nodes have a job's GPUs free, whatever is booked on them.
func (p *Pool) hasFree(t *Ticket) bool {
	nodes := 0
	for _, count := range p.byFree[t.GPUsPerNode:] {
		nodes += count
	}
	return nodes >= t.Nodes
}

// suits reports whether the job could run in the pool if it were empty.
func (p *Pool) suits(t *Ticket) bool {
	if t.job.GPUMemoryGB > p.MemoryGB || t.job.GPUTypes != nil && !slices.Contains(t.job.GPUTypes, p.Pool.GPUType) {
		return false
	}
	if t.Nodes == 1 && len(p.Nodes) > 0 && p.Nodes[0].size >= t.GPUsPerNode {
		return true
	}
	byRack := make([]int, len(p.Racks))
	for _, n := range p.Nodes {
		if n.size >= t.GPUsPerNode {
			byRack[n.Rack]++
		}
	}
	return holdsGang(byRack, t)
}

// holdsGang reports whether so many nodes in each rack are enough for a job. It reorders the counts.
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
