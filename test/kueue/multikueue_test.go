//go:build e2e

package kueue_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/kueuelab"
)

func TestKueueSendsAJobToThePlannedWorker(t *testing.T) {
	t.Parallel()
	manager := kueuelab.Start(t, "")
	account := manager.Deploy(t, "steering", "probe")
	workers, config := map[string]kueuelab.Queue{}, "clusters:\n  - name: k\n    kueue:\n      workers:\n"
	for _, name := range []string{"w1", "w2"} {
		lab := kueuelab.Start(t, "")
		workers[name] = lab.Queue(t, "team", "", flavor{Name: "h100", Racks: []int{2}, Labels: "lab/site: " + name})
		lab.Apply(t, priorityClasses)
		config += fmt.Sprintf("        %s: {kubeconfig: %q}\n", name, lab.Deploy(t, "steering"))
		manager.Kubectl(t, "create secret generic "+name+" --namespace kueue-system --from-file=kubeconfig="+lab.Admin)
		manager.Apply(t, fmt.Sprintf(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: MultiKueueCluster, metadata: {name: %s},
  spec: {clusterSource: {kubeConfig: {locationType: Secret, location: %[1]s}}}}`, name))
	}
	manager.Apply(t, `---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: MultiKueueConfig, metadata: {name: sites}, spec: {clusters: [w1, w2]}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: AdmissionCheck, metadata: {name: multikueue},
  spec: {controllerName: kueue.x-k8s.io/multikueue, parameters: {apiGroup: kueue.x-k8s.io, kind: MultiKueueConfig, name: sites}}}`)
	// A job gets the quota that a pause frees by a boost, and under MultiKueue that takes a WorkloadPriorityClass.
	manager.Apply(t, priorityClasses)
	// The manager admits one job at a time, and both workers always have room.
	q := manager.Queue(t, "team", "admissionChecksStrategy: {admissionChecks: [{name: multikueue}]}", flavor{Name: "h100", Quota: "8", Flat: true})

	blind := newUser(t, account, "")
	blind.do("init")
	assert.Contains(t, blind.do("doctor"), "MultiKueue's worker w1 is not read")

	u := newUser(t, account, config+quick+"datasets: {one: {gb: 90000, sites: [w1]}, two: {gb: 90000, sites: [w2]}}\n")
	u.start("autonomous")
	require.Contains(t, u.read("log"), "holds and pauses work on a test Workload")
	q.Submit(t, job{Name: "holder", Labels: low, Limit: 5 * time.Minute})
	q.AwaitAdmission(t, "holder")
	q.Submit(t, job{Name: "at-two", Labels: low, Limit: 2 * hour, Tags: "dayahead/data: two, " + checkpoints})
	q.Await(t, "at-two", "to be pinned", workload.Pinned)
	// Only the manager's Workload shows the end for sure, since MultiKueue then deletes the worker's.
	end := func(name string) {
		worker := workers[q.AwaitAdmission(t, name).Status.ClusterName]
		q.Await(t, name, "to end", func(w workload) bool {
			worker.EndPods(t, name)
			return w.Is("Finished")
		})
		q.AwaitSuccess(t, name)
	}
	end("holder")
	assert.Equal(t, "w2", q.AwaitAdmission(t, "at-two").Status.ClusterName)
	workers["w2"].AwaitPods(t, "at-two", 1)

	// The next goes to the other worker, once the first is warned on its own and paused for the manager's quota.
	q.Submit(t, job{Name: "at-one", Labels: low, Limit: time.Minute, Tags: "dayahead/data: one, dayahead/deadline: 150s"})
	eventually(t, "the warning", func() bool {
		pods := workers["w2"].Pods(t, "at-two")
		require.Len(t, pods, 1)
		return pods[0].Annotations["steering.dayahead/pause-at"] != ""
	})
	assert.Equal(t, "w1", q.AwaitAdmission(t, "at-one").Status.ClusterName)
	end("at-one")
	assert.True(t, q.AwaitAdmission(t, "at-two").Pinned(), "it goes back to its checkpoint, and not by chance")
	assert.Equal(t, "w2", q.AwaitAdmission(t, "at-two").Status.ClusterName)
	end("at-two")
	eventually(t, "the records to go", func() bool { return len(q.Traces(t, q.Name)) == 0 })
}
