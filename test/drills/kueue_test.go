//go:build e2e

package drills_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/test/kueuelab"
	"dayahead/test/pglab"
)

// On Kueue a reservation is placeholders, which a sidecar removes when it stops.
func TestKueueKeepsAReservationThroughEachChangeOfLeader(t *testing.T) {
	t.Parallel()
	lab, keys := kueuelab.Start(t, ""), "clusters: [{name: k, kueue: {}}]\n"+shortSlot+quickCycles+storeAt(pglab.Start(t).Database(t))
	account, q := lab.Deploy(t, "steering"), lab.Queue(t, "held", "", kueuelab.Flavor{Name: "h", Racks: []int{2}})
	start := func(role string) *replica {
		r := newReplica(t, keys)
		r.env = []string{"KUBECONFIG=" + account}
		return r.start("autonomous").awaitLog("msg=" + role)
	}
	placeholders := func() (found []string) {
		for _, w := range q.Workloads(t) {
			if strings.HasPrefix(w.Name, "dayahead-") && w.Is("Admitted") && !strings.Contains(w.Name, "probe") {
				found = append(found, string(w.UID))
			}
		}
		slices.Sort(found)
		return found
	}
	first := start("leading")
	second := start("following")
	first.awaitLog("msg=planned")
	q.Run(t, kueuelab.Job{Name: "holder", Limit: 110 * time.Second})
	q.Submit(t, kueuelab.Job{Name: "gang", Pods: 2, Limit: 10 * time.Minute, Seconds: 1})
	eventually(t, "a placeholder", func() bool { return placeholders() != nil })
	kept := placeholders()
	assert.Zero(t, second.logged("test Workload"), "a follower makes no probe")

	first.stop()
	assert.Subset(t, placeholders(), kept, "a leader leaves them to a follower that stands by")
	second.awaitLog("msg=leading")

	third := start("following")
	frozen := second.signal(syscall.SIGSTOP)
	measure(t, frozen, "the follower leads", third.leads)
	measure(t, frozen, "it has planned and steered", func() bool { return third.logged("msg=planned") > 0 })
	second.awaitMore("msg=following", func() { second.signal(syscall.SIGCONT) })
	second.stop()
	assert.Subset(t, placeholders(), kept, "so does one that is deposed")

	q.End(t, "holder")
	q.AwaitSuccess(t, "gang")
	third.undo()
	assert.Empty(t, lab.Traces(t, ""))
}
