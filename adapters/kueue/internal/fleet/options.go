package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/adapters/kueue/internal/object"
)

// This file finds the flavors that Kueue could give a Workload.

// findOptions fills in a fit's Options, contested and quotaFlavors. If the Workload's queue admits nothing, or has no
// flavor for the whole Workload, it sets whyNeverAdmitted or whyNotModelled.
func (f *Fleet) findOptions(fit *Fit, w *object.Workload) {
	home, why := f.home.admittingQueue(w.Namespace, w.Spec.QueueName)
	fit.whyNeverAdmitted = why
	if home == nil || fit.GPUs == 0 {
		return
	}
	fit.quotaFlavors = home.flavorsFor(fit.Sets...)
	if len(fit.quotaFlavors) == 0 {
		fit.whyNeverAdmitted, fit.whyNotModelled = home.whyNoFlavor(fit.Sets)
	}
	if fit.whyNeverAdmitted != "" {
		return
	}
	for _, q := range f.queuesOf(w) {
		if q == home && home.Workers != nil {
			continue // A MultiKueue manager runs no pods itself.
		}
		for _, flavor := range q.flavorsFor(fit.Sets...) {
			if o := f.optionFor(q, flavor, fit.Sets...); o.Nodes != nil && len(fit.quotaFlavors) > 0 {
				fit.Options = append(fit.Options, o)
			}
		}
		f.addContested(fit, q)
	}
}

// addContested adds to fit.contested the flavors of a queue in which Kueue could admit any part of the Workload: one of
// its pod sets, with as few pods as that set allows. The Workload competes with other jobs for those flavors, even
// where it cannot be planned.
func (f *Fleet) addContested(fit *Fit, q *Queue) {
	for _, set := range fit.Sets {
		least := set.smallest()
		for _, flavor := range q.flavorsFor(least) {
			isOption := slices.ContainsFunc(fit.Options, func(o Option) bool { return o.Flavor == flavor })
			if isOption && len(fit.Sets) == 1 {
				continue
			}
			// Without a topology Kueue goes by quota alone, and admits even pods that fit no node.
			if o := f.optionFor(q, flavor, least); o.Nodes != nil || flavor.Spec.TopologyName == "" {
				fit.contested = append(fit.contested, o)
			}
		}
	}
}

// optionFor returns a flavor with those of its nodes that can run each of the pod sets.
func (f *Fleet) optionFor(q *Queue, flavor *Flavor, sets ...*PodSet) Option {
	o := Option{Queue: q, Flavor: flavor, has: map[string]bool{}}
	for _, n := range flavor.Nodes {
		if !slices.ContainsFunc(sets, func(set *PodSet) bool { return !f.canRun(n, set, flavor) }) {
			o.Nodes = append(o.Nodes, n)
			o.has[n.ID] = true
		}
	}
	return o
}

// smallest returns the set with as few pods as Kueue may admit it with.
func (set *PodSet) smallest() *PodSet {
	fewer := *set.PodSet
	fewer.Count = min(set.Count, max(0, *cmp.Or(set.MinCount, &set.Count)))
	return &PodSet{PodSet: &fewer, pod: set.pod}
}

// whyNoFlavor explains why no flavor of the queue takes all of a Workload's pod sets. Exactly one of the two reasons is
// set. The reason "never" says that Kueue would not admit the Workload, and "notModelled" that it could, with fewer
// pods or in several flavors.
func (q *Queue) whyNoFlavor(sets []*PodSet) (never, notModelled string) {
	least := make([]*PodSet, len(sets))
	var usable []*Flavor
	eachHasFlavor := true
	for i, set := range sets {
		least[i] = set.smallest()
		flavors := q.flavorsFor(least[i])
		eachHasFlavor = eachHasFlavor && len(flavors) > 0
		usable = append(usable, flavors...)
	}
	severalFlavors := slices.ContainsFunc(usable, func(flavor *Flavor) bool { return flavor != usable[0] })
	switch {
	case len(q.flavorsFor(least...)) > 0:
		return "", "its queue has quota for only some of its pods, and a start with fewer (minCount) is not modelled"
	case eachHasFlavor && severalFlavors:
		return "", "its pod sets need several flavors, and a job is planned in one"
	}
	lacking := "GPUs"
	for _, flavor := range q.flavors {
		if q.suits(flavor, least) && q.hasGPUQuota(flavor, least) {
			lacking = string(q.lacksOtherQuota(flavor, least))
		}
	}
	return fmt.Sprintf("no flavor of ClusterQueue %s suits it and has quota for all its %s, even with borrowing", q.Name, lacking), ""
}

// flavorsFor returns the queue's flavors that Kueue could give some pod sets together. Such a flavor suits each set,
// and has quota for them all while nothing else runs.
func (q *Queue) flavorsFor(sets ...*PodSet) []*Flavor {
	return slices.DeleteFunc(slices.Clone(q.flavors), func(flavor *Flavor) bool {
		return !q.hasGPUQuota(flavor, sets) || !q.suits(flavor, sets) || q.lacksOtherQuota(flavor, sets) != ""
	})
}

// hasGPUQuota reports whether the queue could get the sets' GPUs in a flavor while nothing else runs, if need be by rent.
func (q *Queue) hasGPUQuota(flavor *Flavor, sets []*PodSet) bool {
	gpus := 0
	for _, set := range sets {
		gpus += set.Count * set.pod.gpus
	}
	return q.mayRent(flavor, gpus) || q.available(flavor, nil) >= gpus
}

// suits reports whether a flavor meets each set's topology request, selector, affinity and tolerations.
func (q *Queue) suits(flavor *Flavor, sets []*PodSet) bool {
	return !slices.ContainsFunc(sets, func(set *PodSet) bool {
		return !q.topologySuits(flavor, &set.TopologyRequest) ||
			!flavor.accepts(set.Template.Spec.NodeSelector, set.Affinity()) ||
			!tolerates(set.PodSet, flavor, flavor.Spec.NodeTaints)
	})
}

// topologySuits reports whether a flavor meets a topology request. Kueue gives a flavor with a topology only to a pod
// set that asks for one, unless all the queue's flavors have one. Each level that the set names must be one of the
// flavor's. A MultiKueue manager leaves topologies to its workers.
func (q *Queue) topologySuits(flavor *Flavor, r *object.TopologyRequest) bool {
	if q.Workers != nil {
		return true
	}
	hasTopology := flavor.Spec.TopologyName != ""
	lacksLevel := slices.ContainsFunc(r.Levels(), func(level string) bool { return !slices.Contains(flavor.Levels, level) })
	return !lacksLevel && (r.AsksForTopology() == hasTopology || q.hasOnlyTopologies())
}

// hasOnlyTopologies reports whether each of the queue's flavors has a topology, whether it is for GPUs or not.
func (q *Queue) hasOnlyTopologies() bool {
	for name := range q.listed.All() {
		if flavor := q.site.flavors[name]; flavor == nil || flavor.Spec.TopologyName == "" {
			return false
		}
	}
	return true
}

// mayRent reports whether the queue can borrow so many GPUs of a flavor from the rent Cohort, once Dayahead opens quota
// there. That Cohort holds the quota of the rented flavors. It must be above the queue, with no lower borrowing limit on
// the way.
func (q *Queue) mayRent(flavor *Flavor, gpus int) bool {
	for qn := q.quotaNode; flavor.Rented && qn.parent != nil && qn.quota(flavor).borrowingLimit >= gpus; qn = qn.parent {
		if qn.parent.isRentCohort {
			return true
		}
	}
	return false
}
