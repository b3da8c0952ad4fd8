package prices

import (
	"sort"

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
	nodeSet                      string
}

// locality works out reaches, once for each shape.
type locality struct {
	problem *dense.Problem
	fixed   *timeline.Timeline
	known   map[shape][]reach
	count   *timeline.RackCount
	// nodes are those that the shape in hand may use, and ends is until when each is free.
	nodes []int32
	ends  []int
}

func newLocality(p *dense.Problem, fixed *timeline.Timeline) *locality {
	return &locality{problem: p, fixed: fixed, known: map[shape][]reach{}, count: timeline.NewRackCount(len(p.Racks), len(p.Nodes))}
}

func (l *locality) reaches(j int, place *dense.Place) []reach {
	job := &l.problem.Jobs[j]
	s := shape{place.Pool, job.Nodes, place.Takes, place.MaxRacks, l.problem.Snapshot.Jobs[j].NodeSet}
	reaches, ok := l.known[s]
	if !ok {
		reaches = l.compute(s, job.Mask)
		l.known[s] = reaches
	}
	return reaches
}

func (l *locality) compute(s shape, mask []bool) []reach {
	horizon := l.problem.Horizon
	l.nodes, l.ends = l.nodes[:0], l.ends[:0]
	opens := make([]bool, horizon)
	for _, r := range l.problem.Pools[s.pool].Racks {
		for node := l.problem.Racks[r].First; node < l.problem.Racks[r].End; node++ {
			if mask != nil && !mask[node] {
				continue
			}
			l.nodes, l.ends = append(l.nodes, int32(node)), append(l.ends, 0)
			for _, step := range l.fixed.Steps(int32(node)) {
				opens[step.At] = opens[step.At] || int(step.Free) >= s.takes
			}
		}
	}
	var reaches []reach
	end := 0
	for start := 0; start < horizon && end < horizon; start++ {
		if !opens[start] {
			continue
		}
		for i, node := range l.nodes {
			if l.ends[i] <= start {
				l.ends[i] = l.fixed.FreeUntil(node, start, s.takes)
			}
		}
		if end = max(end, start); !l.holds(s, end+1) {
			continue
		}
		end += sort.Search(horizon-end, func(more int) bool { return !l.holds(s, end+more+1) })
		if n := len(reaches); n > 0 {
			reaches[n-1].last = min(reaches[n-1].last, start-1)
		}
		reaches = append(reaches, reach{start, end - 1, end})
	}
	return reaches
}

// holds reports whether the nodes that are free until end make up the gang.
func (l *locality) holds(s shape, end int) bool {
	for i, node := range l.nodes {
		if l.ends[i] >= end {
			l.count.Add(l.problem.Nodes[node].Rack)
		}
	}
	holds := l.count.Holds(s.nodes, s.maxRacks)
	for i, node := range l.nodes {
		if l.ends[i] >= end {
			l.count.Remove(l.problem.Nodes[node].Rack)
		}
	}
	return holds
}
