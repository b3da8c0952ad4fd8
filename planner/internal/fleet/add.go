package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/naming"
)

// addCluster adds a cluster's nodes to the fleet, unless they would make it invalid.
func (f *Fleet) addCluster(state *model.State, prefix string) error {
	c := &Cluster{State: state, Prefix: prefix, CloudQueues: map[string]bool{}}
	// Validate a snapshot of this cluster alone, before anything is added to the fleet.
	alone := f.SnapshotWithoutJobs
	alone.Sites = nil
	alone.GPUTypes = map[string]model.GPUType{}
	for _, site := range state.Sites {
		alone.Sites = append(alone.Sites, f.convertSite(c, site))
	}
	for _, p := range c.Pools {
		alone.GPUTypes[p.GPUType] = p.GPU.GPUType
	}
	if err := alone.Validate(); err != nil {
		return fmt.Errorf("its nodes cannot be modelled: %w", err)
	}
	if err := checkBlockLimits(state.Blocks); err != nil {
		return err
	}
	for _, warning := range state.Warnings {
		f.Warnings = append(f.Warnings, "cluster "+state.Cluster+": "+warning)
	}
	for _, p := range c.Pools {
		f.addPool(p)
	}
	for queue, nodes := range state.Queues {
		c.CloudQueues[queue] = f.AllCloud(c.Names(nodes))
	}
	f.SnapshotWithoutJobs.Sites = append(f.SnapshotWithoutJobs.Sites, alone.Sites...)
	f.Clusters = append(f.Clusters, c)
	return nil
}

// convertSite returns a site that cluster c reported as the snapshot will have it: with prefixed names, and with the
// configured copy rate and rents. It also appends the site's pools to c.Pools.
func (f *Fleet) convertSite(c *Cluster, reported model.Site) model.Site {
	name := c.SiteName(reported.Name)
	copyTerms, configured := f.config.Sites[name]
	if !configured {
		copyTerms = reported.Copy
	}
	copyTerms.GBPerHour = cmp.Or(copyTerms.GBPerHour, reported.Copy.GBPerHour, defaultCopyRate)
	site := model.Site{Name: name, Copy: copyTerms, CopyingGB: reported.CopyingGB, Pools: make([]model.Pool, len(reported.Pools))}
	for i, reportedPool := range reported.Pools {
		p := &site.Pools[i]
		*p = model.Pool{
			Name: c.Prefix + reportedPool.Name, GPUType: cmp.Or(reportedPool.GPUType, untypedGPU), GPUsPerNode: reportedPool.GPUsPerNode,
			Rent: f.rentOf(c, reportedPool), Racks: make([]model.Rack, len(reportedPool.Racks)), Resources: reportedPool.Resources,
			NodeResources: naming.Prefixed(c.Prefix, reportedPool.NodeResources),
		}
		for r, rack := range reportedPool.Racks {
			p.Racks[r] = model.Rack{Name: rack.Name, Nodes: c.Names(rack.Nodes)}
		}
		p.Unpriced = p.Rent == nil && slices.Contains(c.Cloud, reportedPool.Name)
		c.Pools = append(c.Pools, &Pool{
			Pool: p, GPU: lookUpGPU(p.GPUType, f.config.GPUTypes), Cluster: c, Site: name,
			Cloud: p.Rent != nil || p.Unpriced,
		})
	}
	site.Queues = c.queuesAt(&site)
	return site
}

// queuesAt returns the nodes that each of the cluster's queues has at a site of the snapshot, or nil if none has any.
func (c *Cluster) queuesAt(site *model.Site) map[string][]string {
	if len(c.Queues) == 0 {
		return nil
	}
	atSite := map[string]bool{}
	for i := range site.Pools {
		maps.Copy(atSite, naming.Set(site.Pools[i].Nodes()))
	}
	var queues map[string][]string
	for name, nodes := range c.Queues {
		for _, node := range c.Names(nodes) {
			if !atSite[node] {
				continue
			}
			if queues == nil {
				queues = map[string][]string{}
			}
			queues[name] = append(queues[name], node)
		}
	}
	return queues
}

// rentOf returns the rent of a pool, or nil if it has none. The rent configured for the pool comes first, then that
// configured for a queue that holds the whole pool, then the rent that the cluster reported.
func (f *Fleet) rentOf(c *Cluster, p model.Pool) *model.Rent {
	if rent, ok := f.config.Cloud[c.Prefix+p.Name]; ok {
		return &rent
	}
	for _, queue := range slices.Sorted(maps.Keys(c.Queues)) {
		rent, ok := f.config.Cloud[c.Prefix+queue]
		if !ok {
			continue
		}
		inQueue := naming.Set(c.Queues[queue])
		if !slices.ContainsFunc(p.Nodes(), func(node string) bool { return !inQueue[node] }) {
			return &rent
		}
	}
	return p.Rent
}

// addPool adds a pool and its GPU type to the fleet. It warns once of each unknown GPU type, and of each cloud pool without
// a price.
func (f *Fleet) addPool(p *Pool) {
	f.Pools = append(f.Pools, p)
	for _, node := range p.Nodes() {
		f.PoolOf[node] = p
	}
	if _, warned := f.SnapshotWithoutJobs.GPUTypes[p.GPUType]; !warned && !p.GPU.speedKnown {
		f.Warnings = append(f.Warnings, fmt.Sprintf(
			"GPU type %q of pool %s is not in the catalogue, so it counts as speed 1; give its speed and memory_gb under gpu_types",
			p.GPUType, p.Name))
	}
	f.SnapshotWithoutJobs.GPUTypes[p.GPUType] = p.GPU.GPUType
	if p.Cloud && p.Rent == nil {
		f.Warnings = append(f.Warnings, fmt.Sprintf(
			"cloud pool %s has no price, so only jobs that were submitted to it are planned there; give one under cloud", p.Name))
	}
}
