package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayahead/model"
)

// reachKey is all that decides which nodes a job may use. Many jobs share one.
type reachKey struct {
	cluster *cluster
	// nodeSet and within are as in model.Observed.
	nodeSet, within string
	// cloudQueues and sites are lists, joined by newlines.
	cloudQueues, sites string
	rent               bool
}

// reach is the nodes that a job may use.
type reach struct {
	// nodeSet is empty where sites says it all, and sites is nil where there is but one.
	nodeSet      string
	nodes, sites []string
	pools        []reachedPool
	// gpus counts those of the nodes.
	gpus float64
	// sentToCloud says that the owner submitted the job to priced cloud nodes.
	sentToCloud bool
}

type reachedPool struct {
	*pool
	// racks counts the usable nodes of each rack, most first.
	racks []int
	// home says that the scheduler itself would use some of them.
	home bool
}

// holds reports whether the pool could hold the gang if it were empty.
func (p reachedPool) holds(job *model.Job) bool {
	racks := job.MaxRacks
	if racks == 0 {
		sizes := make([]int, len(p.Racks))
		for i, rack := range p.Racks {
			sizes[i] = len(rack.Nodes)
		}
		racks = racksNeeded(mostFirst(sizes), job.Nodes)
	}
	return racksNeeded(p.racks, job.Nodes) <= min(racks, len(p.racks))
}

// racksNeeded returns one more than there are if all are not enough.
func racksNeeded(sizes []int, nodes int) int {
	for i, size := range sizes {
		if nodes -= size; nodes <= 0 {
			return i + 1
		}
	}
	return len(sizes) + 1
}

func mostFirst(sizes []int) []int {
	slices.Sort(sizes)
	slices.Reverse(sizes)
	return sizes
}

// reachOf returns a job's home, widened by the sites and the rent that it opted in to.
func (m *Maker) reachOf(c *cluster, o *model.Observed, sites []string, rent bool) (*reach, error) {
	if _, known := c.NodeSets[o.NodeSet]; !known && o.NodeSet != "" && len(c.pools) > 0 {
		return nil, fmt.Errorf("the cluster does not list the nodes of its node set %q", o.NodeSet)
	}
	var cloudQueues []string
	for _, queue := range o.Queues {
		if c.cloudQueues[queue] {
			cloudQueues = append(cloudQueues, queue)
		}
	}
	key := reachKey{c, o.NodeSet, o.Within, strings.Join(cloudQueues, "\n"), strings.Join(sites, "\n"), rent}
	if r := m.reaches[key]; r != nil {
		return r, nil
	}
	home, homeSites := m.home(key, cloudQueues)
	r, within := &reach{sites: []string{}}, setOf(c.names(c.NodeSets[o.Within]))
	for _, p := range m.pools {
		invited := slices.Contains(sites, anySite) || slices.Contains(sites, p.site)
		// Another site is open as a whole. At home the scheduler's partitions and features stand.
		whole := !p.cloud && invited && !homeSites[p.site] || p.Rent != nil && rent && (invited || p.cluster == c)
		whole = whole && (p.cluster == c || !p.cluster.Closed && !c.Closed)
		r.add(p, home, func(node string) bool { return whole && (o.Within == "" || within[node]) })
	}
	m.name(r, key)
	m.reaches[key] = r
	return r, nil
}

// home returns the nodes that the scheduler would give the job, and their sites. It leaves out cloud
// nodes, unless the job has no others or is in a queue that has no others.
func (m *Maker) home(key reachKey, cloudQueues []string) (nodes, sites map[string]bool) {
	c := key.cluster
	names := c.names(c.NodeSets[key.nodeSet])
	if key.nodeSet == "" {
		names = nil
		for _, p := range c.pools {
			names = append(names, p.Nodes()...)
		}
	}
	sent := map[string]bool{}
	for _, queue := range cloudQueues {
		maps.Copy(sent, setOf(c.names(c.Queues[queue])))
	}
	onlyCloud := m.allCloud(names)
	nodes, sites = map[string]bool{}, map[string]bool{}
	for _, name := range names {
		if p := m.poolOf[name]; p != nil && (!p.cloud || onlyCloud || sent[name]) {
			nodes[name], sites[p.site] = true, true
		}
	}
	if len(c.Sites) == 1 {
		sites[c.siteName(c.Sites[0].Name)] = true
	}
	return nodes, sites
}

func (r *reach) add(p *pool, home map[string]bool, open func(node string) bool) {
	var racks []int
	atHome := false
	for _, rack := range p.Racks {
		before := len(r.nodes)
		for _, node := range rack.Nodes {
			if home[node] || open(node) {
				r.nodes = append(r.nodes, node)
				atHome = atHome || home[node]
				r.sentToCloud = r.sentToCloud || p.Rent != nil && home[node]
			}
		}
		if usable := len(r.nodes) - before; usable > 0 {
			racks, r.gpus = append(racks, usable), r.gpus+float64(usable*p.GPUsPerNode)
		}
	}
	if racks == nil {
		return
	}
	r.pools = append(r.pools, reachedPool{p, mostFirst(racks), atHome})
	if !slices.Contains(r.sites, p.site) {
		r.sites = append(r.sites, p.site)
	}
}

// name gives the reach a node set if it needs one.
func (m *Maker) name(r *reach, key reachKey) {
	atSites := 0
	for _, p := range m.poolOf {
		if slices.Contains(r.sites, p.site) {
			atSites++
		}
	}
	if len(r.sites) == len(m.fleet.Sites) {
		r.sites = nil
	}
	if len(r.nodes) == atSites {
		return
	}
	// A suffix for each part of the key keeps the names of different reaches apart.
	r.nodeSet = key.cluster.prefix + key.nodeSet
	if key.nodeSet == "" {
		r.nodeSet += "(own nodes)"
	}
	if key.cloudQueues != "" {
		r.nodeSet += " (in " + strings.ReplaceAll(key.cloudQueues, "\n", ", ") + ")"
	}
	if key.sites != "" {
		r.nodeSet += " (sites " + strings.ReplaceAll(key.sites, "\n", ", ") + ")"
	}
	if key.within != "" && key.within != key.nodeSet {
		r.nodeSet += " (within " + key.within + ")"
	}
	if key.rent {
		r.nodeSet += " (rent)"
	}
}

// sitesNamed returns the snapshot's names for a word in a sites tag: a site, one of the job's own
// cluster by its local name, or all of a cluster's.
func (m *Maker) sitesNamed(own *cluster, word string) []string {
	var names []string
	for _, c := range m.clusters {
		for _, site := range c.Sites {
			if name := c.siteName(site.Name); word == name || word == c.Cluster || c == own && word == site.Name {
				names = append(names, name)
			}
		}
	}
	return names
}
