package reach

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/tag"
)

// Finder finds the reaches of one fleet's jobs, and remembers them. It is not safe for concurrent use.
type Finder struct {
	fleet *fleet.Fleet
	known map[reachKey]*Reach
}

// NewFinder returns a finder that knows no reach yet.
func NewFinder(f *fleet.Fleet) *Finder { return &Finder{f, map[reachKey]*Reach{}} }

// reachKey is all that decides which nodes a job may use. Many jobs share one.
type reachKey struct {
	cluster *fleet.Cluster
	// nodeSet and within are as in model.Observed.
	nodeSet, within string
	// cloudQueues and sites are lists, joined by newlines.
	cloudQueues, sites string
	rent               bool
}

// Of returns a job's home, widened by the sites and the rent that it opted in to.
func (f *Finder) Of(c *fleet.Cluster, o *model.Observed, sites []string, rent bool) (*Reach, error) {
	if _, known := c.NodeSets[o.NodeSet]; !known && o.NodeSet != "" && len(c.Pools) > 0 {
		return nil, fmt.Errorf("the cluster does not list the nodes of its node set %q", o.NodeSet)
	}
	var cloudQueues []string
	for _, queue := range o.Queues {
		if c.CloudQueues[queue] {
			cloudQueues = append(cloudQueues, queue)
		}
	}
	key := reachKey{c, o.NodeSet, o.Within, strings.Join(cloudQueues, "\n"), strings.Join(sites, "\n"), rent}
	if r := f.known[key]; r != nil {
		return r, nil
	}
	home, homeSites := f.home(key, cloudQueues)
	r, within := &Reach{Sites: []string{}}, naming.Set(c.Names(c.NodeSets[o.Within]))
	for _, p := range f.fleet.Pools {
		invited := slices.Contains(sites, tag.AnySite) || slices.Contains(sites, p.Site)
		// Another site is open as a whole. At home the scheduler's partitions and features stand.
		whole := !p.Cloud && invited && !homeSites[p.Site] || p.Rent != nil && rent && (invited || p.Cluster == c)
		whole = whole && (p.Cluster == c || !p.Cluster.Closed && !c.Closed)
		r.add(p, home, func(node string) bool { return whole && (o.Within == "" || within[node]) })
	}
	f.name(r, key)
	f.known[key] = r
	return r, nil
}

// home returns the nodes that the scheduler would give the job, and their sites. It leaves out cloud
// nodes, unless the job has no others or is in a queue that has no others.
func (f *Finder) home(key reachKey, cloudQueues []string) (nodes, sites map[string]bool) {
	c := key.cluster
	names := c.Names(c.NodeSets[key.nodeSet])
	if key.nodeSet == "" {
		names = nil
		for _, p := range c.Pools {
			names = append(names, p.Nodes()...)
		}
	}
	sent := map[string]bool{}
	for _, queue := range cloudQueues {
		maps.Copy(sent, naming.Set(c.Names(c.Queues[queue])))
	}
	onlyCloud := f.fleet.AllCloud(names)
	nodes, sites = map[string]bool{}, map[string]bool{}
	for _, name := range names {
		if p := f.fleet.PoolOf[name]; p != nil && (!p.Cloud || onlyCloud || sent[name]) {
			nodes[name], sites[p.Site] = true, true
		}
	}
	if len(c.Sites) == 1 {
		sites[c.SiteName(c.Sites[0].Name)] = true
	}
	return nodes, sites
}

func (r *Reach) add(p *fleet.Pool, home map[string]bool, open func(node string) bool) {
	var racks []int
	atHome := false
	for _, rack := range p.Racks {
		before := len(r.Nodes)
		for _, node := range rack.Nodes {
			if home[node] || open(node) {
				r.Nodes = append(r.Nodes, node)
				atHome = atHome || home[node]
				r.SentToCloud = r.SentToCloud || p.Rent != nil && home[node]
			}
		}
		if usable := len(r.Nodes) - before; usable > 0 {
			racks, r.GPUs = append(racks, usable), r.GPUs+float64(usable*p.GPUsPerNode)
		}
	}
	if racks == nil {
		return
	}
	r.Pools = append(r.Pools, Pool{p, atHome, mostFirst(racks)})
	if !slices.Contains(r.Sites, p.Site) {
		r.Sites = append(r.Sites, p.Site)
	}
}

// name gives the reach a node set if it needs one.
func (f *Finder) name(r *Reach, key reachKey) {
	atSites := 0
	for _, p := range f.fleet.PoolOf {
		if slices.Contains(r.Sites, p.Site) {
			atSites++
		}
	}
	if len(r.Sites) == len(f.fleet.Empty.Sites) {
		r.Sites = nil
	}
	if len(r.Nodes) == atSites {
		return
	}
	// A suffix for each part of the key keeps the names of different reaches apart.
	r.NodeSet = key.cluster.Prefix + key.nodeSet
	if key.nodeSet == "" {
		r.NodeSet += "(own nodes)"
	}
	if key.cloudQueues != "" {
		r.NodeSet += " (in " + strings.ReplaceAll(key.cloudQueues, "\n", ", ") + ")"
	}
	if key.sites != "" {
		r.NodeSet += " (sites " + strings.ReplaceAll(key.sites, "\n", ", ") + ")"
	}
	if key.within != "" && key.within != key.nodeSet {
		r.NodeSet += " (within " + key.within + ")"
	}
	if key.rent {
		r.NodeSet += " (rent)"
	}
}
