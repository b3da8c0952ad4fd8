package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/kueue/internal/dra"
	"dayahead/model"
)

const (
	wholeGPU    = "attributes: {type: {string: gpu}, productName: {string: NVIDIA H100}}"
	allButBoost = "start_time reservation placement pause"
)

// byDRA has two nodes that offer 4 GPUs each through DRA and none by a device plugin. Its queue has no quota yet.
func byDRA(t *testing.T, extendedName string) *cluster {
	c := h100s(t, 2)
	for _, n := range c.Nodes {
		delete(n.Status.Allocatable, "nvidia.com/gpu")
		c.slice(n.Name, 2, 4, wholeGPU)
	}
	const class = `{metadata: {name: %s.nvidia.com}, spec: {extendedResourceName: '%s',
  selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == '%[1]s'"}}]}}`
	add(c, &c.DRA.Classes, class, "gpu", extendedName)
	add(c, &c.DRA.Classes, class, "mig", "")
	return c
}

// slice adds so many like devices to a node's pool. Their names go on from those of the earlier slices.
func (c *cluster) slice(node string, generation, count int, keys string) *cluster {
	var devices []string
	for i := range count {
		devices = append(devices, fmt.Sprintf("{name: d%d-%d, %s}", len(c.DRA.Slices), i, keys))
	}
	add(c, &c.DRA.Slices, "{spec: {driver: gpu.nvidia.com, nodeName: %s, pool: {name: %[1]s, generation: %d}, devices: [%s]}}",
		node, generation, strings.Join(devices, ", "))
	return c
}

// claiming adds a waiting Workload of two pods, and the template of their claim with one request.
func (c *cluster) claiming(name, request, status string) *cluster {
	add(c, &c.DRA.Templates, "{metadata: {name: %s, namespace: a}, spec: {spec: {devices: {requests: [{%s}]}}}}", name, request)
	add(c, &c.Workloads, `{metadata: {name: %s, namespace: a, uid: a/%[1]s}, spec: {queueName: q, podSets: [{name: main, count: 2,
  template: {spec: {resourceClaims: [{name: gpus, resourceClaimTemplateName: %[1]s}]}}}]}, status: {%s}}`, name, status)
	return c.trainer()
}

const threeGPUs = "exactly: {deviceClassName: gpu.nvidia.com, count: 3}"

func TestGPUsInResourceSlicesAreANodesGPUs(t *testing.T) {
	f, jobs := byDRA(t, "nvidia.com/gpu").slice("h1000", 1, 9, wholeGPU).slice("h1000", 2, 7, "attributes: {type: {string: mig}}").
		slice("h1000", 2, 1, wholeGPU).slice("h1001", 2, 1, wholeGPU+", taints: [{effect: NoSchedule}]").
		queue("a", "", "h100 10").job("a/plain", pods(2, 4, "")).trainer().read()
	pool := f.State.Sites[0].Pools[0]
	assert.Equal(t, []any{"NVIDIA-H100", 5}, []any{pool.GPUType, pool.GPUsPerNode}, "neither an old generation counts, nor a MIG slice")
	assert.Equal(t, []model.Block{{Nodes: []string{"h1001"}, GPUs: 1, Reason: "unhealthy GPUs"}}, f.State.Blocks)
	assert.Equal(t, []string{"h1000", "h1001"}, f.State.NodeSets[jobs["a/plain"].NodeSet])
	assert.Equal(t, allButBoost, cannotOf(jobs["a/plain"]))

	_, jobs = byDRA(t, "").queue("a", "", "h100 8").job("a/plain", pods(2, 4, "")).read()
	assert.Equal(t, "none", jobs["a/plain"].NodeSet, "no class has that resource name")
}

func TestGPUsThatADevicePluginOffersTooCountOnce(t *testing.T) {
	c := byDRA(t, "").nodes("both", 1, "type: h100").slice("both0", 1, 8, wholeGPU)
	c.Nodes = c.Nodes[2:]
	f, jobs := c.queue("a", "", "h100 8").job("a/plain", pods(1, 8, "")).trainer().claiming("claims", threeGPUs, "").read()
	assert.Equal(t, 8, f.Nodes["both0"].GPUs)
	assert.Empty(t, jobs["a/plain"].Cannot)
	assert.Equal(t, allButBoost, cannotOf(jobs["a/claims"]))
}

func TestANodeWhoseGPUsDRACanDivideIsLeftAlone(t *testing.T) {
	f, _ := byDRA(t, "").slice("h1000", 2, 1, "attributes: {type: {string: mig}}, consumesCounters: [{}]").
		slice("h1001", 2, 1, wholeGPU+", allowMultipleAllocations: true").queue("a", "", "h100 8").read()
	assert.Empty(t, f.Nodes)
	assert.Len(t, f.State.LeftAlone, 2)
}

func TestAClaimTemplateAsksForGPUs(t *testing.T) {
	product := func(name string) string {
		return fmt.Sprintf(`exactly: {deviceClassName: gpu.nvidia.com, selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].productName == '%s'"}}]}`, name)
	}
	c := byDRA(t, "").queue("a", "", "h100 8").claiming("h100", product("NVIDIA H100"), "").claiming("a100", product("NVIDIA A100"), "").claiming("j", threeGPUs, "")
	f, jobs := c.read()
	j := jobs["a/j"]
	assert.Equal(t, []any{6, 2, 3, "h100", ""}, []any{j.GPUs, j.Nodes, j.GPUsPerNode, j.NodeSet, j.LeftAlone})
	assert.Empty(t, j.Needs)
	assert.Equal(t, 6, f.Fit(c.last()).GPUs, "also for the Workload as the watch has it")
	assert.Equal(t, []any{2, "h100", "none"}, []any{jobs["a/h100"].GPUs, jobs["a/h100"].NodeSet, jobs["a/a100"].NodeSet})
}

func TestTheNameOfTheGPUsQuotaIsLearntFromKueuesCount(t *testing.T) {
	c := byDRA(t, "").local("a", "q").claiming("j", threeGPUs, "resourceRequests: [{name: main, resources: {whole-gpus: 6}}]")
	add(c, &c.Queues, "{metadata: {name: a}, spec: {namespaceSelector: {}, %s}}", strings.ReplaceAll(quotas("h100 7"), "nvidia.com/gpu", "whole-gpus"))
	f, jobs := c.read()
	assert.Equal(t, []model.Limit{{Name: "ClusterQueue a, h100", GPUs: 7}}, f.State.Limits)
	assert.Equal(t, []any{6, ""}, []any{jobs["a/j"].GPUs, jobs["a/j"].LeftAlone})
}

func TestClaimsThatThePlanCannotFollowLeaveAJobAlone(t *testing.T) {
	for request, reason := range map[string]string{
		"exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All}":                     "allocationMode: All",
		"firstAvailable: [{deviceClassName: gpu.nvidia.com}]":                                 "first available",
		"exactly: {deviceClassName: gpu.nvidia.com, selectors: [{cel: {expression: 1 < 2}}]}": "cannot evaluate",
		"exactly: {deviceClassName: mig.nvidia.com}":                                          "known to be whole GPUs",
	} {
		_, jobs := byDRA(t, "").queue("a", "", "h100 8").claiming("j", request, "").read()
		assert.Contains(t, jobs["a/j"].LeftAlone, reason)
	}
}

func TestPodsHoldTheGPUsOfTheirClaims(t *testing.T) {
	c := byDRA(t, "nvidia.com/gpu").queue("a", "", "h100 8").
		pod("uid: first", "h1000", "").pod("uid: second", "h1000", "").pod("uid: plain", "h1000", "nvidia.com/gpu: 1")
	const claim = `{metadata: {annotations: {%s}}, status: {reservedFor: [%s],
  allocation: {devices: {results: [{driver: gpu.nvidia.com, pool: h1000, device: %s}]}}}}`
	add(c, &c.DRA.Claims, claim, "", "{uid: first}, {uid: second}", "d0-0")
	add(c, &c.DRA.Claims, claim, "", "{uid: second}", "d0-2, adminAccess: true")
	add(c, &c.DRA.Claims, claim, "resource.kubernetes.io/extended-resource-claim: 'true'", "{uid: plain}", "d0-1")
	f, _ := c.read()
	assert.Equal(t, []model.Block{{Nodes: []string{"h1000"}, GPUs: 2, InUse: true, Reason: "pods outside Kueue"}}, f.State.Blocks)
}

func TestARoleThatHidesDevicesIsWarnedOfWhereItMatters(t *testing.T) {
	c := h100s(t, 1).queue("a", "", "h100 8")
	c.DRA.Hidden = true
	f, _ := c.read()
	assert.Empty(t, f.State.Warnings)

	c.claiming("j", threeGPUs, "resourceRequests: [{name: main, resources: {nvidia.com/gpu: 6}}]").DRA = dra.Objects{Hidden: true}
	f, jobs := c.read()
	require.Len(t, f.State.Warnings, 1)
	assert.Contains(t, f.State.Warnings[0], "add list on deviceclasses")
	assert.Equal(t, 6, jobs["a/j"].GPUs)
	assert.Contains(t, jobs["a/j"].LeftAlone, "may not be read")
}
