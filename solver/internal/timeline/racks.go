package timeline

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

// Holds reports whether the maxRacks fullest racks together have at least so many counted nodes. A maxRacks of 0 means
// all racks.
func (c *RackCount) Holds(nodes, maxRacks int) bool {
	if c.total < nodes || maxRacks == 0 {
		return c.total >= nodes
	}
	// Each turn takes one more node from each of the fullest racks that still has one.
	for k := 0; nodes > 0 && c.moreThan[k] > 0; k++ {
		nodes -= min(maxRacks, int(c.moreThan[k]))
	}
	return nodes <= 0
}
