package model

import (
	"maps"
	"slices"
	"time"
)

// poolResources checks what a pool's nodes have. The pool's nodes must be in v.poolOf.
func (v *validator) poolResources(where string, pool *Pool) {
	v.resources(where, "resources", pool.Resources, 0)
	for _, node := range slices.Sorted(maps.Keys(pool.NodeResources)) {
		if v.poolOf[node] != pool.Name {
			v.add(where, "node_resources: node %q is not in the pool", node)
		}
		v.resources(where, "node_resources."+node, pool.NodeResources[node], 0)
	}
}

// jobResources checks what a job needs and holds, and its rack rules.
func (v *validator) jobResources(where string, job *Job) {
	v.resources(where, "needs", job.Needs, AllOfIt)
	if run := job.Running; run != nil && len(run.Resources) > 0 {
		for _, node := range slices.Sorted(maps.Keys(run.Resources)) {
			if !slices.Contains(run.Nodes, node) {
				v.add(where, "running.resources: node %q is not among running.nodes", node)
			}
			v.resources(where, "running.resources."+node, run.Resources[node], AllOfIt)
		}
	}
	if len(job.RackRules) == 0 {
		return
	}
	for _, pool := range slices.Sorted(maps.Keys(job.RackRules)) {
		rule := job.RackRules[pool]
		v.knownPool(where, "rack_rules", pool)
		v.checkRange(where, "rack_rules."+pool+".max_racks", rule.MaxRacks, 0, maxGangNodes)
		if rule.Segment < 0 || rule.Segment > 0 && job.Nodes%rule.Segment != 0 {
			v.add(where, "rack_rules.%s.segment is %d; it must divide the job's %d nodes", pool, rule.Segment, job.Nodes)
		}
	}
}

func (v *validator) occupant(where string, o *Occupant) {
	v.knownNodes(where, o.Nodes)
	v.checkPeriod(where, o.From, o.Until)
	v.resources(where, "resources", o.Resources, AllOfIt)
}

// checkPeriod checks the times of a block or an occupant.
func (v *validator) checkPeriod(where string, from, until time.Time) {
	v.checkWholeSeconds(where, "from", from)
	v.checkWholeSeconds(where, "until", until)
	if until.Before(from) {
		v.add(where, "until %s is before from %s", until.Format(time.RFC3339), from.Format(time.RFC3339))
	}
}

// resources checks that each resource has a name, and an amount of at least least.
func (v *validator) resources(where, field string, r Resources, least int64) {
	if len(r) == 0 {
		return
	}
	if len(r) > maxResources {
		v.add(where, "%s has %d entries; at most %d are allowed", field, len(r), maxResources)
	}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if name == "" {
			v.add(where, "%s: a resource has an empty name", field)
		}
		if r[name] < least || r[name] > maxResourceAmount {
			v.add(where, "%s.%s is %d; it must be from %d to %d", field, name, r[name], least, int64(maxResourceAmount))
		}
	}
}
