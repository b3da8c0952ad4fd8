package slurm_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func TestOverlappingPartitionsShareOnePool(t *testing.T) {
	unlisted := with{"partitions": nil}
	c := newCluster(t).node("n1", unlisted).node("n2", unlisted).node("n3", unlisted)
	c.partitions = `PartitionName=long Nodes=n[1-2] State=UP MaxTime=UNLIMITED PriorityTier=1
PartitionName=short Nodes=n[2-3] State=UP MaxTime=02:00:00 DefaultTime=00:20:00 PriorityTier=5
PartitionName=theirs Nodes=n3 State=UP AllowAccounts=physics
PartitionName=off Nodes=ALL State=DOWN`
	r := c.waiting("gpu:1", with{"partition": "long"}).
		waiting("gpu:1", with{"partition": "short", "time_limit": with{"set": false}}).
		waiting("gpu:1", with{"partition": "long,short"}).
		waiting("gpu:1", with{"partition": "long,short,theirs,off", "time_limit": 600}).
		waiting("gpu:1", with{"partition": "off"}).read()
	assert.Equal(t, map[string][]string{"8xh100": {"n1", "n2", "n3"}}, r.pools())
	for id, want := range map[string][]string{"1": {"n1", "n2"}, "2": {"n2", "n3"}, "3": {"n1", "n2", "n3"}, "4": {"n1", "n2"}} {
		assert.Equal(t, want, r.allowed(id), id)
	}
	assert.Equal(t, 20*time.Minute, r.job("2").Limit)
	assert.Equal(t, []int{1, 5, 1}, []int{r.job("1").Tier, r.job("3").Tier, r.job("4").Tier})
	assert.Equal(t, "its partition off is DOWN", r.job("5").LeftAlone)
}

func TestFeaturesAndNodeListsNarrowAJobsNodes(t *testing.T) {
	c := newCluster(t).node("n1", with{"features": "ib,east"}).node("n2", with{"features": []string{"ib", "east"}}).node("n3", with{"features": "west"})
	r := c.waiting("gpu:1", with{"features": "ib", "excluded_nodes": "n1"}).waiting("gpu:1", with{"required_nodes": "n3"}).
		waiting("gpu:1", with{"features": "[east|west]", "node_count": 2}).read()
	assert.Equal(t, []string{"n2"}, r.allowed("1"))
	assert.Equal(t, []string{"n3"}, r.allowed("2"))
	assert.Equal(t, []string{"n1", "n2"}, r.allowed("3"))
}

func TestJobsThatExcludeAFewOfManyNodesShareOneNodeSet(t *testing.T) {
	c := newCluster(t)
	for i := range 100 {
		c.node(fmt.Sprint("n", i))
	}
	r := c.waiting("gpu:1").waiting("gpu:1", with{"excluded_nodes": "n[7,3],gone"}).waiting("gpu:1", with{"excluded_nodes": "n5"}).
		waiting("gpu:1", with{"excluded_nodes": "n[2-99]"}).waiting("gpu:1", with{"excluded_nodes": "n5", "node_count": 100}).read()
	for id, want := range map[string][]string{"1": nil, "2": {"n3", "n7"}, "3": {"n5"}} {
		assert.Equal(t, r.job("1").NodeSet, r.job(id).NodeSet)
		assert.Equal(t, want, r.NodeSets[r.job(id).Excluded])
	}
	assert.Equal(t, []string{"n0", "n1"}, r.allowed("4"), "the few nodes that are left are listed instead")
	assert.NotEmpty(t, r.job("5").LeftAlone, "it no longer fits")
}

func TestPoolsAreOfLikeNodes(t *testing.T) {
	r := newCluster(t, "n10", "n2").node("n3", with{"real_memory": 500000}).node("fat", with{"real_memory": 2048000}).
		node("small", with{"gres": "gpu:h100:4"}).node("cloud", with{"state": []string{"IDLE", "CLOUD", "POWERED_DOWN", "NOT_RESPONDING"}}).
		node("named", with{"gres": "gpu:4", "features": "ib,V100"}).node("bare", with{"gres": "gpu:4"}).node("cpu", with{"gres": ""}).read()
	assert.Equal(t, map[string][]string{
		"8xh100": {"n2", "n3", "n10"}, "8xh100-64cpu-2000g": {"fat"}, "4xh100": {"small"}, "8xh100-cloud": {"cloud"},
		"4xv100": {"named"}, "4xgpu": {"bare"},
	}, r.pools())
	assert.Equal(t, []string{"8xh100-cloud"}, r.Cloud)
	assert.Empty(t, r.Blocks)
}

func TestRacksBindOnlyAJobOrABlockTopologyThatAsks(t *testing.T) {
	c := newCluster(t, "n1", "n2", "n3", "n4").waiting("gpu:8", with{"node_count": 2}).waiting("gpu:8", with{"node_count": 2, "required_switches": 1})
	c.topology = "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[3-4]\nSwitchName=top Switches=a,b"
	r := c.read()
	assert.Equal(t, []model.Rack{{Name: "a", Nodes: []string{"n1", "n2"}}, {Name: "b", Nodes: []string{"n3", "n4"}}}, r.Sites[0].Pools[0].Racks)
	assert.Equal(t, []int{0, 1}, []int{r.job("1").MaxRacks, r.job("2").MaxRacks})

	c.topology = "BlockName=a Nodes=n[1-2]\nBlockName=b Nodes=n[3-4]\nBlockSizes=2"
	assert.Equal(t, 1, c.read().job("1").MaxRacks)
}

func TestNoPoolSpansSwitchesThatAreNotJoined(t *testing.T) {
	c := newCluster(t, "n1", "n2", "n3")
	c.topology = "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n3\nSwitchName=east Switches=a\nSwitchName=west Switches=b"
	assert.Equal(t, map[string][]string{"8xh100": {"n1", "n2"}, "8xh100-west": {"n3"}}, c.read().pools())
}

func TestNodesThatTakeNoJobsAreBlocked(t *testing.T) {
	for want, fields := range map[string]with{
		"down":           {"state": "down"},
		"drained":        {"state": "mixed", "state_flags": []string{"DRAIN"}},
		"failing":        {"state": []string{"IDLE", "INVALID_REG"}},
		"not responding": {"state": []string{"IDLE", "NOT_RESPONDING"}},
		"reserved":       {"state": []string{"IDLE", "RESERVED"}},
	} {
		block := model.Block{Nodes: []string{"n1"}, Reason: want, Drain: want == "down" || want == "drained"}
		assert.Equal(t, []model.Block{block}, newCluster(t).node("n1", fields).read().Blocks)
	}
}

func TestANodeThatIsDrainedToSavePowerAwaitsNoRepair(t *testing.T) {
	r := newCluster(t).node("n1", with{"state": []string{"MIXED", "DRAIN", "POWER_DOWN"}}).node("n2", with{"state": []string{"MIXED", "DRAIN"}}).read()
	assert.Equal(t, []model.Block{{Nodes: []string{"n1"}, Reason: "drained"}, {Nodes: []string{"n2"}, Reason: "drained", Drain: true}}, r.Blocks)
}

func TestGPUsInUseThatNoJobExplainsAreBlocked(t *testing.T) {
	r := newCluster(t).node("n1", with{"gres_used": "gpu:h100:5(IDX:0-4)"}).
		node("n2", with{"gres": "gpu:h100:8,shard:64", "gres_used": "gpu:h100:0,shard:2(1/8,1/8,0/8)"}).running("n1", "gpu:h100:2").read()
	assert.Equal(t, []model.Block{
		{Nodes: []string{"n1"}, GPUs: 3, InUse: true, Reason: "in use by jobs that are not listed"}, {Nodes: []string{"n2"}, GPUs: 2, InUse: true, Reason: "in use as shards"},
	}, r.Blocks)
}

func TestReservationsBecomeBlocks(t *testing.T) {
	reserve := func(from time.Time, fields with) []model.Block {
		c := newCluster(t, "n1", "n2")
		c.zone = oslo(t)
		r := with{"name": "r", "node_list": "n1", "start_time": from.Unix(), "end_time": from.Add(time.Hour).Unix()}
		c.reservations = encode(t, with{"reservations": []with{r.and(fields)}})
		return c.read().Blocks
	}
	soon := now.Add(time.Hour)
	want := model.Block{Nodes: []string{"n1"}, From: soon, Until: soon.Add(time.Hour), Reason: "reservation r"}
	assert.Equal(t, []model.Block{want}, reserve(soon, with{"tres": "cpu=64"}))
	assert.Equal(t, 2, reserve(soon, with{"tres": "cpu=16,gres/gpu=2"})[0].GPUs)
	assert.True(t, reserve(soon, with{"flags": []string{"MAINT"}})[0].Kills)
	assert.Empty(t, reserve(now.Add(-2*time.Hour), nil), "it is over")
	assert.Empty(t, reserve(soon, with{"node_list": ""}), "it is of licences")

	for name, first := range map[string]time.Time{"under way": now.Add(-30 * time.Minute), "of long ago": now.AddDate(0, -7, 0).Add(-90 * time.Minute)} {
		daily := reserve(first, with{"flags": []string{"DAILY"}})
		require.Greater(t, len(daily), 2, name)
		assert.Equal(t, now.Add(-30*time.Minute), daily[0].From, "%s: at the same time on the clock", name)
		assert.Equal(t, daily[0].From.AddDate(0, 0, 1), daily[1].From, name)
	}
	weekend := reserve(now.AddDate(0, 0, -2), with{"flags": []string{"WEEKEND"}})
	assert.Equal(t, []time.Weekday{time.Saturday, time.Sunday}, []time.Weekday{weekend[0].From.Weekday(), weekend[1].From.Weekday()})
}

func TestJobsWithoutNodesGiveAGuessedFleet(t *testing.T) {
	c := newCluster(t).running("n1", "gpu:h100:4").running("n2", "gpu:h100:2").waiting("gpu:h100:8")
	saved := c.saved()
	assert.False(t, read(t, saved).Guessed)

	saved.Nodes = ""
	r := read(t, saved)
	assert.True(t, r.Guessed)
	assert.Equal(t, map[string][]string{"4xh100": {"n1", "n2"}}, r.pools())
	assert.Equal(t, []string{"1", "2", "3"}, r.planned())
}
