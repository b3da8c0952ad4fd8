package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/naming"
)

// defaultCopyRate, in gigabytes an hour, is 10 Gbit/s.
const defaultCopyRate = 4500

// addCluster adds a cluster's nodes to the fleet, unless they would make it invalid.
func (f *Fleet) addCluster(state *model.State, prefix string) error {
	c := &Cluster{State: state, Prefix: prefix, CloudQueues: map[string]bool{}}
	alone := f.Empty
	alone.Sites, alone.GPUTypes = nil, map[string]model.GPUType{}
	for _, site := range state.Sites {
		alone.Sites = append(alone.Sites, f.site(c, site))
	}
	for _, p := range c.Pools {
		alone.GPUTypes[p.GPUType] = p.GPU.GPUType
	}
	if err := alone.Validate(); err != nil {
		return fmt.Errorf("its nodes cannot be modelled: %w", err)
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
	f.Empty.Sites, f.Clusters = append(f.Empty.Sites, alone.Sites...), append(f.Clusters, c)
	return nil
}

func (f *Fleet) site(c *Cluster, read model.Site) model.Site {
	name := c.SiteName(read.Name)
	copying, configured := f.config.Sites[name]
	if !configured {
		copying = read.Copy
	}
	copying.GBPerHour = cmp.Or(copying.GBPerHour, read.Copy.GBPerHour, defaultCopyRate)
	site := model.Site{Name: name, Copy: copying, Pools: make([]model.Pool, len(read.Pools))}
	for i, from := range read.Pools {
		p := &site.Pools[i]
		*p = model.Pool{
			Name: c.Prefix + from.Name, GPUType: cmp.Or(from.GPUType, untypedGPU), GPUsPerNode: from.GPUsPerNode,
			Rent: f.price(c, from), Racks: make([]model.Rack, len(from.Racks)),
		}
		for r, rack := range from.Racks {
			p.Racks[r] = model.Rack{Name: rack.Name, Nodes: c.Names(rack.Nodes)}
		}
		c.Pools = append(c.Pools, &Pool{
			Pool: p, GPU: lookUpGPU(p.GPUType, f.config.GPUTypes), Cluster: c, Site: name,
			Cloud: p.Rent != nil || slices.Contains(c.Cloud, from.Name),
		})
	}
	return site
}

// price takes the configured price of the pool, else that of a queue that holds all of it, else the cluster's own.
func (f *Fleet) price(c *Cluster, p model.Pool) *model.Rent {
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

func (f *Fleet) addPool(p *Pool) {
	f.Pools = append(f.Pools, p)
	for _, node := range p.Nodes() {
		f.PoolOf[node] = p
	}
	if _, warned := f.Empty.GPUTypes[p.GPUType]; !warned && !p.GPU.known {
		f.Warnings = append(f.Warnings, fmt.Sprintf(
			"GPU type %q of pool %s is not in the catalogue, so it counts as speed 1; give its speed and memory_gb under gpu_types",
			p.GPUType, p.Name))
	}
	f.Empty.GPUTypes[p.GPUType] = p.GPU.GPUType
	if p.Cloud && p.Rent == nil {
		f.Warnings = append(f.Warnings, fmt.Sprintf(
			"cloud pool %s has no price, so only jobs that were submitted to it are planned there; give one under cloud", p.Name))
	}
}

func (f *Fleet) warnOfUnusedKeys() {
	if !f.IsComplete() {
		return
	}
	sites, places := map[string]bool{}, map[string]bool{}
	for _, p := range f.Pools {
		sites[p.Site], places[p.Name] = true, true
		for queue, nodes := range p.Cluster.Queues {
			name := p.Cluster.Prefix + queue
			places[name] = places[name] || p.Rent != nil && slices.ContainsFunc(nodes, func(node string) bool {
				return f.PoolOf[p.Cluster.Prefix+node] == p
			})
		}
	}
	warn := func(key, kind, name string, known map[string]bool) {
		if !known[name] {
			f.Warnings = append(f.Warnings, fmt.Sprintf("%s: there is no %s %q", key, kind, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.config.Sites)) {
		warn("sites", "site", name, sites)
	}
	for _, name := range slices.Sorted(maps.Keys(f.config.Cloud)) {
		warn("cloud", "pool, or queue that holds a whole pool, named", name, places)
	}
	for _, name := range slices.Sorted(maps.Keys(f.config.Datasets)) {
		for _, site := range f.config.Datasets[name].Sites {
			warn("datasets."+name+".sites", "site", site, sites)
		}
	}
}
