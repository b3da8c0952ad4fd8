package model

import "slices"

// stay is the time that a run or an occupant spends on one node, from slot from up to slot until.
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

// stays records who is on each node and in each rack, for the rules on resources and on whole racks.
type stays struct {
	onNode map[string][]stay
	inRack map[rackID][]stay
}

func newStays() stays { return stays{map[string][]stay{}, map[rackID][]stay{}} }

// addOccupant gives an occupant to each of its nodes, rounded outwards to whole slots.
func (p *Problem) addOccupant(o *Occupant) {
	from, until := p.slotsBetween(o.From, o.Until)
	for _, name := range o.Nodes {
		p.addStay(p.occupants, name, stay{from: from, until: until, resources: o.Resources, wholeRacks: o.WholeRacks})
	}
}

// addStay records a stay on a node, wherever a rule may ask for it.
func (p *Problem) addStay(to stays, name string, s stay) {
	if s.from >= s.until {
		return
	}
	if len(s.resources) > 0 {
		to.onNode[name] = append(to.onNode[name], s)
	}
	if p.anyWholeRacks {
		rack := p.rackOf(name)
		to.inRack[rack] = append(to.inRack[rack], s)
	}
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
// order. The job's own new run does not count, if it is in the load.
func (l load) shortages(job *Job, name string) (found []shortage) {
	pool := l.nodes[name].pool
	if l.anyWholeRacks {
		rack := l.rackOf(name)
		for _, s := range slices.Concat(l.occupants.inRack[rack], l.runs.inRack[rack]) {
			if s.newRunOf != job && (s.wholeRacks || job.RackRules[pool.Name].WholeRacks) {
				found = append(found, shortage{from: s.from, until: s.until})
			}
		}
	}
	if len(job.Needs) == 0 {
		return found
	}
	others := slices.Concat(l.occupants.onNode[name], l.runs.onNode[name])
	others = slices.DeleteFunc(others, func(s stay) bool { return s.newRunOf == job })
	// What is taken of the node stays the same between two neighbouring changes.
	changes := []int{0, l.horizon}
	for _, s := range others {
		changes = append(changes, min(s.from, l.horizon), min(s.until, l.horizon))
	}
	slices.Sort(changes)
	changes = slices.Compact(changes)
	var taken []Resources
	for i, from := range changes[:len(changes)-1] {
		taken = taken[:0]
		for _, s := range others {
			if s.from <= from && from < s.until {
				taken = append(taken, s.resources)
			}
		}
		if resource := pool.ResourcesOf(name).Lacks(job.Needs, taken...); resource != "" {
			found = append(found, shortage{from, changes[i+1], resource})
		}
	}
	return found
}

// checkShortages checks that a new run meets no shortage on one of its nodes.
func (l load) checkShortages(c choice, name string, found *faults) {
	end := min(l.runEnd(c), l.horizon)
	for _, s := range l.shortages(c.job, name) {
		at := max(s.from, c.start)
		switch {
		case at >= min(s.until, end):
			continue
		case s.resource == "":
			found.add("job "+c.job.ID, "shares the rack of node %s at %s, but one of the jobs wants it whole", name, l.formatSlot(at))
		default:
			found.add("job "+c.job.ID, "node %s is short of %s at %s", name, ResourceWord(s.resource), l.formatSlot(at))
		}
		return
	}
}
