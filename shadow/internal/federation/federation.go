// Package federation shows the sites of a simulated cluster as the separate clusters of a Slurm federation, so that a
// replay gives the planner only the levers that it has between real clusters. It follows the Slurm adapter:
//
//   - A job is listed at its origin, the cluster where it was submitted, while it waits, and where it runs once it has started.
//   - A placement can send a waiting job to another cluster. The job takes along the boost that it has.
//   - While the job waits there, its boost cannot be changed, and no nodes can be reserved for it.
//
// Start at [Members].
package federation

import (
	"slices"
	"strings"
	"sync"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
)

// federation is what the members share.
type federation struct {
	// mu guards the simulated cluster and the reads, since the planner asks all members at once.
	mu      sync.Mutex
	cluster *sim.Cluster
	writer  *sim.Writer

	members []*member
	// memberOfPool and memberOfNode go by the scenario's names, and originOf by a job's id.
	memberOfPool, memberOfNode, originOf map[string]*member
	// cloudSites is the value of a sites tag that names the members with only rented pools.
	cloudSites string
	// last is the last read of the simulated cluster.
	last read
}

// member is one cluster of the federation. It is a reader and a writer for the planner.
type member struct {
	*federation
	name  string
	sites []model.Site
	// ownNodes are those that are not rented.
	ownNodes []string
}

// IsFederated reports whether a scenario has several clusters with own GPUs, and a home for each job at one of them.
func IsFederated(s *sim.Scenario) bool {
	owners := map[string]bool{}
	for _, site := range s.Sites {
		if slices.ContainsFunc(site.Pools, func(p model.Pool) bool { return p.Rent == nil }) {
			owners[clusterOf(site.Name)] = true
		}
	}
	return len(owners) > 1 && !slices.ContainsFunc(s.Jobs, func(job sim.Job) bool { return !owners[clusterOf(job.Site)] })
}

// clusterOf returns the cluster of a site. A snapshot calls the sites of cluster east "east/fra" and so on. Any other
// site is a cluster of its own.
func clusterOf(site string) string {
	cluster, _, _ := strings.Cut(site, "/")
	return cluster
}

// Members returns the clusters of a scenario for which [IsFederated] holds. c is the scenario's running simulation.
func Members(s *sim.Scenario, c *sim.Cluster) []planner.Cluster {
	f := &federation{
		cluster: c, writer: sim.NewWriter(c),
		memberOfPool: map[string]*member{}, memberOfNode: map[string]*member{}, originOf: map[string]*member{},
	}
	for _, site := range s.Sites {
		f.addSite(site)
	}
	for i := range s.Jobs {
		f.originOf[s.Jobs[i].ID] = f.named(clusterOf(s.Jobs[i].Site))
	}
	var clusters []planner.Cluster
	var cloudSites []string
	for _, m := range f.members {
		clusters = append(clusters, planner.Cluster{Name: m.name, Reader: m, Writer: m})
		if m.ownNodes == nil {
			cloudSites = append(cloudSites, m.name)
		}
	}
	f.cloudSites = strings.Join(cloudSites, "+")
	return clusters
}

// named returns the member with a name, and adds it if it is new.
func (f *federation) named(name string) *member {
	if i := slices.IndexFunc(f.members, func(m *member) bool { return m.name == name }); i >= 0 {
		return f.members[i]
	}
	f.members = append(f.members, &member{federation: f, name: name})
	return f.members[len(f.members)-1]
}

func (f *federation) addSite(site model.Site) {
	m := f.named(clusterOf(site.Name))
	m.sites = append(m.sites, site)
	for _, pool := range site.Pools {
		f.memberOfPool[pool.Name] = m
		for _, node := range pool.Nodes() {
			f.memberOfNode[node] = m
		}
		if pool.Rent == nil {
			m.ownNodes = append(m.ownNodes, pool.Nodes()...)
		}
	}
}

// hasPool and hasNode report whether a pool or a node of the scenario is this member's.
func (m *member) hasPool(name string) bool { return m.memberOfPool[name] == m }
func (m *member) hasNode(name string) bool { return m.memberOfNode[name] == m }

// keep returns the names for which has is true.
func keep(names []string, has func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !has(name) })
}
