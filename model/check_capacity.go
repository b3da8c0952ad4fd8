package model

import "cmp"

// load counts what is in use in each slot up to the horizon. A blocked node counts as full.
type load struct {
	*Problem
	// used is the GPUs in use, by node and slot. A node gets its row when usedOn is first asked for it.
	used map[string][]int32
	// capUses is what is taken of each cap, by the cap's name and slot.
	capUses map[string][]capUse
	// runs are the present and the new runs, for the rules on resources and whole racks.
	runs stays
}

// newLoad returns a load that has only the blocks.
func (p *Problem) newLoad() load {
	l := load{p, map[string][]int32{}, map[string][]capUse{}, newStays()}
	for _, b := range p.capBlocks {
		gpus := 0
		for _, name := range b.Nodes {
			// A block whose GPUs is 0 takes whole nodes.
			gpus += cmp.Or(b.GPUs, p.nodes[name].pool.GPUsPerNode)
		}
		l.useCaps(b.Caps, b.from, b.until, capUse{gpus: gpus, jobs: 1})
	}
	return l
}

// usedOn returns the GPUs in use on a node, by slot. A new row starts out with the node's blocks.
func (l load) usedOn(name string) []int32 {
	row, ok := l.used[name]
	if ok {
		return row
	}
	row = make([]int32, l.horizon)
	n := l.nodes[name]
	for _, b := range n.blocks {
		gpus := b.GPUs
		if gpus == 0 {
			gpus = n.pool.GPUsPerNode
		}
		for t := b.from; t < min(b.until, l.horizon); t++ {
			row[t] += int32(gpus)
		}
	}
	l.used[name] = row
	return row
}

// add counts so many GPUs as used on each of the nodes, from slot from up to slot until.
func (l load) add(nodes []string, from, until, gpus int) {
	for _, name := range nodes {
		row := l.usedOn(name)[:min(until, l.horizon)]
		for t := from; t < len(row); t++ {
			row[t] += int32(gpus)
		}
	}
}

// addPresentRun adds a running job on its present nodes and in its caps, until it vacates the nodes. pause is the slot
// of its pause, or none if it runs to its end.
func (l load) addPresentRun(job *Job, pause int) {
	l.add(job.Running.Nodes, 0, l.vacatesAt(job, pause), job.TakesIn(job.Running.Pool))
	l.addToCaps(job, 0, l.vacatesAt(job, pause), 1)
	l.addPresentStays(job, l.vacatesAt(job, pause))
}

// addRunning adds every running job as if it ran on. A settled job is added up to its pause.
func (l load) addRunning() {
	for i := range l.snapshot.Jobs {
		if job := &l.snapshot.Jobs[i]; job.Running != nil {
			pause := none
			if c, ok := l.settledChoices[job.ID]; ok {
				pause = c.pause
			}
			l.addPresentRun(job, pause)
		}
	}
}

// addRun adds a new run. It skips a booked run, which is among the blocks and the occupants.
func (l load) addRun(c choice) {
	if c.start != none && c.job.Booked == nil {
		l.addNewStays(c)
	}
	l.countGPUs(c, 1)
}

// countGPUs counts a new run's GPUs on its nodes and in its caps if sign is 1, and takes them away if sign is -1.
func (l load) countGPUs(c choice, sign int) {
	if c.start != none && c.job.Booked == nil {
		l.add(c.nodes, c.start, l.runEnd(c), sign*c.job.TakesIn(c.pool.Name))
		l.addToCaps(c.job, c.start, l.runEnd(c), sign)
	}
}

// checkCapacity checks that no node is overfull and no cap exceeded during a new run. It looks at no other time or
// node: what already runs is a fact, even on a blocked or overfull node, or over a cap.
func (p *Problem) checkCapacity(choices []choice, found *faults) {
	l := p.newLoad()
	for _, c := range choices {
		l.addRun(c)
	}
	for _, c := range choices {
		if c.job.Running == nil {
			continue
		}
		until := l.vacatesAt(c.job, c.pause)
		l.addToCaps(c.job, 0, until, 1)
		l.addPresentStays(c.job, until)
		for i, name := range c.job.Running.Nodes {
			// Only the nodes of new runs have a row so far, and only those are checked.
			if l.used[name] != nil {
				l.add(c.job.Running.Nodes[i:i+1], 0, until, c.job.TakesIn(c.job.Running.Pool))
			}
		}
	}
	for _, c := range choices {
		if c.start == none || c.job.Booked != nil {
			continue
		}
		// The run is in the load already, so nothing is added for it.
		if name, _ := exceededCap(l.capsOf(c.job), c.start, l.runEnd(c), capUse{}); name != "" {
			found.add("job "+c.job.ID, "runs while the cap %q is exceeded", name)
		}
		l.checkNodes(c, found)
	}
}

// checkNodes checks that none of a new run's nodes is overfull during the run, which must already be in the load.
func (l load) checkNodes(c choice, found *faults) {
	for _, name := range c.nodes {
		l.checkShortages(c, name, found)
		row := l.usedOn(name)
		for t, end := c.start, min(l.runEnd(c), l.horizon); t < end; t++ {
			if int(row[t]) > c.pool.GPUsPerNode {
				found.add("job "+c.job.ID, "node %s is full or blocked at %s", name, l.formatSlot(t))
				break
			}
		}
	}
}
