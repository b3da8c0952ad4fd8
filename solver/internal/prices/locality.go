package prices

import (
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// reach says that a gang which starts from one slot to another can keep its nodes up to end at best,
// among the blocks and the jobs that cannot move. Prices alone know nothing of nodes and racks, so
// this is what keeps the bound from counting on runs that can never be.
type reach struct{ first, last, end int }

// shape is all that a gang's reaches depend on.
type shape struct {
	pool, nodes, takes, maxRacks int
	mask                         *bool
}

// locality works out reaches, once for each shape.
type locality struct {
	problem *dense.Problem
	fixed   *timeline.Timeline
	known   map[shape][]reach
	count   *timeline.RackCount
	// opening and closing are, by slot, the racks of the nodes whose gaps begin and end there.
	opening [][]gap
	closing [][]int
}

// gap is a stretch in which a node has room for the shape in hand.
type gap struct{ rack, until int }

func newLocality(p *dense.Problem, fixed *timeline.Timeline) *locality {
	return &locality{
		problem: p, fixed: fixed, known: map[shape][]reach{}, count: timeline.NewRackCount(len(p.Racks), len(p.Nodes)),
		opening: make([][]gap, p.Horizon), closing: make([][]int, p.Horizon+1),
	}
}

func (l *locality) reaches(j int, place *dense.Place) []reach {
	job := &l.problem.Jobs[j]
	s := shape{place.Pool, job.Nodes, place.Takes, place.MaxRacks, job.MaskKey()}
	reaches, ok := l.known[s]
	if !ok {
		reaches = l.compute(s, job.Mask)
		l.known[s] = reaches
	}
	return reaches
}

// compute sweeps over the starts. The count holds the gaps that have opened, and last beyond end.
func (l *locality) compute(s shape, mask []bool) []reach {
	l.findGaps(s, mask)
	var reaches []reach
	end := 0
	advance := func() {
		end++
		for _, rack := range l.closing[end] {
			l.count.Remove(rack)
		}
		l.closing[end] = l.closing[end][:0]
	}
	for start, gaps := range l.opening {
		if end < start {
			advance()
		}
		for _, g := range gaps {
			if g.until > end {
				l.count.Add(g.rack)
				l.closing[g.until] = append(l.closing[g.until], g.rack)
			}
		}
		if l.opening[start] = gaps[:0]; len(gaps) == 0 || !l.count.Holds(s.nodes, s.maxRacks) {
			continue
		}
		for holds := true; holds; {
			unchanged := len(l.closing[end+1]) == 0
			advance()
			holds = unchanged || l.count.Holds(s.nodes, s.maxRacks)
		}
		if n := len(reaches); n > 0 {
			reaches[n-1].last = min(reaches[n-1].last, start-1)
		}
		reaches = append(reaches, reach{start, end - 1, end})
	}
	for end < l.problem.Horizon {
		advance()
	}
	return reaches
}

func (l *locality) findGaps(s shape, mask []bool) {
	for _, rack := range l.problem.Pools[s.pool].Racks {
		for node := l.problem.Racks[rack].First; node < l.problem.Racks[rack].End; node++ {
			if mask != nil && !mask[node] {
				continue
			}
			steps := l.fixed.Steps(int32(node))
			for i := 0; i < len(steps); i++ {
				first := i
				for i < len(steps) && int(steps[i].Free) >= s.takes {
					i++
				}
				if at := steps[first].At; i > first {
					l.opening[at] = append(l.opening[at], gap{rack, l.fixed.End(steps, i-1)})
				}
			}
		}
	}
}
