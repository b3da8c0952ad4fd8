package model

import (
	"cmp"
	"slices"
	"sort"
)

// stay is the time that a run or an occupant spends on one node, from slot from up to slot until, with the resources that
// it takes there. wholeRacks is set if it wants the node's rack to itself.
type stay struct {
	from, until int
	resources   Resources
	wholeRacks  bool
	// newRunOf is the job whose new run this is. It is nil for a present run and for an occupant.
	newRunOf *Job
}

// rackID names a rack by its pool and its index in the pool's Racks.
type rackID struct {
	pool *indexedPool
	rack int
}

// nodeResource names one resource of one node.
type nodeResource struct{ node, resource string }

// change says that more of a resource is taken from a slot on, or less if taken is negative. newRunOf is as in stay.
type change struct {
	at       int
	taken    int64
	newRunOf *Job
}

// stays records what is taken of each node and who is in each rack, for the rules on resources and on whole racks.
type stays struct {
	// changes has each list in the order of the slots. In load.runs, a list begins as a copy of the one in
	// Problem.occupants, and so has the changes of both. It is absent if no run takes the resource.
	changes map[nodeResource][]change
	// inRack has the stays on the nodes of each rack. It is empty unless some job or occupant wants whole racks.
	inRack map[rackID][]stay
}

func newStays() stays { return stays{map[nodeResource][]change{}, map[rackID][]stay{}} }

// addOccupant records an occupant's stay on each of its nodes, with its time rounded outwards to whole slots.
func (p *Problem) addOccupant(o *Occupant) {
	from, until := p.slotsBetween(o.From, o.Until)
	for _, name := range o.Nodes {
		p.addStay(p.occupants, name, stay{from: from, until: until, resources: o.Resources, wholeRacks: o.WholeRacks})
	}
}

// addStay records a stay on the node of that name: in to.changes for each resource that the node counts, and in to.inRack.
func (p *Problem) addStay(to stays, name string, s stay) {
	if s.from >= s.until {
		return
	}
	sizes := p.nodes[name].pool.ResourcesOf(name)
	for resource := range s.resources {
		size, counted := sizes[resource]
		if !counted {
			continue
		}
		key, taken := nodeResource{name, resource}, s.resources.Of(resource, size)
		changes := to.changes[key]
		if changes == nil {
			changes = slices.Clone(p.occupants.changes[key])
		}
		to.changes[key] = withChange(withChange(changes, change{s.from, taken, s.newRunOf}), change{s.until, -taken, s.newRunOf})
	}
	if p.anyWholeRacks {
		rack := p.rackOf(name)
		to.inRack[rack] = append(to.inRack[rack], s)
	}
}

// withChange inserts a change into a list that is in the order of the slots.
func withChange(changes []change, c change) []change {
	return slices.Insert(changes, sort.Search(len(changes), func(i int) bool { return changes[i].at > c.at }), c)
}

func (p *Problem) rackOf(name string) rackID {
	n := p.nodes[name]
	return rackID{n.pool, n.rack}
}

// wantsWholeRacks reports whether any job or occupant keeps racks to itself.
func (s *Snapshot) wantsWholeRacks() bool {
	for i := range s.Jobs {
		for _, rule := range s.Jobs[i].RackRules {
			if rule.WholeRacks {
				return true
			}
		}
	}
	return slices.ContainsFunc(s.Occupants, func(o Occupant) bool { return o.WholeRacks })
}

// addPresentStays records a running job on its nodes, up to slot until.
func (l load) addPresentStays(job *Job, until int) {
	wholeRacks := job.RackRules[job.Running.Pool].WholeRacks
	for _, name := range job.Running.Nodes {
		l.addStay(l.runs, name, stay{until: until, resources: job.HeldOn(name), wholeRacks: wholeRacks})
	}
}

// addNewStays records a new run on its nodes.
func (l load) addNewStays(c choice) {
	s := stay{c.start, l.runEnd(c), c.job.Needs, c.job.RackRules[c.pool.Name].WholeRacks, c.job}
	for _, name := range c.nodes {
		l.addStay(l.runs, name, s)
	}
}

// shortage is a time in which a node has no room for some job, although it may have free GPUs.
type shortage struct {
	from, until int
	// resource is what the node lacks. It is empty if the cause is that one of two jobs wants the rack to itself.
	resource string
}

// shortages returns when the other jobs and the occupants leave a node no room for a job's new run. The list is in no
// order, and a shortage may be empty. The job's own new run does not count, if it is in the load.
func (l load) shortages(job *Job, name string) (found []shortage) {
	pool := l.nodes[name].pool
	if l.anyWholeRacks {
		rack, wantsWhole := l.rackOf(name), job.RackRules[pool.Name].WholeRacks
		for _, inRack := range [][]stay{l.occupants.inRack[rack], l.runs.inRack[rack]} {
			for _, s := range inRack {
				if s.newRunOf != job && (s.wholeRacks || wantsWhole) {
					found = append(found, shortage{from: s.from, until: s.until})
				}
			}
		}
	}
	if len(job.Needs) == 0 {
		return found
	}
	for resource, size := range pool.ResourcesOf(name) {
		needed := job.Needs.Of(resource, size)
		if needed == 0 {
			continue
		}
		key := nodeResource{name, resource}
		changes := l.runs.changes[key]
		if changes == nil {
			changes = l.occupants.changes[key]
		}
		// left is what the node has free before the change c. While left is less than needed, from is when the shortage began.
		left, from := size, 0
		for _, c := range changes {
			if c.newRunOf == job {
				continue
			}
			if left >= needed {
				from = c.at
			} else if left-c.taken >= needed {
				found = append(found, shortage{from, c.at, resource})
			}
			left -= c.taken
		}
		if left < needed { // Even the empty node is too small.
			found = append(found, shortage{from, l.horizon, resource})
		}
	}
	return found
}

// checkShortages checks that a new run meets no shortage on one of its nodes. It reports only the first.
func (l load) checkShortages(c choice, name string, found *faults) {
	begins := func(s shortage) int { return max(s.from, c.start) }
	met := slices.DeleteFunc(l.shortages(c.job, name), func(s shortage) bool { return begins(s) >= min(s.until, l.runEnd(c), l.horizon) })
	if len(met) == 0 {
		return
	}
	first := slices.MinFunc(met, func(a, b shortage) int { return cmp.Or(begins(a)-begins(b), cmp.Compare(a.resource, b.resource)) })
	at := l.formatSlot(begins(first))
	if first.resource == "" {
		found.add("job "+c.job.ID, "shares the rack of node %s at %s, but one of the jobs wants it whole", name, at)
	} else {
		found.add("job "+c.job.ID, "node %s is short of %s at %s", name, ResourceWord(first.resource), at)
	}
}
