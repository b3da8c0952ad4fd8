//go:build e2e

package kueue_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/test/kueuelab"
)

// These cases run in the lab of TestKueueIsReadInShadowMode. No job of theirs ends while the test runs.

// withCPUs returns a job of one pod that asks for GPUs and CPUs.
func withCPUs(name string, gpus, cpus int) job {
	spec := fmt.Sprintf("initContainers: [{name: i, image: none, resources: {requests: {cpu: %d}}}]", cpus)
	return job{Name: name, GPUs: gpus, Limit: hour, Spec: spec}
}

// queueWithCPUs has a flavor of its name with one node, and quota for all its GPUs and for some CPUs.
func queueWithCPUs(t *testing.T, lab *kueuelab.Lab, name string, cpus int) kueuelab.Queue {
	t.Helper()
	q := lab.Queue(t, name, "", flavor{Name: name, Racks: []int{1}})
	lab.Patch(t, "clusterqueues", "", name, fmt.Sprintf(`{"spec": {"resourceGroups": [{"coveredResources": ["nvidia.com/gpu", "cpu"], "flavors": [
  {"name": %q, "resources": [{"name": "nvidia.com/gpu", "nominalQuota": 8}, {"name": "cpu", "nominalQuota": %d}]}]}]}}`, name, cpus))
	return q
}

func poolNamed(state model.State, name string) model.Pool {
	for _, pool := range state.Sites[0].Pools {
		if pool.Name == name {
			return pool
		}
	}
	return model.Pool{}
}

// submitRefused makes a job, and waits until Kueue says why it cannot start.
func submitRefused(t *testing.T, q kueuelab.Queue, j job, why string) {
	t.Helper()
	q.Create(t, j)
	q.Await(t, j.Name, "to be refused: "+why, func(w workload) bool { return strings.Contains(w.Condition("QuotaReserved").Message, why) })
}

// boundByMoreThanGPUs has three queues, in each of which the job "waits" finds enough free GPUs and cannot start.
func boundByMoreThanGPUs(t *testing.T, lab *kueuelab.Lab) {
	t.Helper()
	cpus := queueWithCPUs(t, lab, "cpus", 999)
	node := lab.Kubectl(t, "get node cpus-r1n1 -o jsonpath={.metadata.uid}")
	cpus.Make(t, "pods", "cpus", `{apiVersion: v1, kind: Pod, metadata: {name: static, ownerReferences: [{apiVersion: v1, kind: Node, name: cpus-r1n1, uid: `+node+`}]},
  spec: {nodeName: cpus-r1n1, containers: [{name: c, image: none, resources: {requests: {cpu: 6}}}]}}`)
	quota := queueWithCPUs(t, lab, "quota", 24)
	slices := lab.Queue(t, "slices", "", flavor{Name: "slices", Racks: []int{3, 3}})
	const inPairs = "kueue.x-k8s.io/podset-slice-required-topology: lab/rack, kueue.x-k8s.io/podset-slice-size: '2'"

	cpus.Create(t, withCPUs("runs", 1, 60))
	quota.Create(t, withCPUs("runs", 2, 24))
	slices.Create(t, job{Name: "runs", Pods: 4, Limit: hour, Template: inPairs})
	cpus.AwaitPods(t, "runs", 1)
	quota.AwaitPods(t, "runs", 1)
	slices.AwaitPods(t, "runs", 4)
	submitRefused(t, cpus, withCPUs("waits", 1, 40), "doesn't allow to fit")
	submitRefused(t, quota, withCPUs("waits", 2, 24), "insufficient unused quota for cpu")
	submitRefused(t, slices, job{Name: "waits", Pods: 2, Limit: hour, Template: inPairs}, "doesn't allow to fit")
	submitRefused(t, slices, withCPUs("uncovered", 1, 1), "unavailable in ClusterQueue")
}

func thePlanWaitsAsKueueDoes(t *testing.T, lab *kueuelab.Lab, account string) {
	t.Helper()
	boundByMoreThanGPUs(t, lab)
	state, jobs := read(t, readerOf(account))
	assert.Equal(t, []model.Hold{{Node: "cpus-r1n1", GPUs: 1, Share: 1}}, jobs["cpus/runs"].Holds)
	assert.Equal(t, map[string]model.Resources{"cpus-r1n1": {model.MilliCPUs: 60_000}}, jobs["cpus/runs"].HeldResources)
	assert.Equal(t, model.Resources{model.MilliCPUs: 90_000}, poolNamed(state, "cpus").Resources)
	assert.Equal(t, map[string]model.RackRule{"slices": {Segment: 2}}, jobs["slices/runs"].RackRules)
	assert.Contains(t, jobs["slices/uncovered"].LeftAlone, "resource cpu unavailable")

	_, plan := newUser(t, account, oneCluster+"iterations: 2000\n").plan()
	for _, queue := range []string{"cpus", "quota", "slices"} {
		runs, waits := plan[queue+"/runs"], plan[queue+"/waits"]
		require.NotZero(t, runs.End, queue)
		assert.False(t, waits.Start.Before(runs.End), "%s: it is planned for %s", queue, waits.Start)
	}
}

// devices has a node with 4 GPUs in a ResourceSlice, and a template for claims of 3.
const devices = `---
{apiVersion: v1, kind: Node, metadata: {name: dra1, labels: {kubernetes.io/hostname: dra1, lab/flavor: dra}},
  status: {allocatable: {cpu: "96", pods: "110"}, conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {selectors: [
  {cel: {expression: "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'"}}]}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: dra1}, spec: {driver: gpu.nvidia.com, nodeName: dra1,
  pool: {name: dra1, generation: 1, resourceSliceCount: 1}, devices: [
    {name: gpu-0, attributes: &gpu {type: {string: gpu}, productName: {string: NVIDIA H200}, driverVersion: {version: 580.0.0}}},
    {name: gpu-1, attributes: *gpu}, {name: gpu-2, attributes: *gpu}, {name: gpu-3, attributes: *gpu},
    {name: gpu-4-mig, attributes: {type: {string: mig}}}]}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: three, namespace: dra},
  spec: {spec: {devices: {requests: [{name: gpus, exactly: {deviceClassName: gpu.nvidia.com, count: 3}}]}}}}`

func gpusAreReadFromResourceSlices(t *testing.T, lab *kueuelab.Lab, account string) {
	t.Helper()
	q := lab.Queue(t, "dra", "", flavor{Name: "dra", Quota: "4", Flat: true})
	lab.Apply(t, devices)
	q.Make(t, "jobs", "dra", `{apiVersion: batch/v1, kind: Job, metadata: {name: claims, labels: {kueue.x-k8s.io/queue-name: q}}, spec: {template: {spec: {
  restartPolicy: Never, resourceClaims: [{name: g, resourceClaimTemplateName: three}], containers: [{name: c, image: none, resources: {claims: [{name: g}]}}]}}}}`)
	q.AwaitPods(t, "claims", 1)

	state, jobs := read(t, readerOf(account))
	pool := poolNamed(state, "dra")
	assert.Equal(t, []any{"NVIDIA-H200", 4}, []any{pool.GPUType, pool.GPUsPerNode})
	claims := jobs["dra/claims"]
	assert.Equal(t, []any{3, 0, "", []model.Hold{{Node: "dra1", GPUs: 3, Share: 3}}}, []any{claims.GPUs, claims.MissingGPUs, claims.LeftAlone, claims.Holds})

	olderRole := lab.Proxy(t, account)
	olderRole.Before(answer(http.StatusForbidden, "resource.k8s.io"))
	assert.Contains(t, newUser(t, olderRole.Kubeconfig, oneCluster).do("doctor"), "GPUs that are offered through DRA are not seen")
	olderServer := lab.Proxy(t, account)
	olderServer.Before(answer(http.StatusNotFound, "resource.k8s.io"))
	_, jobs = read(t, readerOf(olderServer.Kubeconfig))
	assert.Equal(t, 16, jobs["vision/gang"].GPUs)
}
