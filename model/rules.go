package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// checkPause returns why a job may not be paused in a slot, or nil if it may.
func (p *Problem) checkPause(job *Job, pause int) error {
	switch {
	case job.Running == nil:
		return errors.New("is paused, but does not run")
	case job.Preempted != nil:
		return errors.New("is paused, but the scheduler preempts it")
	case !job.Checkpoint:
		return errors.New("is paused, but cannot checkpoint")
	case pause < p.firstPause(job):
		return fmt.Errorf("is paused at %s, while it is protected", p.formatSlot(pause))
	// The pause window is how far ahead a pause may be planned. A booked pause may lie beyond it, but not beyond the
	// horizon.
	case pause > p.pauseWindowSlots && job.Booked == nil || pause >= p.horizon:
		return fmt.Errorf("is paused at %s, past the pause window", p.formatSlot(pause))
	case pause >= p.vacatesAt(job, none):
		return fmt.Errorf("is paused at %s, after it has ended", p.formatSlot(pause))
	}
	return nil
}

// firstPause returns the first slot in which a running job is no longer protected.
func (p *Problem) firstPause(job *Job) int {
	return max(0, p.ceilSlots(p.hoursFromNow(job.ProtectedUntil())))
}

// checkRun checks a new run against the rules that involve no other job.
func (p *Problem) checkRun(c choice, found *faults) {
	if c.start == none {
		return
	}
	where := "job " + c.job.ID
	if why := p.objection(c.job, c.pool); why != "" {
		found.add(where, "may not run in pool %s: %s", c.pool.Name, why)
	}
	if first := p.earliestStart(c); c.start < first {
		found.add(where, "starts at %s, but cannot before %s", p.formatSlot(c.start), p.formatSlot(first))
	}
	nodes, racks := map[string]bool{}, map[int]int{}
	for _, name := range c.nodes {
		nodes[name] = true
		racks[p.nodes[name].rack]++
		switch {
		case p.keptOffByHeadroom(c.job, name):
			found.add(where, "node %s is kept for jobs with a time limit of at most %s", name, p.snapshot.Headroom.Limit)
		case p.excludes(c.job, name):
			found.add(where, "node %s is in the set %s, which it excludes", name, c.job.Excluded)
		case !p.MayUse(c.job, name):
			found.add(where, "node %s is not in its node set %s", name, c.job.NodeSet)
		}
		if why := p.blockObjection(c, p.nodes[name]); why != "" {
			found.add(where, "on node %s, %s", name, why)
		}
	}
	if len(nodes) != c.job.Nodes || len(c.nodes) != c.job.Nodes {
		found.add(where, "needs %d distinct nodes, but is given %v", c.job.Nodes, c.nodes)
	}
	if most := c.pool.maxRacks(c.job); len(racks) > most {
		found.add(where, "spans %d racks; at most %d are allowed", len(racks), most)
	}
	rule := c.job.RackRules[c.pool.Name]
	for _, rack := range slices.Sorted(maps.Keys(racks)) {
		if rule.Usable(racks[rack]) < racks[rack] {
			found.add(where, "has %d nodes in rack %s, which are not whole segments of %d", racks[rack], c.pool.Racks[rack].Name, rule.Segment)
		}
	}
}

// blockObjection says why a node's blocks forbid a new run there, or returns "". It covers two cases that the check of
// capacity misses. The run reaches a block that kills the jobs on its nodes, even past the horizon. Or the run is
// forecast to end before a block of the whole node, but its time limit reaches the block.
func (p *Problem) blockObjection(c choice, n *node) string {
	for _, b := range n.blocks {
		switch {
		case b.until <= c.start: // The block is over before the run starts.
		case b.Kills && b.from < p.runEnd(c):
			return "it runs into a block that kills"
		// A block whose GPUs is 0 takes the whole node.
		case b.GPUs == 0 && c.job.Limit > 0 && b.from < c.start+p.ceilSlots(c.job.Limit.Hours()):
			return "its time limit reaches a block"
		}
	}
	return ""
}
