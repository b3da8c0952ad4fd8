//go:build e2e

package kueue_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/kueuelab"
)

func TestKueueOutlivesAKilledSidecar(t *testing.T) {
	t.Parallel()
	// This setting would have a placeholder, which never has pods, block all other admissions.
	lab := kueuelab.Start(t, "waitForPodsReady: {timeout: 10m, blockAdmission: true}")
	account := lab.Deploy(t, "steering", "rent")
	held := lab.Queue(t, "held", "", flavor{Name: "h", Racks: []int{2}})
	// The autoscaler never makes a cloud node, so the quota stays open for some seconds.
	set := lab.Queue(t, "set", "cohortName: dayahead-rent", flavor{Name: "own", Racks: []int{1}}, flavor{Name: "cloud", Quota: "0"})
	pins := lab.Queue(t, "pins", "", flavor{Name: "h100", Racks: []int{1}}, flavor{Name: "t4", Racks: []int{1}})
	u := newUser(t, account, quick+`clusters: [{name: k, kueue: {offers: {cloud: {nodes: 1, gpus_per_node: 8}}}}]
cloud: {cloud: {per_gpu_hour: 6, lead_time: 5s}}
dead_man_delay: 30s
`)
	// The command is the CronJob's own, and has no configuration and no store.
	const container = "get cronjob dayahead-dead-man --namespace dayahead -o jsonpath={.spec.jobTemplate.spec.template.spec"
	require.Equal(t, "dayahead", lab.Kubectl(t, container+".serviceAccountName}"))
	require.Empty(t, lab.Kubectl(t, container+".containers[0].command}"))
	deadMan, cron := lab.Kubectl(t, container+".containers[0].args[*]}"), newUser(t, account, "")
	assert.Contains(t, cron.do(deadMan), "There is no Lease")

	kill := u.start("autonomous")
	pins.Run(t, job{Name: "fast", Limit: 8 * time.Minute}, job{Name: "slow", Limit: 8 * time.Minute})
	pins.Submit(t, job{Name: "pinned", Limit: 40 * time.Minute, Seconds: 1, Tags: "dayahead/deadline: 30m"})
	pins.Await(t, "pinned", "to be kept off the slow GPUs", workload.Pinned)
	held.Run(t, job{Name: "holder", Limit: 100 * time.Second})
	held.Submit(t, job{Name: "gang", Pods: 2, Limit: 10 * time.Minute, Seconds: 1})
	held.Await(t, "gang", "to be held", has("hold"))
	eventually(t, "a placeholder", func() bool {
		return slices.ContainsFunc(held.Workloads(t), func(w workload) bool { return strings.HasPrefix(w.Name, "dayahead-") && w.Is("Admitted") })
	})
	set.Run(t, job{Name: "holder", Limit: 8 * time.Minute})
	set.Submit(t, job{Name: "older", GPUs: 4, Limit: 20 * time.Minute, Seconds: 1}, job{Name: "boosted", GPUs: 4, Limit: time.Minute, Seconds: 1, Tags: "dayahead/deadline: 55m"})
	set.Await(t, "boosted", "to be boosted", func(w workload) bool { return w.Spec.Priority > 0 })
	set.Submit(t, job{Name: "renter", Limit: time.Minute, Seconds: 1, Tags: "dayahead/deadline: 95s, dayahead/rent: 'yes'"})
	assert.Contains(t, cron.do(deadMan), "The Lease holds")
	eventually(t, "open quota", func() bool { return lab.Rented(t) > 0 })
	kill()
	require.NoError(t, os.RemoveAll(u.dir+"/dayahead.db"))
	left := strings.Join(lab.Traces(t, ""), "\n")
	for _, what := range []string{"priority", "pin", "quota", "hold", "made by Dayahead", "Lease"} {
		require.Contains(t, left, ": "+what, "the test needs that in force")
	}

	// With nobody's help, the placeholder runs out, and the held job starts at its time.
	until := held.Workload(t, "gang").Status.RequeueState.RequeueAt.Time
	require.True(t, until.After(time.Now()))
	held.End(t, "holder")
	assert.False(t, held.AwaitSuccess(t, "gang").Since("Admitted").Before(until))

	eventually(t, "the Lease to go stale", func() bool { return !strings.Contains(cron.do(deadMan), "The Lease holds") })
	assert.Empty(t, lab.Traces(t, ""))
	pins.End(t, "slow")
	assert.False(t, pins.AwaitSuccess(t, "pinned").Pinned())
	pins.End(t, "fast")
	set.End(t, "holder")
	for _, name := range []string{"older", "boosted", "renter"} {
		assert.False(t, set.AwaitSuccess(t, name).Pinned())
	}
}
