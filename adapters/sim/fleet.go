package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/internal/scheduler/placement"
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
	// state is the pool as the scheduler sees it.
	state *placement.Pool
}

// Node is a simulated machine. Callers must not change its fields.
type Node struct {
	// Rack is an index into its pool's racks.
	Rack int
	// Holders are the jobs that hold GPUs of the node.
	Holders []*Ticket

	name string
	pool *Pool
	// state is the node as the scheduler sees it.
	state placement.Node
}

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
		p.state.Index = i
	}
	return c.reserveInference()
}

func (c *Cluster) addPool(p *Pool) {
	p.state = placement.NewPool(len(c.pools), p.GPUsPerNode, 0)
	if p.Rent != nil {
		p.state.BootTime = seconds(time.Duration(p.Rent.LeadTime))
	}
	for r, rack := range p.Racks {
		for _, name := range rack.Nodes {
			size := max(0, p.GPUsPerNode-c.scenario.missingGPUs[name])
			n := &Node{name: name, Rack: r, pool: p, state: placement.Node{Index: len(c.nodes), Rack: r, Size: size}}
			p.Nodes = append(p.Nodes, n)
			c.nodes[name] = n
			c.nodesByIndex = append(c.nodesByIndex, n)
			p.state.Add(&n.state)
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
			n.state.Close(placement.Span{From: b.From.Unix(), Until: b.Until.Unix()})
		}
		c.at(b.Until.Unix(), func() {
			for _, n := range nodes {
				n.state.ForgetClosuresBefore(c.now)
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

// nodesOf returns the nodes that the scheduler knows as states.
func (c *Cluster) nodesOf(states []*placement.Node) []*Node {
	nodes := make([]*Node, len(states))
	for i, state := range states {
		nodes[i] = c.nodesByIndex[state.Index]
	}
	return nodes
}

// statesOf returns the nodes as the scheduler knows them.
func statesOf(nodes []*Node) []*placement.Node {
	states := make([]*placement.Node, len(nodes))
	for i, n := range nodes {
		states[i] = &n.state
	}
	return states
}

// Free returns the number of GPUs that are up and that no job holds.
func (p *Pool) Free() (gpus int) { return p.state.Free() }

// canHold reports whether the job could run in the pool if the pool were empty.
func (p *Pool) canHold(t *Ticket) bool {
	if t.job.GPUMemoryGB > p.MemoryGB || t.job.GPUTypes != nil && !slices.Contains(t.job.GPUTypes, p.Pool.GPUType) {
		return false
	}
	return p.state.CanHold(&t.queued.Gang)
}
