// Package timeline keeps how many GPUs each node has free over time, and finds where a run fits.
//
// A node's day is a handful of steps, since few jobs follow each other on it. So the work here grows
// with neither the number of slots nor the size of a node.
package timeline

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// Step says that a node has Free GPUs from slot At until the next step, or the horizon.
// Free is negative where running jobs and blocks overfill the node.
type Step struct{ At, Free int32 }

// room sums up a node's gaps, so that a search can pass most nodes by without reading their steps.
type room struct {
	// hole is the longest gap that closes before the horizon. tail is where the last opens, if it does not close.
	hole, tail int32
}

// Timeline is the free GPUs of every node.
type Timeline struct {
	problem *dense.Problem
	horizon int32
	// steps are by node. The first is at 0, and neighbours differ.
	steps [][]Step
	// whole is the room for jobs that take all of a node, and part for the others.
	whole, part []room
	size        []int32
	// fenced marks the nodes with blocks that reach further than their slots.
	fenced []bool
}

// usual is the steps that a node has room for at first.
const usual = 8

// New returns the timeline of what no plan can change: the blocks, and each running job up to its first pause.
func New(p *dense.Problem) *Timeline {
	n := len(p.Nodes)
	t := &Timeline{
		problem: p, horizon: int32(p.Horizon), steps: make([][]Step, n),
		whole: make([]room, n), part: make([]room, n), size: make([]int32, n), fenced: make([]bool, n),
	}
	flat := make([]Step, usual*n)
	for i := range p.Nodes {
		t.size[i] = int32(p.Pools[p.Nodes[i].Pool].GPUsPerNode)
		t.steps[i] = append(flat[usual*i:usual*i:usual*(i+1)], Step{0, t.size[i]})
		for _, b := range p.Nodes[i].Blocks {
			t.Take(int32(i), b.From, b.Until, b.GPUs)
			t.fenced[i] = t.fenced[i] || b.Whole
		}
	}
	for i := range p.Jobs {
		if job := &p.Jobs[i]; job.Held != nil {
			until := job.Held.Full
			if job.Pausable() {
				until = job.HeldUntil(job.Held.FirstPause)
			}
			t.TakeAll(job.Held.Nodes, 0, until, job.Held.Takes)
		}
	}
	return t
}

// Clone returns a timeline that changes on its own.
func (t *Timeline) Clone() *Timeline {
	c := *t
	c.steps, c.whole, c.part = make([][]Step, len(t.steps)), slices.Clone(t.whole), slices.Clone(t.part)
	flat := make([]Step, usual*len(t.steps))
	for i, steps := range t.steps {
		c.steps[i] = append(flat[usual*i:usual*i:usual*(i+1)], steps...)
	}
	return &c
}

// Steps returns a node's steps, which hold until the timeline next changes.
func (t *Timeline) Steps(node int32) []Step { return t.steps[node] }

// End returns the slot at which the ith of a node's steps ends.
func (t *Timeline) End(steps []Step, i int) int {
	if i+1 < len(steps) {
		return int(steps[i+1].At)
	}
	return int(t.horizon)
}

// TakeAll is Take on each node.
func (t *Timeline) TakeAll(nodes []int32, from, until, gpus int) {
	for _, node := range nodes {
		t.Take(node, from, until, gpus)
	}
}

// Take uses GPUs of a node from one slot until another. A negative number gives them back.
func (t *Timeline) Take(node int32, from, until, gpus int) {
	if until = min(until, int(t.horizon)); from >= until {
		return
	}
	steps, first := split(t.steps[node], 0, int32(from))
	end := len(steps)
	if until < int(t.horizon) {
		steps, end = split(steps, first, int32(until))
	}
	for i := first; i < end; i++ {
		steps[i].Free -= int32(gpus)
	}
	steps = join(join(steps, end), first)
	t.steps[node] = steps
	t.whole[node], t.part[node] = t.roomOf(steps, t.size[node]), t.roomOf(steps, 1)
}

// split makes a step begin at a slot, looking from index i on, and returns its index.
func split(steps []Step, i int, at int32) ([]Step, int) {
	for i < len(steps) && steps[i].At < at {
		i++
	}
	if i == len(steps) || steps[i].At > at {
		steps = append(steps, Step{})
		for k := len(steps) - 1; k > i; k-- {
			steps[k] = steps[k-1]
		}
		steps[i] = Step{at, steps[i-1].Free}
	}
	return steps, i
}

// join drops step i if it changes nothing.
func join(steps []Step, i int) []Step {
	if i > 0 && i < len(steps) && steps[i].Free == steps[i-1].Free {
		return slices.Delete(steps, i, i+1)
	}
	return steps
}

func (t *Timeline) roomOf(steps []Step, gpus int32) room {
	r := room{tail: t.horizon}
	for _, s := range steps {
		if s.Free >= gpus {
			r.tail = min(r.tail, s.At)
		} else {
			r.hole, r.tail = max(r.hole, s.At-r.tail), t.horizon
		}
	}
	return r
}

// FreeUntil returns the first slot from a given one in which a node has fewer than gpus free, or the horizon.
func (t *Timeline) FreeUntil(node int32, from, gpus int) int {
	steps := t.steps[node]
	for i, s := range steps {
		if int(s.Free) < gpus && t.End(steps, i) > from {
			return max(from, int(s.At))
		}
	}
	return int(t.horizon)
}

// FreeSince returns the first slot from which a node has gpus free in every slot before a given one.
func (t *Timeline) FreeSince(node int32, until, gpus int) int {
	steps, since := t.steps[node], 0
	for i := 0; i < len(steps) && int(steps[i].At) < until; i++ {
		if int(steps[i].Free) < gpus {
			since = min(until, t.End(steps, i))
		}
	}
	return since
}
