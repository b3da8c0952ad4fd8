package fleet

import (
	"slices"
	"strings"

	"github.com/go-logr/logr"
	core "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"dayahead/adapters/kueue/internal/object"
)

// This file matches a pod set's node selector, affinity, tolerations and requests against flavors and nodes.

// accepts reports whether a node selector and an affinity, either of which may be nil, allow the flavor. Like Kueue,
// it looks only at the flavor's nodeLabels, and ignores a requirement on any other label.
func (f *Flavor) accepts(selector map[string]string, affinity *core.NodeSelector) bool {
	for key, want := range selector {
		if value, ok := f.Spec.NodeLabels[key]; ok && value != want {
			return false
		}
	}
	if affinity == nil || len(affinity.NodeSelectorTerms) == 0 {
		return true
	}
	return slices.ContainsFunc(affinity.NodeSelectorTerms, func(term core.NodeSelectorTerm) bool {
		requirements := slices.DeleteFunc(slices.Clone(term.MatchExpressions), func(r core.NodeSelectorRequirement) bool {
			_, ok := f.Spec.NodeLabels[r.Key]
			return !ok
		})
		onNodeLabels := &core.NodeSelector{NodeSelectorTerms: []core.NodeSelectorTerm{{MatchExpressions: requirements}}}
		return len(requirements) == 0 || nodeMatches(object.Meta{Labels: f.Spec.NodeLabels}, nil, onNodeLabels)
	})
}

// requiredAffinity wraps a node selector as a pod's required node affinity.
func requiredAffinity(selector *core.NodeSelector) *core.Affinity {
	return &core.Affinity{NodeAffinity: &core.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selector}}
}

// nodeMatches reports whether a node meets a selector and an affinity, by the rules of Kubernetes' scheduler.
func nodeMatches(node object.Meta, selector map[string]string, affinity *core.NodeSelector) bool {
	pod := core.Pod{Spec: core.PodSpec{NodeSelector: selector, Affinity: requiredAffinity(affinity)}}
	ok, err := nodeaffinity.GetRequiredNodeAffinity(&pod).Match(&core.Node{ObjectMeta: node})
	return ok && err == nil
}

// tolerates reports whether a pod set, with the tolerations that the flavor adds, tolerates all the taints. It
// ignores the taints that Kubernetes puts on a node that is down or cordoned, since the state shows such a node as a
// block.
func tolerates(set *object.PodSet, flavor *Flavor, taints []core.Taint) bool {
	tolerations := slices.Concat(set.Template.Spec.Tolerations, flavor.Spec.Tolerations)
	return !slices.ContainsFunc(taints, func(taint core.Taint) bool {
		condition, hasPrefix := strings.CutPrefix(taint.Key, "node.kubernetes.io/")
		if hasPrefix && slices.Contains([]string{"not-ready", "unreachable", "unschedulable"}, condition) {
			return false
		}
		// The final true has Kubernetes accept the operators Lt and Gt in a toleration.
		return taint.Effect != core.TaintEffectPreferNoSchedule &&
			!scheduling.TolerationsTolerateTaint(logr.Discard(), tolerations, &taint, true)
	})
}

// canRun reports whether a set's pods could run on a node, if the node were empty and up.
func (f *Fleet) canRun(n *Node, set *PodSet, flavor *Flavor) bool {
	taints := n.Spec.Taints
	if flavor.Spec.TopologyName == "" {
		// With a topology, Kueue itself checks the node's taints against the pods' template. Without one, only
		// kube-scheduler checks them, against the pods. Those have by then the toleration of toleratedByRequest.
		taints = slices.DeleteFunc(slices.Clone(taints), func(taint core.Taint) bool {
			return toleratedByRequest(set.PodSet, taint)
		})
	}
	return f.podsThatFit(n, set) >= max(1, set.PodsOnOneNode()) && tolerates(set.PodSet, flavor, taints) &&
		nodeMatches(n.Meta, set.Template.Spec.NodeSelector, set.Affinity())
}

// toleratedByRequest follows Kubernetes' admission plugin ExtendedResourceToleration: a pod that asks for an extended
// resource, such as nvidia.com/gpu, tolerates the NoSchedule taint of that name.
func toleratedByRequest(set *object.PodSet, taint core.Taint) bool {
	_, asked := set.Requests[core.ResourceName(taint.Key)]
	isExtended := strings.Contains(taint.Key, "/") && !strings.Contains(taint.Key, core.ResourceDefaultNamespacePrefix)
	return asked && taint.Effect == core.TaintEffectNoSchedule && isExtended
}
