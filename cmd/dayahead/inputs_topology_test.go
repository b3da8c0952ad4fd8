package main

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// nodesByRack counts a job's planned nodes in each rack of the snapshot.
func (in plannedInput) nodesByRack(job string) map[string]int {
	counts := map[string]int{}
	for _, pool := range in.snapshot.Sites[0].Pools {
		for _, rack := range pool.Racks {
			for _, node := range rack.Nodes {
				if slices.Contains(in.entries[job].Nodes, node) {
					counts[rack.Name]++
				}
			}
		}
	}
	return counts
}

func TestSavedOutputKeepsEachSegmentInOneBlock(t *testing.T) {
	got := planInput(t, "segment-split")
	assert.Equal(t, inputHour(11), got.entries["2"].Start)
	assert.Equal(t, map[string]int{"b1": 4, "b2": 4}, got.nodesByRack("2"))
}

func TestSavedOutputKeepsAGangUnderOneOfTwoSwitchesWithNoParent(t *testing.T) {
	got := planInput(t, "topology-no-root")
	assert.Equal(t, inputHour(11), got.entries["2"].Start)
	assert.Equal(t, []int{2}, slices.Collect(maps.Values(got.nodesByRack("2"))))
}
