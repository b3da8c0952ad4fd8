package translate

import (
	"cmp"
	"maps"
	"slices"

	"dayahead/model"
)

// rackFit is how the topology lets a gang lie in each pool that it fits.
type rackFit struct {
	// rules are by the pool's name.
	rules map[string]model.RackRule
	// whyNot says why the topology keeps the gang out of a pool. It is empty if it keeps it out of none.
	whyNot string
}

// fitRacks adds to f.racks how the gang may lie on members, which are the nodes of one pool that fit the job. It
// returns those of them that the topology lets the gang have. oneRack says that its constraint keeps it in one rack.
func (t *translator) fitRacks(f *fit, key fitKey, members []*modelNode, oneRack bool) []*modelNode {
	asked := key.locality.Switches
	if size := t.Topology.BlockSize; size > 0 {
		asked = divideUp(f.nodes, min(size, cmp.Or(key.locality.Segment, size)))
	}
	var rule model.RackRule
	if asked > 0 {
		rule.MaxRacks = max(asked, fewestRacks(members, f.nodes))
	}
	if oneRack {
		rule.MaxRacks = 1
	}
	if f.racks.rules == nil {
		f.racks.rules = map[string]model.RackRule{}
	}
	f.racks.rules[members[0].pool.name] = rule
	return members
}

// fewestRacks returns how many racks it takes to hold a gang of so many of the members.
func fewestRacks(members []*modelNode, nodes int) (racks int) {
	for _, rack := range byRack(members) {
		if nodes > 0 {
			racks++
			nodes -= len(rack)
		}
	}
	return racks
}

// setRules gives a job its limit on racks if that is the same in all its pools, and its other rules by pool.
func (r rackFit) setRules(o *model.Observed) {
	rules := slices.Collect(maps.Values(r.rules))
	if len(rules) > 0 && !slices.ContainsFunc(rules, func(rule model.RackRule) bool { return rule.MaxRacks != rules[0].MaxRacks }) {
		o.MaxRacks = rules[0].MaxRacks
	}
	for pool, rule := range r.rules {
		if o.MaxRacks > 0 {
			rule.MaxRacks = 0
		}
		setRackRule(o, pool, rule)
	}
}

// setRackRule sets a job's rule for a pool, unless the rule allows anything.
func setRackRule(o *model.Observed, pool string, rule model.RackRule) {
	if rule == (model.RackRule{}) {
		return
	}
	if o.RackRules == nil {
		o.RackRules = map[string]model.RackRule{}
	}
	o.RackRules[pool] = rule
}
