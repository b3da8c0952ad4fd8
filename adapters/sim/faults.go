package sim

// repairHours is the distribution of repair times in InfiniteHBD, a published trace of a real GPU cluster. {.5, 20.4}
// says that half of the repairs took at most 20.4 hours.
var repairHours = []struct{ share, hours float64 }{
	{0, 0}, {.1, .23}, {.2, 1.07}, {.3, 3.36}, {.4, 11.6}, {.5, 20.4},
	{.6, 38.1}, {.7, 59.7}, {.8, 111}, {.9, 329}, {.95, 740}, {1, 3143},
}

// fault describes nodes that go down and come back together, again and again. The two functions draw the seconds
// until the next failure, and until the repair.
type fault struct {
	nodes                    []*Node
	drawUptime, drawDowntime func() float64
}

// scheduleFaults schedules the first reclaiming of each rack of spot nodes, and if the scenario has failures, the
// first failure of each own node.
func (c *Cluster) scheduleFaults() {
	for _, p := range c.pools {
		switch {
		case p.Rent != nil && p.Rent.Spot:
			// In the published Bamboo trace, spot instances are reclaimed in batches. Here a rack is one batch.
			nodes := p.Nodes
			for _, rack := range p.Racks {
				rng := newRandom(c.scenario.Seed, "spot", p.Name, rack.Name)
				c.scheduleNextFault(fault{
					nodes:        nodes[:len(rack.Nodes)],
					drawUptime:   func() float64 { return rng.ExpFloat64() * meanSpotLife },
					drawDowntime: func() float64 { return rng.ExpFloat64() * meanSpotGap },
				}, c.now)
				nodes = nodes[len(rack.Nodes):]
			}
		case p.Rent == nil && c.scenario.nodesFail:
			// Failures begin long before now, so that the usual share of nodes is down from the start.
			for _, n := range p.Nodes {
				rng := newRandom(c.scenario.Seed, "failure", n.name)
				c.scheduleNextFault(fault{
					nodes:        []*Node{n},
					drawUptime:   func() float64 { return rng.ExpFloat64() * meanTimeToFailure },
					drawDowntime: func() float64 { return repairTime(rng.Float64()) },
				}, c.now-faultsHeadStart)
			}
		}
	}
}

// repairTime returns the seconds within which a share of all repairs, from 0 to 1, are done. It interpolates
// repairHours.
func repairTime(share float64) float64 {
	i := 1
	for repairHours[i].share < share {
		i++
	}
	low, high := repairHours[i-1], repairHours[i]
	return hour * (low.hours + (high.hours-low.hours)*(share-low.share)/(high.share-low.share))
}

// scheduleNextFault schedules the next failure and repair of nodes that have been up since a time. It skips the
// faults that would be over by now.
func (c *Cluster) scheduleNextFault(f fault, since int64) {
	from, until := since, since
	for until <= c.now {
		from = until + 1 + int64(f.drawUptime())
		until = from + 1 + int64(f.drawDowntime())
	}
	c.at(from, func() {
		// The outages that this fault logs have the indexes from first up to last. The repair gives them their end.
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
			c.scheduleNextFault(f, until)
		})
	})
}

// fail takes a node down, and kills the runs on it. Only an own node's outage is logged.
func (c *Cluster) fail(n *Node) {
	for len(n.Holders) > 0 {
		c.killRun(n.Holders[0])
	}
	c.setDown(n, true)
	if n.pool.Rent == nil {
		c.log.Outages = append(c.log.Outages, Outage{Node: n.name, GPUs: n.state.Size, From: timeOf(c.now)})
	}
}

// setDown takes a node that has no jobs down, or brings it back.
func (c *Cluster) setDown(n *Node, down bool) {
	n.state.SetDown(down)
	c.needsScheduling = true
	c.readCache.blocks = nil
}
