package fairshare

import (
	"cmp"
	"slices"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// nodeOption is a node that a waiting job could use, with the jobs to pause there.
type nodeOption struct {
	node    *sim.Node
	victims []*job
	// cost orders the options, the lowest first. For pauses it is the victims' GPUs times their weights. For a booking it
	// is the time at which the node can be empty.
	cost float64
}

// pauseFor pauses the jobs of least weight that are in j's way in its preferred pool, Allowed[0]. It pauses them only
// if j then fits.
func (f *Dispatcher) pauseFor(j *job) {
	var options []nodeOption
	for _, n := range j.Allowed[0].Nodes {
		if option, ok := f.victimsOnNode(j, n); ok {
			options = append(options, option)
		}
	}
	for _, option := range cheapestNodes(j, options) {
		for _, victim := range option.victims {
			f.desk.Pause(victim.Ticket)
		}
		j.victimsStopAt = f.now + f.checkpointSeconds
	}
}

// victimsOnNode picks a node's running jobs, the least weight first, until j would fit. It pauses nothing, and returns
// false if j cannot be made to fit, or would run into the large gang's booking.
func (f *Dispatcher) victimsOnNode(j *job, n *sim.Node) (nodeOption, bool) {
	option := nodeOption{node: n}
	if f.now+f.checkpointSeconds+j.length > f.gangBooking.Start && slices.Contains(f.gangBooking.Nodes, n) {
		return option, false
	}
	// free is the node's free GPUs once the checkpoints are written. usable is false if j may not use the node then, as
	// when it is down.
	free, usable := f.desk.Room(j.Ticket, n, f.now+f.checkpointSeconds)
	var candidates []*job
	for _, t := range n.Holders {
		victim := f.jobs[t]
		yields := minWeightRatio*victim.weight < f.priority(j) && !f.isLarge(victim) && (!j.short || victim.Nodes == 1)
		pausable := t.Phase == model.PhaseRunning && t.Checkpoint && victim.protectedUntil <= f.now
		// Expected is when the job would release its GPUs anyway. If that is within a checkpoint's time, a pause gains
		// nothing.
		if pausable && yields && f.desk.Expected(t) > f.now+f.checkpointSeconds {
			candidates = append(candidates, victim)
		}
	}
	slices.SortStableFunc(candidates, func(a, b *job) int { return cmp.Compare(a.weight, b.weight) })
	for _, victim := range candidates {
		if free < j.GPUsPerNode {
			// A victim is paused on all its nodes, so one with more nodes than j needs costs more for each.
			option.cost += victim.weight * float64(victim.GPUsPerNode) * max(1, float64(victim.Nodes)/float64(j.Nodes))
			option.victims = append(option.victims, victim)
			free += victim.GPUsPerNode
		}
	}
	return option, usable && free >= j.GPUsPerNode
}

// cheapestNodes returns as many options as j needs nodes, or nil if there are too few. For a job with a limit on
// racks, it looks only at the racks that have the most options.
func cheapestNodes(j *job, options []nodeOption) []nodeOption {
	slices.SortStableFunc(options, func(a, b nodeOption) int { return cmp.Compare(a.cost, b.cost) })
	if j.MaxRacks > 0 {
		counts := map[int]int{}
		var racks []int
		for _, option := range options {
			counts[option.node.Rack]++
			if counts[option.node.Rack] == 1 {
				racks = append(racks, option.node.Rack)
			}
		}
		// Racks with enough options for the whole job tie, and so stay in the order of their cheapest node.
		slices.SortStableFunc(racks, func(a, b int) int { return min(counts[b], j.Nodes) - min(counts[a], j.Nodes) })
		racks = racks[:min(len(racks), j.MaxRacks)]
		options = slices.DeleteFunc(options, func(option nodeOption) bool { return !slices.Contains(racks, option.node.Rack) })
	}
	if len(options) < j.Nodes {
		return nil
	}
	return options[:j.Nodes]
}

// book keeps nodes for j from the jobs behind it in this round: the nodes that are being cleared for it, or else those
// that can be empty first.
func (f *Dispatcher) book(j *job) {
	pool := j.Allowed[0]
	if j.victimsStopAt >= f.now {
		// Look for a start from now up to the time at which the victims stop.
		if slot, ok := f.desk.Earliest(j.Ticket, pool, f.now, j.victimsStopAt+1, j.length); ok {
			f.desk.Book(j.Ticket, slot)
		}
		return
	}
	var options []nodeOption
	for _, n := range pool.Nodes {
		emptyAt := f.now
		for _, t := range n.Holders {
			leavesAt := f.desk.Expected(t)
			if t.Checkpoint {
				leavesAt = min(leavesAt, f.jobs[t].protectedUntil+f.checkpointSeconds)
			}
			emptyAt = max(emptyAt, leavesAt)
		}
		if _, usable := f.desk.Room(j.Ticket, n, f.now); usable {
			options = append(options, nodeOption{node: n, cost: float64(emptyAt)})
		}
	}
	slot := sim.Slot{Pool: pool}
	for _, option := range cheapestNodes(j, options) {
		slot.Nodes = append(slot.Nodes, option.node)
		slot.Start = max(slot.Start, int64(option.cost))
	}
	slot.End = slot.Start + j.length
	f.gangBooking = slot
	f.desk.Book(j.Ticket, slot)
}
