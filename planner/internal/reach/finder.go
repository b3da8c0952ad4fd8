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

// Finder works out the [Reach] of each job of one fleet. It caches the results, and is not safe for concurrent use.
type Finder struct {
	fleet *fleet.Fleet
	cache map[reachKey]*Reach
}

// NewFinder returns a finder for the jobs of f.
func NewFinder(f *fleet.Fleet) *Finder { return &Finder{f, map[reachKey]*Reach{}} }

// reachKey is all that decides which nodes a job may use. Many jobs share one.
type reachKey struct {
	cluster *fleet.Cluster
	// nodeSet names the nodes that the scheduler would give the job, and within those that steering cannot take it out of.
	// Empty means any node.
	nodeSet, within string
	// cloudQueues are the job's queues that have only cloud nodes, and sites those of its sites tag. Each list is joined
	// by newlines.
	cloudQueues, sites string
	// rent says that the job may use rented nodes.
	rent bool
}

// Of returns the nodes that job o of cluster c may use: its home, and the nodes that it opted in to. sites are the
// snapshot's names of the sites in its sites tag, or [tag.AnySite]; rent says that it may use rented nodes. The result is
// shared with other jobs, and must not be changed.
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
	if r := f.cache[key]; r != nil {
		return r, nil
	}
	home, homeSites := f.home(key, cloudQueues)
	r := &Reach{Sites: []string{}}
	within := naming.Set(c.Names(c.NodeSets[o.Within]))
	for _, p := range f.fleet.Pools {
		siteInTag := slices.Contains(sites, tag.AnySite) || slices.Contains(sites, p.Site)
		// The sites tag opens all own pools of another site. At a home site, the scheduler's partitions and features still apply.
		openBySitesTag := !p.Cloud && siteInTag && !homeSites[p.Site]
		// Only a cloud pool with a price has a Rent.
		openByRentTag := p.Rent != nil && rent && (siteInTag || p.Cluster == c)
		// No job can move into or out of a Closed cluster.
		canMoveThere := p.Cluster == c || !p.Cluster.Closed && !c.Closed
		open := (openBySitesTag || openByRentTag) && canMoveThere
		r.addPool(p, home, func(node string) bool { return open && (o.Within == "" || within[node]) })
	}
	f.nameNodeSet(r, key)
	f.cache[key] = r
	return r, nil
}

// home returns the nodes that the scheduler would give the job, and their sites. It leaves out cloud
// nodes, unless the job has only cloud nodes, or they belong to one of cloudQueues.
func (f *Finder) home(key reachKey, cloudQueues []string) (nodes, sites map[string]bool) {
	c := key.cluster
	names := c.Names(c.NodeSets[key.nodeSet])
	if key.nodeSet == "" {
		names = nil
		for _, p := range c.Pools {
			names = append(names, p.Nodes()...)
		}
	}
	inCloudQueue := map[string]bool{}
	for _, queue := range cloudQueues {
		maps.Copy(inCloudQueue, naming.Set(c.Names(c.Queues[queue])))
	}
	onlyCloud := f.fleet.AllCloud(names)
	nodes, sites = map[string]bool{}, map[string]bool{}
	for _, name := range names {
		if p := f.fleet.PoolOf[name]; p != nil && (!p.Cloud || onlyCloud || inCloudQueue[name]) {
			nodes[name] = true
			sites[p.Site] = true
		}
	}
	// A cluster's only site is a home site even if the job has no node there.
	if len(c.Sites) == 1 {
		sites[c.SiteName(c.Sites[0].Name)] = true
	}
	return nodes, sites
}

// addPool adds the nodes of p that are in the job's home, or for which open is true. A pool with no such node is not added.
func (r *Reach) addPool(p *fleet.Pool, home map[string]bool, open func(node string) bool) {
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
			racks = append(racks, usable)
			r.GPUs += float64(usable * p.GPUsPerNode)
		}
	}
	if racks == nil {
		return
	}
	r.Pools = append(r.Pools, Pool{p, atHome, sortDescending(racks)})
	if !slices.Contains(r.Sites, p.Site) {
		r.Sites = append(r.Sites, p.Site)
	}
}

// nameNodeSet sets r.NodeSet to a name such as "gpu (sites fra, ams) (rent)", unless r has all nodes of its sites. It also
// sets r.Sites to nil if that lists every site.
func (f *Finder) nameNodeSet(r *Reach, key reachKey) {
	nodesAtSites := 0
	for _, p := range f.fleet.PoolOf {
		if slices.Contains(r.Sites, p.Site) {
			nodesAtSites++
		}
	}
	if len(r.Sites) == len(f.fleet.SnapshotWithoutJobs.Sites) {
		r.Sites = nil
	}
	if len(r.Nodes) == nodesAtSites {
		return
	}
	// Each part of the key adds a suffix, so that different reaches get different names.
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
