package fleet

import (
	"slices"

	"dayahead/adapters/kueue/internal/object"
)

// usageKey names the quota of one ClusterQueue in one flavor. A quotaNode is a ClusterQueue or a Cohort in the tree of quotas.
type usageKey struct {
	*quotaNode
	*Flavor
}

// Usage has the quota that is in use, in GPUs, by ClusterQueue and flavor.
type Usage map[usageKey]int

// Of returns the GPUs of a flavor that are in use in all queues together.
func (u Usage) Of(flavor *Flavor) (sum int) {
	for key, gpus := range u {
		if key.Flavor == flavor {
			sum += gpus
		}
	}
	return sum
}

// Usage adds up the quota of those Workloads of the configured cluster (under MultiKueue, the manager) that hold quota, and for which pick is true.
func (f *Fleet) Usage(workloads []*object.Workload, pick func(*object.Workload) bool) Usage {
	u := Usage{}
	f.addUsage(u, f.home, workloads, pick)
	return u
}

func (f *Fleet) addUsage(u Usage, s *site, workloads []*object.Workload, pick func(*object.Workload) bool) {
	for _, w := range workloads {
		// A variant's quota counts through its parent.
		if !w.HoldsQuota() || w.IsVariant() || !pick(w) || s.queues[w.Status.Admission.ClusterQueue] == nil {
			continue
		}
		for i := range w.Spec.PodSets {
			set := &w.Spec.PodSets[i]
			if flavor := f.assignedFlavor(s, w, set); flavor != nil {
				queue := s.queues[w.Status.Admission.ClusterQueue]
				u[usageKey{queue.quotaNode, flavor}] += w.PodsNeeded(set) * f.GPUs(set.Requests)
			}
		}
	}
}

// assignedFlavor returns the flavor that Kueue has given a pod set's GPUs, or nil.
func (f *Fleet) assignedFlavor(s *site, w *object.Workload, set *object.PodSet) *Flavor {
	if a := w.Assignment(set.Name); a != nil {
		for _, name := range f.GPUResources {
			if flavor := s.flavors[a.Flavors[name]]; flavor != nil {
				return flavor
			}
		}
	}
	return nil
}

// availableQuota returns how many more GPUs of the option's flavor Kueue would admit in the option's queue. It is
// negative if more are in use than the quota allows, as when Dayahead has lowered a rented flavor's quota again.
func (o Option) availableQuota(u Usage) int { return o.Queue.available(o.Flavor, u) }

// HasQuota reports whether a Workload's own queue has quota left for an option: a queue and a flavor in which it could run.
// If the option is on a MultiKueue worker, quota in any flavor that the manager could admit the Workload in will do.
func (f *Fleet) HasQuota(w *object.Workload, o Option, u Usage) bool {
	fit, ownQueue := f.Fit(w), f.Queue(w)
	onWorker := o.Queue != ownQueue
	return slices.ContainsFunc(fit.quotaFlavors, func(flavor *Flavor) bool {
		return ownQueue != nil && (flavor == o.Flavor || onWorker) && ownQueue.available(flavor, u) >= fit.GPUs
	})
}
