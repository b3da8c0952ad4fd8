package object

import core "k8s.io/api/core/v1"

// Admission is what Kueue gave a Workload.
type Admission struct {
	ClusterQueue      string
	PodSetAssignments []Assignment
}

// Assignment is the part of one pod set.
type Assignment struct {
	Name               string
	Count              *int
	Flavors            map[core.ResourceName]string
	ResourceUsage      core.ResourceList
	TopologyAssignment struct {
		Levels []string
		// Domains is v1beta1's form, and Slices v1beta2's.
		Domains []Domain
		Slices  []struct {
			DomainCount int
			PodCounts   struct {
				Universal  int
				Individual []int
			}
			ValuesPerLevel []struct {
				Universal  string
				Individual struct {
					Prefix, Suffix string
					Roots          []string
				}
			}
		}
	}
}

// Domain is a number of pods on the nodes that have a value for each level's label.
type Domain struct {
	Values []string
	Count  int
}

// Assignment returns nil for a pod set that has none.
func (w *Workload) Assignment(set string) *Assignment {
	for i := 0; w.Status.Admission != nil && i < len(w.Status.Admission.PodSetAssignments); i++ {
		if a := &w.Status.Admission.PodSetAssignments[i]; a.Name == set {
			return a
		}
	}
	return nil
}

// Domains returns where topology-aware scheduling has put the pods.
func (a *Assignment) Domains() []Domain {
	if a.TopologyAssignment.Domains != nil {
		return a.TopologyAssignment.Domains
	}
	var domains []Domain
	for _, slice := range a.TopologyAssignment.Slices {
		for i := range slice.DomainCount {
			d := Domain{Count: slice.PodCounts.Universal}
			if i < len(slice.PodCounts.Individual) {
				d.Count = slice.PodCounts.Individual[i]
			}
			for _, level := range slice.ValuesPerLevel {
				value := level.Universal
				if each := level.Individual; i < len(each.Roots) {
					value = each.Prefix + each.Roots[i] + each.Suffix
				}
				d.Values = append(d.Values, value)
			}
			domains = append(domains, d)
		}
	}
	return domains
}
