package search

import (
	"cmp"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
)

// scoredNode is a node that a gang could have, with an estimate of what taking it costs. Lower is better.
type scoredNode struct {
	node  int32
	score float64
}

// scoredRack is the scored nodes of one rack, lowest score first.
type scoredRack struct {
	nodes []scoredNode
	// score is the mean over as many of the nodes as a gang needs from each rack.
	score float64
}

// byScore orders by score, and then by node.
func byScore(a, b scoredNode) int {
	switch {
	case a.score < b.score:
		return -1
	case a.score > b.score:
		return 1
	}
	return int(a.node - b.node)
}

// pickNodes picks size nodes with low scores, within a limit on their racks. It reads
// w.scoredNodes, which must be in the order of the nodes, and writes w.pickedNodes. It returns the sum of the picked
// nodes' scores, or infinity if the nodes hold no such gang.
func (w *worker) pickNodes(size int, racks dense.RackLimit) float64 {
	nodes := w.scoredNodes
	if racks.Most > 0 {
		nodes = w.pickRacks(size, racks)
	}
	if len(nodes) < size {
		return math.Inf(1)
	}
	switch {
	case size == 1:
		nodes[0] = slices.MinFunc(nodes, byScore)
	case racks.Segment > 1:
		nodes = w.sortSegments(nodes, racks.Segment)
	default:
		slices.SortFunc(nodes, byScore)
	}
	total := 0.0
	w.pickedNodes = w.pickedNodes[:0]
	for _, n := range nodes[:size] {
		w.pickedNodes = append(w.pickedNodes, n.node)
		total += n.score
	}
	slices.Sort(w.pickedNodes)
	return total
}

// sortSegments cuts nodes into consecutive segments of so many, and returns the nodes segment by segment, lowest score
// first.
func (w *worker) sortSegments(nodes []scoredNode, segment int) []scoredNode {
	w.scoredRacks = w.scoredRacks[:0]
	for members := range slices.Chunk(nodes, segment) {
		w.scoredRacks = append(w.scoredRacks, scoredRack{members, meanScore(members)})
	}
	slices.SortStableFunc(w.scoredRacks, byMeanScore)
	// The result is appended after the input, to reuse its memory.
	inputLength := len(w.scoredNodes)
	for _, r := range w.scoredRacks {
		w.scoredNodes = append(w.scoredNodes, r.nodes...)
	}
	return w.scoredNodes[inputLength:]
}

func meanScore(nodes []scoredNode) (mean float64) {
	for _, n := range nodes {
		mean += n.score / float64(len(nodes))
	}
	return mean
}

func byMeanScore(a, b scoredRack) int { return cmp.Compare(a.score, b.score) }

// pickRacks returns the part of w.scoredNodes that lies in as many racks as a limit allows, rack by rack and in whole
// segments. It takes racks greedily, lowest score first, but skips a rack if the racks after it could then no longer
// complete a gang of size nodes.
func (w *worker) pickRacks(size int, limit dense.RackLimit) []scoredNode {
	w.scoredRacks = w.scoredRacks[:0]
	perRack := (size + limit.Most - 1) / limit.Most
	for rest := w.scoredNodes; len(rest) > 0; {
		rack := w.problem.Nodes[rest[0].node].Rack
		count := 0
		for count < len(rest) && int(rest[count].node) < w.problem.Racks[rack].End {
			count++
		}
		nodes := rest[:count]
		rest = rest[count:]
		slices.SortFunc(nodes, byScore)
		if limit.Segment > 1 {
			nodes = nodes[:count-count%limit.Segment]
		}
		for range nodes {
			w.rackCount.Add(rack)
		}
		if len(nodes) > 0 {
			w.scoredRacks = append(w.scoredRacks, scoredRack{nodes, meanScore(nodes[:min(len(nodes), perRack)])})
		}
	}
	slices.SortStableFunc(w.scoredRacks, byMeanScore)
	// The result is appended after the input, to reuse its memory. rackCount holds the racks that are yet to be looked at.
	inputLength := len(w.scoredNodes)
	for _, r := range w.scoredRacks {
		for _, n := range r.nodes {
			w.rackCount.Remove(w.problem.Nodes[n.node].Rack)
		}
		missing := size - len(r.nodes)
		// Take the rack if the gang may span another, and this rack completes the gang or the later ones can.
		rest := dense.RackLimit{Most: limit.Most - 1, Segment: limit.Segment}
		if limit.Most > 0 && (missing <= 0 || rest.Most > 0 && w.rackCount.Holds(missing, rest)) {
			w.scoredNodes = append(w.scoredNodes, r.nodes...)
			size = missing
			limit = rest
		}
	}
	return w.scoredNodes[inputLength:]
}
