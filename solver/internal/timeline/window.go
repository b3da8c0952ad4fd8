package timeline

import "dayahead/solver/internal/dense"

// Need is what a run asks of each of its nodes.
type Need struct {
	// The run takes GPUs of each node, for Length slots.
	GPUs, Length int
	// Demand is what it takes of each node's stocks, or nil.
	Demand *dense.Demand
	// First and Last are the earliest and the latest start allowed.
	First, Last int
	// LimitSlots is the job's time limit, or 0 for none.
	LimitSlots int
	// Mask says, by node, whether the run may use the node. Nil allows all.
	Mask []bool
}

// Window is a range of starts, from First to Last, at which a run fits on a node. For example, a run of 4 slots on a
// node that is free from slot 10 up to slot 20 has First 10, Last 16, Opens 10 and Closes 20.
type Window struct {
	Node        int32
	First, Last int32
	// The run would lie in a gap: a time in which the node has enough GPUs free. The gap lasts from slot Opens up to slot
	// Closes, and has at least Free GPUs free throughout.
	Opens, Closes, Free int32
}

// Windows appends a run's windows on the given nodes to a list, in the order of the nodes. The nodes must be of one
// pool.
func (t *Timeline) Windows(to []Window, nodes []int32, need *Need) []Window {
	if len(nodes) == 0 {
		return to
	}
	summaries := t.anyGPUGaps
	if need.GPUs == int(t.size[nodes[0]]) {
		summaries = t.wholeNodeGaps
	}
	for _, node := range nodes {
		gaps := summaries[node]
		// The run needs a gap that is long enough, or one that lasts to the horizon and opens by the run's latest
		// start.
		mayFit := int(gaps.longestClosed) >= need.Length || int(gaps.openSince) <= need.Last
		switch {
		case !mayFit || need.Mask != nil && !need.Mask[node]:
		case need.Demand == nil:
			to = t.windowsOf(to, node, t.steps[node], need)
		default:
			to = t.windowsWithStocks(to, node, need)
		}
	}
	return to
}

// windowsWithStocks is windowsOf for a run with a demand.
func (t *Timeline) windowsWithStocks(to []Window, node int32, need *Need) []Window {
	var scratch [4 * initialSteps]Step // Several threads read one timeline, so this cannot be a field.
	return t.windowsOf(to, node, t.UsableSteps(scratch[:0], node, need.Demand), need)
}

// windowsOf appends a window for each gap in the steps of one node that holds the run.
func (t *Timeline) windowsOf(to []Window, node int32, steps []Step, need *Need) []Window {
	gpus := int32(need.GPUs)
	for i := 0; i < len(steps); i++ {
		if steps[i].Free < gpus {
			continue
		}
		opens, free := steps[i].At, steps[i].Free
		for i++; i < len(steps) && steps[i].Free >= gpus; i++ {
			free = min(free, steps[i].Free)
		}
		first, last, closes := max(int(opens), need.First), need.Last, t.horizon
		if i < len(steps) {
			closes = steps[i].At
			last = min(last, int(closes)-need.Length)
		}
		if first <= last && t.hasWholeBlock[node] {
			last = min(last, t.lastStartBeforeBlocks(node, first, need))
		}
		if first <= last {
			to = append(to, Window{node, int32(first), int32(last), opens, closes, free})
		}
	}
	return to
}

// lastStartBeforeBlocks returns the last start at which the job's time limit reaches no block of the whole node, and
// the run itself reaches no block that kills. Blocks that have ended by start do not count.
func (t *Timeline) lastStartBeforeBlocks(node int32, start int, need *Need) int {
	last := need.Last
	for _, b := range t.problem.Nodes[node].Blocks {
		if !b.Whole || b.Until <= start {
			continue
		}
		if need.LimitSlots > 0 {
			last = min(last, b.From-need.LimitSlots)
		}
		if b.Kills {
			last = min(last, b.From-need.Length)
		}
	}
	return last
}

// Fits reports whether the run can start on a node at the given slot.
func (t *Timeline) Fits(node int32, start int, need *Need) bool {
	freeUntil := t.FreeUntil(node, start, need.GPUs)
	if need.Demand != nil {
		shortAt, _ := t.Shortage(node, start, need.Demand)
		freeUntil = min(freeUntil, shortAt)
	}
	return (need.Mask == nil || need.Mask[node]) && freeUntil >= min(start+need.Length, int(t.horizon)) &&
		(!t.hasWholeBlock[node] || start <= t.lastStartBeforeBlocks(node, start, need))
}
