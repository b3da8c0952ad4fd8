package fleet

import (
	"fmt"
	"maps"
	"slices"

	core "k8s.io/api/core/v1"
)

// This file keeps a placeholder in its flavor where Kueue assigns no nodes. Kueue tests a Workload's node selector only
// against the labels that a flavor has. So a placeholder that selects "gpu: h100" could be admitted in a flavor whose only
// label is "pool: a", and would keep the wrong quota.

// OnlyFlavor returns a node affinity that rules out the queue's other flavors, for a Workload whose node selector has the
// labels of this one. It is nil if the selector alone does that.
func (q *Queue) OnlyFlavor(flavor *Flavor) *core.Affinity {
	var term core.NodeSelectorTerm
	for _, other := range q.flavors {
		for _, key := range slices.Sorted(maps.Keys(other.Spec.NodeLabels)) {
			if _, isSelected := flavor.Spec.NodeLabels[key]; !isSelected {
				term.MatchExpressions = append(term.MatchExpressions, core.NodeSelectorRequirement{
					Key: key, Operator: core.NodeSelectorOpNotIn, Values: []string{other.Spec.NodeLabels[key]},
				})
			}
		}
	}
	if term.MatchExpressions == nil {
		return nil
	}
	return requiredAffinity(&core.NodeSelector{NodeSelectorTerms: []core.NodeSelectorTerm{term}})
}

// confusesFlavors is the obstacle of a queue in which a placeholder for one flavor could be admitted in another, whatever
// its selector and affinity. That is so if the other has no label of its own.
func (q *Queue) confusesFlavors() obstacle {
	// These are the flavors in which a placeholder keeps only quota.
	flavors := slices.DeleteFunc(slices.Clone(q.flavors), func(flavor *Flavor) bool {
		return flavor.Rented || flavor.AssignsNodes() || q.maxUsage(flavor) == 0
	})
	for _, flavor := range flavors {
		for _, other := range flavors {
			if other != flavor && flavor.hasAllLabelsOf(other) {
				return obstacle{
					why:    fmt.Sprintf("a placeholder for flavor %s could be admitted in flavor %s", flavor.Name, other.Name),
					remedy: "give each flavor a node label of its own",
				}
			}
		}
	}
	return obstacle{}
}

func (f *Flavor) hasAllLabelsOf(other *Flavor) bool {
	for key, value := range other.Spec.NodeLabels {
		if f.Spec.NodeLabels[key] != value {
			return false
		}
	}
	return true
}
