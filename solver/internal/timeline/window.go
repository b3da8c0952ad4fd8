package timeline

// Need is what a run asks of each of its nodes.
type Need struct {
	GPUs, Length int
	// It starts from First to Last.
	First, Last int
	// Limit is the job's time limit in slots, or 0.
	Limit int
	// Mask says by node whether it may be used. Nil allows all.
	Mask []bool
}

// Window is a range of starts at which a run fits on a node.
type Window struct {
	Node        int32
	First, Last int32
	// Opens and Closes bound the gap that the run would lie in, which has at least Free GPUs throughout.
	Opens, Closes, Free int32
}

// Windows appends the windows of some nodes of one pool, in the order of the nodes.
func (t *Timeline) Windows(to []Window, nodes []int32, need *Need) []Window {
	if len(nodes) == 0 {
		return to
	}
	rooms := t.part
	if need.GPUs == int(t.size[nodes[0]]) {
		rooms = t.whole
	}
	for _, node := range nodes {
		if r := rooms[node]; (int(r.hole) >= need.Length || int(r.tail) <= need.Last) && (need.Mask == nil || need.Mask[node]) {
			to = t.windowsOf(to, node, need)
		}
	}
	return to
}

func (t *Timeline) windowsOf(to []Window, node int32, need *Need) []Window {
	steps, gpus := t.steps[node], int32(need.GPUs)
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
		if first <= last && t.fenced[node] {
			last = min(last, t.lastBeforeFence(node, first, need))
		}
		if first <= last {
			to = append(to, Window{node, int32(first), int32(last), opens, closes, free})
		}
	}
	return to
}

// lastBeforeFence returns the last start, in a gap that holds the given one, at which the run's limit
// reaches no block, and the run itself none that kills.
func (t *Timeline) lastBeforeFence(node int32, start int, need *Need) int {
	last := need.Last
	for _, b := range t.problem.Nodes[node].Blocks {
		if !b.Whole || b.Until <= start {
			continue
		}
		if need.Limit > 0 {
			last = min(last, b.From-need.Limit)
		}
		if b.Kills {
			last = min(last, b.From-need.Length)
		}
	}
	return last
}

// Fits reports whether the run can start on a node at the given slot.
func (t *Timeline) Fits(node int32, start int, need *Need) bool {
	return (need.Mask == nil || need.Mask[node]) &&
		t.FreeUntil(node, start, need.GPUs) >= min(start+need.Length, int(t.horizon)) &&
		(!t.fenced[node] || start <= t.lastBeforeFence(node, start, need))
}
