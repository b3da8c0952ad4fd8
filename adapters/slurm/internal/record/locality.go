package record

import (
	"cmp"
	"slices"
)

// Locality is what a job asks of the topology.
type Locality struct {
	// Switches is --switches, the most leaf switches. SwitchWait is how many seconds the job waits for so few, or 0
	// if Slurm does not tell.
	Switches, SwitchWait int
	// Segment is --segment, the nodes that must share a block. SegmentUnknown says that the record does not show
	// whether the job has one, as none does before 25.05.
	Segment        int
	SegmentUnknown bool
	// SpreadSegments and ConsolidateSegments are the options of those names.
	SpreadSegments, ConsolidateSegments bool
	// WholeBlocks is --exclusive=topo.
	WholeBlocks bool
}

// jsonLocality has the fields of a job in JSON that only its Locality needs.
type jsonLocality struct {
	Switches        Number  `json:"required_switches"`
	MinimumSwitches Number  `json:"minimum_switches"`
	SwitchWait      Number  `json:"maximum_switch_wait_time"`
	Segment         *Number `json:"segment_size"`
}

func (j *jsonJob) locality() Locality {
	return Locality{
		Switches:            cmp.Or(j.Switches.Int(), j.MinimumSwitches.Int()),
		SwitchWait:          j.SwitchWait.Int32(),
		Segment:             cmp.Or(j.Segment, &Number{}).Int16(),
		SegmentUnknown:      j.Segment == nil,
		SpreadSegments:      slices.Contains(j.Flags, "SPREAD_SEGMENTS"),
		ConsolidateSegments: slices.Contains(j.Flags, "CONSOLIDATE_SEGMENTS"),
		WholeBlocks:         slices.Contains(j.Shared, "topo") || slices.Contains(j.Exclusive, "topo"),
	}
}
