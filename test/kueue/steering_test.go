//go:build e2e

package kueue_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/kueuelab"
)

const (
	checkpoints = "dayahead/checkpoint: 'yes'"
	hour        = time.Hour
)

// It runs alone. GPUs lie free for one write in a hand-over, and beside the other labs two cores make that write slow.
func TestKueueIsSteeredByASidecar(t *testing.T) {
	lab := kueuelab.Start(t, "")
	u := newUser(t, lab.Deploy(t, "steering", "rent"), oneCluster+quick+"cloud: {cloud: {per_gpu_hour: 6, lead_time: 5s}}\n")
	cases := map[string]func(*testing.T){
		"a deadline is saved by a pause":                    aPauseSavesADeadline(lab.Queue(t, "pause", "", flavor{Name: "p", Racks: []int{2}})),
		"also in a StrictFIFO queue that has no topology":   aPauseSavesADeadline(lab.Queue(t, "strict", "queueingStrategy: StrictFIFO", flavor{Name: "s", Racks: []int{2}, Flat: true})),
		"a gang gets its rack under a stream of small jobs": aGangGetsItsRack(lab.Queue(t, "gang", "", flavor{Name: "g", Racks: []int{2, 1}})),
		"a pause that hangs is gone round":                  aPauseHangs(lab.Queue(t, "hang", "", flavor{Name: "h", Racks: []int{1}})),
		"cloud quota opens and closes": cloudOpensAndCloses(lab.Queue(t, "rent", "cohortName: dayahead-rent",
			flavor{Name: "own", Racks: []int{1}}, flavor{Name: "cloud", Racks: []int{2}, Quota: "0"})),
	}
	u.start("autonomous")
	require.Contains(t, u.read("log"), "holds and pauses work on a test Workload")
	t.Run("cases", func(t *testing.T) {
		for name, test := range cases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
	u.do("undo")
	eventually(t, "nothing of Dayahead's to be left", func() bool { return len(lab.Traces(t, "")) == 0 })
}

func aPauseSavesADeadline(q kueuelab.Queue) func(*testing.T) {
	return func(t *testing.T) {
		q.Run(t, job{Name: "plain", Limit: 10 * hour}, job{Name: "trainer", Limit: 2 * hour, Tags: checkpoints})
		node := q.AwaitPods(t, "trainer", 1)
		q.Submit(t, job{Name: "rival", Limit: 10 * hour}, job{Name: "urgent", Limit: time.Minute, Seconds: 5, Tags: "dayahead/deadline: 150s"})

		var warned time.Time
		eventually(t, "the warning", func() bool {
			pods := q.Pods(t, "trainer")
			require.Len(t, pods, 1)
			require.Nil(t, pods[0].DeletionTimestamp, "it was stopped with no warning")
			warned, _ = time.Parse(time.RFC3339, pods[0].Annotations["steering.dayahead/pause-at"])
			return !warned.IsZero()
		})
		urgent := q.AwaitSuccess(t, "urgent")
		assert.False(t, urgent.Since("Admitted").Before(warned), "the job ran until the time of its warning")
		assert.Less(t, urgent.Since("Finished").Sub(urgent.CreationTimestamp.Time), 150*time.Second)

		// The plan is free to put the rival first. Either way the paused job gets its node back, and ends well.
		eventually(t, "the node to be taken again", func() bool { return len(q.Pods(t, "trainer"))+len(q.Pods(t, "rival")) > 0 })
		if q.Workload(t, "rival").Is("Admitted") {
			assert.False(t, q.Workload(t, "rival").Since("Admitted").Before(urgent.Since("Finished")), "the rival did not slip in")
			q.End(t, "rival")
		}
		assert.Equal(t, node, q.AwaitPods(t, "trainer", 1))
		assert.Empty(t, q.Workload(t, "plain").Condition("Evicted"), "a job without the tag is not touched")
		q.End(t, "trainer", "plain", "rival")
		eventually(t, "the records to go", func() bool { return len(q.Traces(t, q.Name)) == 0 })
	}
}

// Each node of the rack is held for a while. Small jobs with no end keep coming, and would take each that comes free.
func aGangGetsItsRack(q kueuelab.Queue) func(*testing.T) {
	return func(t *testing.T) {
		defer func() {
			if t.Failed() {
				t.Logf("the gang's nodes have had:\n%s", q.Occupants(t, "g-r1n1", "g-r1n2"))
				gang := q.Workload(t, "gang")
				t.Logf("the gang has the record %s and the conditions %+v", gang.Record(), gang.Status.Conditions)
			}
		}()
		q.Run(t, job{Name: "first", Limit: 4 * time.Minute, Selector: "lab/rack: g-r1"}, job{Name: "second", Limit: 4 * time.Minute, Selector: "lab/rack: g-r1"})
		q.Submit(t, job{Name: "gang", Pods: 2, Limit: 20 * time.Minute, Tags: "dayahead/max_racks: '1', dayahead/class: training",
			Template: "kueue.x-k8s.io/podset-required-topology: lab/rack"})
		q.Await(t, "gang", "to be booked", has("room"))
		small := 0
		stream := func(until func() bool) {
			eventually(t, "the stream to end", func() bool {
				small++
				q.Submit(t, job{Name: fmt.Sprint("small", small), GPUs: 2, Limit: 10 * hour})
				time.Sleep(time.Second)
				return until()
			})
		}
		stream(func() bool { return small == 6 })
		q.End(t, "first")
		stream(func() bool { return small == 10 })
		q.End(t, "second")
		stream(func() bool { return q.Workload(t, "gang").Is("Admitted") })

		assert.Equal(t, []string{"g-r1n1", "g-r1n2"}, q.AwaitPods(t, "gang", 2))
		t.Logf("it started %s after its rack was free, before %d small jobs", q.Workload(t, "gang").Since("Admitted").Sub(q.Workload(t, "second").Since("Finished")), small-4)
		assert.Equal(t, []string{"g-r2n1"}, q.AwaitPods(t, "small1", 1), "the other rack stayed open")
		// Kueue is still going through the released jobs. If room came free now, those that it has yet to try would go first.
		time.Sleep(4 * time.Second)
		q.End(t, "gang")
		q.AwaitAdmission(t, "small5")
	}
}

func aPauseHangs(q kueuelab.Queue) func(*testing.T) {
	return func(t *testing.T) {
		q.Make(t, "jobs", q.Name, `{apiVersion: batch/v1, kind: Job, metadata: {name: slow, annotations: {`+checkpoints+`},
  labels: {kueue.x-k8s.io/queue-name: q, kueue.x-k8s.io/max-exec-time-seconds: '7200'}}, spec: {backoffLimit: 0, template: {spec: {
    restartPolicy: Never, terminationGracePeriodSeconds: 3600, containers: [{name: c, image: none, resources: {requests: {nvidia.com/gpu: 8}, limits: {nvidia.com/gpu: 8}}}]}}}}`)
		q.AwaitPods(t, "slow", 1)
		q.Submit(t, job{Name: "urgent", Limit: time.Minute, Seconds: 2, Tags: "dayahead/deadline: 150s"})
		// Each change of priority has Kueue try the successor at once, and so before a placeholder that it has set aside.
		q.Await(t, "urgent", "to be booked", has("room"))
		setPriority := func(priority int) {
			q.Patch(t, "workloads", q.Name, q.Workload(t, "urgent").Name, fmt.Sprintf(`{"spec": {"priority": %d}}`, priority))
		}
		priority := 0
		q.Await(t, "slow", "to give up its quota", func(w workload) bool {
			priority++
			setPriority(priority)
			return w.Is("Evicted") && !w.Is("QuotaReserved")
		})
		setPriority(0)
		time.Sleep(8 * time.Second)
		assert.False(t, q.Workload(t, "urgent").Is("Admitted"), "its time limit does not run while the old pod has the GPUs")

		u := newUser(t, q.Admin, oneCluster+quick)
		result, _ := u.plan()
		blocked := false
		for _, b := range result.Snapshot.Blocks {
			blocked = blocked || slices.Contains(b.Nodes, "h-r1n1") && b.GPUs == 8
		}
		assert.True(t, blocked, "its GPUs count as used: %+v", result.Snapshot.Blocks)

		q.Patch(t, "pods", q.Name, q.Pods(t, "slow")[0].Name, `{"metadata": {"annotations": {"lab/stop-after": "0s"}}}`)
		q.AwaitSuccess(t, "urgent")
		q.End(t, "slow")
	}
}

func cloudOpensAndCloses(q kueuelab.Queue) func(*testing.T) {
	return func(t *testing.T) {
		q.Run(t, job{Name: "holder", Limit: 10 * hour})
		q.Submit(t, job{Name: "thrifty", Limit: time.Minute, Tags: "dayahead/deadline: 100s"})
		require.Zero(t, q.Rented(t))
		q.Submit(t, job{Name: "renter", Limit: time.Minute, Tags: "dayahead/deadline: 100s", Template: "dayahead/rent: 'yes'"})
		assert.Contains(t, q.AwaitPods(t, "renter", 1)[0], "cloud-")
		eventually(t, "the quota to close", func() bool { return q.Rented(t) == 0 })
		assert.Len(t, q.Pods(t, "renter"), 1, "that evicts nothing")
		q.End(t, "renter")
		assert.False(t, q.Workload(t, "thrifty").Is("QuotaReserved"), "a job that did not opt in is not rented for, although it came first")
		q.End(t, "holder", "thrifty")
		eventually(t, "the records to go", func() bool { return len(q.Traces(t, q.Name)) == 0 })
	}
}
