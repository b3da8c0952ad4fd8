package fleet

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// inRacks has four racks of four nodes, from r0-0 to r3-3, in so many blocks.
func inRacks(t *testing.T, blocks int) *cluster {
	c := newCluster(t)
	add(c, &c.Topologies, "{metadata: {name: blocks}, spec: {levels: [{nodeLabel: block}, {nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]}}")
	add(c, &c.Flavors, "{metadata: {name: h100}, spec: {topologyName: blocks}}")
	for rack := range 4 {
		c.nodes(fmt.Sprintf("r%d-", rack), 4, fmt.Sprintf("block: b%d, rack: r%d", rack*blocks/4, rack))
	}
	for _, n := range c.Nodes {
		n.Labels["kubernetes.io/hostname"] = n.Name
	}
	return c.queue("a", "", "h100 128")
}

func sliced(count, gpus int, level string, size int) string {
	return setWith(pods(count, gpus, ""), fmt.Sprintf("topologyRequest: {podSetSliceRequiredTopology: %s, podSetSliceSize: %d}", level, size))
}

func layered(count int, layers string) string {
	return setWith(pods(count, 8, ""), "topologyRequest: {podsetSliceRequiredTopologyConstraints: ["+layers+"]}")
}

const blocksOfRacks = "{topology: block, size: 4}, {topology: rack, size: 2}"

func TestSlicesAreSegments(t *testing.T) {
	// Each has the nodes, the GPUs of each, and the segment.
	for set, want := range map[string][3]int{
		sliced(8, 8, "rack", 4):                    {8, 8, 4},
		sliced(16, 2, "rack", 8):                   {4, 8, 2},
		sliced(12, 2, "rack", 6):                   {4, 6, 2},
		sliced(8, 2, "rack", 2):                    {2, 8, 0},
		sliced(12, 1, "kubernetes.io/hostname", 3): {2, 6, 0},
		sliced(15, 1, "kubernetes.io/hostname", 5): {3, 5, 0},
		layered(8, "{topology: rack, size: 4}"):    {8, 8, 4},
		layered(8, blocksOfRacks):                  {8, 8, 2},
	} {
		_, jobs := inRacks(t, 1).job("a/j", set).read()
		j := jobs["a/j"]
		assert.Equal(t, want, [3]int{j.Nodes, j.GPUsPerNode, j.RackRules["h100"].Segment}, set)
		assert.Empty(t, j.LeftAlone, set)
	}
}

func TestSlicesThatThePlanCannotStateLeaveAJobAlone(t *testing.T) {
	for reason, sets := range map[string][]string{
		"must lie in one block":    {layered(8, blocksOfRacks)},
		"do not divide the 6 pods": {sliced(6, 8, "rack", 4)},
		"do not divide the 5 pods": {sliced(5, 8, "rack", 0)},
		"of different shapes":      {pods(1, 1, ""), sliced(4, 8, "rack", 2)},
	} {
		_, jobs := inRacks(t, 2).job("a/j", sets...).read()
		assert.Contains(t, jobs["a/j"].LeftAlone, reason)
		assert.True(t, jobs["a/j"].Competes, reason)
	}
}

func TestSlicesNeedAFlavorWithTheirLevelsAndNodesThatHoldThem(t *testing.T) {
	_, jobs := h100s(t, 8).queue("a", "", "h100 64").job("a/flat", layered(4, "{topology: rack, size: 2}")).read()
	assert.Contains(t, jobs["a/flat"].LeftAlone, "no flavor of ClusterQueue a suits it")
	_, jobs = inRacks(t, 1).job("a/wide", sliced(4, 8, "kubernetes.io/hostname", 2)).read()
	assert.Equal(t, "none", jobs["a/wide"].NodeSet)
}

func TestAReservationMustLieAsTheJobMust(t *testing.T) {
	c := inRacks(t, 2).job("a/j", sliced(4, 8, "rack", 2))
	f, _ := c.read()
	_, err := f.MayReserveNodes(c.last(), []string{"r0-0", "r0-1", "r3-0", "r3-1"}, nil)
	require.NoError(t, err)
	_, err = f.MayReserveNodes(c.last(), []string{"r0-0", "r0-1", "r0-2", "r3-1"}, nil)
	require.ErrorContains(t, err, "in groups of 2, each in one rack")

	c = inRacks(t, 2).job("a/j", setWith(pods(2, 8, ""), "topologyRequest: {required: block}"))
	f, _ = c.read()
	assert.Contains(t, f.State.Warnings[0], "require one block, and the plan knows only racks")
	_, err = f.MayReserveNodes(c.last(), []string{"r0-0", "r1-0"}, nil)
	require.NoError(t, err)
	_, err = f.MayReserveNodes(c.last(), []string{"r1-0", "r2-0"}, nil)
	assert.ErrorContains(t, err, "each in one block")
}

func TestARunningJobsSegmentsFollowItsNodes(t *testing.T) {
	spreadOver := func(nodes, bound int) model.Observed {
		c := inRacks(t, 1).admitted("a/j", sliced(8, 4, "rack", 4))
		c.last().Status.Admission.PodSetAssignments = nil // So that no node is guessed for the other pods.
		for i := range bound {
			c.pod(podOf("a/j"), c.Nodes[i%nodes].Name, "nvidia.com/gpu: 4")
		}
		_, jobs := c.read()
		return jobs["a/j"]
	}
	assert.Equal(t, 2, spreadOver(4, 8).RackRules["h100"].Segment)
	assert.Equal(t, 4, spreadOver(8, 8).RackRules["h100"].Segment)
	assert.Contains(t, spreadOver(5, 8).LeftAlone, "spread unevenly")
	assert.Contains(t, spreadOver(5, 5).LeftAlone, "spread unevenly")
}
