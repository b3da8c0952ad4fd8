//go:build e2e

package kueue_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/kueue"
	"dayahead/model"
	"dayahead/test/kueuelab"
)

func readerOf(kubeconfig string) *kueue.Reader {
	return kueue.NewReader(kueue.Options{Name: "k", Access: kueue.Access{Kubeconfig: kubeconfig}})
}

func read(t *testing.T, r *kueue.Reader) (model.State, map[string]model.Observed) {
	t.Helper()
	state, err := r.Read(t.Context(), time.Time{})
	require.NoError(t, err)
	jobs := map[string]model.Observed{}
	for _, o := range state.Jobs {
		jobs[o.ID.ID] = o
	}
	return state, jobs
}

func pod(name, node string, gpus int) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {nodeName: %s,
  containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: %d}}}]}}`, name, node, gpus)
}

func podSet(name string, count int, requests string) string {
	return fmt.Sprintf("{name: %s, count: %d, template: {spec: {containers: [{name: c, image: none, resources: {requests: {%s}}}]}}}", name, count, requests)
}

// mixedQueue has two teams that share H100s with racks, and one with A100s that have none.
func mixedQueue(t *testing.T, lab *kueuelab.Lab) {
	t.Helper()
	lab.Apply(t, `{apiVersion: kueue.x-k8s.io/v1beta2, kind: Cohort, metadata: {name: research}, spec: {parentName: all}}`)
	vision := lab.Queue(t, "vision", "cohortName: research, fairSharing: {weight: 3}", flavor{Name: "h100", Racks: []int{2, 2}, Quota: "8, borrowingLimit: 8"})
	speech := lab.Queue(t, "speech", "cohortName: research", flavor{Name: "h100", Quota: "24"})
	flat := lab.Queue(t, "flat", "cohortName: all", flavor{Name: "a100", Racks: []int{3}, Flat: true})
	odd := lab.Queue(t, "odd", "", flavor{Name: "v100", Nodes: []string{"down", "cordoned", "tainted"}})
	tight := lab.Queue(t, "tight", "", flavor{Name: "l40s", Racks: []int{3}})

	vision.Submit(t, job{Name: "done", Seconds: 2, Limit: hour})
	vision.AwaitSuccess(t, "done")
	vision.Run(t, job{Name: "gang", Pods: 2, Limit: 20 * time.Minute, Tags: checkpoints, Template: "kueue.x-k8s.io/podset-required-topology: lab/rack"})
	vision.Submit(t, job{Name: "capped", Limit: 10 * time.Minute, Template: "dayahead/deadline: 6h, dayahead/gpu-memory: '80'"}, job{Name: "huge", Pods: 3})
	speech.Submit(t, job{Name: "idle", Pods: 3})
	speech.Patch(t, "workloads", "speech", speech.Workload(t, "idle").Name, `{"spec": {"active": false}}`)

	// Kueue admits by quota alone here, and one of the gang's pods finds no node.
	flat.Make(t, "pods", "flat", pod("outsider", "a100-r1n1", 4))
	flat.Submit(t, job{Name: "half", Pods: 3, Limit: hour})
	flat.AwaitPods(t, "half", 2)
	flat.Make(t, "workloads", "flat", `{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: sets, annotations: {dayahead/class: batch},
  ownerReferences: []}, spec: {queueName: q, podSets: [`+podSet("launcher", 1, "")+", "+podSet("leader", 1, "nvidia.com/gpu: 4")+", "+podSet("workers", 3, "nvidia.com/gpu: 4")+"]}}")
	flat.Make(t, "workloads", "flat", `{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: astray}, spec: {queueName: none, podSets: [`+podSet("a", 1, "nvidia.com/gpu: 1")+"]}}")
	flat.Make(t, "workloads", "flat", `{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: slice}, spec: {queueName: q, podSets: [`+podSet("a", 1, "nvidia.com/mig-1g.10gb: 1")+"]}}")

	lab.Patch(t, "nodes", "", "down", `{"status": {"conditions": [{"type": "Ready", "status": "False"}]}}`, "status")
	lab.Kubectl(t, "cordon cordoned")
	lab.Kubectl(t, "taint node tainted team=own:NoSchedule")
	tight.Make(t, "pods", "tight", pod("one", "l40s-r1n1", 1))
	tight.Make(t, "pods", "tight", pod("two", "l40s-r1n2", 1))
	odd.Run(t, job{Name: "tolerant", GPUs: 4, Limit: 30 * time.Minute, Spec: "tolerations: [{key: team, operator: Exists}]"})
	odd.Submit(t, job{Name: "plain", GPUs: 4, Limit: hour})
	tight.Submit(t, job{Name: "pair", Pods: 2, Limit: hour})
}

func TestKueueIsReadInShadowMode(t *testing.T) {
	t.Parallel()
	lab := kueuelab.Start(t, "")
	account := lab.Deploy(t, "shadow")
	mixedQueue(t, lab)

	t.Run("the state is right", func(t *testing.T) {
		state, jobs := read(t, readerOf(account))
		theStateIsRight(t, state, jobs)
	})
	t.Run("a server with only v1beta1 reads the same", func(t *testing.T) {
		old := onlyV1beta1(t, lab, account)
		got, _ := read(t, readerOf(old))
		want, _ := read(t, readerOf(account))
		assert.Equal(t, "Kueue v1beta1", got.Scheduler)
		got.Scheduler = want.Scheduler
		assert.Equal(t, want, got)
	})
	t.Run("the plan keeps to quotas and nodes, and nothing is written", func(t *testing.T) { aFirstUse(t, lab, account) })
	t.Run("the role cannot write", func(t *testing.T) {
		u := newUser(t, account, "mode: autonomous\n"+oneCluster)
		assert.Contains(t, u.fails("doctor"), "may not patch workloads, patch workloads/status, create workloads, delete workloads, patch pods")
	})
	t.Run("each fault names its way out", func(t *testing.T) { eachFaultIsNamed(t, lab, account) })
	t.Run("a role that may not list priority classes will do", func(t *testing.T) {
		proxy := lab.Proxy(t, account)
		proxy.Before(answer(http.StatusForbidden, "/workloadpriorityclasses"))
		assert.Contains(t, newUser(t, proxy.Kubeconfig, oneCluster).do("doctor"), "WorkloadPriorityClasses may not be listed")
	})
	t.Run("tags on a pod template need no right on Jobs", func(t *testing.T) {
		proxy := lab.Proxy(t, account)
		proxy.Before(answer(http.StatusForbidden, "/jobs"))
		_, jobs := read(t, readerOf(proxy.Kubeconfig))
		assert.Equal(t, "6h", jobs["vision/capped"].Tags["deadline"])
		assert.Empty(t, jobs["vision/gang"].Tags)
		assert.Contains(t, newUser(t, proxy.Kubeconfig, oneCluster).do("doctor"), "annotations on a Job itself may not be read")
	})
	// These two add queues and nodes, so they come last.
	t.Run("CPUs, their quota and slices bind the plan", func(t *testing.T) { thePlanWaitsAsKueueDoes(t, lab, account) })
	t.Run("GPUs are read from ResourceSlices", func(t *testing.T) { gpusAreReadFromResourceSlices(t, lab, account) })
}

// answer refuses the requests whose path has a part.
func answer(status int, part string) func(*http.Request) int {
	return func(r *http.Request) int {
		if strings.Contains(r.URL.Path, part) {
			return status
		}
		return 0
	}
}

// onlyV1beta1 hides the newer version, which this Kueue needs for itself.
func onlyV1beta1(t *testing.T, lab *kueuelab.Lab, kubeconfig string) string {
	t.Helper()
	proxy := lab.Proxy(t, kubeconfig)
	proxy.Before(answer(http.StatusNotFound, "/v1beta2/"))
	return proxy.Kubeconfig
}

func theStateIsRight(t *testing.T, state model.State, jobs map[string]model.Observed) {
	t.Helper()
	require.Len(t, state.Sites, 1)
	assert.Contains(t, state.Sites[0].Pools, model.Pool{Name: "h100", GPUType: "h100", GPUsPerNode: 8, Racks: []model.Rack{
		{Name: "h100-r1", Nodes: []string{"h100-r1n1", "h100-r1n2"}}, {Name: "h100-r2", Nodes: []string{"h100-r2n1", "h100-r2n2"}},
	}})
	assert.ElementsMatch(t, []model.Block{
		{Nodes: []string{"a100-r1n1"}, GPUs: 4, InUse: true, Reason: "pods outside Kueue"},
		{Nodes: []string{"l40s-r1n1", "l40s-r1n2"}, GPUs: 1, InUse: true, Reason: "pods outside Kueue"},
		{Nodes: []string{"down"}, Reason: "not Ready", Drain: true}, {Nodes: []string{"cordoned"}, Reason: "cordoned", Drain: true},
	}, state.Blocks)
	assert.Equal(t, []model.Share{
		{Name: "cohort all", Weight: 56}, {Name: "cohort research", Parent: "cohort all", Weight: 32},
		{Name: "speech", Parent: "cohort research", Weight: 1}, {Name: "vision", Parent: "cohort research", Weight: 3},
		{Name: "flat", Parent: "cohort all", Weight: 24}, {Name: "odd", Weight: 24}, {Name: "tight", Weight: 24},
	}, state.Shares)
	assert.Equal(t, []model.Limit{{Name: "ClusterQueue vision, h100", GPUs: 16}}, state.Limits)
	assert.Empty(t, state.Can)

	gang := jobs["vision/gang"]
	assert.Equal(t, []any{model.PhaseRunning, "vision", 16, 2, 8, 1, 0, 20 * time.Minute, true, map[string]string{"checkpoint": "yes"}},
		[]any{gang.Phase, gang.Account, gang.GPUs, gang.Nodes, gang.GPUsPerNode, gang.MaxRacks, gang.MissingGPUs, gang.Limit, gang.Requeueable, gang.Tags})
	assert.Len(t, gang.Holds, 2)
	assert.Equal(t, map[string]string{"deadline": "6h", "gpu_memory": "80"}, jobs["vision/capped"].Tags)
	done := jobs["vision/done"]
	assert.Equal(t, []any{model.PhaseEnded, "Succeeded", 1}, []any{done.Phase, done.Status, len(done.Holds)})
	assert.Equal(t, 8, jobs["flat/half"].MissingGPUs)
	assert.Equal(t, []model.Hold{{Node: "a100-r1n2", GPUs: 8, Share: 8}, {Node: "a100-r1n3", GPUs: 8, Share: 8}}, jobs["flat/half"].Holds)
	sets := jobs["flat/sets"]
	assert.Equal(t, []any{model.PhaseWaiting, 16, 2, 8, "batch", false}, []any{sets.Phase, sets.GPUs, sets.Nodes, sets.GPUsPerNode, sets.Tags["class"], sets.Requeueable})
	assert.Equal(t, []string{"cordoned", "down"}, state.NodeSets[jobs["odd/plain"].NodeSet])
	assert.Equal(t, []string{"cordoned", "down", "tainted"}, state.NodeSets[jobs["odd/tolerant"].NodeSet])
	for id, reason := range map[string]string{
		"vision/huge": "even with borrowing", "speech/idle": "deactivated", "flat/astray": `LocalQueue "none" does not exist`, "flat/slice": "a slice is not a GPU",
	} {
		assert.Contains(t, jobs[id].LeftAlone, reason, id)
	}
}

func aFirstUse(t *testing.T, lab *kueuelab.Lab, account string) {
	t.Helper()
	proxy := lab.Proxy(t, account)
	u := newUser(t, proxy.Kubeconfig, "")
	assert.Contains(t, u.do("init"), "lab (Kueue v1beta2)")
	assert.Contains(t, u.do("doctor"), "13 GPU nodes in 4 pools")
	assert.Contains(t, u.do("snapshot --json"), `"vision/gang"`)
	assert.Regexp(t, `\nvision/done,[^,]+,8,`, u.do("history --since 1d"))
	u.write("dayahead.yaml", u.read("dayahead.yaml")+"iterations: 2000\n")

	_, plan := u.plan()
	assert.False(t, plan["vision/capped"].Start.Before(plan["vision/gang"].End), "nodes are free, but its queue may borrow no more")
	assert.Equal(t, "h100", plan["vision/capped"].Pool)
	assert.Zero(t, plan["odd/plain"].Start, "one node is down, one cordoned and one tainted")
	assert.Zero(t, plan["tight/pair"].Start, "22 GPUs are free, as 7, 7 and 8")
	t.Log(plan["tight/pair"].Reason)
	assert.NotEmpty(t, plan["tight/pair"].Reason)

	u.start("shadow")
	assert.Contains(t, u.do("undo"), "Nothing was in force")
	assert.Empty(t, proxy.Writes())
}

func eachFaultIsNamed(t *testing.T, lab *kueuelab.Lab, account string) {
	t.Helper()
	bare := lab.Proxy(t, account)
	bare.Before(answer(http.StatusNotFound, "kueue.x-k8s.io"))
	partial := lab.Proxy(t, account)
	partial.Before(answer(http.StatusInternalServerError, "/pods"))
	closed := lab.Proxy(t, account)
	closed.Close()
	lab.Kubectl(t, "create serviceaccount nobody")
	for kubeconfig, want := range map[string][]string{
		bare.Kubeconfig:    {"has no Kueue", "install Kueue"},
		closed.Kubeconfig:  {"no answer from", "check that the server is up"},
		partial.Kubeconfig: {"list pods"},
		lab.Kubeconfig(t, lab.Server(), "expired"):                             {"has expired or is not known", "renew it"},
		lab.Kubeconfig(t, lab.Server(), lab.Kubectl(t, "create token nobody")): {"is forbidden", "bind the roles"},
	} {
		commands := []string{"doctor", "snapshot", "run --once", "init --force"}
		for _, command := range slices.DeleteFunc(commands, func(c string) bool { return c == "init --force" && kubeconfig == partial.Kubeconfig }) {
			said := newUser(t, kubeconfig, oneCluster).fails(command)
			for _, part := range want {
				assert.Contains(t, said, part, command)
			}
		}
	}
}
