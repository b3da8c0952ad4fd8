package prices

import (
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// stretch is so many GPUs between two indexes of Table.sums.
type stretch struct {
	from, until int32
	gpus        float64
}

// end returns where the stretch ends for a job that holds its nodes up to an index.
func (s stretch) end(held int32) int32 { return max(s.from, min(s.until, held)) }

// supply returns the GPUs that plans can share out, by pool and slot, in rows of horizon+1.
func supply(p *dense.Problem, fixed *timeline.Timeline) []float64 {
	row := p.Horizon + 1
	gpus := make([]float64, len(p.Pools)*row)
	for node := range p.Nodes {
		steps, at := fixed.Steps(int32(node)), p.Nodes[node].Pool*row
		for i, s := range steps {
			gpus[at+int(s.At)] += float64(max(0, s.Free))
			gpus[at+fixed.End(steps, i)] -= float64(max(0, s.Free))
		}
	}
	for i := 1; i < len(gpus); i++ {
		gpus[i] += gpus[i-1]
	}
	return gpus
}

// holds returns, by job, what a pausable job takes from the supply if it runs on.
// A running job may stay on a node that is blocked or overfull, so there it takes nothing.
func holds(p *dense.Problem, fixed *timeline.Timeline) [][]stretch {
	full := fixed.Clone()
	for j := range p.Jobs {
		if job := &p.Jobs[j]; job.Pausable() {
			full.TakeAll(job.Held.Nodes, job.HeldUntil(job.Held.FirstPause), job.Held.Full, job.Held.Takes)
		}
	}
	all := make([][]stretch, len(p.Jobs))
	for j := range p.Jobs {
		job := &p.Jobs[j]
		if !job.Pausable() {
			continue
		}
		from, until := job.HeldUntil(job.Held.FirstPause), min(job.Held.Full, p.Horizon)
		row := job.Held.Pool * (p.Horizon + 1)
		for _, node := range job.Held.Nodes {
			for first := from; first < until; first++ {
				if end := min(until, full.FreeUntil(node, first, 0)); first < end {
					all[j] = addStretch(all[j], stretch{int32(row + first), int32(row + end), float64(job.Held.Takes)})
					first = end
				}
			}
		}
	}
	return all
}

func addStretch(to []stretch, s stretch) []stretch {
	for i := range to {
		if to[i].from == s.from && to[i].until == s.until {
			to[i].gpus += s.gpus
			return to
		}
	}
	return append(to, s)
}
