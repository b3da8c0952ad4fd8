package prices

import (
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// segment is a number of GPUs of one pool for a range of slots. from and until are indexes in Table.priceSums: pool ×
// (horizon+1) + slot.
type segment struct {
	from, until int32
	gpus        float64
	// shift is 0 for the pool's own GPUs. Otherwise the segment is a part of a side row, as in a term.
	shift int32
}

// price returns the price of the segment for a job that vacates its nodes at the given index in sums, which is Table.priceSums.
func (s segment) price(sums []float64, vacates int32) float64 {
	return s.gpus * (sums[s.end(vacates)+s.shift] - sums[s.from+s.shift])
}

// end returns where the segment ends for a job that vacates its nodes at the given index in Table.priceSums.
func (s segment) end(vacates int32) int32 { return max(s.from, min(s.until, vacates)) }

// supply returns the GPUs that a plan can give out, by pool and slot: those that are free in fixed, the timeline of
// what no plan can change.
func supply(p *dense.Problem, fixed *timeline.Timeline) []float64 {
	rowLength := p.Horizon + 1
	// gpus first holds the change from each slot to the next, and is then summed up.
	gpus := make([]float64, len(p.Pools)*rowLength)
	for node := range p.Nodes {
		steps := fixed.Steps(int32(node))
		offset := p.Nodes[node].Pool * rowLength
		for i, s := range steps {
			gpus[offset+int(s.At)] += float64(max(0, s.Free))
			gpus[offset+fixed.End(steps, i)] -= float64(max(0, s.Free))
		}
	}
	for i := 1; i < len(gpus); i++ {
		gpus[i] += gpus[i-1]
	}
	return gpus
}

// wholeNodes returns, by slot, how many nodes of a pool are wholly free in fixed.
func wholeNodes(p *dense.Problem, fixed *timeline.Timeline, pool int) []int {
	// nodes first holds the change from each slot to the next, and is then summed up.
	nodes := make([]int, p.Horizon+1)
	for _, rack := range p.Pools[pool].Racks {
		for node := p.Racks[rack].First; node < p.Racks[rack].End; node++ {
			steps := fixed.Steps(int32(node))
			for i, s := range steps {
				if int(s.Free) == p.Pools[pool].GPUsPerNode {
					nodes[s.At]++
					nodes[fixed.End(steps, i)]--
				}
			}
		}
	}
	for slot := 1; slot < len(nodes); slot++ {
		nodes[slot] += nodes[slot-1]
	}
	return nodes[:p.Horizon]
}

// runningUse returns, by job, what a pausable job takes from the supply if it runs on past its first possible pause.
// A running job may stay on a node that is blocked or overfull, so in such slots it takes nothing.
func runningUse(p *dense.Problem, fixed *timeline.Timeline) [][]segment {
	allRunOn := fixed.Clone()
	for j := range p.Jobs {
		if job := &p.Jobs[j]; job.Pausable() {
			allRunOn.MoveVacating(job.Running, job.VacatesAt(job.Running.FirstPause), job.Running.End)
		}
	}
	use := make([][]segment, len(p.Jobs))
	for j := range p.Jobs {
		job := &p.Jobs[j]
		if !job.Pausable() {
			continue
		}
		from, until := job.PausableSlots()
		offset := job.Running.Pool * (p.Horizon + 1)
		for _, node := range job.Running.Nodes {
			for first := from; first < until; first++ {
				// The node has at least 0 GPUs free, and so is not overfull, from slot first up to slot end.
				if end := min(until, allRunOn.FreeUntil(node, first, 0)); first < end {
					use[j] = addSegment(use[j], segment{from: int32(offset + first), until: int32(offset + end), gpus: float64(job.Running.GPUsPerNode)})
					first = end
				}
			}
		}
	}
	return use
}

// addSegment adds a segment to a list, and merges it with one that has the same slots.
func addSegment(to []segment, s segment) []segment {
	for i := range to {
		if to[i].from == s.from && to[i].until == s.until {
			to[i].gpus += s.gpus
			return to
		}
	}
	return append(to, s)
}
