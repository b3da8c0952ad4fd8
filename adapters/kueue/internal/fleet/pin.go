package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	core "k8s.io/api/core/v1"

	"dayahead/adapters/kueue/internal/object"
)

// Pin returns the terms that keep a Workload to some pools, and the rented flavors among them.
// It has no terms if Kueue would choose no other pool anyway.
func (f *Fleet) Pin(w *object.Workload, names []string) (*object.Pin, error) {
	fit, pin, wanted := f.Fit(w), &object.Pin{Pools: names}, map[*Pool]bool{}
	for _, name := range names {
		p := f.Pools[name]
		if p == nil {
			return nil, fmt.Errorf("there is no pool %q", name)
		}
		i := slices.IndexFunc(fit.Options, func(o Option) bool { return o.reaches(p) })
		if i < 0 {
			return nil, fmt.Errorf("it does not fit pool %s, by its selectors, its tolerations or its queue's quota", name)
		}
		if wanted[p] = true; p.Rented {
			pin.Rent = append(pin.Rent, fit.Options[i].Flavor.Name)
		}
	}
	var err error
	if pin.Terms, err = fit.terms(wanted); err != nil {
		return nil, err
	}
	if f.Queue(w).Workers != nil && pin.Terms != nil && !slices.ContainsFunc(fit.charged, func(flavor *Flavor) bool { return flavor.accepts(nil, pin.Over(nil)) }) {
		return nil, errors.New("no flavor on the MultiKueue manager has the labels of those nodes")
	}
	return pin, nil
}

func (o Option) reaches(p *Pool) bool {
	return slices.ContainsFunc(o.Nodes, func(n *Node) bool { return n.Pool == p })
}

// ownPools returns those that the Workload can get with no quota opened.
func (fit *Fit) ownPools() (pools []*Pool) {
	for _, o := range fit.Options {
		for _, n := range o.Nodes {
			if !o.Flavor.Rented && !slices.Contains(pools, n.Pool) {
				pools = append(pools, n.Pool)
			}
		}
	}
	return pools
}

func (fit *Fit) separable() bool {
	return !slices.ContainsFunc(fit.ownPools(), func(p *Pool) bool {
		_, err := fit.terms(map[*Pool]bool{p: true})
		return err != nil
	})
}

// terms has one for each wanted pool, with as few of its labels as keep out the other pools.
func (fit *Fit) terms(wanted map[*Pool]bool) (terms []core.NodeSelectorTerm, err error) {
	for _, p := range slices.SortedFunc(maps.Keys(wanted), func(a, b *Pool) int { return cmp.Compare(a.Name, b.Name) }) {
		var term []core.NodeSelectorRequirement
		strays := fit.strays(term, wanted)
		if strays == 0 {
			return nil, nil
		}
		for _, r := range fit.marks(p) {
			if longer := append(slices.Clip(term), r); strays > 0 && fit.strays(longer, wanted) < strays {
				term, strays = longer, fit.strays(longer, wanted)
			}
		}
		if strays > 0 {
			return nil, fmt.Errorf("no label by which Kueue chooses tells pool %s from the others; give it a flavor with a node label of its own", p.Name)
		}
		terms = append(terms, core.NodeSelectorTerm{MatchExpressions: term})
	}
	return terms, nil
}

// marks returns what is true of all of a pool's nodes: its flavors' labels, the lack of other flavors', and its other labels.
func (fit *Fit) marks(p *Pool) (marks []core.NodeSelectorRequirement) {
	add := func(labels map[string]string, operator core.NodeSelectorOperator) {
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			untrue := func(n *Node) bool { return (n.Labels[key] == labels[key]) != (operator == core.NodeSelectorOpIn) }
			if key != core.LabelHostname && !slices.ContainsFunc(p.Nodes, untrue) {
				marks = append(marks, core.NodeSelectorRequirement{Key: key, Operator: operator, Values: []string{labels[key]}})
			}
		}
	}
	for _, flavor := range p.Nodes[0].flavors {
		add(flavor.Spec.NodeLabels, core.NodeSelectorOpIn)
	}
	for _, o := range fit.Options {
		add(o.Flavor.Spec.NodeLabels, core.NodeSelectorOpNotIn)
	}
	add(p.Nodes[0].Labels, core.NodeSelectorOpIn)
	return marks
}

// strays counts the pools beside the wanted ones that Kueue could still choose under a term.
// The pin never reaches the pods, so without a topology it decides only the flavor.
func (fit *Fit) strays(term []core.NodeSelectorRequirement, wanted map[*Pool]bool) (count int) {
	var affinity *core.NodeSelector
	if term != nil {
		affinity = &core.NodeSelector{NodeSelectorTerms: []core.NodeSelectorTerm{{MatchExpressions: term}}}
	}
	for _, o := range fit.Options {
		if !o.Flavor.accepts(nil, affinity) {
			continue
		}
		open := map[*Pool]bool{}
		for _, n := range o.Nodes {
			if !wanted[n.Pool] && !open[n.Pool] && (!o.Flavor.Exact() || term == nil || n.meets(term)) {
				open[n.Pool] = true
			}
		}
		count += len(open)
	}
	return count
}

// meets is for requirements of one value, as marks makes them.
func (n *Node) meets(term []core.NodeSelectorRequirement) bool {
	return !slices.ContainsFunc(term, func(r core.NodeSelectorRequirement) bool {
		return (n.Labels[r.Key] == r.Values[0]) != (r.Operator == core.NodeSelectorOpIn)
	})
}
