package adapter

import (
	"slices"

	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/settings"
)

// Clusters is the list of all configured clusters.
type Clusters []Cluster

// Named returns the cluster with a name, or nil if none is configured.
func (all Clusters) Named(name string) *Cluster {
	for i := range all {
		if all[i].Name == name {
			return &all[i]
		}
	}
	return nil
}

// Names lists the clusters' names, in their order.
func (all Clusters) Names() []string {
	names := make([]string, len(all))
	for i := range all {
		names[i] = all[i].Name
	}
	return names
}

// Prefix returns what a snapshot puts before the names of one cluster's jobs, pools and nodes.
func (all Clusters) Prefix(cluster string) string { return naming.Prefix(cluster, len(all)) }

// AnySteered reports whether any cluster has a writer.
func (all Clusters) AnySteered() bool {
	return slices.ContainsFunc(all, func(c Cluster) bool { return c.Writer != nil })
}

// AnyAdvised reports whether any kind of action on any cluster needs a person's approval.
func (all Clusters) AnyAdvised() bool {
	for i := range all {
		for _, kind := range settings.Kinds() {
			if ModeOf(&all[i], kind) == settings.Advisor {
				return true
			}
		}
	}
	return false
}
