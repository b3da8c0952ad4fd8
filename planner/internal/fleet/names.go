package fleet

import (
	"cmp"
	"slices"
	"strconv"

	"dayahead/model"
)

// SiteName turns the cluster's own name for a site into the snapshot's, such as "east/fra". A site that has no name, or the
// cluster's name, is called after the cluster: "east", not "east/east".
func (c *Cluster) SiteName(name string) string {
	if name == "" || name == c.Cluster {
		return cmp.Or(c.Cluster, "default")
	}
	return c.Prefix + name
}

// Names turns the cluster's own names of jobs, nodes or caps into the snapshot's.
func (c *Cluster) Names(local []string) []string {
	if c.Prefix == "" {
		return local
	}
	names := make([]string, len(local))
	for i, name := range local {
		names[i] = c.Prefix + name
	}
	return names
}

// StoredName returns the name under which the teams' books and the forecast store a job: "cluster/id/submit time".
func (c *Cluster) StoredName(id model.JobID) string {
	return c.Cluster + "/" + id.ID + "/" + strconv.FormatInt(id.Submitted.Unix(), 10)
}

// SiteNamed returns the site that has this name in the snapshot, or nil.
func (f *Fleet) SiteNamed(name string) *model.Site {
	if i := slices.IndexFunc(f.SnapshotWithoutJobs.Sites, func(s model.Site) bool { return s.Name == name }); i >= 0 {
		return &f.SnapshotWithoutJobs.Sites[i]
	}
	return nil
}

// SiteNameFrom returns the snapshot's name of a site that cluster c names. c may use its own name for one of its sites,
// or the snapshot's name for any site.
func (f *Fleet) SiteNameFrom(c *Cluster, name string) string {
	if own := c.SiteName(name); f.SiteNamed(own) != nil {
		return own
	}
	return name
}

// SiteNamesForTag returns the snapshot's names of the sites that one word of a job's sites tag stands for. The word may be a
// site's name in the snapshot, a cluster's name (for all its sites), or the local name of a site of the job's cluster.
func (f *Fleet) SiteNamesForTag(jobsCluster *Cluster, word string) []string {
	var names []string
	for _, c := range f.Clusters {
		for _, site := range c.Sites {
			if name := c.SiteName(site.Name); word == name || word == c.Cluster || c == jobsCluster && word == site.Name {
				names = append(names, name)
			}
		}
	}
	return names
}
