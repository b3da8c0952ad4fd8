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

// Pin returns the pin that keeps a Workload to the named pools: the terms of a node affinity, and the rented flavors
// among the pools. The pin has no terms if Kueue would choose no other pool anyway.
func (f *Fleet) Pin(w *object.Workload, poolNames []string) (*object.Pin, error) {
	fit := f.Fit(w)
	pin := &object.Pin{Pools: poolNames}
	wanted := map[*Pool]bool{}
	for _, name := range poolNames {
		p := f.Pools[name]
		if p == nil {
			return nil, fmt.Errorf("there is no pool %q", name)
		}
		i := slices.IndexFunc(fit.Options, func(o Option) bool { return o.reachesPool(p) })
		if i < 0 {
			return nil, fmt.Errorf("it does not fit pool %s, by its selectors, its tolerations or its queue's quota", name)
		}
		wanted[p] = true
		if p.Rented {
			pin.Rent = append(pin.Rent, fit.Options[i].Flavor.Name)
		}
	}
	var err error
	if pin.Terms, err = fit.pinTerms(wanted); err != nil {
		return nil, err
	}
	// Under MultiKueue the manager must still find a flavor of its own for the pinned Workload. The two nils leave out
	// the owner's node selector and affinity, so that only the pin is tested.
	acceptsPin := func(flavor *Flavor) bool { return flavor.accepts(nil, pin.AddTo(nil)) }
	if f.Queue(w).Workers != nil && pin.Terms != nil && !slices.ContainsFunc(fit.quotaFlavors, acceptsPin) {
		return nil, errors.New("no flavor on the MultiKueue manager has the labels of those nodes")
	}
	return pin, nil
}

// reachesPool reports whether an option, which is a flavor with its nodes that suit a Workload, has a node of a pool.
func (o Option) reachesPool(p *Pool) bool {
	return slices.ContainsFunc(o.Nodes, func(n *Node) bool { return n.Pool == p })
}

// ownPools returns the pools that the Workload can get without renting.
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

// canPinEachPool reports whether labels tell each of the Workload's own pools from its other pools.
func (fit *Fit) canPinEachPool() bool {
	return !slices.ContainsFunc(fit.ownPools(), func(p *Pool) bool {
		_, err := fit.pinTerms(map[*Pool]bool{p: true})
		return err != nil
	})
}

// pinTerms returns one term of a node affinity for each wanted pool. It builds a term greedily: a requirement that
// the pool's nodes meet is added only if it keeps out a further unwanted pool. It returns no terms if there is no
// pool to keep out.
func (fit *Fit) pinTerms(wanted map[*Pool]bool) (terms []core.NodeSelectorTerm, err error) {
	for _, p := range slices.SortedFunc(maps.Keys(wanted), func(a, b *Pool) int { return cmp.Compare(a.Name, b.Name) }) {
		var term []core.NodeSelectorRequirement
		unwanted := fit.unwantedPools(term, wanted)
		if unwanted == 0 {
			return nil, nil
		}
		for _, r := range fit.poolRequirements(p) {
			longer := append(slices.Clip(term), r)
			if unwanted > 0 && fit.unwantedPools(longer, wanted) < unwanted {
				term, unwanted = longer, fit.unwantedPools(longer, wanted)
			}
		}
		if unwanted > 0 {
			return nil, fmt.Errorf("no label by which Kueue chooses tells pool %s from the others; give it a flavor with a node label of its own", p.Name)
		}
		terms = append(terms, core.NodeSelectorTerm{MatchExpressions: term})
	}
	return terms, nil
}

// poolRequirements returns requirements that all of a pool's nodes meet, in order of preference: having the labels of
// the pool's flavors, lacking those of the Workload's other flavors, and having any other label but the hostname.
func (fit *Fit) poolRequirements(p *Pool) (requirements []core.NodeSelectorRequirement) {
	add := func(labels map[string]string, operator core.NodeSelectorOperator) {
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			// A node violates In if it lacks the label's value, and NotIn if it has that value.
			violates := func(n *Node) bool { return (n.Labels[key] == labels[key]) != (operator == core.NodeSelectorOpIn) }
			if key != core.LabelHostname && !slices.ContainsFunc(p.Nodes, violates) {
				requirements = append(requirements,
					core.NodeSelectorRequirement{Key: key, Operator: operator, Values: []string{labels[key]}})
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
	return requirements
}

// unwantedPools counts, over all options, the pools that are not wanted and that Kueue could still choose under a
// term. A pin is on the Workload and never reaches the pods. So where Kueue assigns no nodes, a pin decides only the
// flavor.
func (fit *Fit) unwantedPools(term []core.NodeSelectorRequirement, wanted map[*Pool]bool) (count int) {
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
			// Where Kueue assigns nodes, a pool stays open only if one of its nodes meets the term.
			if !wanted[n.Pool] && !open[n.Pool] && (!o.Flavor.AssignsNodes() || term == nil || n.meets(term)) {
				open[n.Pool] = true
			}
		}
		count += len(open)
	}
	return count
}

// meets reports whether the node meets a term. Each requirement must be In or NotIn with one value, as
// poolRequirements makes them.
func (n *Node) meets(term []core.NodeSelectorRequirement) bool {
	return !slices.ContainsFunc(term, func(r core.NodeSelectorRequirement) bool {
		return (n.Labels[r.Key] == r.Values[0]) != (r.Operator == core.NodeSelectorOpIn)
	})
}
