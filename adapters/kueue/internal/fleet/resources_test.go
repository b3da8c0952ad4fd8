package fleet

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

func cpus(count int64) model.Resources { return model.Resources{model.MilliCPUs: 1000 * count} }

func TestCPUsAndMemoryAreNotCountedAsGPUs(t *testing.T) {
	c := h100s(t, 2).queue("a", "", "h100 16")
	for _, id := range []string{"a/1", "a/2", "a/3"} {
		c.admitted(id, pods(1, 1, "cpu: 17, memory: 1500Mi")).pod(podOf(id), "h1000", "nvidia.com/gpu: 1, cpu: 17, memory: 1500Mi")
	}
	f, jobs := c.pod(podOf("a/1"), "h1001", "cpu: 500m").read()
	takes := model.Resources{model.MilliCPUs: 17_000, model.MemoryMB: 1500}
	for _, job := range jobs {
		assert.Equal(t, []model.Hold{{Node: "h1000", GPUs: 1, Share: 1}}, job.Holds)
		assert.Equal(t, takes, job.Needs)
	}
	assert.Equal(t, map[string]model.Resources{"h1000": takes, "h1001": {model.MilliCPUs: 500}}, jobs["a/1"].HeldResources, "its launcher counts")
	assert.Equal(t, model.Resources{model.MilliCPUs: 64_000, model.MemoryMB: 512 << 10}, f.State.Sites[0].Pools[0].Resources)
}

func TestOnlyWhatJobsAskForIsCounted(t *testing.T) {
	c := h100s(t, 3).queue("a", "", "h100 24").job("a/1", pods(2, 2, "rdma/hca: 1, hugepages-2Mi: 1Gi")).job("a/none", pods(1, 1, "fpga/x: 1"))
	for _, n := range c.Nodes[1:] {
		n.Status.Allocatable["rdma/hca"] = resource.MustParse("4")
		n.Status.Allocatable["hugepages-2Mi"] = resource.MustParse("1e30")
	}
	f, jobs := c.read()
	pool := f.State.Sites[0].Pools[0]
	assert.Equal(t, model.Resources{"rdma/hca": 4, "hugepages-2Mi": object.MaxAmount}, pool.Resources)
	assert.Equal(t, map[string]model.Resources{"h1000": {"rdma/hca": 0, "hugepages-2Mi": 0}}, pool.NodeResources)
	assert.Equal(t, model.Resources{"rdma/hca": 2, "hugepages-2Mi": 2 << 30}, jobs["a/1"].Needs)
	assert.Equal(t, "none", jobs["a/none"].NodeSet)
}

func TestPodsOutsideKueueTakeResources(t *testing.T) {
	const daemon = "ownerReferences: [{kind: DaemonSet, name: agent}]"
	f, jobs := h100s(t, 3).queue("a", "", "h100 24").job("a/1", pods(8, 1, "cpu: 8")).
		pod(daemon, "h1000", "cpu: 1").pod(daemon, "h1001", "cpu: 1").pod("name: web", "h1002", "cpu: 20").
		pod("deletionTimestamp: '2100-01-01T00:00:00Z'", "h1002", "cpu: 3").read()
	pool := f.State.Sites[0].Pools[0]
	assert.Equal(t, cpus(63), pool.Resources)
	assert.Equal(t, map[string]model.Resources{"h1002": cpus(64)}, pool.NodeResources)
	assert.Equal(t, []any{2, 4, cpus(32)}, []any{jobs["a/1"].Nodes, jobs["a/1"].GPUsPerNode, jobs["a/1"].Needs}, "most nodes hold only 7 pods")
	require.Len(t, f.State.Occupants, 2)
	assert.Equal(t, model.Occupant{Nodes: []string{"h1002"}, Resources: cpus(20), Reason: "pods outside Kueue"}, f.State.Occupants[0])
	assert.Equal(t, cpus(3), f.State.Occupants[1].Resources)
	assert.WithinDuration(t, time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC), f.State.Occupants[1].Until, time.Second)
	assert.Empty(t, f.State.Blocks)
}

func TestTheGPUsOfPodsWithoutAWorkloadAreInUse(t *testing.T) {
	c := h100s(t, 1).queue("a", "", "h100 8").
		pod("name: notebook", "h1000", "nvidia.com/gpu: 2").
		pod("deletionTimestamp: '2100-01-01T00:00:00Z'", "h1000", "nvidia.com/gpu: 3")
	c.Nodes[0].Status.Capacity = core.ResourceList{"nvidia.com/gpu": resource.MustParse("9")}
	f, _ := c.read()
	inUse := map[string]bool{}
	for _, b := range f.State.Blocks {
		inUse[b.Reason] = b.InUse
	}
	assert.Equal(t, map[string]bool{"pods outside Kueue": true, "pods that are stopping": true, "unhealthy GPUs": false}, inUse)
}

func TestAPodWithoutANodeIsGuessedWhereItsCPUsFit(t *testing.T) {
	_, jobs := h100s(t, 2).queue("a", "", "h100 16").
		admitted("a/1", pods(1, 1, "cpu: 40")).admitted("a/2", pods(1, 1, "cpu: 40")).read()
	assert.Equal(t, map[string]model.Resources{"h1000": cpus(40)}, jobs["a/1"].HeldResources)
	assert.Equal(t, map[string]model.Resources{"h1001": cpus(40)}, jobs["a/2"].HeldResources)
}

func TestDefaultRequestsAreTakenFromKueuesCount(t *testing.T) {
	c := h100s(t, 1).queue("a", "", "h100 8")
	add(c, &c.Workloads, `{metadata: {name: j, namespace: a}, spec: {queueName: q, podSets: [%s]},
  status: {resourceRequests: [{name: s1, resources: {nvidia.com/gpu: 2, cpu: 3}}]}}`, pods(2, 1, ""))
	_, jobs := c.read()
	assert.Equal(t, cpus(3), jobs["a/j"].Needs)
}

func TestAnAutoscalersNodesHaveTheSizeOfThoseThatAreThere(t *testing.T) {
	c := h100s(t, 1).flavor("new", "type: new", 0, "").queue("a", "", "h100 16", "new 8").job("a/1", pods(4, 1, "cpu: 32"))
	c.settings.Offers = map[string]Offer{"h100": {Nodes: 2, GPUsPerNode: 8}, "new": {Nodes: 9, GPUsPerNode: 8}}
	f, jobs := c.read()
	pools := f.State.Sites[0].Pools
	assert.Equal(t, cpus(64), pools[0].Resources)
	assert.Empty(t, pools[0].NodeResources)
	assert.Empty(t, pools[1].Resources, "nothing is known of them")
	assert.Equal(t, 2, jobs["a/1"].Nodes)
}

// withCPUQuota has a queue with quota for all 32 GPUs, and for some CPUs.
func withCPUQuota(t *testing.T, quota string) *cluster {
	return h100s(t, 4).queue("a", "all", "h100 32}, {name: cpu, nominalQuota: "+quota)
}

func TestAQuotaOfCPUsCapsTheGPUs(t *testing.T) {
	f, jobs := withCPUQuota(t, "96, borrowingLimit: 0").admitted("a/runs", pods(1, 4, "cpu: 48")).
		job("a/1", pods(1, 2, "cpu: 24")).job("a/2", pods(1, 4, "cpu: 48")).job("a/huge", pods(2, 1, "cpu: 50")).read()
	const name = "ClusterQueue a, h100, GPUs within its quota of CPUs"
	assert.Contains(t, f.State.Limits, model.Limit{Name: name, GPUs: 8})
	assert.Contains(t, jobs["a/runs"].Limits, name)
	assert.Contains(t, jobs["a/2"].Limits, name)
	assert.Contains(t, jobs["a/huge"].LeftAlone, "has quota for all its cpu, even with borrowing")
	assert.Empty(t, f.State.Warnings)
}

func TestAQuotaOfCPUsBindsNothingWhileItIsAmple(t *testing.T) {
	for name, c := range map[string]*cluster{
		"the GPUs run out first": withCPUQuota(t, "64").job("a/1", pods(4, 8, "cpu: 16")).job("a/2", pods(4, 8, "cpu: 8")),
		"all jobs fit":           withCPUQuota(t, "64").job("a/1", pods(1, 1, "cpu: 40")).job("a/2", pods(1, 1, "cpu: 8")),
		"the Cohort lends": withCPUQuota(t, "8").cohort("all", quotas("h100 0}, {name: cpu, nominalQuota: 99")).
			job("a/1", pods(1, 1, "cpu: 40")).job("a/2", pods(1, 1, "cpu: 40")),
	} {
		f, jobs := c.read()
		assert.Empty(t, f.State.Limits, name)
		assert.Empty(t, f.State.Warnings, name)
		assert.Empty(t, jobs["a/1"].LeftAlone, name)
	}
}

func TestAQuotaOfCPUsThatUnlikeJobsShareIsWarnedOf(t *testing.T) {
	f, _ := withCPUQuota(t, "64").job("a/1", pods(1, 1, "cpu: 60")).job("a/2", pods(1, 4, "cpu: 8")).read()
	assert.Contains(t, f.State.Limits, model.Limit{Name: "ClusterQueue a, h100, GPUs within its quota of CPUs", GPUs: 4})
	assert.Contains(t, f.State.Warnings[0], "ClusterQueue a has too little quota of CPUs for all its jobs")
}

func TestAJobThatKueueHasNoQuotaForIsLeftAlone(t *testing.T) {
	c := h100s(t, 1).queue("a", "", "h100 8")
	add(c, &c.Workloads, `{metadata: {name: j, namespace: a}, spec: {queueName: q, podSets: [%s]}, status: {conditions: [{type: QuotaReserved,
  status: "False", message: "couldn't assign flavors to pod set s1: resource cpu unavailable in ClusterQueue"}]}}`, pods(1, 1, "cpu: 1"))
	_, jobs := c.read()
	assert.Contains(t, jobs["a/j"].LeftAlone, "resource cpu unavailable")
	assert.False(t, jobs["a/j"].Competes)
}
