// Package timeline keeps how many GPUs, and how much of its other resources, each node has free over time, and finds where a run fits.
//
// A node's free GPUs are a step function with a handful of steps, since few jobs follow each other on one node. So the
// work here grows with neither the number of slots nor the size of a node. A gap is a stretch of time in which a node
// has enough GPUs free for some run. Start with Timeline.TakeNew and Timeline.Windows.
package timeline

import (
	"iter"
	"slices"

	"dayahead/solver/internal/dense"
)

// Step says that a node has Free GPUs from slot At until the next step, or the horizon.
// Free is negative where running jobs and blocks overfill the node.
type Step = step[int32]

// gapSummary sums up a node's gaps, so that a search can skip most nodes without reading their steps.
type gapSummary struct {
	// longestClosed is the length of the longest gap that closes before the horizon. openSince is the first slot of the
	// gap that lasts to the horizon, or the horizon if there is no such gap.
	longestClosed, openSince int32
}

// Timeline is the free GPUs of every node.
type Timeline struct {
	problem *dense.Problem
	horizon int32
	// steps are by node. A node's first step is at slot 0, and neighbouring steps differ in Free.
	steps [][]Step
	// stocks has the steps of each of the problem's stocks.
	stocks [][]step[int64]
	// wholeNodeGaps sums up, by node, the gaps in which the whole node is free, and anyGPUGaps those in which at least
	// one GPU is.
	wholeNodeGaps, anyGPUGaps []gapSummary
	// size is the number of GPUs, by node.
	size []int32
	// hasWholeBlock marks the nodes with a block of the whole node. Such a block can keep a run off even if the two do
	// not overlap within the horizon: see lastStartBeforeBlocks.
	hasWholeBlock []bool
}

// initialSteps is how many steps each node has memory for at first.
const initialSteps = 8

// New returns the timeline of what no plan can change: the blocks, the occupants, and each running job until the earliest slot
// in which it could vacate its nodes.
func New(p *dense.Problem) *Timeline {
	n := len(p.Nodes)
	t := &Timeline{
		problem: p, horizon: int32(p.Horizon), steps: make([][]Step, n),
		wholeNodeGaps: make([]gapSummary, n), anyGPUGaps: make([]gapSummary, n),
		size: make([]int32, n), hasWholeBlock: make([]bool, n),
	}
	// The nodes share one allocation, in which each has initialSteps of its own.
	flat := make([]Step, initialSteps*n)
	for i := range p.Nodes {
		t.size[i] = int32(p.Pools[p.Nodes[i].Pool].GPUsPerNode)
		t.steps[i] = append(flat[initialSteps*i:initialSteps*i:initialSteps*(i+1)], Step{0, t.size[i]})
		for _, b := range p.Nodes[i].Blocks {
			t.takeGPUs(int32(i), b.From, b.Until, b.GPUs)
			t.hasWholeBlock[i] = t.hasWholeBlock[i] || b.Whole
		}
	}
	for _, stock := range p.Stocks {
		t.stocks = append(t.stocks, []step[int64]{{0, stock.Size}})
	}
	for _, o := range p.Occupants {
		for _, node := range o.Nodes {
			t.takeStocks(node, o.From, o.Until, o.Demand, 1)
		}
	}
	for i := range p.Jobs {
		if job := &p.Jobs[i]; job.Running != nil {
			until := job.Running.End
			if job.Pausable() {
				until = job.VacatesAt(job.Running.FirstPause)
			}
			t.MoveVacating(job.Running, 0, until)
		}
	}
	return t
}

// Clone returns an independent copy.
func (t *Timeline) Clone() *Timeline {
	c := *t
	c.steps = make([][]Step, len(t.steps))
	c.wholeNodeGaps, c.anyGPUGaps = slices.Clone(t.wholeNodeGaps), slices.Clone(t.anyGPUGaps)
	flat := make([]Step, initialSteps*len(t.steps))
	for i, steps := range t.steps {
		c.steps[i] = append(flat[initialSteps*i:initialSteps*i:initialSteps*(i+1)], steps...)
	}
	c.stocks = make([][]step[int64], len(t.stocks))
	for i, steps := range t.stocks {
		c.stocks[i] = slices.Clone(steps)
	}
	return &c
}

// Steps returns a node's steps. The slice is valid until the timeline next changes.
func (t *Timeline) Steps(node int32) []Step { return t.steps[node] }

// End returns the slot at which the ith of a node's steps ends.
func (t *Timeline) End(steps []Step, i int) int { return endOf(steps, i, t.horizon) }

// TakeNew takes what a new run in a place needs of its nodes, from slot from up to slot until, if sign is 1. It gives
// that back if sign is -1.
func (t *Timeline) TakeNew(nodes []int32, from, until int, place *dense.Place, sign int) {
	for _, node := range nodes {
		t.takeGPUs(node, from, until, sign*place.GPUsPerNode)
		if place.Demand != nil {
			t.takeStocks(node, from, until, place.Demand, sign)
		}
	}
}

// MoveVacating changes the slot in which a present run vacates its nodes, from oldEnd to newEnd.
func (t *Timeline) MoveVacating(run *dense.Running, oldEnd, newEnd int) {
	from, until, sign := oldEnd, newEnd, 1
	if newEnd < oldEnd {
		from, until, sign = newEnd, oldEnd, -1
	}
	for i, node := range run.Nodes {
		t.takeGPUs(node, from, until, sign*run.GPUsPerNode)
		if run.Demands != nil {
			t.takeStocks(node, from, until, run.Demands[i], sign)
		}
	}
}

// takeGPUs uses GPUs of a node from slot from up to slot until. A negative number of GPUs gives them back.
func (t *Timeline) takeGPUs(node int32, from, until, gpus int) {
	until = min(until, int(t.horizon))
	if from >= until {
		return
	}
	steps := subtract(t.steps[node], int32(from), int32(until), t.horizon, int32(gpus))
	t.steps[node] = steps
	t.wholeNodeGaps[node] = t.summarise(steps, t.size[node])
	t.anyGPUGaps[node] = t.summarise(steps, 1)
}

// summarise sums up the gaps in which a node has at least gpus free.
func (t *Timeline) summarise(steps []Step, gpus int32) gapSummary {
	r := gapSummary{openSince: t.horizon}
	for _, s := range steps {
		if s.Free >= gpus {
			r.openSince = min(r.openSince, s.At)
		} else {
			r.longestClosed = max(r.longestClosed, s.At-r.openSince)
			r.openSince = t.horizon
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

// Descent yields the most GPUs that a node has free from a slot on, with the slot up to which it has them, and then
// each lower number above 0 in the same way. For 8 GPUs up to slot 5 and 2 from then on, it yields 8, 5 and 2, the horizon.
func (t *Timeline) Descent(node int32, from int) iter.Seq2[int, int] {
	return func(yield func(gpus, until int) bool) {
		steps, least := t.steps[node], t.size[node]
		for i, s := range steps {
			if t.End(steps, i) <= from || s.Free >= least {
				continue
			}
			if int(s.At) > from && !yield(int(least), int(s.At)) || s.Free <= 0 {
				return
			}
			least = s.Free
		}
		yield(int(least), int(t.horizon))
	}
}

// FreeSince looks back from slot until, and returns the slot since which a node has had room for so many GPUs and a
// demand without a break. It returns until if the slot just before has no room.
func (t *Timeline) FreeSince(node int32, until, gpus int, demand *dense.Demand) int {
	since := enoughSince(t.steps[node], until, int32(gpus), t.horizon)
	if demand != nil {
		since = max(since, t.stockedSince(node, until, demand))
	}
	return since
}
