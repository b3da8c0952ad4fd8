package slurm_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// needs returns CPUs and megabytes as resources. Either may be model.AllOfIt, or 0 for none.
func needs(cpus, memory int64) model.Resources {
	r := model.Resources{model.MilliCPUs: max(1000*cpus, model.AllOfIt)}
	if memory != 0 {
		r[model.MemoryMB] = memory
	}
	return r
}

// twoThreads is a node of 64 CPUs with two in each core.
var twoThreads = with{"sockets": 2, "cores": 16, "threads": 2}

// The cases with flags are as Slurm 24.11 showed them, with what it then gave the job.
func TestAJobNeedsWhatSlurmWouldGiveIt(t *testing.T) {
	givenMemory := []string{"EXACT_MEMORY_REQUESTED"}
	for name, c := range map[string]struct {
		job, node with
		partition string
		want      model.Resources
	}{
		"--mem":             {job: with{"cpus": 17, "memory_per_node": 200000}, want: needs(17, 200000)},
		"--mem-per-cpu":     {job: with{"cpus": 8, "memory_per_cpu": 32000}, want: needs(8, 256000)},
		"only a total":      {job: with{"tres_req_str": "cpu=1,mem=250G,node=1"}, want: needs(1, 256000)},
		"by GPU":            {job: with{"cpus_per_tres": "gres/gpu:12", "memory_per_tres": "gres/gpu:9000", "memory_per_node": 9000}, want: needs(24, 18000)},
		"--mem=0":           {job: with{"flags": givenMemory, "memory_per_node": 0}, want: needs(1, model.AllOfIt)},
		"no default memory": {job: with{"memory_per_node": 0, "tres_req_str": "cpu=1,mem=900G,node=1"}, want: needs(1, model.AllOfIt)},
		"0 and no total":    {job: with{"memory_per_node": 0}, want: needs(1, model.AllOfIt)},
		"whole cores":       {job: with{"cpus": 3, "memory_per_cpu": 1000}, node: twoThreads, want: needs(4, 4000)},
		"cores as CPUs":     {job: with{"cpus": 3}, node: with{"sockets": 2, "cores": 32, "threads": 2}, want: needs(3, 0)},
		"one thread a core": {job: with{"cpus": 3, "threads_per_core": 1, "memory_per_cpu": 1000}, node: twoThreads, want: needs(6, 3000)},
		"one task a core":   {job: with{"cpus": 3, "tasks": 3, "tasks_per_core": 1, "memory_per_cpu": 1000}, node: twoThreads, want: needs(6, 6000)},
		"--overcommit":      {job: with{"cpus": 1, "tasks": 100, "cpus_per_task": 2, "minimum_cpus_per_node": 2}, want: needs(2, 0)},
		"whole tasks":       {job: with{"node_count": 2, "tasks": 9, "cpus_per_task": 4, "cpus": 36}, want: needs(20, 0)},

		"defaults by GPU": {job: with{"memory_per_cpu": 1000}, partition: "JobDefaults=DefCpuPerGPU=6,DefMemPerGPU=30000", want: needs(12, 60000)},
		"own figures over those": {
			job: with{
				"flags": givenMemory, "cpus_per_task": 2, "memory_per_tres": "gpu:30000", "memory_per_node": 30000,
				"tres_req_str": "cpu=2,mem=500M,node=1",
			},
			partition: "JobDefaults=DefCpuPerGPU=6,DefMemPerGPU=30000", want: needs(2, 500),
		},
		"DefMemPerCPU":  {job: with{"cpus": 3}, partition: "DefMemPerCPU=2000", want: needs(3, 6000)},
		"DefMemPerNode": {job: with{"cpus": 3}, partition: "DefMemPerNode=7000", want: needs(3, 7000)},
		"MaxMemPerCPU":  {job: with{"memory_per_node": 40000}, partition: "MaxMemPerCPU=4000", want: needs(10, 40000)},
		"whole sockets": {job: with{"memory_per_cpu": 1000}, node: twoThreads, partition: "SelectTypeParameters=CR_SOCKET_MEMORY", want: needs(32, 32000)},
		"shared CPUs":   {job: with{"cpus": 64}, partition: "OverSubscribe=FORCE:4", want: needs(16, 0)},
		"not willing":   {job: with{"cpus": 64}, partition: "OverSubscribe=YES:4", want: needs(64, 0)},
		"willing":       {job: with{"cpus": 64, "shared": []string{"oversubscribe"}}, partition: "OverSubscribe=YES:2", want: needs(32, 0)},
	} {
		cl := newCluster(t).node("n1", c.node).node("n2", c.node).waiting("gpu:2", c.job)
		cl.partitions = "PartitionName=gpu State=UP " + c.partition
		job := cl.read().job("1")
		assert.Empty(t, job.LeftAlone, name)
		assert.Equal(t, c.want, job.Needs, name)
		assert.Equal(t, 2, job.GPUsPerNode, name)
		assert.Empty(t, job.Takes, name)
	}
}

func TestAnExclusiveJobTakesAllGPUsAndCPUs(t *testing.T) {
	exclusive := with{"shared": []string{"none"}, "memory_per_cpu": 1000}
	r := newCluster(t, "n1").node("a1", with{"gres": "gpu:a100:4", "cpus": 32, "real_memory": 48000}).
		waiting("gpu:1", exclusive).waiting("", exclusive).read()
	for _, id := range []string{"1", "2"} {
		assert.Equal(t, [2]int{1, 4}, r.gang(id))
		assert.Equal(t, map[string]int{"8xh100": 8}, r.job(id).Takes)
		assert.Equal(t, needs(model.AllOfIt, 48000), r.job(id).Needs, "64,000 MB on n1, but a1 must hold it too")
	}
	assert.Equal(t, 1, r.job("1").GPUs)
}

func TestNodesHaveWhatSlurmCounts(t *testing.T) {
	usual := with{"gres": "gpu:h100:8,scratch:2T,nic:ib:2,vram:no_consume:80G"}
	r := newCluster(t).node("n1", usual).node("n2", usual).
		node("n3", with{"effective_cpus": 60, "specialized_memory": 12000}).node("tiny", with{"gres": "gpu:1", "real_memory": 1}).read()
	require.Len(t, r.Sites[0].Pools, 2)
	tiny, pool := r.Sites[0].Pools[0], r.Sites[0].Pools[1]
	assert.Equal(t, model.Resources{model.MilliCPUs: 64000, model.MemoryMB: 512000, "scratch": 2 << 40, "nic": 2, "nic:ib": 2}, pool.Resources)
	assert.Equal(t, map[string]model.Resources{
		"n3": {model.MilliCPUs: 60000, model.MemoryMB: 500000, "scratch": 0, "nic": 0, "nic:ib": 0},
	}, pool.NodeResources)
	assert.NotContains(t, tiny.Resources, model.MemoryMB)

	busy := newCluster(t).node("n1", with{"alloc_cpus": 4}).running("n1", "gpu:1", with{"cpus": 4}).read()
	assert.Equal(t, needs(64, 0), busy.Sites[0].Pools[0].Resources, "jobs run, and no memory is allocated")

	overfull := newCluster(t, "n1").running("n1", "gpu:1", with{"cpus": 40}).running("n1", "gpu:1", with{"cpus": 40}).read()
	assert.NotContains(t, overfull.Sites[0].Pools[0].Resources, model.MilliCPUs)
}

func TestOtherGRESAreNeededAndHeld(t *testing.T) {
	r := newCluster(t, "n1").node("n2", with{"gres": "gpu:h100:8,scratch:500,nic:ib:2,vram:no_consume:80G"}).
		waiting("gres/gpu:1,gres/scratch:400,gres/nic:ib:1,gres/vram:60G").
		waiting("", with{"tres_per_task": "cpu=1,gres/gpu=1,gres/scratch=100,license/x=1", "tasks": 2, "cpus": 2}).
		running("n2", "gpu:1", with{"gres_detail": []string{"gpu:h100:1(IDX:0),scratch(CNT:300),vram(CNT:0)"}}).
		running("n2", "gpu:1,scratch:50", with{"gres_detail": nil}).read()
	assert.Equal(t, model.Resources{model.MilliCPUs: 1000, "scratch": 400, "nic": 1, "nic:ib": 1}, r.job("1").Needs)
	assert.Equal(t, model.Resources{model.MilliCPUs: 2000, "scratch": 200}, r.job("2").Needs)
	assert.Equal(t, []string{"n2"}, r.allowed("1"))
	assert.Equal(t, []string{"n2"}, r.allowed("2"))
	assert.EqualValues(t, 300, r.job("3").HeldResources["n2"]["scratch"])
	assert.EqualValues(t, 50, r.job("4").HeldResources["n2"]["scratch"])
}

func TestARunningJobHoldsItsOwnGPUsAndNoMore(t *testing.T) {
	heavy := with{"tres_alloc_str": "cpu=40,mem=192000M,node=1"}
	r := newCluster(t, "n1", "n2").running("n1", "gpu:h100:1", heavy).running("n2", "gpu:h100:1", heavy, with{"job_state": "SUSPENDED"}).read()
	assert.Equal(t, []model.Hold{{Node: "n1", GPUs: 1, Share: 1}}, r.job("1").Holds)
	assert.Equal(t, [2]int{1, 1}, r.gang("1"))
	assert.Equal(t, 1, r.blocked("n2"))
	assert.Equal(t, map[string]model.Resources{"n1": needs(40, 192000)}, r.job("1").HeldResources)
	assert.Equal(t, map[string]model.Resources{"n2": {model.MemoryMB: 192000}}, r.job("2").HeldResources)
}

func TestAJobWithoutGPUsTakesOnlyCPUsAndMemory(t *testing.T) {
	small := with{"tres_alloc_str": "cpu=4,mem=1000M,node=1", "gres_detail": []string{}}
	r := newCluster(t, "n1", "n2").node("c1", with{"gres": "", "partitions": []string{"cpu"}}).
		running("n1", "", small).running("c1", "", small, with{"partition": "cpu"}).
		waiting("", with{"partition": "cpu"}).waiting("", with{"cpus": 32}).read()
	assert.Len(t, r.Jobs, 2, "those on c1 bear on no GPU")
	assert.Empty(t, r.planned())
	assert.Empty(t, r.snapshot.Blocks)
	assert.Equal(t, []model.Hold{{Node: "n1"}}, r.job("1").Holds)
	require.Len(t, r.snapshot.Occupants, 1)
	assert.Equal(t, needs(4, 1000), r.snapshot.Occupants[0].Resources)

	waiting := r.job("4")
	assert.Equal(t, "it uses no GPU", waiting.LeftAlone)
	assert.True(t, waiting.Competes)
	assert.Equal(t, needs(32, 0), waiting.Needs)
	assert.Zero(t, waiting.GPUsPerNode)
}

func TestEachTypeOfGPUInAHostSeesAllOfItsCPUs(t *testing.T) {
	r := newCluster(t).node("n1", with{"gres": "gpu:h100:2,gpu:a100:6"}).
		running("n1", "gpu:a100:1", with{"cpus": 20}).waiting("gpu:h100:1", with{"cpus": 60}).read()
	assert.Equal(t, []string{"1", "2"}, r.planned())
	assert.Equal(t, map[string]model.Resources{"n1:a100": needs(20, 0), "n1:h100": needs(20, 0)}, r.job("1").HeldResources)
	assert.Equal(t, needs(64, 512000), r.Sites[0].Pools[0].Resources)
}

func TestUseThatNoJobExplainsIsAnOccupant(t *testing.T) {
	used := with{"gres": "gpu:h100:8,scratch:500", "gres_used": "gpu:h100:1,scratch:100", "alloc_cpus": 40, "alloc_memory": 9000}
	r := newCluster(t).node("n1", used).running("n1", "gpu:h100:1", with{"tres_alloc_str": "cpu=8,mem=1000M,node=1"}).read()
	assert.Empty(t, r.Blocks)
	assert.Equal(t, []model.Occupant{{
		Nodes: []string{"n1"}, Reason: "in use by jobs that are not listed",
		Resources: model.Resources{model.MilliCPUs: 32000, model.MemoryMB: 8000, "scratch": 100},
	}}, r.Occupants)

	uneven := with{"nodes": "n[1-2]", "gres_detail": nil, "tres_alloc_str": "cpu=36,node=2,gres/gpu=2"}
	r = newCluster(t).node("n1", with{"alloc_cpus": 32}).node("n2", with{"alloc_cpus": 4}).running("", "gpu:1", uneven).read()
	assert.Empty(t, r.Occupants, "the job's figures by node are not known")
}

func TestAJobThatNamesNoTypeExplainsTheUseOfAny(t *testing.T) {
	r := newCluster(t).node("n1", with{"gres": "gpu:h100:8,ssd:nvme:500", "gres_used": "gpu:h100:1,ssd:nvme:400"}).
		running("n1", "gpu:1,ssd:400", with{"gres_detail": nil}).read()
	assert.Empty(t, r.Occupants)
}

func TestShardsDoNotHideWholeGPUsInUse(t *testing.T) {
	r := newCluster(t).node("n1", with{"gres": "gpu:h100:8,shard:64", "gres_used": "gpu:h100:3,shard:1(1/8,0/8)"}).read()
	assert.Equal(t, []model.Block{
		{Nodes: []string{"n1"}, GPUs: 3, InUse: true, Reason: "in use by jobs that are not listed"}, {Nodes: []string{"n1"}, GPUs: 1, InUse: true, Reason: "in use as shards"},
	}, r.Blocks)
}

func TestAReservationOfCoresLeavesTheGPUs(t *testing.T) {
	const times = "ReservationName=r StartTime=1772532000 EndTime=1772535600 Duration=01:00:00 Nodes=n[1-2] NodeCnt=2 "
	occupant := func(cpus int64, nodes ...string) model.Occupant {
		return model.Occupant{Nodes: nodes, From: now.Add(time.Hour), Until: now.Add(2 * time.Hour), Resources: needs(cpus, 0), Reason: "reservation r"}
	}
	for cores, want := range map[string][]model.Occupant{
		"TRES=cpu=32": {occupant(16, "n1", "n2")},
		"NodeName=n1 CoreIDs=0-3,8\n NodeName=n2 CoreIDs=0-7\n TRES=cpu=21": {occupant(5, "n1"), occupant(16, "n2")},
	} {
		c := newCluster(t, "n1").node("n2", twoThreads)
		c.reservations = times + cores
		r := c.read()
		assert.Empty(t, r.Blocks, cores)
		assert.Equal(t, want, r.Occupants, cores)
	}
}

func TestAPartitionsJobsShareItsMaxCPUsPerNode(t *testing.T) {
	c := newCluster(t, "n1").running("n1", "gpu:1", with{"cpus": 10}).waiting("gpu:1", with{"cpus": 12}).waiting("gpu:1", with{"cpus": 17})
	c.partitions = "PartitionName=gpu State=UP MaxCPUsPerNode=16"
	r := c.read()
	const name = "CPUs of partition gpu"
	assert.Equal(t, name, r.Sites[0].Pools[0].Resources.Lacks(r.job("2").Needs, r.job("1").HeldResources["n1"]))
	assert.Empty(t, r.Sites[0].Pools[0].Resources.Lacks(r.job("2").Needs))
	assert.Contains(t, r.job("3").LeftAlone, "17 CPUs, more than its partition allows")
}
