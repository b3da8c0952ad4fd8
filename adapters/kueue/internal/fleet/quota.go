package fleet

import (
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dayahead/adapters/kueue/internal/object"
)

// quotaNode is a ClusterQueue or a Cohort in the tree of GPU quota. Its methods follow Kueue's arithmetic of
// borrowing and lending, for one flavor at a time.
//
// Say a queue has a nominal quota of 16 and a lending limit of 4. It adds 4 to its Cohort's subtreeQuota, and keeps
// 12 as its localQuota. If it uses 14, then 2 count in the Cohort's subtreeUsage. In this file a node is a node of that
// tree, and no machine.
type quotaNode struct {
	// name is for messages, such as "Cohort research". shareName is the name in State.Shares.
	name, shareName string
	parent          *quotaNode
	children        []*quotaNode
	quotas          map[*Flavor]quota
	// flavors are the keys of quotas, in the order in which Kueue tries them.
	flavors []*Flavor
	// listed is what the queue's or Cohort's object says, for all resources.
	listed object.Quotas
	// isRentCohort is set for the Cohort whose quota Dayahead raises to rent GPUs.
	isRentCohort bool
	// twins has the node's place in the tree of each resource other than GPUs. A twin has no twins itself.
	twins map[core.ResourceName]*quotaNode
}

// quota is a queue's or a Cohort's quota in one flavor, in GPUs or for a twin in quotaUnits. A limit that is not set is
// noLimit.
type quota struct{ nominal, borrowingLimit, lendingLimit int }

// readQuotas sets a node's quotas and flavors to those that it lists for some resources. Of several such resources in
// one flavor, the first counts.
func (qn *quotaNode) readQuotas(s *site, resources []core.ResourceName) {
	qn.quotas = map[*Flavor]quota{}
	for name, r := range qn.listed.All() {
		flavor := s.flavors[name]
		if flavor == nil || !slices.Contains(resources, r.Name) || slices.Contains(qn.flavors, flavor) {
			continue
		}
		amount := func(q *resource.Quantity) int {
			if q == nil {
				return noLimit
			}
			return quotaUnits(r.Name, *q)
		}
		qn.quotas[flavor] = quota{amount(&r.NominalQuota), amount(r.BorrowingLimit), amount(r.LendingLimit)}
		qn.flavors = append(qn.flavors, flavor)
	}
}

// quota returns the node's own quota in a flavor. In a flavor that it does not list, it has none and sets no limits.
func (qn *quotaNode) quota(f *Flavor) quota {
	if q, ok := qn.quotas[f]; ok {
		return q
	}
	return quota{0, noLimit, noLimit}
}

// setParent puts the node below a Cohort, unless that would make a cycle. Kueue admits nothing in a cycle anyway.
func (qn *quotaNode) setParent(parent *quotaNode) {
	if qn.contains(parent) {
		return
	}
	qn.parent = parent
	parent.children = append(parent.children, qn)
}

// contains reports whether other is this node, or is below it.
func (qn *quotaNode) contains(other *quotaNode) bool {
	for above := other; above != nil; above = above.parent {
		if above == qn {
			return true
		}
	}
	return false
}

func (qn *quotaNode) root() *quotaNode {
	for qn.parent != nil {
		qn = qn.parent
	}
	return qn
}

// totalNominal is the sum of the nominal quotas of the node and of all nodes below it.
func (qn *quotaNode) totalNominal(f *Flavor) int {
	sum := qn.quota(f).nominal
	for _, child := range qn.children {
		sum += child.totalNominal(f)
	}
	return sum
}

// subtreeQuota is the node's nominal quota plus what its children lend to it.
func (qn *quotaNode) subtreeQuota(f *Flavor) int {
	sum := qn.quota(f).nominal
	for _, child := range qn.children {
		sum += min(child.subtreeQuota(f), child.quota(f).lendingLimit)
	}
	return sum
}

// localQuota is the part of subtreeQuota that the node's lending limit keeps from its parent.
func (qn *quotaNode) localQuota(f *Flavor) int {
	return max(0, qn.subtreeQuota(f)-qn.quota(f).lendingLimit)
}

// subtreeUsage is how much of subtreeQuota is in use. A child's usage counts only beyond its localQuota.
func (qn *quotaNode) subtreeUsage(f *Flavor, u Usage) int {
	sum := u[usageKey{qn, f}]
	for _, child := range qn.children {
		sum += max(0, child.subtreeUsage(f, u)-child.localQuota(f))
	}
	return sum
}

// available is how many more GPUs Kueue would admit under the node, with borrowing. A nil usage means that nothing
// runs.
func (qn *quotaNode) available(f *Flavor, u Usage) int {
	own := qn.subtreeQuota(f) - qn.subtreeUsage(f, u)
	if qn.parent == nil {
		return own
	}
	unusedLocal := max(0, qn.localQuota(f)-qn.subtreeUsage(f, u))
	// The node is bound by its borrowing limit, and by what it keeps for itself plus what its parent has left.
	return min(own+qn.quota(f).borrowingLimit, unusedLocal+qn.parent.available(f, u))
}

// maxUsage is the most GPUs that the queues under the node can use at once, while no other queue uses any.
func (qn *quotaNode) maxUsage(f *Flavor) int {
	// That is their nominal quotas, plus what the node can borrow beyond its subtreeQuota.
	return qn.totalNominal(f) + qn.available(f, nil) - qn.subtreeQuota(f)
}
