package slurm_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// inBlocks has so many blocks of 4 nodes, named a, b and so on. The nodes of block a are a1 to a4.
func inBlocks(t *testing.T, blocks int, sizes string) *cluster {
	c := newCluster(t)
	for _, block := range "abcdefgh"[:blocks] {
		for i := range 4 {
			c.node(fmt.Sprintf("%c%d", block, i+1))
		}
		c.topology += fmt.Sprintf("BlockName=%c Nodes=%[1]c[1-4]\n", block)
	}
	c.topology += sizes
	return c
}

// gang adds a waiting job of so many whole nodes, as Slurm 25.05 shows it.
func (c *cluster) gang(nodes int, fields ...with) *cluster {
	return c.waiting("gpu:8", with{"node_count": nodes, "segment_size": 0}.and(fields...))
}

// reserve gives the cluster one reservation, of a node for a day.
func (c *cluster) reserve(node string, in time.Duration) *cluster {
	start := now.Add(in)
	c.reservations = encode(c.t, with{"reservations": []with{
		{"name": "r", "node_list": node, "start_time": start.Unix(), "end_time": start.AddDate(0, 0, 1).Unix()},
	}})
	return c
}

// blocksOf returns the first letters of the nodes that a job may have.
func (r reading) blocksOf(id string) (letters string) {
	for _, node := range r.allowed(id) {
		if !strings.Contains(letters, node[:1]) {
			letters += node[:1]
		}
	}
	return letters
}

func inPool(rule model.RackRule) map[string]model.RackRule {
	return map[string]model.RackRule{"8xh100": rule}
}

var exclusiveTopo = with{"shared": []string{"topo"}}

func TestASegmentLiesInOneBlock(t *testing.T) {
	segment := func(size int, flags ...string) with { return with{"segment_size": size, "flags": flags} }
	r := inBlocks(t, 4, "BlockSizes=4,8").gang(6, segment(2)).gang(6, segment(1)).gang(4, segment(8)).
		gang(6, segment(3, "SPREAD_SEGMENTS")).gang(6, segment(2, "CONSOLIDATE_SEGMENTS")).
		gang(6, segment(4)).gang(16, segment(8)).gang(4, segment(2, "SPREAD_SEGMENTS")).read()
	assert.Equal(t, inPool(model.RackRule{Segment: 2}), r.job("1").RackRules)
	assert.Equal(t, "abcd", r.blocksOf("1"), "segments need no larger block")
	assert.Empty(t, r.job("1").Cannot)
	assert.Nil(t, r.job("2").RackRules)
	assert.Equal(t, []int{0, 0, 1}, []int{r.job("1").MaxRacks, r.job("2").MaxRacks, r.job("3").MaxRacks})
	assert.Equal(t, inPool(model.RackRule{Segment: 3}), r.job("4").RackRules, "no block holds two")
	assert.Equal(t, "ab", r.blocksOf("5"))
	assert.Contains(t, r.job("6").LeftAlone, "do not divide into segments of 4")
	assert.Contains(t, r.job("7").LeftAlone, "each span several blocks")
	assert.Contains(t, r.job("8").LeftAlone, "--spread-segments")
}

func TestAGangLiesInTheLargerBlockThatIsFreeFirst(t *testing.T) {
	r := inBlocks(t, 4, "BlockSizes=4,8").running("a1", "gpu:h100:8", with{"time_limit": 90}).
		gang(8, with{"priority": 10}).gang(8, with{"priority": 30}).gang(8, with{"priority": 20}).
		gang(6, with{"scheduled_nodes": "a[2-4],b[1-3]", "priority": 5}).gang(4).read()
	assert.Equal(t, []string{"cd", "cd", "ab", "ab", "abcd"},
		[]string{r.blocksOf("3"), r.blocksOf("4"), r.blocksOf("2"), r.blocksOf("5"), r.blocksOf("6")})
	assert.Equal(t, []int{2, 1}, []int{r.job("2").MaxRacks, r.job("6").MaxRacks})
}

func TestALargerBlockIsFreeOnceItHasRoomForTheWholeLimit(t *testing.T) {
	c := inBlocks(t, 4, "BlockSizes=4,8").running("a1", "gpu:h100:8").running("c1", "gpu:h100:2", with{"time_limit": 600}).
		waiting("gpu:4", with{"node_count": 8})
	assert.Equal(t, "cd", c.read().blocksOf("3"), "it fits beside job 2")

	c.reserve("d1", 30*time.Minute)
	assert.Equal(t, "ab", c.read().blocksOf("3"))
}

func TestAJobGetsNoWholeBlockWithAReservedNodeOrOneOfAnotherPool(t *testing.T) {
	c := inBlocks(t, 2, "").gang(1, exclusiveTopo).reserve("a4", time.Hour)
	c.nodes[7]["state"] = []string{"DOWN"}
	assert.Equal(t, []model.Occupant{{Nodes: []string{"a4"}, From: now.Add(time.Hour), Until: now.Add(25 * time.Hour), Reason: "reservation r"}},
		c.read().snapshot.Occupants)

	c.nodes[3]["gres"] = "gpu:a100:8"
	assert.Equal(t, "b", c.read().blocksOf("1"))
	c.nodes[7]["gres"] = "gpu:a100:8"
	assert.Contains(t, c.read().job("1").LeftAlone, "nodes of several pools")
}

func TestAGangSpansAsFewBlocksOfTheNextSmallerSizeAsItCan(t *testing.T) {
	busy := func(sizes string) reading {
		return inBlocks(t, 6, sizes).running("a1", "gpu:h100:8").running("b1", "gpu:h100:8").gang(16).read()
	}
	assert.Equal(t, "abcdef", busy("BlockSizes=4").blocksOf("3"))
	assert.Equal(t, 4, busy("BlockSizes=4").job("3").MaxRacks)
	assert.Equal(t, "cdef", busy("BlockSizes=4,8").blocksOf("3"))
	assert.Equal(t, "abcd", busy("").blocksOf("3"), "every doubling is enforced")

	assert.Contains(t, inBlocks(t, 2, "BlockSizes=8").gang(6).read().job("1").LeftAlone, "the block topology has no place for its 6 nodes")
}

func TestARunningGangMayStayWhereItIs(t *testing.T) {
	eight := strings.Fields(strings.Repeat("gpu:h100:8 ", 8))
	r := inBlocks(t, 4, "BlockSizes=4,8").running("c[1-4],d[1-4]", "gpu:h100:8", with{"node_count": 8, "gres_detail": eight}).read()
	assert.Equal(t, "cd", r.blocksOf("1"))
}

func TestNoNodeIsReservedWhereSlurmMightNotUseIt(t *testing.T) {
	hidden := with{"segment_size": nil}
	r := inBlocks(t, 2, "").gang(1, exclusiveTopo).gang(6, hidden).gang(4, hidden).gang(6).read()
	assert.Equal(t, inPool(model.RackRule{WholeRacks: true}), r.job("1").RackRules)
	reservation := []model.ActionKind{model.ActionReservation}
	for id, want := range map[string][]model.ActionKind{"1": reservation, "2": reservation, "3": nil, "4": nil} {
		assert.Equal(t, want, r.job(id).Cannot, id)
	}

	r = newCluster(t, "n1", "n2", "n3", "n4").gang(4, with{"segment_size": 2}).read()
	assert.Equal(t, reservation, r.job("1").Cannot)
	assert.Equal(t, []string{"no topology was given, so the plan ignores the --segment or --exclusive=topo of 1 jobs"}, r.Warnings)
}

func TestEverySpellingOfAPartitionWithWholeBlocks(t *testing.T) {
	for partitions, gpus := range map[string]int{
		"PartitionName=gpu Nodes=ALL State=UP ExclusiveTopo=YES":                                           1,
		"PartitionName=gpu Nodes=ALL State=UP Exclusive=TOPO OverSubscribe=NO":                             8,
		`{"partitions": [{"name": "gpu", "partition": {"exclusive": "TOPO"}, "maximums": {"shares": 0}}]}`: 8,
	} {
		c := inBlocks(t, 2, "").waiting("gpu:1")
		c.partitions = partitions
		r := c.read()
		assert.Equal(t, inPool(model.RackRule{WholeRacks: true}), r.job("1").RackRules, partitions)
		assert.Equal(t, [2]int{1, gpus}, r.gang("1"), partitions)
	}
}

func TestARunningJobKeepsItsWholeBlockOnce(t *testing.T) {
	blocked := func(c *cluster) *cluster {
		for _, node := range c.nodes[1:4] {
			node["state"] = []string{"IDLE", "BLOCKED"}
		}
		return c
	}
	others := []string{"a2", "a3", "a4"}
	end := now.Add(55 * time.Minute)
	for name, c := range map[string]*cluster{
		"the job and the nodes show it": blocked(inBlocks(t, 2, "")).running("a1", "gpu:h100:1", exclusiveTopo),
		"only the job shows it":         inBlocks(t, 2, "").running("a1", "gpu:h100:1", exclusiveTopo),
		"only the nodes show it":        blocked(inBlocks(t, 2, "")).running("a1", "gpu:h100:1"),
	} {
		r := c.read()
		assert.Equal(t, inPool(model.RackRule{WholeRacks: true}), r.job("1").RackRules, name)
		assert.Empty(t, r.Blocks, name)
	}

	c := blocked(inBlocks(t, 2, ""))
	assert.Equal(t, []model.Block{{Nodes: others, Reason: "in a block that a job has to itself"}}, c.read().Blocks, "no job is listed")

	c.running("a1", "gpu:h100:1", exclusiveTopo).topology = ""
	assert.Contains(t, c.read().Blocks, model.Block{Nodes: others, Until: end, Reason: "in a block that a job has to itself"})

	overdue := blocked(inBlocks(t, 2, "")).running("a1", "gpu:h100:1", exclusiveTopo, with{"time_limit": 1}).running("b1", "gpu:h100:1", exclusiveTopo)
	overdue.topology = ""
	assert.Contains(t, overdue.read().Blocks, model.Block{Nodes: others, Reason: "in a block that a job has to itself"}, "one job has no end")

	c.topology = "SwitchName=all Nodes=a[1-4],b[1-4]"
	assert.Empty(t, c.read().Blocks, "Slurm does not enforce it in a tree")

	c = inBlocks(t, 2, "").running("a1", "gpu:h100:1", exclusiveTopo)
	c.nodes[3]["gres"] = "gpu:a100:8"
	assert.Equal(t, []model.Block{{Nodes: []string{"a4"}, Until: end, Reason: "in a block that job 1 has to itself"}}, c.read().Blocks,
		"a node of another pool")
}

const severalTopologies = `- topology: ib
  cluster_default: true
  tree: {switches: [{switch: east, nodes: "a[1-4],b[1-2]"}, {switch: west, nodes: "b[3-4]"}]}
- topology: nvl
  block: {blocks: [{block: a, nodes: "a[1-4]"}, {block: b, nodes: "b[1-4]"}]}
- topology: loop
  ring: {rings: [{ring: a, nodes: "a1,a3,a2,a4"}]}
- topology: cube
  torus3d: {toruses: [{name: pod, nodes: "a[1-4],b[1-4]"}]}
- topology: none
  flat: true`

func TestEachPartitionHasItsOwnTopology(t *testing.T) {
	c := inBlocks(t, 2, "").running("a3", "gpu:h100:8")
	c.topology = severalTopologies
	c.partitions = "PartitionName=gpu Nodes=ALL State=UP"
	for _, name := range []string{"nvl", "loop", "cube", "none", "lost"} {
		c.partitions += fmt.Sprintf("\nPartitionName=%s Nodes=ALL State=UP Topology=%[1]s", name)
	}
	for _, partition := range []string{"gpu", "nvl", "loop", "cube", "none", "lost", "cube,none"} {
		c.gang(3, with{"partition": partition})
	}
	r := c.read()
	require.Len(t, r.Sites[0].Pools, 1)
	assert.Equal(t, model.Rack{Name: "b", Nodes: []string{"b1", "b2", "b3", "b4"}}, r.Sites[0].Pools[0].Racks[1])
	assert.Equal(t, []string{"a1", "a2", "a3", "a4", "b1", "b2"}, r.allowed("2"), "under one switch")
	assert.Equal(t, []int{0, 1, 0}, []int{r.job("2").MaxRacks, r.job("3").MaxRacks, r.job("6").MaxRacks})
	assert.Equal(t, []string{"a1", "a2", "a4"}, r.allowed("4"), "neighbours round the ring's end")
	assert.Contains(t, r.job("5").LeftAlone, "torus")
	assert.Len(t, r.allowed("6"), 8)
	assert.Contains(t, r.job("7").LeftAlone, "the topology lost, which is not known")
	assert.Len(t, r.allowed("8"), 8)

	c.partitions = ""
	assert.Contains(t, c.read().Warnings, "there are 5 topologies, and no partitions were given to say which uses which; all are taken to use ib")
}

func TestANodeThatNamesItsBlockIsInIt(t *testing.T) {
	r := inBlocks(t, 1, "").node("new", with{"topology": "default:a"}).node("out1").node("out2").gang(2).gang(2, with{"excluded_nodes": "a[1-4]"}).read()
	assert.Equal(t, []string{"a1", "a2", "a3", "a4", "new"}, r.allowed("1"))
	assert.Equal(t, []string{"out1", "out2"}, r.allowed("2"), "nodes outside the blocks are not joined with those inside")
}

func TestSwitchesBindAJobOnlyWhileItWaitsForThem(t *testing.T) {
	asked := func(wait int) with {
		return with{"required_switches": 1, "maximum_switch_wait_time": wait, "eligible_time": now.Unix() - 600}
	}
	c := inBlocks(t, 2, "").gang(2, asked(3600)).gang(2, asked(300)).gang(6, asked(3600))
	c.topology = "SwitchName=a Nodes=a[1-4]\nSwitchName=b Nodes=b[1-4]\nSwitchName=top Switches=a,b"
	r := c.read()
	assert.Equal(t, []int{1, 0, 2}, []int{r.job("1").MaxRacks, r.job("2").MaxRacks, r.job("3").MaxRacks})
}

func TestARuleOfOnePoolLimitsNoOther(t *testing.T) {
	c := newCluster(t)
	for name, feature := range map[string]string{"a1": "east", "a2": "east", "b1": "west", "b2": "west"} {
		c.node(name, with{"features": feature}).node("x"+name, with{"features": "east", "gres": "gpu:a100:8"})
	}
	c.topology = "SwitchName=a Nodes=a[1-2],xa[1-2]\nSwitchName=b Nodes=b[1-2],xb[1-2]\nSwitchName=top Switches=a,b"
	job := c.gang(2, with{"features": "[east|west]"}).read().job("1")
	assert.Zero(t, job.MaxRacks)
	assert.Equal(t, inPool(model.RackRule{MaxRacks: 1}), job.RackRules)
}

func TestAGangThatNoTopSwitchHoldsIsToldSo(t *testing.T) {
	c := newCluster(t, "a1", "a2", "b1", "b2").gang(3)
	c.topology = "SwitchName=a Nodes=a[1-2]\nSwitchName=b Nodes=b[1-2]"
	assert.Contains(t, c.read().job("1").LeftAlone, "no top switch has enough")
}
