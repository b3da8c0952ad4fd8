package fleet

import (
	"cmp"
	"encoding/json"
	"slices"

	"dayahead/adapters/kueue/internal/object"
)

// Fit says where a Workload could run without Dayahead's pin, and as what gang. Workloads with the same requests have
// one Fit in common, so it must not be changed.
type Fit struct {
	// Options has the flavors that the Workload could get, in the order in which Kueue tries them. Under MultiKueue
	// they are those of the worker clusters' queues, and otherwise those of its own queue.
	Options []Option
	// Sets are the pod sets that ask for GPUs.
	Sets []*object.PodSet
	// GPUs is the sum over Sets. Nodes and GPUsPerNode are the shape of the gang.
	GPUs, Nodes, GPUsPerNode int

	// whyNeverAdmitted says why Kueue would never admit the Workload. It is empty otherwise.
	whyNeverAdmitted string
	// quotaFlavors are the flavors of its own ClusterQueue whose quota it may use. Under MultiKueue they are the
	// manager's.
	quotaFlavors []*Flavor
	// takes has, by pool, how many GPUs' worth of a node the job takes up, where CPUs or memory make that more than
	// GPUsPerNode.
	takes map[string]int
	// maxRacks is the most racks that its topology requests allow, or zero for any number.
	maxRacks int
	// pinnable says that, for each of the Workload's pools that is not rented, a pin could keep it to that pool.
	pinnable bool
	// nodesExceedQuota says that in each option, the nodes that the gang needs have more GPUs than its queue may use.
	nodesExceedQuota bool
}

// Option is a flavor that a Workload could be given, in its own ClusterQueue or in a worker's, with those of the
// flavor's nodes that can run its pods.
type Option struct {
	Queue  *Queue
	Flavor *Flavor
	Nodes  []*Node
	// has is Nodes as a set of IDs.
	has map[string]bool
}

// HasNode reports whether a node is one of the option's.
func (o Option) HasNode(node string) bool { return o.has[node] }

// OptionWith returns the first option that has all the given nodes.
func (fit *Fit) OptionWith(nodes []string) (Option, bool) {
	for _, o := range fit.Options {
		if !slices.ContainsFunc(nodes, func(node string) bool { return !o.has[node] }) {
			return o, true
		}
	}
	return Option{}, false
}

// CompetesFor reports whether the Workload could be given a flavor's quota, or any of the given nodes.
func (fit *Fit) CompetesFor(flavor *Flavor, nodes []string) bool {
	return slices.ContainsFunc(fit.Options, func(o Option) bool {
		return o.Flavor == flavor || slices.ContainsFunc(nodes, o.HasNode)
	})
}

// Fit returns where a Workload could run. The Workload may have been created since the read. The result is cached by
// the Workload's queue and by what its pod sets ask for.
func (f *Fleet) Fit(w *object.Workload) *Fit {
	fit := new(Fit)
	key := []any{w.Namespace, w.Spec.QueueName}
	for i := range w.Spec.PodSets {
		// own is a copy of the pod set, without the finished pods and without Dayahead's pin.
		own := w.Spec.PodSets[i]
		own.Count = w.PodsNeeded(&own)
		if own.Count == 0 || f.GPUs(own.Requests) == 0 {
			continue
		}
		own.Template.Spec.Affinity = requiredAffinity(w.OwnAffinity(&own))
		fit.Sets = append(fit.Sets, &own)
		fit.GPUs += own.Count * f.GPUs(own.Requests)
		key = append(key, own.Name, own.Count, own.Requests, own.Template.Spec, own.TopologyRequest)
	}
	text, _ := json.Marshal(key) //nolint:errchkjson // It was read from JSON.
	f.mu.Lock()
	defer f.mu.Unlock()
	if cached := f.fits[string(text)]; cached != nil {
		return cached
	}
	f.fits[string(text)] = fit
	f.findOptions(fit, w)
	f.setGangShape(fit)
	fit.pinnable = fit.canPinEachPool()
	fit.nodesExceedQuota = len(fit.Options) > 0 && !slices.ContainsFunc(fit.Options, fit.hasQuotaForWholeNodes)
	return fit
}

// hasQuotaForWholeNodes reports whether an option's queue may use all the GPUs of as many of its smallest nodes as the
// gang needs.
func (fit *Fit) hasQuotaForWholeNodes(o Option) bool {
	smallest := slices.MinFunc(o.Nodes, func(a, b *Node) int { return cmp.Compare(a.GPUs, b.GPUs) })
	return fit.Nodes*smallest.GPUs <= o.Queue.maxUsage(o.Flavor)
}

// findOptions fills in a fit's Options, quotaFlavors and whyNeverAdmitted.
func (f *Fleet) findOptions(fit *Fit, w *object.Workload) {
	home, why := f.home.admittingQueue(w.Namespace, w.Spec.QueueName)
	fit.whyNeverAdmitted = why
	if home == nil || fit.GPUs == 0 {
		return
	}
	fit.quotaFlavors = home.flavorsFor(fit)
	if len(fit.quotaFlavors) == 0 {
		fit.whyNeverAdmitted = "no flavor of ClusterQueue " + home.Name + " suits it and has quota for all its GPUs, even with borrowing"
		return
	}
	for _, q := range f.queuesOf(w) {
		if q == home && home.Workers != nil {
			continue // A MultiKueue manager runs no pods itself.
		}
		for _, flavor := range q.flavorsFor(fit) {
			o := Option{Queue: q, Flavor: flavor, has: map[string]bool{}}
			for _, n := range flavor.Nodes {
				if !slices.ContainsFunc(fit.Sets, func(set *object.PodSet) bool { return !n.canRun(set, flavor) }) {
					o.Nodes = append(o.Nodes, n)
					o.has[n.ID] = true
				}
			}
			if o.Nodes != nil {
				fit.Options = append(fit.Options, o)
			}
		}
	}
}

// flavorsFor returns the queue's flavors that Kueue could give a Workload. Such a flavor suits each pod set, and is
// rented or has quota for all the GPUs while nothing else runs.
func (q *Queue) flavorsFor(fit *Fit) []*Flavor {
	onlyTopologies := true
	for _, group := range q.Spec.ResourceGroups {
		for _, listed := range group.Flavors {
			flavor := q.site.flavors[listed.Name]
			onlyTopologies = onlyTopologies && flavor != nil && flavor.Spec.TopologyName != ""
		}
	}
	return slices.DeleteFunc(slices.Clone(q.flavors), func(flavor *Flavor) bool {
		// A nil usage means that nothing runs.
		if !q.mayRent(flavor, fit.GPUs) && q.available(flavor, nil) < fit.GPUs {
			return true
		}
		return slices.ContainsFunc(fit.Sets, func(set *object.PodSet) bool {
			return !q.topologySuits(flavor, set, onlyTopologies) ||
				!flavor.accepts(set.Template.Spec.NodeSelector, set.Affinity()) ||
				!tolerates(set, flavor, flavor.Spec.NodeTaints)
		})
	})
}

// topologySuits reports whether a flavor meets a pod set's topology request. Kueue gives a flavor with a topology
// only to a pod set that asks for one, unless all the queue's flavors have one, which onlyTopologies says. A
// MultiKueue manager leaves topologies to its workers.
func (q *Queue) topologySuits(flavor *Flavor, set *object.PodSet, onlyTopologies bool) bool {
	r := set.TopologyRequest
	level := cmp.Or(r.Required, r.Preferred, r.PodSetSliceRequiredTopology)
	asks := level != "" || r.Unconstrained != nil && *r.Unconstrained
	hasTopology := flavor.Spec.TopologyName != ""
	// Besides, a level that the pod set names must be one of the flavor's.
	return q.Workers != nil || (asks == hasTopology || onlyTopologies) && (level == "" || slices.Contains(flavor.Levels, level))
}

// mayRent reports whether the queue can borrow so many GPUs of a flavor from the rent Cohort, once Dayahead opens quota
// there. That Cohort holds the quota of the rented flavors. It must be above the queue, with no lower borrowing limit on
// the way.
func (q *Queue) mayRent(flavor *Flavor, gpus int) bool {
	for qn := q.quotaNode; flavor.Rented && qn.parent != nil && qn.quota(flavor).borrowingLimit >= gpus; qn = qn.parent {
		if _, holds := qn.parent.quotas[flavor]; holds {
			return true
		}
	}
	return false
}
