package object

import (
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// Affinity returns the pod set's required node affinity, or nil.
func (s *PodSet) Affinity() *core.NodeSelector {
	if a := s.Template.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// AddTo returns a node affinity that asks for both the pin and a pod set's own affinity, which may be nil. The terms
// of an affinity are alternatives, so each own term is joined with each of the pin's: (A or B) with the pin (X or Y)
// gives AX or AY or BX or BY.
func (p *Pin) AddTo(own *core.NodeSelector) *core.NodeSelector {
	if p == nil {
		return own
	}
	ownTerms, pinTerms := []core.NodeSelectorTerm{{}}, []core.NodeSelectorTerm{{}}
	if own != nil && len(own.NodeSelectorTerms) > 0 {
		ownTerms = own.NodeSelectorTerms
	}
	if len(p.Terms) > 0 {
		pinTerms = p.Terms
	}
	joined := new(core.NodeSelector)
	for _, a := range ownTerms {
		for _, b := range pinTerms {
			term := core.NodeSelectorTerm{
				MatchExpressions: slices.Concat(a.MatchExpressions, b.MatchExpressions), MatchFields: a.MatchFields,
			}
			// During a hand-over, a pin may also keep the job to some racks.
			if p.Racks != nil {
				term.MatchExpressions = append(term.MatchExpressions, *p.Racks)
			}
			if len(term.MatchExpressions)+len(term.MatchFields) == 0 {
				return own // An empty term would match no node.
			}
			joined.NodeSelectorTerms = append(joined.NodeSelectorTerms, term)
		}
	}
	return joined
}

// PinOverridden reports whether a person has changed the node affinity of any pod set that Dayahead pinned. The record
// of a pin keeps, under Was, the owner's affinity of each such pod set.
func (w *Workload) PinOverridden() bool {
	pin := w.Record.Pin
	return pin != nil && slices.ContainsFunc(w.Spec.PodSets, func(set PodSet) bool {
		was, pinned := pin.Was[set.Name]
		return pinned && !equality.Semantic.DeepEqual(set.Affinity(), pin.AddTo(was))
	})
}

// OwnAffinity returns a pod set's affinity without Dayahead's pin.
func (w *Workload) OwnAffinity(set *PodSet) *core.NodeSelector {
	if pin := w.Record.Pin; pin != nil {
		if was, pinned := pin.Was[set.Name]; pinned && equality.Semantic.DeepEqual(set.Affinity(), pin.AddTo(was)) {
			return was
		}
	}
	return set.Affinity()
}

// Placement returns the Workload's pin if that keeps it to some pools and is in force, and else nil.
func (w *Workload) Placement() *Pin {
	if pin := w.Record.Pin; pin != nil && pin.Pools != nil && !pin.Withdrawn && !w.PinOverridden() {
		return pin
	}
	return nil
}

// HasStalePin reports whether the Workload has a pin that should be taken off now. That is so if the pin was withdrawn
// while the job ran, or if a person has changed one pod set and others are still pinned. It is false while the Workload
// has quota, since its pod sets cannot be changed then.
func (w *Workload) HasStalePin() bool {
	if w.Record.Pin == nil || w.Is(QuotaReserved) {
		return false
	}
	return w.Record.Pin.Withdrawn || w.PinOverridden() && slices.ContainsFunc(w.Spec.PodSets, func(set PodSet) bool {
		return !equality.Semantic.DeepEqual(set.Affinity(), w.OwnAffinity(&set))
	})
}
