package search

import (
	"cmp"
	"math"
	"slices"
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

// pickNodes picks size nodes with low scores, in at most maxRacks racks, or in any number if that is 0. It reads
// w.scoredNodes, which must be in the order of the nodes, and writes w.pickedNodes. It returns the sum of the picked
// nodes' scores, or infinity if the nodes hold no such gang.
func (w *worker) pickNodes(size, maxRacks int) float64 {
	nodes := w.scoredNodes
	if maxRacks > 0 {
		nodes = w.pickRacks(size, maxRacks)
	}
	if len(nodes) < size {
		return math.Inf(1)
	}
	if size == 1 {
		nodes[0] = slices.MinFunc(nodes, byScore)
	} else {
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

// pickRacks returns the part of w.scoredNodes that lies in at most maxRacks racks. It takes racks greedily, lowest score
// first, but skips a rack if the racks after it could then no longer complete a gang of size nodes.
func (w *worker) pickRacks(size, maxRacks int) []scoredNode {
	w.scoredRacks = w.scoredRacks[:0]
	perRack := (size + maxRacks - 1) / maxRacks
	for rest := w.scoredNodes; len(rest) > 0; {
		rack := w.problem.Nodes[rest[0].node].Rack
		count := 0
		for ; count < len(rest) && int(rest[count].node) < w.problem.Racks[rack].End; count++ {
			w.rackCount.Add(rack)
		}
		r := scoredRack{nodes: rest[:count]}
		slices.SortFunc(r.nodes, byScore)
		needed := min(count, perRack)
		for _, n := range r.nodes[:needed] {
			r.score += n.score / float64(needed)
		}
		w.scoredRacks = append(w.scoredRacks, r)
		rest = rest[count:]
	}
	slices.SortStableFunc(w.scoredRacks, func(a, b scoredRack) int { return cmp.Compare(a.score, b.score) })
	// The result is appended after the input, to reuse its memory. rackCount holds the racks that are yet to be looked at.
	inputLength := len(w.scoredNodes)
	for _, r := range w.scoredRacks {
		for _, n := range r.nodes {
			w.rackCount.Remove(w.problem.Nodes[n.node].Rack)
		}
		missing := size - len(r.nodes)
		// Take the rack if the gang may span another, and this rack completes the gang or the later ones can.
		if maxRacks > 0 && (missing <= 0 || maxRacks > 1 && w.rackCount.Holds(missing, maxRacks-1)) {
			w.scoredNodes = append(w.scoredNodes, r.nodes...)
			size = missing
			maxRacks--
		}
	}
	return w.scoredNodes[inputLength:]
}
