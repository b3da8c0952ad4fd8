package object

import (
	"cmp"
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Quotas has the fields that the specs of a ClusterQueue and a Cohort have in common.
type Quotas struct {
	ResourceGroups []struct {
		Flavors []struct {
			Name      string
			Resources []Quota
		}
	}
	FairSharing struct{ Weight *resource.Quantity }
}

// Quota is the quota of one resource in one flavor. A nil limit means no limit.
type Quota struct {
	Name                         core.ResourceName
	NominalQuota                 resource.Quantity
	BorrowingLimit, LendingLimit *resource.Quantity
}

// ClusterQueue is Kueue's store of quota, with its policies. Decoding copies v1beta1's Cohort to CohortName, and its
// AdmissionChecks to AdmissionChecksStrategy. So read only CohortName and AdmissionChecksStrategy.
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

// CheckRule applies the named admission check to some flavors, or to all if OnFlavors is empty.
type CheckRule struct {
	Name      string
	OnFlavors []string
}

func (q *ClusterQueue) normalize() {
	s := &q.Spec
	s.CohortName = cmp.Or(s.CohortName, s.Cohort)
	for _, name := range s.AdmissionChecks {
		s.AdmissionChecksStrategy.AdmissionChecks = append(s.AdmissionChecksStrategy.AdmissionChecks, CheckRule{Name: name})
	}
}

// StrictFIFO reports whether a Workload that does not fit blocks those behind it in the queue.
func (q *ClusterQueue) StrictFIFO() bool { return q.Spec.QueueingStrategy == "StrictFIFO" }

const usageBasedMode = "UsageBasedAdmissionFairSharing"

// SharesByUsage reports whether the queue has admission fair sharing, under which the LocalQueue that has used least
// goes first.
func (q *ClusterQueue) SharesByUsage() bool {
	return q.Spec.AdmissionScope.AdmissionMode == usageBasedMode
}

// MayBorrow reports whether the queue's limits let it borrow any resource, GPUs or other. Only a borrowing limit of
// zero on every resource rules that out.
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

// HasAdmissionCheck reports whether the queue admits a Workload on a flavor only after an admission check.
func (q *ClusterQueue) HasAdmissionCheck(flavor string) bool {
	return slices.ContainsFunc(q.Spec.AdmissionChecksStrategy.AdmissionChecks, func(rule CheckRule) bool {
		return len(rule.OnFlavors) == 0 || slices.Contains(rule.OnFlavors, flavor)
	})
}

// Cohort is a group of ClusterQueues or Cohorts that lend each other quota. It may have quota of its own. Decoding
// copies v1alpha1's Parent to ParentName.
type Cohort struct {
	Meta `json:"metadata"`
	Spec struct {
		Quotas
		ParentName, Parent string
	}
}

func (c *Cohort) normalize() { c.Spec.ParentName = cmp.Or(c.Spec.ParentName, c.Spec.Parent) }

// LocalQueue is the queue in a namespace to which users submit. It points to a ClusterQueue.
type LocalQueue struct {
	Meta `json:"metadata"`
	Spec struct{ ClusterQueue, StopPolicy string }
}

// PriorityClass is a WorkloadPriorityClass.
type PriorityClass struct {
	Meta  `json:"metadata"`
	Value int32
}

// Flavor is a ResourceFlavor: a kind of node, given by labels and taints, for which queues have quota.
type Flavor struct {
	Meta `json:"metadata"`
	Spec struct {
		NodeLabels   map[string]string
		NodeTaints   []core.Taint
		Tolerations  []core.Toleration
		TopologyName string
	}
}

// Topology lists the node labels of a hierarchy, the widest first: for example block, rack and hostname.
type Topology struct {
	Meta `json:"metadata"`
	Spec struct{ Levels []struct{ NodeLabel string } }
}

// AdmissionCheck is a condition for admission that another controller decides. For MultiKueue's check, Parameters
// names a MultiKueueConfig.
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
