package fleet

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	core "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"dayahead/adapters/kueue/internal/object"
)

// Fit is where a Workload could run without Dayahead's pin, and in what shape. It is not changed once made.
type Fit struct {
	Options []Option
	// Sets are the pod sets that ask for GPUs.
	Sets                     []*object.PodSet
	GPUs, Nodes, GPUsPerNode int

	// why is not empty if Kueue would admit it nowhere.
	why string
	// charged are the flavors of its own ClusterQueue that it may be charged to.
	charged  []*Flavor
	takes    map[string]int
	maxRacks int
	// steerable says that a pin can choose among its pools.
	steerable bool
}

// Option is a flavor that a Workload could be given, in its own ClusterQueue or in a worker's.
type Option struct {
	Queue  *Queue
	Flavor *Flavor
	Nodes  []*Node
	has    map[string]bool
}

// Has reports whether a node is one of the option's.
func (o Option) Has(node string) bool { return o.has[node] }

// On returns the first option that has all of some nodes.
func (fit *Fit) On(nodes []string) (Option, bool) {
	for _, o := range fit.Options {
		if !slices.ContainsFunc(nodes, func(node string) bool { return !o.has[node] }) {
			return o, true
		}
	}
	return Option{}, false
}

// Wants reports whether the Workload could be given a flavor, or any of some nodes.
func (fit *Fit) Wants(flavor *Flavor, nodes []string) bool {
	return slices.ContainsFunc(fit.Options, func(o Option) bool { return o.Flavor == flavor || slices.ContainsFunc(nodes, o.Has) })
}

// Fit also serves a Workload that has come since the read.
func (f *Fleet) Fit(w *object.Workload) *Fit {
	fit, key := new(Fit), []any{w.Namespace, w.Spec.QueueName}
	for i := range w.Spec.PodSets {
		own := w.Spec.PodSets[i]
		if own.Count = w.Needs(&own); own.Count == 0 || f.GPUs(own.Requests) == 0 {
			continue
		}
		own.Template.Spec.Affinity = &core.Affinity{NodeAffinity: &core.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: w.OwnAffinity(&own)}}
		fit.Sets, fit.GPUs = append(fit.Sets, &own), fit.GPUs+own.Count*f.GPUs(own.Requests)
		key = append(key, own.Name, own.Count, own.Requests, own.Template.Spec, own.TopologyRequest)
	}
	text, _ := json.Marshal(key) //nolint:errchkjson // It was read from JSON.
	f.mu.Lock()
	defer f.mu.Unlock()
	if known := f.fits[string(text)]; known != nil {
		return known
	}
	f.fits[string(text)] = fit
	f.findOptions(fit, w)
	f.shape(fit)
	fit.steerable = fit.separable()
	return fit
}

func (f *Fleet) findOptions(fit *Fit, w *object.Workload) {
	home, why := f.home.entry(w.Namespace, w.Spec.QueueName)
	if fit.why = why; home == nil || fit.GPUs == 0 {
		return
	}
	fit.charged = home.accepting(fit)
	if len(fit.charged) == 0 {
		fit.why = "no flavor of ClusterQueue " + home.Name + " suits it and has quota for all its GPUs, even with borrowing"
		return
	}
	for _, q := range f.queuesOf(w) {
		if q == home && home.Workers != nil {
			continue
		}
		for _, flavor := range q.accepting(fit) {
			o := Option{Queue: q, Flavor: flavor, has: map[string]bool{}}
			for _, n := range flavor.Nodes {
				if !slices.ContainsFunc(fit.Sets, func(set *object.PodSet) bool { return !n.takes(set, flavor) }) {
					o.Nodes, o.has[n.ID] = append(o.Nodes, n), true
				}
			}
			if o.Nodes != nil {
				fit.Options = append(fit.Options, o)
			}
		}
	}
}

// accepting returns the flavors that Kueue could give a Workload.
func (q *Queue) accepting(fit *Fit) []*Flavor {
	onlyTopologies := true
	for _, group := range q.Spec.ResourceGroups {
		for _, listed := range group.Flavors {
			onlyTopologies = onlyTopologies && q.site.flavors[listed.Name] != nil && q.site.flavors[listed.Name].Spec.TopologyName != ""
		}
	}
	return slices.DeleteFunc(slices.Clone(q.flavors), func(flavor *Flavor) bool {
		return !q.mayRent(flavor) && q.free(flavor, nil) < fit.GPUs || slices.ContainsFunc(fit.Sets, func(set *object.PodSet) bool {
			r := set.TopologyRequest
			level := cmp.Or(r.Required, r.Preferred, r.PodSetSliceRequiredTopology)
			asks, has := level != "" || r.Unconstrained != nil && *r.Unconstrained, flavor.Spec.TopologyName != ""
			topology := q.Workers != nil || (asks == has || onlyTopologies) && (level == "" || slices.Contains(flavor.Levels, level))
			return !topology || !flavor.accepts(set.Template.Spec.NodeSelector, set.Affinity()) || !tolerates(set, flavor, flavor.Spec.NodeTaints)
		})
	})
}

// mayRent reports whether the queue can borrow a flavor from the Cohort that Dayahead opens.
func (q *Queue) mayRent(flavor *Flavor) bool {
	for a := q.account; flavor.Rented && a.parent != nil && a.quota(flavor).mayBorrow > 0; a = a.parent {
		if _, holds := a.parent.quotas[flavor]; holds {
			return true
		}
	}
	return false
}

// accepts judges a selector and an affinity as Kueue does for a flavor: by the flavor's own labels alone.
func (f *Flavor) accepts(selector map[string]string, affinity *core.NodeSelector) bool {
	for key, want := range selector {
		if value, ok := f.Spec.NodeLabels[key]; ok && value != want {
			return false
		}
	}
	return affinity == nil || len(affinity.NodeSelectorTerms) == 0 || slices.ContainsFunc(affinity.NodeSelectorTerms, func(term core.NodeSelectorTerm) bool {
		own := slices.DeleteFunc(slices.Clone(term.MatchExpressions), func(r core.NodeSelectorRequirement) bool {
			_, ok := f.Spec.NodeLabels[r.Key]
			return !ok
		})
		return len(own) == 0 || matches(object.Meta{Labels: f.Spec.NodeLabels}, nil, &core.NodeSelector{NodeSelectorTerms: []core.NodeSelectorTerm{{MatchExpressions: own}}})
	})
}

func matches(node object.Meta, selector map[string]string, affinity *core.NodeSelector) bool {
	pod := core.Pod{Spec: core.PodSpec{NodeSelector: selector, Affinity: &core.Affinity{NodeAffinity: &core.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: affinity}}}}
	ok, err := nodeaffinity.GetRequiredNodeAffinity(&pod).Match(&core.Node{ObjectMeta: node})
	return ok && err == nil
}

// tolerates passes over the taints that mirror a node's being down or cordoned, which is a block.
func tolerates(set *object.PodSet, flavor *Flavor, taints []core.Taint) bool {
	tolerations := slices.Concat(set.Template.Spec.Tolerations, flavor.Spec.Tolerations)
	return !slices.ContainsFunc(taints, func(taint core.Taint) bool {
		state, mirrored := strings.CutPrefix(taint.Key, "node.kubernetes.io/")
		if mirrored && slices.Contains([]string{"not-ready", "unreachable", "unschedulable"}, state) {
			return false
		}
		return taint.Effect != core.TaintEffectPreferNoSchedule && !scheduling.TolerationsTolerateTaint(logr.Discard(), tolerations, &taint, true)
	})
}

// takes reports whether one of the set's pods could run on the node, if that were empty and up.
func (n *Node) takes(set *object.PodSet, flavor *Flavor) bool {
	taints := n.Spec.Taints
	if flavor.Spec.TopologyName == "" {
		// Kueue then does not look at the node, and the pods get a toleration that their template lacks.
		taints = slices.DeleteFunc(slices.Clone(taints), func(taint core.Taint) bool { return toleratedByRequest(set, taint) })
	}
	return n.pods(set) > 0 && tolerates(set, flavor, taints) && matches(n.Meta, set.Template.Spec.NodeSelector, set.Affinity())
}

// toleratedByRequest follows Kubernetes' admission plugin ExtendedResourceToleration.
func toleratedByRequest(set *object.PodSet, taint core.Taint) bool {
	_, asked := set.Requests[core.ResourceName(taint.Key)]
	return asked && taint.Effect == core.TaintEffectNoSchedule && strings.Contains(taint.Key, "/") && !strings.Contains(taint.Key, core.ResourceDefaultNamespacePrefix)
}
