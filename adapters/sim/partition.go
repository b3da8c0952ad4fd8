package sim

import "dayahead/internal/scheduler/placement"

// partition is the own nodes to which some jobs are bound. It binds them only at its own sites: a job that opts in to
// another site, or to the cloud, may use any node there. A nil partition binds nothing.
type partition struct {
	// sites says, by a site's index, whether the partition has a node there.
	sites []bool
	// open has the nodes that the partition's jobs may use.
	open placement.NodeSet
}

// buildPartitions makes the scenario's partitions.
func (c *Cluster) buildPartitions() error {
	for name, names := range c.scenario.partitions {
		members, err := c.findNodes(names)
		if err != nil {
			return err
		}
		p := &partition{sites: make([]bool, len(c.sites)), open: placement.NodeSet{Has: make([]bool, len(c.nodes))}}
		for _, n := range members {
			p.sites[n.pool.site] = true
			p.open.Has[n.state.Index] = true
		}
		for _, n := range c.nodes {
			if n.pool.Rent != nil || !p.sites[n.pool.site] {
				p.open.Has[n.state.Index] = true
			}
		}
		c.partitions[name] = p
	}
	return nil
}

// isHome reports whether the scheduler would start a job in a pool unsteered, if the job fits there.
func (t *Ticket) isHome(p *Pool) bool {
	atSite := t.job.Site == "" || t.job.Site == p.siteSpec.Name
	return p.Rent == nil && atSite && (t.partition == nil || t.partition.sites[p.site])
}
