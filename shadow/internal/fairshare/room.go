package fairshare

import (
	"cmp"
	"slices"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// clearing is what it takes to fit a job on one node.
type clearing struct {
	node    *sim.Node
	victims []*job
	// cost is the weight of the GPUs that are paused, or for a booking the time at which the node can be empty.
	cost float64
}

// makeRoom pauses the jobs of least weight that are in a job's way, if they all may be paused now.
func (f *Dispatcher) makeRoom(j *job) {
	var options []clearing
	for _, n := range j.Allowed[0].Nodes {
		if c, ok := f.clear(j, n); ok {
			options = append(options, c)
		}
	}
	for _, c := range cheapest(j, options) {
		for _, v := range c.victims {
			f.desk.Pause(v.Ticket)
		}
		j.owed = f.now + f.checkpoint
	}
}

func (f *Dispatcher) clear(j *job, n *sim.Node) (clearing, bool) {
	c := clearing{node: n}
	if f.now+f.checkpoint+j.length > f.kept.Start && slices.Contains(f.kept.Nodes, n) {
		return c, false
	}
	free, open := f.desk.Room(j.Ticket, n, f.now+f.checkpoint)
	var holders []*job
	for _, t := range n.Holders {
		v := f.jobs[t]
		yields := lead*v.weight < f.rank(j) && !f.isLarge(v) && (!j.short || v.Nodes == 1)
		if t.Phase == model.PhaseRunning && t.Checkpoint && v.protected <= f.now && yields && f.desk.Expected(t) > f.now+f.checkpoint {
			holders = append(holders, v)
		}
	}
	slices.SortStableFunc(holders, func(a, b *job) int { return cmp.Compare(a.weight, b.weight) })
	for _, v := range holders {
		if free < j.GPUsPerNode {
			// A gang is paused whole, even for a part of its nodes.
			c.cost += v.weight * float64(v.GPUsPerNode) * max(1, float64(v.Nodes)/float64(j.Nodes))
			c.victims, free = append(c.victims, v), free+v.GPUsPerNode
		}
	}
	return c, open && free >= j.GPUsPerNode
}

// cheapest returns a job's nodes among the options, within its racks, or nil.
func cheapest(j *job, options []clearing) []clearing {
	slices.SortStableFunc(options, func(a, b clearing) int { return cmp.Compare(a.cost, b.cost) })
	if j.MaxRacks > 0 {
		counts, racks := map[int]int{}, []int{}
		for _, c := range options {
			if counts[c.node.Rack]++; counts[c.node.Rack] == 1 {
				racks = append(racks, c.node.Rack)
			}
		}
		slices.SortStableFunc(racks, func(a, b int) int { return min(counts[b], j.Nodes) - min(counts[a], j.Nodes) })
		racks = racks[:min(len(racks), j.MaxRacks)]
		options = slices.DeleteFunc(options, func(c clearing) bool { return !slices.Contains(racks, c.node.Rack) })
	}
	if len(options) < j.Nodes {
		return nil
	}
	return options[:j.Nodes]
}

// book keeps the nodes that are being cleared for a job, or else those that can be empty first.
func (f *Dispatcher) book(j *job) {
	pool := j.Allowed[0]
	if j.owed >= f.now {
		if slot, ok := f.desk.Earliest(j.Ticket, pool, f.now, j.owed+1, j.length); ok {
			f.desk.Book(j.Ticket, slot)
		}
		return
	}
	var options []clearing
	for _, n := range pool.Nodes {
		empty := f.now
		for _, t := range n.Holders {
			leaves := f.desk.Expected(t)
			if t.Checkpoint {
				leaves = min(leaves, f.jobs[t].protected+f.checkpoint)
			}
			empty = max(empty, leaves)
		}
		if _, open := f.desk.Room(j.Ticket, n, f.now); open {
			options = append(options, clearing{node: n, cost: float64(empty)})
		}
	}
	slot := sim.Slot{Pool: pool}
	for _, c := range cheapest(j, options) {
		slot.Nodes, slot.Start = append(slot.Nodes, c.node), max(slot.Start, int64(c.cost))
	}
	slot.End = slot.Start + j.length
	f.kept = slot
	f.desk.Book(j.Ticket, slot)
}
