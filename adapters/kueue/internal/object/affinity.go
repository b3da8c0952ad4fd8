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

// Over returns an affinity that asks for both the pin and a pod set's own. Terms are alternatives,
// so each of the one is joined with each of the other.
func (p *Pin) Over(own *core.NodeSelector) *core.NodeSelector {
	if p == nil {
		return own
	}
	theirs, ours := []core.NodeSelectorTerm{{}}, []core.NodeSelectorTerm{{}}
	if own != nil && len(own.NodeSelectorTerms) > 0 {
		theirs = own.NodeSelectorTerms
	}
	if len(p.Terms) > 0 {
		ours = p.Terms
	}
	joined := new(core.NodeSelector)
	for _, a := range theirs {
		for _, b := range ours {
			term := core.NodeSelectorTerm{MatchExpressions: slices.Concat(a.MatchExpressions, b.MatchExpressions), MatchFields: a.MatchFields}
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

// PinOverridden reports whether an affinity is no longer the one that Dayahead set.
func (w *Workload) PinOverridden() bool {
	pin := w.Record.Pin
	return pin != nil && slices.ContainsFunc(w.Spec.PodSets, func(set PodSet) bool {
		was, pinned := pin.Was[set.Name]
		return pinned && !equality.Semantic.DeepEqual(set.Affinity(), pin.Over(was))
	})
}

// OwnAffinity returns a pod set's affinity without Dayahead's pin.
func (w *Workload) OwnAffinity(set *PodSet) *core.NodeSelector {
	if pin := w.Record.Pin; pin != nil {
		if was, pinned := pin.Was[set.Name]; pinned && equality.Semantic.DeepEqual(set.Affinity(), pin.Over(was)) {
			return was
		}
	}
	return set.Affinity()
}

// Placement returns the pin of a placement that is in force, or nil.
func (w *Workload) Placement() *Pin {
	if pin := w.Record.Pin; pin != nil && pin.Pools != nil && !pin.Withdrawn && !w.PinOverridden() {
		return pin
	}
	return nil
}

// PinLingers reports whether a pin can be taken off now that was withdrawn, or that a person has changed in only some pod sets.
func (w *Workload) PinLingers() bool {
	if w.Record.Pin == nil || w.Is(QuotaReserved) {
		return false
	}
	return w.Record.Pin.Withdrawn || w.PinOverridden() && slices.ContainsFunc(w.Spec.PodSets, func(set PodSet) bool {
		return !equality.Semantic.DeepEqual(set.Affinity(), w.OwnAffinity(&set))
	})
}
