package object

import (
	"cmp"
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Quotas is what a ClusterQueue and a Cohort have in common.
type Quotas struct {
	ResourceGroups []struct {
		Flavors []struct {
			Name      string
			Resources []Quota
		}
	}
	FairSharing struct{ Weight *resource.Quantity }
}

// Quota is of one resource in one flavor. A nil limit is none.
type Quota struct {
	Name                         core.ResourceName
	NominalQuota                 resource.Quantity
	BorrowingLimit, LendingLimit *resource.Quantity
}

// ClusterQueue has, after decoding, what v1beta1 calls otherwise under the names of v1beta2.
type ClusterQueue struct {
	Meta `json:"metadata"`
	Spec struct {
		Quotas
		CohortName, Cohort           string
		QueueingStrategy, StopPolicy string
		NamespaceSelector            *meta.LabelSelector
		Preemption                   Policies
		AdmissionScope               struct{ AdmissionMode string }
		AdmissionChecks              []string
		AdmissionChecksStrategy      struct{ AdmissionChecks []CheckRule }
	}
	Status struct{ Conditions []meta.Condition }
	// UnknownFields are the fields of its spec that are about preemption, and that Dayahead does not know.
	UnknownFields []string `json:"-"`
	// UnknownValues has "field: value" for each policy whose value Dayahead does not know.
	UnknownValues []string `json:"-"`
}

// CheckRule applies an admission check to some flavors, or with none named to all.
type CheckRule struct {
	Name      string
	OnFlavors []string
}

func (q *ClusterQueue) reduce() {
	s := &q.Spec
	s.CohortName = cmp.Or(s.CohortName, s.Cohort)
	for _, name := range s.AdmissionChecks {
		s.AdmissionChecksStrategy.AdmissionChecks = append(s.AdmissionChecksStrategy.AdmissionChecks, CheckRule{Name: name})
	}
}

// Strict reports whether a Workload that does not fit blocks those behind it.
func (q *ClusterQueue) Strict() bool { return q.Spec.QueueingStrategy == "StrictFIFO" }

const usageBased = "UsageBasedAdmissionFairSharing"

// SharesByUsage reports whether the queue asks for admission fair sharing.
func (q *ClusterQueue) SharesByUsage() bool { return q.Spec.AdmissionScope.AdmissionMode == usageBased }

// MayBorrow is false for a queue that has a borrowing limit of zero on every resource, GPUs or not.
func (q *ClusterQueue) MayBorrow() bool {
	for _, group := range q.Spec.ResourceGroups {
		for _, flavor := range group.Flavors {
			for _, quota := range flavor.Resources {
				if quota.BorrowingLimit == nil || !quota.BorrowingLimit.IsZero() {
					return true
				}
			}
		}
	}
	return false
}

// Checked reports whether a flavor is given only after an admission check.
func (q *ClusterQueue) Checked(flavor string) bool {
	return slices.ContainsFunc(q.Spec.AdmissionChecksStrategy.AdmissionChecks, func(rule CheckRule) bool {
		return len(rule.OnFlavors) == 0 || slices.Contains(rule.OnFlavors, flavor)
	})
}

// Cohort is a group of ClusterQueues or Cohorts that lend each other quota. It may have some itself.
type Cohort struct {
	Meta `json:"metadata"`
	Spec struct {
		Quotas
		ParentName, Parent string
	}
}

func (c *Cohort) reduce() { c.Spec.ParentName = cmp.Or(c.Spec.ParentName, c.Spec.Parent) }

// LocalQueue leads from a namespace to a ClusterQueue.
type LocalQueue struct {
	Meta `json:"metadata"`
	Spec struct{ ClusterQueue, StopPolicy string }
}

// PriorityClass is a WorkloadPriorityClass.
type PriorityClass struct {
	Meta  `json:"metadata"`
	Value int32
}

// Flavor is a ResourceFlavor.
type Flavor struct {
	Meta `json:"metadata"`
	Spec struct {
		NodeLabels   map[string]string
		NodeTaints   []core.Taint
		Tolerations  []core.Toleration
		TopologyName string
	}
}

// Topology lists node labels, the widest first.
type Topology struct {
	Meta `json:"metadata"`
	Spec struct{ Levels []struct{ NodeLabel string } }
}

// AdmissionCheck names, if it is MultiKueue's, a MultiKueueConfig.
type AdmissionCheck struct {
	Meta `json:"metadata"`
	Spec struct {
		ControllerName string
		Parameters     struct{ Name string }
	}
}

// MultiKueueConfig lists worker clusters.
type MultiKueueConfig struct {
	Meta `json:"metadata"`
	Spec struct{ Clusters []string }
}
