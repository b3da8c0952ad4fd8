package sim

// From the InfiniteHBD trace: 584 faults on 400 servers in 349 days.
const meanTimeToFailure = 400.0 * 349 * day / 584

// repairHours gives the same trace's repair times, by the share of repairs that took no longer.
var repairHours = []struct{ share, hours float64 }{
	{0, 0}, {.1, .23}, {.2, 1.07}, {.3, 3.36}, {.4, 11.6}, {.5, 20.4},
	{.6, 38.1}, {.7, 59.7}, {.8, 111}, {.9, 329}, {.95, 740}, {1, 3143},
}

// From the Bamboo trace of spot instances: how long one lasted, and how long until it was replaced.
const (
	meanSpotLife = 98 * minute
	meanSpotGap  = 21 * minute
)

// faultsLead is how long before the first job the faults begin, so that the usual share of nodes
// is down from the start.
const faultsLead = 150 * day

// fault is the endless round of ups and downs of some nodes that go together.
type fault struct {
	nodes    []*Node
	up, down func() float64
}

func (c *Cluster) planFaults() {
	for _, p := range c.pools {
		switch {
		case p.Rent != nil && p.Rent.Spot:
			// In the trace instances go in batches. Here a rack goes as one.
			nodes := p.Nodes
			for _, rack := range p.Racks {
				d := newDice(c.scenario.Seed, "spot", p.Name, rack.Name)
				c.planFault(fault{
					nodes: nodes[:len(rack.Nodes)],
					up:    func() float64 { return d.ExpFloat64() * meanSpotLife },
					down:  func() float64 { return d.ExpFloat64() * meanSpotGap },
				}, c.now)
				nodes = nodes[len(rack.Nodes):]
			}
		case p.Rent == nil && c.scenario.failures:
			for _, n := range p.Nodes {
				d := newDice(c.scenario.Seed, "failure", n.name)
				c.planFault(fault{
					nodes: []*Node{n},
					up:    func() float64 { return d.ExpFloat64() * meanTimeToFailure },
					down:  func() float64 { return repairTime(d.Float64()) },
				}, c.now-faultsLead)
			}
		}
	}
}

func repairTime(share float64) float64 {
	i := 1
	for repairHours[i].share < share {
		i++
	}
	low, high := repairHours[i-1], repairHours[i]
	return hour * (low.hours + (high.hours-low.hours)*(share-low.share)/(high.share-low.share))
}

// planFault sets the events of the next fault of nodes that have been up since a time.
func (c *Cluster) planFault(f fault, since int64) {
	from, until := since, since
	for until <= c.now {
		from = until + 1 + int64(f.up())
		until = from + 1 + int64(f.down())
	}
	c.at(from, func() {
		first := len(c.log.Outages)
		for _, n := range f.nodes {
			c.fail(n)
		}
		last := len(c.log.Outages)
		c.at(until, func() {
			for _, n := range f.nodes {
				c.setDown(n, false)
			}
			for i := first; i < last; i++ {
				c.log.Outages[i].Until = timeOf(c.now)
			}
			c.planFault(f, until)
		})
	})
}

func (c *Cluster) fail(n *Node) {
	for len(n.Holders) > 0 {
		c.lose(n.Holders[0])
	}
	c.setDown(n, true)
	if n.pool.Rent == nil {
		c.log.Outages = append(c.log.Outages, Outage{Node: n.name, GPUs: n.size, From: timeOf(c.now)})
	}
}

func (c *Cluster) setDown(n *Node, down bool) {
	if n.down = down; down {
		n.addFree(-n.size)
	} else {
		n.addFree(n.size)
	}
	c.stirred, c.view.blocks = true, nil
}
