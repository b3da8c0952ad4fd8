package prices

import (
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// startRange is the starts of a gang from slot first to slot last. With such a start, the gang can keep its nodes up to
// slot end at most, given the blocks and the jobs that cannot move. Prices know nothing of nodes and racks, so these
// ranges are what keeps the bound from counting on runs that can never fit.
type startRange struct{ first, last, end int }

// rangeFinder works out start ranges, once for each shape.
type rangeFinder struct {
	problem *dense.Problem
	// fixed has the GPUs that the blocks and the jobs that cannot move leave free.
	fixed   *timeline.Timeline
	byShape map[dense.Shape][]startRange
	// count, opening and closing are scratch space, and are empty between two sweeps. opening has, by slot, the gaps
	// that begin there. closing has, by slot, the racks of the counted gaps that end there.
	count   *timeline.RackCount
	opening [][]gap
	closing [][]int
}

// gap is a time, up to slot until, in which a node of some rack has enough GPUs free for the shape being swept.
type gap struct{ rack, until int }

func newRangeFinder(p *dense.Problem, fixed *timeline.Timeline) *rangeFinder {
	return &rangeFinder{
		problem: p, fixed: fixed, byShape: map[dense.Shape][]startRange{}, count: timeline.NewRackCount(len(p.Racks), len(p.Nodes)),
		opening: make([][]gap, p.Horizon), closing: make([][]int, p.Horizon+1),
	}
}

// rangesOf returns a job's start ranges in one of its pools, in order. Jobs of one shape share the slice.
func (f *rangeFinder) rangesOf(j int, place *dense.Place) []startRange {
	job := &f.problem.Jobs[j]
	s := job.ShapeIn(place, job.WideMask)
	ranges, ok := f.byShape[s]
	if !ok {
		ranges = f.sweep(s, job.WideMask)
		f.byShape[s] = ranges
	}
	return ranges
}

// sweep moves two pointers, start and end, over the slots. f.count holds the gaps that have opened by start and last
// beyond end. Whenever these gaps make up a gang, end moves on until they no longer do, and that gives one range.
func (f *rangeFinder) sweep(s dense.Shape, mask []bool) []startRange {
	f.findGaps(s, mask)
	var ranges []startRange
	end := 0
	advanceEnd := func() {
		end++
		for _, rack := range f.closing[end] {
			f.count.Remove(rack)
		}
		f.closing[end] = f.closing[end][:0]
	}
	for start, gaps := range f.opening {
		if end < start {
			advanceEnd()
		}
		for _, g := range gaps {
			if g.until > end {
				f.count.Add(g.rack)
				f.closing[g.until] = append(f.closing[g.until], g.rack)
			}
		}
		f.opening[start] = gaps[:0]
		if len(gaps) == 0 || !f.count.Holds(s.Nodes, s.Racks) {
			continue
		}
		for fits := true; fits; {
			noneCloses := len(f.closing[end+1]) == 0
			advanceEnd()
			fits = noneCloses || f.count.Holds(s.Nodes, s.Racks)
		}
		if n := len(ranges); n > 0 {
			ranges[n-1].last = min(ranges[n-1].last, start-1)
		}
		ranges = append(ranges, startRange{start, end - 1, end})
	}
	for end < f.problem.Horizon {
		advanceEnd()
	}
	return ranges
}

// findGaps fills in f.opening with the gaps of the nodes that the shape may use.
func (f *rangeFinder) findGaps(s dense.Shape, mask []bool) {
	scratch := make([]timeline.Step, 0, 32)
	for _, rack := range f.problem.Pools[s.Pool].Racks {
		for node := f.problem.Racks[rack].First; node < f.problem.Racks[rack].End; node++ {
			if mask != nil && !mask[node] {
				continue
			}
			steps := f.fixed.UsableSteps(scratch, int32(node), s.Demand)
			for i := 0; i < len(steps); i++ {
				first := i
				for i < len(steps) && int(steps[i].Free) >= s.GPUsPerNode {
					i++
				}
				if i > first {
					opens := steps[first].At
					f.opening[opens] = append(f.opening[opens], gap{rack, f.fixed.End(steps, i-1)})
				}
			}
		}
	}
}
