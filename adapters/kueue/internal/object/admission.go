package object

import core "k8s.io/api/core/v1"

// Admission is a Workload's status.admission: the ClusterQueue whose quota it has, and where each pod set may run.
type Admission struct {
	ClusterQueue      string
	PodSetAssignments []Assignment
}

// Assignment is what one pod set was given: a flavor for each resource, and under topology-aware scheduling its nodes
// or racks.
type Assignment struct {
	Name               string
	Count              *int
	Flavors            map[core.ResourceName]string
	ResourceUsage      core.ResourceList
	TopologyAssignment struct {
		Levels []string
		// v1beta1 lists Domains, and v1beta2 has the same in compressed form as Slices. Read either by
		// [Assignment.Domains].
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

// Domain is a part of the topology, such as a node or a rack, and the number of pods that go there. Values has the
// label's value for each of the assignment's Levels.
type Domain struct {
	Values []string
	Count  int
}

// Assignment returns the assignment of the named pod set, or nil if it has none.
func (w *Workload) Assignment(set string) *Assignment {
	for i := 0; w.Status.Admission != nil && i < len(w.Status.Admission.PodSetAssignments); i++ {
		if a := &w.Status.Admission.PodSetAssignments[i]; a.Name == set {
			return a
		}
	}
	return nil
}

// Domains returns where topology-aware scheduling has put the pods. In a slice of v1beta2, each count and value is
// either universal, for all its domains, or individual, with one entry for each domain.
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
