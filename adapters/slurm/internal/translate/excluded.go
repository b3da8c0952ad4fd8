package translate

import (
	"slices"

	"dayahead/internal/excerpt"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// fitWithFewExcluded returns the fit of a job whose --exclude takes only a few of many nodes, and changes nothing else
// about the fit. Such a job shares the node set of the jobs that exclude nothing, and its excluded nodes are a set of their
// own. So the state grows with the jobs plus the nodes, and not with their product.
//
// ok is false for any other job, whose node set must then list exactly the nodes that it may have.
func (t *translator) fitWithFewExcluded(key fitKey) (f fit, ok bool) {
	list := key.excluded
	hosts, err := hostlist.Expand(list)
	if err != nil || len(hosts) == 0 || t.exclusions*len(t.hosts) >= maxExclusionNodes {
		return fit{}, false
	}
	key.excluded = ""
	f = t.fitOf(key)
	for _, name := range hosts {
		if h := t.hostByName[name]; h != nil {
			f.excluded = append(f.excluded, nodeNames(h.modelNodes)...)
		}
	}
	slices.Sort(f.excluded)
	f.excluded = slices.Compact(f.excluded)
	f.excludedName = excerpt.Of(list)
	left := len(f.usable) - len(f.excluded)
	if f.leftAlone != "" || left <= max(shortNodeSet, len(f.excluded)) {
		return fit{}, false
	}
	for _, layout := range f.racks.layouts {
		hasRules := layout.areas != nil || layout.rule != model.RackRule{}
		if hasRules || len(layout.nodes)-len(f.excluded) < f.nodes {
			return fit{}, false
		}
	}
	t.exclusions++
	return f, true
}

// excludes reports whether a node is among the fit's excluded ones.
func (f fit) excludes(node *modelNode) bool {
	_, found := slices.BinarySearch(f.excluded, node.name)
	return found
}

// setNodeSets gives a job the sets of nodes that it may and may not have.
func (t *translator) setNodeSets(o *model.Observed, f fit) {
	o.NodeSet = t.nodeSet(f)
	o.Excluded = t.nodeSet(fit{allowed: f.excluded, setName: f.excludedName})
}
