package fleet

import (
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"dayahead/adapters/kueue/internal/object"
)

// account is a ClusterQueue or a Cohort in the tree of GPU quota.
type account struct {
	// name is for people, and share is the name in State.Shares.
	name, share string
	parent      *account
	children    []*account
	quotas      map[*Flavor]quota
	// flavors are those of quotas, in the order in which Kueue tries them.
	flavors []*Flavor
	weight  *resource.Quantity
}

// quota is in GPUs.
type quota struct{ nominal, mayBorrow, mayLend int }

const noLimit = math.MaxInt32

func (f *Fleet) readQuotas(s *site, a *account, read *object.Quotas) {
	amount := func(q *resource.Quantity) int {
		if q == nil {
			return noLimit
		}
		return int(min(max(0, q.Value()), noLimit))
	}
	a.quotas, a.weight = map[*Flavor]quota{}, read.FairSharing.Weight
	for _, group := range read.ResourceGroups {
		for _, listed := range group.Flavors {
			for _, r := range listed.Resources {
				if flavor := s.flavors[listed.Name]; flavor != nil && slices.Contains(f.GPUResources, r.Name) && !slices.Contains(a.flavors, flavor) {
					a.quotas[flavor] = quota{amount(&r.NominalQuota), amount(r.BorrowingLimit), amount(r.LendingLimit)}
					a.flavors = append(a.flavors, flavor)
				}
			}
		}
	}
}

func (a *account) quota(f *Flavor) quota {
	if q, ok := a.quotas[f]; ok {
		return q
	}
	return quota{0, noLimit, noLimit}
}

// join refuses a parent that would make a cycle, in which Kueue admits nothing anyway.
func (a *account) join(parent *account) {
	if a.contains(parent) {
		return
	}
	a.parent, parent.children = parent, append(parent.children, a)
}

// contains reports whether another account is this one, or below it.
func (a *account) contains(other *account) bool {
	for above := other; above != nil; above = above.parent {
		if above == a {
			return true
		}
	}
	return false
}

func (a *account) root() *account {
	for a.parent != nil {
		a = a.parent
	}
	return a
}

// owned is the nominal quota of the account and all below it.
func (a *account) owned(f *Flavor) int {
	sum := a.quota(f).nominal
	for _, child := range a.children {
		sum += child.owned(f)
	}
	return sum
}

// pooled is the account's own quota and what those below it lend.
func (a *account) pooled(f *Flavor) int {
	sum := a.quota(f).nominal
	for _, child := range a.children {
		sum += min(child.pooled(f), child.quota(f).mayLend)
	}
	return sum
}

// kept is the part of pooled that is not lent upwards.
func (a *account) kept(f *Flavor) int { return max(0, a.pooled(f)-a.quota(f).mayLend) }

// drawn is how much of pooled is in use.
func (a *account) drawn(f *Flavor, u Usage) int {
	sum := u[claim{a, f}]
	for _, child := range a.children {
		sum += max(0, child.drawn(f, u)-child.kept(f))
	}
	return sum
}

// free is how many more GPUs Kueue would admit, with borrowing.
func (a *account) free(f *Flavor, u Usage) int {
	own := a.pooled(f) - a.drawn(f, u)
	if a.parent == nil {
		return own
	}
	return min(own+a.quota(f).mayBorrow, max(0, a.kept(f)-a.drawn(f, u))+a.parent.free(f, u))
}

// most is what all below the account can have at once, while nobody else has any.
func (a *account) most(f *Flavor) int { return a.owned(f) + a.free(f, nil) - a.pooled(f) }

type claim struct {
	*account
	*Flavor
}

// Usage has the GPUs that each ClusterQueue has reserved of each flavor.
type Usage map[claim]int

// Of adds up all queues.
func (u Usage) Of(flavor *Flavor) (sum int) {
	for c, gpus := range u {
		if c.Flavor == flavor {
			sum += gpus
		}
	}
	return sum
}

// Usage adds up the home cluster's Workloads that pick accepts.
func (f *Fleet) Usage(workloads []*object.Workload, pick func(*object.Workload) bool) Usage {
	u := Usage{}
	f.addUsage(u, f.home, workloads, pick)
	return u
}

func (f *Fleet) addUsage(u Usage, s *site, workloads []*object.Workload, pick func(*object.Workload) bool) {
	for _, w := range workloads {
		if !w.HoldsQuota() || !pick(w) || s.queues[w.Status.Admission.ClusterQueue] == nil {
			continue
		}
		for i := range w.Spec.PodSets {
			set := &w.Spec.PodSets[i]
			if flavor := f.given(s, w, set); flavor != nil {
				u[claim{s.queues[w.Status.Admission.ClusterQueue].account, flavor}] += w.Needs(set) * f.GPUs(set.Requests)
			}
		}
	}
}

// given returns the flavor of a pod set's GPUs, or nil.
func (f *Fleet) given(s *site, w *object.Workload, set *object.PodSet) *Flavor {
	if a := w.Assignment(set.Name); a != nil {
		for _, name := range f.GPUResources {
			if flavor := s.flavors[a.Flavors[name]]; flavor != nil {
				return flavor
			}
		}
	}
	return nil
}

// free returns how many more GPUs of the option's flavor its queue would be given. It is negative if
// more are in use than the quota allows, as after rent was closed.
func (o Option) free(u Usage) int { return o.Queue.free(o.Flavor, u) }

// HasQuota reports whether a Workload's own queue has quota left for an option. A MultiKueue manager may charge any flavor.
func (f *Fleet) HasQuota(w *object.Workload, o Option, u Usage) bool {
	fit, home := f.Fit(w), f.Queue(w)
	return slices.ContainsFunc(fit.charged, func(flavor *Flavor) bool {
		return home != nil && (flavor == o.Flavor || o.Queue != home) && home.free(flavor, u) >= fit.GPUs
	})
}
