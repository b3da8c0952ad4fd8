package model

// RackRule says how the scheduler lays a gang into the racks of one pool. The zero value allows any way.
type RackRule struct {
	// MaxRacks, if not zero, is the most racks that the gang may span. Job.MaxRacks applies as well.
	MaxRacks int `json:"max_racks,omitzero"`
	// Segment, if not zero, divides the job's Nodes into groups of so many, each of which lies in one rack. With
	// segments of 4, a gang of 8 may lie as 8 or as 4 + 4, but not as 6 + 2.
	Segment int `json:"segment,omitzero"`
	// WholeRacks says that the job shares none of its racks with another job, even if it leaves nodes of them idle.
	WholeRacks bool `json:"whole_racks,omitzero"`
}

// Usable returns how many of the given number of nodes in one rack the gang can use: those that make whole segments.
// With segments of 4, it can use 8 of 10.
func (r RackRule) Usable(nodes int) int { return nodes - nodes%max(1, r.Segment) }
