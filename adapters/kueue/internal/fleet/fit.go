package fleet

import (
	"cmp"
	"encoding/json"
	"slices"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Fit says where a Workload could run without Dayahead's pin, and as what gang. Workloads with the same requests have
// one Fit in common, so it must not be changed.
type Fit struct {
	// Options has the flavors that the Workload could get, in the order in which Kueue tries them. Under MultiKueue
	// they are those of the worker clusters' queues, and otherwise those of its own queue.
	Options []Option
	// Sets are the pod sets that ask for GPUs.
	Sets []*PodSet
	// GPUs is the sum over Sets. Nodes and GPUsPerNode are the shape of the gang.
	GPUs, Nodes, GPUsPerNode int

	// whyNeverAdmitted says why Kueue would never admit the Workload. It is empty otherwise.
	whyNeverAdmitted string
	// whyNotModelled says why the plan cannot show how Kueue would start it. It is empty otherwise.
	whyNotModelled string
	// contested has what it could take beside its Options: with only some of its pods, or by quota without nodes.
	contested []Option
	// quotaFlavors are the flavors of its own ClusterQueue whose quota it may use. Under MultiKueue they are the
	// manager's.
	quotaFlavors []*Flavor
	// needs is what it takes of each node beside GPUs.
	needs model.Resources
	// spans are its topology slices that need several nodes, and rackRules the plan's form of them, by pool.
	spans     []span
	rackRules map[string]model.RackRule
	// wideLevel is a level above the racks that it requires, and that the plan does not keep to. It is mostly empty.
	wideLevel string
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

// CompetesFor reports whether any of the Workload's pods could be given a flavor's quota, or one of the given nodes.
func (fit *Fit) CompetesFor(flavor *Flavor, nodes []string) bool {
	overlaps := func(o Option) bool { return o.Flavor == flavor || slices.ContainsFunc(nodes, o.HasNode) }
	return slices.ContainsFunc(fit.Options, overlaps) || slices.ContainsFunc(fit.contested, overlaps)
}

// CompetesForRented reports whether any of the Workload's pods could be given the quota of the named rented flavor.
func (fit *Fit) CompetesForRented(flavor string) bool {
	isIt := func(o Option) bool { return o.Flavor.Rented && o.Flavor.Name == flavor }
	return slices.ContainsFunc(fit.Options, isIt) || slices.ContainsFunc(fit.contested, isIt)
}

// Fit returns where a Workload could run. The Workload may have been created since the read. The result is cached by
// the Workload's queue and by what its pod sets ask for.
func (f *Fleet) Fit(w *object.Workload) *Fit {
	// Only the read knows the GPUs of a Workload's claims.
	if j := f.jobs[w.UID]; j != nil && (j.Workload.IsSameVersion(w) || f.claimsGPUs(w)) {
		return j.fit
	}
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
		fit.Sets = append(fit.Sets, &PodSet{PodSet: &own, pod: f.shareOf(own.Requests)})
		fit.GPUs += own.Count * f.GPUs(own.Requests)
		key = append(key, own.Name, own.Count, own.MinCount, own.Requests, own.Charged,
			own.Template.Spec, own.TopologyRequest, own.Template.Annotations[spreadingKey])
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
	fit.setRackRules()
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
