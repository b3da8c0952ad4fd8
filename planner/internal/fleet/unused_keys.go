package fleet

import (
	"fmt"
	"maps"
	"slices"
)

// warnOfUnusedKeys warns of names under sites, cloud and datasets in the configuration that match nothing in the fleet.
func (f *Fleet) warnOfUnusedKeys() {
	if !f.IsComplete() {
		return
	}
	sites := map[string]bool{}
	// cloudKeys has the valid keys under cloud: every pool, and every queue with a node of a priced pool.
	cloudKeys := map[string]bool{}
	for _, p := range f.Pools {
		sites[p.Site] = true
		cloudKeys[p.Name] = true
		for queue, nodes := range p.Cluster.Queues {
			name := p.Cluster.Prefix + queue
			cloudKeys[name] = cloudKeys[name] || p.Rent != nil && slices.ContainsFunc(nodes, func(node string) bool {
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
		warn("cloud", "pool, or queue that holds a whole pool, named", name, cloudKeys)
	}
	for _, name := range slices.Sorted(maps.Keys(f.config.Datasets)) {
		for _, site := range f.config.Datasets[name].Sites {
			warn("datasets."+name+".sites", "site", site, sites)
		}
	}
}
