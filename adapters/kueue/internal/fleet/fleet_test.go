package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"

	"dayahead/model"
)

func TestPodsArePackedIntoAGang(t *testing.T) {
	_, jobs := newCluster(t).flavor("h100", "type: h100", 8, "").queue("a", "", "h100 64").
		job("a/small", pods(4, 1, "")).job("a/spills", pods(3, 4, "")).job("a/odd", pods(3, 5, "")).
		job("a/mixed", pods(1, 1, ""), pods(2, 2, "")).job("a/launched", pods(1, 0, "cpu: 1"), pods(2, 8, "")).
		job("a/cpus", pods(4, 1, "cpu: 32")).job("a/too-large", pods(1, 9, "")).read()
	for id, want := range map[string][3]int{
		"a/small": {4, 1, 4}, "a/spills": {12, 2, 8}, "a/odd": {15, 3, 5}, "a/mixed": {5, 1, 5}, "a/launched": {16, 2, 8}, "a/cpus": {4, 2, 2},
	} {
		assert.Equal(t, want, [3]int{jobs[id].GPUs, jobs[id].Nodes, jobs[id].GPUsPerNode}, id)
	}
	assert.Equal(t, model.Resources{model.MilliCPUs: 64_000}, jobs["a/cpus"].Needs)
	assert.Empty(t, jobs["a/cpus"].Takes)
	assert.Equal(t, "none", jobs["a/too-large"].NodeSet)
}

func TestQuotasFollowTheCohortTree(t *testing.T) {
	f, jobs := newCluster(t).flavor("h100", "type: h100", 20, "").
		cohort("top", quotas("h100 16")).cohort("dept", "parentName: top, "+quotas("h100 0, borrowingLimit: 8")).
		queue("a", "dept", "h100 8").queue("b", "dept", "h100 32, lendingLimit: 8").queue("c", "top", "h100 8, borrowingLimit: 0").
		job("a/most", pods(3, 8, "")).job("a/more", pods(4, 8, "")).job("b/1", pods(1, 8, "")).job("c/1", pods(1, 8, "")).read()
	assert.ElementsMatch(t, []model.Limit{
		{Name: "ClusterQueue a, h100", GPUs: 24}, {Name: "ClusterQueue b, h100", GPUs: 48}, {Name: "ClusterQueue c, h100", GPUs: 8},
		{Name: "Cohort dept, h100", GPUs: 48}, {Name: "Cohort top, h100", GPUs: 64},
	}, f.State.Limits)
	assert.Equal(t, []string{"ClusterQueue a, h100", "Cohort dept, h100", "Cohort top, h100"}, jobs["a/most"].Limits)
	assert.Contains(t, jobs["a/more"].LeftAlone, "even with borrowing")
}

func TestACycleOfCohortsIsRead(t *testing.T) {
	f, _ := newCluster(t).flavor("h100", "type: h100", 1, "").cohort("p", "parentName: r").cohort("r", "parentName: p").
		queue("a", "p", "h100 8").job("a/1", pods(1, 8, "")).read()
	assert.Len(t, f.State.Shares, 3)
}

func TestAJobKeepsOffAFlavorWhoseQuotaIsUsedUp(t *testing.T) {
	f, jobs := newCluster(t).flavor("h100", "type: h100", 4, "").flavor("a100", "type: a100", 4, "").queue("a", "", "h100 16", "a100 8").
		running("a/runs", "h100", 1).job("a/1", pods(1, 8, "")).job("a/2", pods(1, 8, "")).job("a/3", pods(1, 8, "")).read()
	assert.Equal(t, []string{"h100+a100", "a100", "h100+a100"}, []string{jobs["a/1"].NodeSet, jobs["a/2"].NodeSet, jobs["a/3"].NodeSet})
	assert.Contains(t, f.State.Limits, model.Limit{Name: "ClusterQueue a, a100+h100", GPUs: 24})
	assert.Contains(t, jobs["a/runs"].Limits, "ClusterQueue a, a100+h100")
	assert.Len(t, jobs["a/runs"].Holds, 1, "its pods are to come")
}

func TestAFlavorWithoutLabelsIsSplitByTypeAndCannotBePinned(t *testing.T) {
	c := newCluster(t).flavor("default", "", 2, "nvidia.com/gpu.product: NVIDIA-H100").nodes("other", 1, "site/gpu-model: a100").
		nodes("shared", 1, "nvidia.com/gpu.replicas: '4'").queue("a", "", "default 99").job("a/1", pods(1, 8, ""))
	f, jobs := c.read()
	pools := f.State.Sites[0].Pools
	require.Len(t, pools, 2)
	assert.Equal(t, []string{"default", "NVIDIA-H100", "default-8xa100", "a100"}, []string{pools[0].Name, pools[0].GPUType, pools[1].Name, pools[1].GPUType})
	assert.Contains(t, f.State.LeftAlone[0].Reason, "a slice is not a GPU")
	assert.Contains(t, jobs["a/1"].Cannot, model.ActionPlacement)
	_, err := f.Pin(c.Workloads[0], []string{"default"})
	assert.ErrorContains(t, err, "no label by which Kueue chooses")
}

func TestAPinKeepsOutFlavorsWithOtherKeys(t *testing.T) {
	c := newCluster(t).flavor("own", "type: h100", 1, "").flavor("burst", "cloud: spot", 0, "").
		cohort("rent", quotas("burst 0")).queue("a", "rent", "own 8", "burst 0").job("a/1", pods(1, 8, "cpu: 4"))
	c.settings.Offers = map[string]Offer{"burst": {Nodes: 2, GPUsPerNode: 8}}
	f, jobs := c.read()
	assert.Equal(t, []string{"burst"}, f.State.Cloud)
	assert.Equal(t, []string{"own0"}, f.State.NodeSets[jobs["a/1"].NodeSet])
	assert.Equal(t, []string{"burst(1)", "burst(2)", "own0"}, f.State.NodeSets[jobs["a/1"].Within])

	pin, err := f.Pin(c.Workloads[0], []string{"burst"})
	require.NoError(t, err)
	assert.Equal(t, []string{"burst"}, pin.Rent)
	assert.Equal(t, []core.NodeSelectorRequirement{{Key: "type", Operator: core.NodeSelectorOpNotIn, Values: []string{"h100"}}}, pin.Terms[0].MatchExpressions)
}

func TestAskingForGPUsToleratesTheirTaint(t *testing.T) {
	fits := func(key string, effect core.TaintEffect, topology string) bool {
		c := newCluster(t).flavor("h100", "type: h100", 1, "rack: r1, kubernetes.io/hostname: h1000").queue("a", "", "h100 8").job("a/1", pods(1, 8, "cpu: 1"))
		c.Nodes[0].Spec.Taints, c.Flavors[0].Spec.TopologyName = []core.Taint{{Key: key, Value: "present", Effect: effect}}, topology
		f, _ := c.read()
		return len(f.Fit(c.Workloads[0]).Options) > 0
	}
	assert.True(t, fits("nvidia.com/gpu", core.TaintEffectNoSchedule, ""))
	assert.False(t, fits("nvidia.com/gpu", core.TaintEffectNoSchedule, "racks"), "Kueue goes by the template")
	assert.True(t, fits("nvidia.com/gpu", core.TaintEffectPreferNoSchedule, "racks"))
	assert.False(t, fits("nvidia.com/gpu", core.TaintEffectNoExecute, ""))
	assert.False(t, fits("amd.com/gpu", core.TaintEffectNoSchedule, ""))
	assert.False(t, fits("cpu", core.TaintEffectNoSchedule, ""))
}

func TestANodeThatIsNotReadyOrCordonedIsBlocked(t *testing.T) {
	c := newCluster(t).flavor("gpu", "type: h100", 3, "").queue("a", "", "gpu 24")
	c.Nodes[0].Status.Conditions[0].Status, c.Nodes[1].Spec.Unschedulable = "Unknown", true
	f, _ := c.read()
	assert.Equal(t, []model.Block{
		{Nodes: []string{"gpu0"}, Reason: "not Ready", Drain: true}, {Nodes: []string{"gpu1"}, Reason: "cordoned", Drain: true},
	}, f.State.Blocks)
}
