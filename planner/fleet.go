package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"dayahead/model"
)

// defaultCopyRate, in gigabytes an hour, is 10 Gbit/s.
const defaultCopyRate = 4500

// cluster is a state with its indexes.
type cluster struct {
	*model.State
	prefix string
	pools  []*pool
	// cloudQueues are the queues that have cloud nodes and no others.
	cloudQueues map[string]bool
	// standings are those of the jobs that may be planned, in rising order.
	standings []standing
}

// pool is one of the snapshot's pools, with where it came from.
type pool struct {
	*model.Pool
	gpu     gpu
	cluster *cluster
	site    string
	// cloud holds even for a pool with no price, which has no Rent.
	cloud bool
}

// siteName leaves a site that is named after its cluster as it is.
func (c *cluster) siteName(name string) string {
	if name == "" || name == c.Cluster {
		return cmp.Or(c.Cluster, "default")
	}
	return c.prefix + name
}

func (c *cluster) names(local []string) []string {
	if c.prefix == "" {
		return local
	}
	names := make([]string, len(local))
	for i, name := range local {
		names[i] = c.prefix + name
	}
	return names
}

// addCluster adds a cluster's nodes to the fleet, unless they would make it invalid.
func (m *Maker) addCluster(state *model.State, prefix string) error {
	c := &cluster{State: state, prefix: prefix, cloudQueues: map[string]bool{}, standings: standingsOf(state.Jobs)}
	alone := m.fleet
	alone.Sites, alone.GPUTypes = nil, map[string]model.GPUType{}
	for _, site := range state.Sites {
		alone.Sites = append(alone.Sites, m.site(c, site))
	}
	for _, p := range c.pools {
		alone.GPUTypes[p.GPUType] = p.gpu.GPUType
	}
	if err := alone.Validate(); err != nil {
		return fmt.Errorf("its nodes cannot be modelled: %w", err)
	}
	for _, warning := range state.Warnings {
		m.warnings = append(m.warnings, "cluster "+state.Cluster+": "+warning)
	}
	for _, p := range c.pools {
		m.addPool(p)
	}
	for queue, nodes := range state.Queues {
		c.cloudQueues[queue] = m.allCloud(c.names(nodes))
	}
	m.fleet.Sites, m.clusters = append(m.fleet.Sites, alone.Sites...), append(m.clusters, c)
	return nil
}

func (m *Maker) site(c *cluster, read model.Site) model.Site {
	name := c.siteName(read.Name)
	copying, configured := m.config.Sites[name]
	if !configured {
		copying = read.Copy
	}
	copying.GBPerHour = cmp.Or(copying.GBPerHour, read.Copy.GBPerHour, defaultCopyRate)
	site := model.Site{Name: name, Copy: copying, Pools: make([]model.Pool, len(read.Pools))}
	for i, from := range read.Pools {
		p := &site.Pools[i]
		*p = model.Pool{
			Name: c.prefix + from.Name, GPUType: cmp.Or(from.GPUType, untypedGPU), GPUsPerNode: from.GPUsPerNode,
			Rent: m.price(c, from), Racks: make([]model.Rack, len(from.Racks)),
		}
		for r, rack := range from.Racks {
			p.Racks[r] = model.Rack{Name: rack.Name, Nodes: c.names(rack.Nodes)}
		}
		c.pools = append(c.pools, &pool{
			Pool: p, gpu: lookUpGPU(p.GPUType, m.config.GPUTypes), cluster: c, site: name,
			cloud: p.Rent != nil || slices.Contains(c.Cloud, from.Name),
		})
	}
	return site
}

// price takes the configured price of the pool, else that of a queue that holds all of it, else the cluster's own.
func (m *Maker) price(c *cluster, p model.Pool) *model.Rent {
	if rent, ok := m.config.Cloud[c.prefix+p.Name]; ok {
		return &rent
	}
	for _, queue := range slices.Sorted(maps.Keys(c.Queues)) {
		rent, ok := m.config.Cloud[c.prefix+queue]
		if !ok {
			continue
		}
		inQueue := setOf(c.Queues[queue])
		if !slices.ContainsFunc(p.Nodes(), func(node string) bool { return !inQueue[node] }) {
			return &rent
		}
	}
	return p.Rent
}

func (m *Maker) addPool(p *pool) {
	m.pools = append(m.pools, p)
	for _, node := range p.Nodes() {
		m.poolOf[node] = p
	}
	if _, warned := m.fleet.GPUTypes[p.GPUType]; !warned && !p.gpu.known {
		m.warnings = append(m.warnings, fmt.Sprintf(
			"GPU type %q of pool %s is not in the catalogue, so it counts as speed 1; give its speed and memory_gb under gpu_types",
			p.GPUType, p.Name))
	}
	m.fleet.GPUTypes[p.GPUType] = p.gpu.GPUType
	if p.cloud && p.Rent == nil {
		m.warnings = append(m.warnings, fmt.Sprintf(
			"cloud pool %s has no price, so only jobs that were submitted to it are planned there; give one under cloud", p.Name))
	}
}

// allCloud reports whether, of the nodes that the fleet has, there are some and all are cloud nodes.
func (m *Maker) allCloud(nodes []string) bool {
	some := false
	for _, node := range nodes {
		if p := m.poolOf[node]; p != nil {
			if !p.cloud {
				return false
			}
			some = true
		}
	}
	return some
}

// seesAll says that a name which matches nothing is a slip, not the effect of a missing cluster.
func (m *Maker) seesAll() bool { return len(m.leftOut) == 0 && len(m.pools) > 0 }

func (m *Maker) warnOfUnusedKeys() {
	if !m.seesAll() {
		return
	}
	sites, places := map[string]bool{}, map[string]bool{}
	for _, p := range m.pools {
		sites[p.site], places[p.Name] = true, true
		for queue, nodes := range p.cluster.Queues {
			name := p.cluster.prefix + queue
			places[name] = places[name] || p.Rent != nil && slices.ContainsFunc(nodes, func(node string) bool {
				return m.poolOf[p.cluster.prefix+node] == p
			})
		}
	}
	warn := func(key, kind, name string, known map[string]bool) {
		if !known[name] {
			m.warnings = append(m.warnings, fmt.Sprintf("%s: there is no %s %q", key, kind, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.config.Sites)) {
		warn("sites", "site", name, sites)
	}
	for _, name := range slices.Sorted(maps.Keys(m.config.Cloud)) {
		warn("cloud", "pool, or queue that holds a whole pool, named", name, places)
	}
	for _, name := range slices.Sorted(maps.Keys(m.config.Datasets)) {
		for _, site := range m.config.Datasets[name].Sites {
			warn("datasets."+name+".sites", "site", site, sites)
		}
	}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
