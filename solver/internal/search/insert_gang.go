package search

import (
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// A window is a range of starts at which a run fits on one node. Waste is the price of the GPUs that a run leaves hard
// to use. best is the choice with the lowest score so far for the job that is being inserted.

// tryEachRack improves best with the runs of a gang of size nodes that must lie in one rack. It reads w.windows, which
// were found on the given nodes. c has the pause and the pool.
func (w *worker) tryEachRack(sc *scorer, c dense.Choice, size int, nodes []int32, best *insertion) {
	for rest := w.windows; len(rest) >= size; {
		// The windows are in the order of the nodes, so the first n are those of one rack.
		rack := w.problem.Nodes[rest[0].Node].Rack
		n := 1
		for n < len(rest) && int(rest[n].Node) < w.problem.Racks[rack].End {
			n++
		}
		if n >= size {
			first, _ := slices.BinarySearch(nodes, rest[0].Node)
			last, _ := slices.BinarySearch(nodes, rest[n-1].Node)
			// These windows are all in one rack, so no limit on racks is needed.
			w.tryGang(sc, c, size, dense.AnyRacks, rest[:n], nodes[first:last+1], best)
		}
		rest = rest[n:]
	}
}

// tryGang improves best with the runs of a gang of size nodes within a limit on its racks.
// It is a sweep line over the slots at which windows open, and scores those at which enough windows are open together.
// The windows were found on the given nodes. c has the pause and the pool.
func (w *worker) tryGang(sc *scorer, c dense.Choice, size int, racks dense.RackLimit, windows []timeline.Window, nodes []int32, best *insertion) {
	// An event has a slot in its upper 32 bits and the index of a window in the lower, so that plain integers sort by slot.
	opens, closes := w.opens[:0], w.closes[:0]
	for i := range windows {
		opens = append(opens, uint64(windows[i].First)<<32|uint64(i))
		closes = append(closes, uint64(windows[i].Last)<<32|uint64(i))
	}
	slices.Sort(opens)
	slices.Sort(closes)
	w.opens, w.closes = opens, closes
	slot := func(event uint64) int { return int(event >> 32) }
	rack := func(event uint64) int { return w.problem.Nodes[windows[uint32(event)].Node].Rack }
	racksBind := racks.Most > 0
	// opened and closed count the events that the sweep has passed.
	opened, closed := 0, 0
	for opened < len(opens) {
		first := slot(opens[opened])
		for ; slot(closes[closed]) < first; closed++ {
			if racksBind {
				w.rackCount.Remove(rack(closes[closed]))
			}
		}
		for ; opened < len(opens) && slot(opens[opened]) == first; opened++ {
			if racksBind {
				w.rackCount.Add(rack(opens[opened]))
			}
		}
		if opened-closed < size || racksBind && !w.rackCount.Holds(size, racks) {
			continue
		}
		// If racks bind, the gang is sure to fit only until the next window closes. If not, it fits until too few are open.
		last := slot(closes[closed])
		if !racksBind {
			last = slot(closes[opened-size])
		}
		if opened < len(opens) {
			last = min(last, slot(opens[opened])-1)
		}
		start, score := w.bestStart(sc, first, last)
		// A node's waste is never less than minus the refund, so this start cannot win.
		if score-float64(size)*sc.strandedRefund(start) >= best.score {
			continue
		}
		score += w.gangWaste(sc, windows, opens[:opened], size, start) + float64(size)*w.noise(sc, start)
		if score < best.score {
			c.Start = start
			*best = insertion{c, score, nodes}
		}
	}
	// Leave rackCount empty for its next user.
	for ; racksBind && closed < len(closes); closed++ {
		w.rackCount.Remove(rack(closes[closed]))
	}
}

// gangWaste estimates a gang's waste from the size open windows that opened last, which leave the shortest gaps.
// opened has the events of the windows that have opened by start.
func (w *worker) gangWaste(sc *scorer, windows []timeline.Window, opened []uint64, size, start int) float64 {
	waste := 0.0
	for i := len(opened) - 1; size > 0; i-- {
		if window := &windows[uint32(opened[i])]; int(window.Last) >= start {
			waste += w.waste(sc, window, start)
			size--
		}
	}
	return waste
}
