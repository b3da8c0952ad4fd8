package timeline

import "dayahead/solver/internal/dense"

// RackCount counts nodes by rack, to tell quickly whether a gang fits into a limited number of racks.
type RackCount struct {
	byRack []int32
	// moreThan[k] is how many racks hold more than k nodes.
	moreThan []int32
	total    int
}

// NewRackCount returns an empty count for a problem of so many racks and nodes.
func NewRackCount(racks, nodes int) *RackCount {
	return &RackCount{byRack: make([]int32, racks), moreThan: make([]int32, nodes+1)}
}

// Add counts one more node in a rack.
func (c *RackCount) Add(rack int) {
	c.moreThan[c.byRack[rack]]++
	c.byRack[rack]++
	c.total++
}

// Remove takes back an Add.
func (c *RackCount) Remove(rack int) {
	c.byRack[rack]--
	c.moreThan[c.byRack[rack]]--
	c.total--
}

// Holds reports whether the counted nodes make up a gang of so many nodes, within a limit on its racks.
func (c *RackCount) Holds(nodes int, limit dense.RackLimit) bool {
	if c.total < nodes || limit.Most == 0 {
		return c.total >= nodes
	}
	// Each turn takes one more segment from each of the fullest racks that still has one.
	for k := limit.Segment - 1; nodes > 0 && k < len(c.moreThan) && c.moreThan[k] > 0; k += limit.Segment {
		nodes -= limit.Segment * min(limit.Most, int(c.moreThan[k]))
	}
	return nodes <= 0
}
