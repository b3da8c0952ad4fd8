package fleet

import (
	"fmt"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// This file turns the pod sets' topology requests into the plan's rules for racks.

// span says that a gang's nodes come in groups of so many, each of which lies in one domain of a topology's level. With
// the level "rack" and 4 nodes, a gang of 8 nodes may lie in one rack or as 4 + 4 in two.
type span struct {
	level string
	nodes int
}

// wholeSlices returns the set's layers of slices if they leave no pods over, and else nil. The first layer's size must
// divide the set's pods, and each later size the one before it: 16 pods in slices of 8 and then 4 do, and 6 pods in
// slices of 4 do not.
func (set *PodSet) wholeSlices() []object.Slice {
	above := set.Count
	for _, slice := range set.TopologyRequest.Slices {
		if slice.Size <= 0 || above%slice.Size != 0 {
			return nil
		}
		above = slice.Size
	}
	return set.TopologyRequest.Slices
}

// addSpans adds a span for each of a group's slices that needs several nodes. nodes is how many the whole group has.
func (fit *Fit) addSpans(g *podGroup, nodes int) {
	for _, slice := range g.slices {
		if slice.Size > g.perNode {
			fit.spans = append(fit.spans, span{level: slice.Level, nodes: nodes / (g.count / slice.Size)})
		}
	}
}

// setRackRules fills in a fit's maxRacks, rackRules and wideLevel. If the plan cannot say how the Workload's slices
// must lie, it sets whyNotModelled.
func (fit *Fit) setRackRules() {
	for _, set := range fit.Sets {
		if len(set.wholeSlices()) < len(set.TopologyRequest.Slices) {
			fit.whyNotModelled = fmt.Sprintf("its topology slices do not divide the %d pods of its pod set %s", set.Count, set.Name)
		}
		if set.Template.Annotations[spreadingKey] != "" {
			fit.whyNotModelled = "it has the annotation " + spreadingKey + ", whose rules are not modelled"
		}
	}
	if fit.whyNotModelled != "" || fit.Options == nil {
		return
	}
	fit.maxRacks = fit.racksAsked()
	for _, o := range fit.Options {
		for pool, nodes := range o.nodesByPool() {
			fit.addRackRule(o.Flavor, pool, nodes)
		}
	}
}

const spreadingKey = "kueue.x-k8s.io/podset-topology-spreading"

// addRackRule adds the rule for one pool, of which the Workload may use the given nodes in a flavor.
//
// The plan knows only racks and nodes. Another level, such as a block, does no harm if all the given nodes lie in one
// of its domains. Otherwise a slice at that level sets whyNotModelled, and a pod set that requires the level sets
// wideLevel.
func (fit *Fit) addRackRule(flavor *Flavor, pool *Pool, nodes []*Node) {
	unknownToPlan := func(level string) bool {
		return level != pool.rackLabel && level != core.LabelHostname && len(flavor.nodesByDomain(level, nodes)) > 1
	}
	for _, s := range fit.spans {
		if s.level == pool.rackLabel {
			if fit.rackRules == nil {
				fit.rackRules = map[string]model.RackRule{}
			}
			fit.rackRules[pool.Name] = model.RackRule{Segment: s.nodes}
		}
		if unknownToPlan(s.level) {
			fit.whyNotModelled = "each of its topology slices must lie in one " + s.level + ", and the plan knows only racks"
		}
	}
	for _, set := range fit.Sets {
		if level := set.TopologyRequest.Required; level != "" && fit.Nodes > 1 && unknownToPlan(level) {
			fit.wideLevel = level
		}
	}
}

func (o Option) nodesByPool() map[*Pool][]*Node {
	nodes := map[*Pool][]*Node{}
	for _, n := range o.Nodes {
		nodes[n.Pool] = append(nodes[n.Pool], n)
	}
	return nodes
}

// nodesByDomain counts the nodes in each domain of a level. Two racks of one name in different blocks are two domains.
func (f *Flavor) nodesByDomain(level string, nodes []*Node) map[string]int {
	counts := map[string]int{}
	for _, n := range nodes {
		var path []string
		for _, label := range f.Levels[:slices.Index(f.Levels, level)+1] {
			path = append(path, n.Labels[label])
		}
		counts[strings.Join(path, "/")]++
	}
	return counts
}

// racksAsked returns the most racks that the Workload may span: one for each pod set, if each requires one rack or
// one node. It returns zero, for any number, if some pod set may spread.
func (fit *Fit) racksAsked() int {
	for _, set := range fit.Sets {
		level := set.TopologyRequest.Required
		if level == "" || level != fit.Options[0].Flavor.RackLabel() && level != core.LabelHostname {
			return 0
		}
	}
	return len(fit.Sets)
}

// CheckLayout returns an error unless the given nodes of an option lie as the Workload's topology request demands.
func (f *Fleet) CheckLayout(fit *Fit, o Option, ids []string) error {
	nodes := make([]*Node, len(ids))
	for i, id := range ids {
		nodes[i] = f.Nodes[id]
	}
	spans := slices.Clone(fit.spans)
	if len(fit.Sets) == 1 && fit.Sets[0].TopologyRequest.Required != "" {
		spans = append(spans, span{level: fit.Sets[0].TopologyRequest.Required, nodes: fit.Nodes})
	}
	for _, s := range spans {
		usable := 0
		for _, count := range o.Flavor.nodesByDomain(s.level, nodes) {
			usable += count - count%s.nodes
		}
		if usable < fit.Nodes {
			return fmt.Errorf("Kueue would not start it on those nodes: it needs them in groups of %d, each in one %s", s.nodes, s.level) //nolint:staticcheck // It is a name.
		}
	}
	return nil
}

// rackRulesFor returns the rules for a run that has so many nodes, which may be more than the gang's if Kueue has
// spread its pods thinly. The second result is false if those nodes do not divide into the Workload's slices.
func (fit *Fit) rackRulesFor(nodes int) (rules map[string]model.RackRule, divides bool) {
	for pool, rule := range fit.rackRules {
		sliceCount := fit.Nodes / rule.Segment
		if nodes%sliceCount != 0 {
			return nil, false
		}
		if rules == nil {
			rules = map[string]model.RackRule{}
		}
		rules[pool] = model.RackRule{Segment: nodes / sliceCount}
	}
	return rules, true
}
