package model

import (
	"time"

	"dayahead/model/input"
)

// fileLimits bound a snapshot or a plan while it is read. They admit 100,000 GPUs with 100,000 jobs.
var fileLimits = input.JSONLimits{Entries: 500_000, Values: 16_000_000, Objects: 1_000_000, StringBytes: 64 << 10}

// Limits far above real use, which keep the solver's integers from overflowing and its tables in memory.
// docs/formats.md states them.
const (
	maxFileBytes      = 128 << 20
	maxHorizon        = Duration(366 * 24 * time.Hour)
	maxSlots          = 20_160      // two weeks in minutes
	maxPoolSlots      = 2_000_000   // pools × slots
	maxCapSlots       = 50_000_000  // caps × slots
	maxJobPools       = 50_000_000  // jobs × pools
	maxSetNodes       = 500_000_000 // node sets × nodes
	maxJobNodes       = 50_000_000  // the nodes that all jobs ask for
	maxBlocks         = 200_000
	maxGPUsPerNode    = 10_000
	maxGangNodes      = 1_000_000
	maxResources      = 64 // of one node or job
	maxResourceAmount = 1 << 53
	maxAmount         = 1e12 // of money, gigabytes or weight
	minRate           = 1e-3 // of speed or gigabytes an hour
)

// size checks that the solver's tables, which grow with the products of the snapshot's counts, fit in memory.
func (v *validator) size() {
	s, pools := v.snapshot, len(v.pools)
	if len(s.Jobs)*pools > maxJobPools {
		v.add("snapshot", "%d jobs times %d pools is more than %d; plan fewer clusters together", len(s.Jobs), pools, maxJobPools)
	}
	if nodes := len(v.poolOf); len(s.NodeSets)*nodes > maxSetNodes {
		v.add("snapshot", "%d node sets times %d nodes is more than %d; let jobs share their sets", len(s.NodeSets), nodes, maxSetNodes)
	}
	jobNodes := 0
	// The solver keeps a flag for each node and each different pair of a node set and an excluded set.
	pairs := map[[2]string]bool{}
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Excluded != "" {
			pairs[[2]string{job.NodeSet, job.Excluded}] = true
		}
		jobNodes += min(max(0, s.Jobs[i].Nodes), maxGangNodes)
	}
	if nodes := len(v.poolOf); len(pairs)*nodes > maxSetNodes {
		v.add("snapshot", "%d different exclusions times %d nodes is more than %d; plan fewer clusters together", len(pairs), nodes, maxSetNodes)
	}
	if jobNodes > maxJobNodes {
		v.add("snapshot", "its jobs ask for %d nodes in all, which is more than %d; plan fewer clusters together", jobNodes, maxJobNodes)
	}
	if len(s.Blocks) > maxBlocks {
		v.add("snapshot", "%d blocks are more than the limit of %d; join those that follow each other", len(s.Blocks), maxBlocks)
	}
	// The check of the policy reports such a slot.
	if s.Policy.Slot <= 0 {
		return
	}
	slots := int(min(maxSlots, s.Policy.Horizon/s.Policy.Slot))
	if pools*slots > maxPoolSlots {
		v.add("snapshot", "%d pools times %d slots is more than %d; make policy.slot longer", pools, slots, maxPoolSlots)
	}
	if len(s.Caps)*slots > maxCapSlots {
		v.add("snapshot", "%d caps times %d slots is more than %d; make policy.slot longer", len(s.Caps), slots, maxCapSlots)
	}
}
