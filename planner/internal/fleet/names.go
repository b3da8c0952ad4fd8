package fleet

import (
	"cmp"
	"slices"
	"strconv"

	"dayahead/model"
)

// SiteName leaves a site that is named after its cluster as it is.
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

// StoredName is a job's name in the books and in the forecast.
func (c *Cluster) StoredName(id model.JobID) string {
	return c.Cluster + "/" + id.ID + "/" + strconv.FormatInt(id.Submitted.Unix(), 10)
}

// SiteNamed returns nil if the fleet has no site of that name.
func (f *Fleet) SiteNamed(name string) *model.Site {
	if i := slices.IndexFunc(f.Empty.Sites, func(s model.Site) bool { return s.Name == name }); i >= 0 {
		return &f.Empty.Sites[i]
	}
	return nil
}

// SitesNamed returns the snapshot's names for a word in a sites tag: a site, one of the job's own
// cluster by its local name, or all of a cluster's.
func (f *Fleet) SitesNamed(own *Cluster, word string) []string {
	var names []string
	for _, c := range f.Clusters {
		for _, site := range c.Sites {
			if name := c.SiteName(site.Name); word == name || word == c.Cluster || c == own && word == site.Name {
				names = append(names, name)
			}
		}
	}
	return names
}
