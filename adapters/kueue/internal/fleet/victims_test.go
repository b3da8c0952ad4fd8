package fleet

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

func (c *cluster) victimsOf(id string) []string {
	f, jobs := c.read()
	return f.State.Preemption.Victims[jobs[id].Preempts]
}

func h100s(t *testing.T, nodes int) *cluster {
	return newCluster(t).flavor("h100", "type: h100", nodes, "")
}

func TestTheLowestAndThenTheNewestJobIsEvictedFirst(t *testing.T) {
	c := h100s(t, 4).with("a", "", "h100 32", withinLow).
		running("a/old", "h100", 1).priority(1).aged(9).trainer().running("a/new", "h100", 1).priority(1).aged(3).
		running("a/lowest", "h100", 1).aged(20).running("a/equal", "h100", 1).priority(5).aged(1).
		job("a/1", pods(1, 8, "")).priority(5).aged(2).job("a/2", pods(2, 8, "")).priority(4).job("a/meek", pods(1, 8, ""))
	f, jobs := c.read()
	assert.Equal(t, model.Preemption{FreesLimits: true, Victims: map[string][]string{"victims 1": {"a/lowest", "a/new", "a/old"}}}, f.State.Preemption)
	assert.Equal(t, []string{"victims 1", "victims 1", ""}, []string{jobs["a/1"].Preempts, jobs["a/2"].Preempts, jobs["a/meek"].Preempts})
	assert.Equal(t, model.Preemptible{Grace: 30 * time.Second}, jobs["a/old"].Preemptible)
	assert.True(t, jobs["a/new"].Preemptible.Cancels, "it has no owner to make its pods again")

	c.Queues[0].Spec.Preemption.WithinClusterQueue = object.PreemptLowerOrNewerEqual
	assert.Equal(t, []string{"a/lowest", "a/new", "a/old", "a/equal"}, c.victimsOf("a/1"))
	c.Queues[0].Spec.Preemption.WithinClusterQueue = object.PreemptNever
	f, _ = c.read()
	assert.Zero(t, f.State.Preemption)
}

// lender has 16 GPUs, all of which "b" borrows. "c" is within its quota.
func lender(t *testing.T, spec string) *cluster {
	return h100s(t, 4).with("a", "all", "h100 16", spec).queue("b", "all", "h100 8").queue("c", "all", "h100 8").
		running("b/1", "h100", 1).priority(1).running("b/2", "h100", 1).priority(2).running("b/3", "h100", 1).priority(3).running("c/1", "h100", 1)
}

func TestOnlyWhatIsBorrowedIsReclaimed(t *testing.T) {
	assert.Equal(t, []string{"b/1", "b/2"}, lender(t, reclaimAny).job("a/1", pods(1, 8, "")).victimsOf("a/1"))
	assert.Equal(t, []string{"b/1"}, lender(t, "preemption: {reclaimWithinCohort: LowerPriority}").job("a/1", pods(1, 8, "")).priority(2).victimsOf("a/1"))
	gangs := h100s(t, 4).with("a", "all", "h100 16", reclaimAny).queue("b", "all", "h100 16").
		running("b/1", "h100", 2).running("b/2", "h100", 2).priority(1).job("a/1", pods(1, 8, ""))
	assert.Equal(t, []string{"b/1"}, gangs.victimsOf("a/1"), "one job has all that is borrowed")
	assert.Empty(t, lender(t, reclaimAny).job("a/large", pods(3, 8, "")).victimsOf("a/large"), "it would have to borrow")

	c := lender(t, reclaimAny).job("a/first", pods(2, 8, "")).aged(2).job("a/second", pods(1, 8, "")).aged(1)
	assert.NotEmpty(t, c.victimsOf("a/first"))
	assert.Empty(t, c.victimsOf("a/second"), "the first takes all the nominal quota")
}

func TestABorrowerEvictsByPriorityUpToTheThreshold(t *testing.T) {
	borrower := func(rule string, priority int32) []string {
		return lender(t, "preemption: {reclaimWithinCohort: Any, borrowWithinCohort: {policy: LowerPriority, "+rule+"}}").
			job("a/large", pods(3, 8, "")).priority(priority).victimsOf("a/large")
	}
	assert.Equal(t, []string{"b/1", "b/2"}, borrower("", 9))
	assert.Equal(t, []string{"b/1"}, borrower("", 2))
	assert.Equal(t, []string{"b/1"}, borrower("maxPriorityThreshold: 1", 9))
	assert.Empty(t, borrower("", 1))
}

func TestOtherQueuesLoseTheirJobsBeforeThePreemptorsOwn(t *testing.T) {
	c := h100s(t, 2).with("a", "all", "h100 16", "preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}").queue("b", "all", "h100 0").
		running("a/own", "h100", 1).running("b/1", "h100", 1).priority(9).job("a/1", pods(2, 8, "")).priority(5)
	assert.Equal(t, []string{"b/1", "a/own"}, c.victimsOf("a/1"))
}

func TestACohortReclaimsItsQuotaAndKeepsWhatIsItsOwn(t *testing.T) {
	c := h100s(t, 3).cohort("left", "parentName: top, "+quotas("h100 8")).cohort("middle", "parentName: top, "+quotas("h100 8")).
		with("a", "left", "h100 0", reclaimAny).queue("b", "middle", "h100 0").queue("c", "top", "h100 8").
		running("b/1", "h100", 1).running("c/1", "h100", 1).priority(1).running("c/2", "h100", 1).priority(2).job("a/1", pods(1, 8, ""))
	assert.Equal(t, []string{"c/1"}, c.victimsOf("a/1"))
}

func TestAJobHasVictimsOnlyOnItsFlavors(t *testing.T) {
	c := h100s(t, 1).flavor("a100", "type: a100", 1, "").queue("a", "", "h100 8", "a100 8").
		running("a/slow", "a100", 1).running("a/fast", "h100", 1).priority(1).
		job("a/any", pods(1, 8, "")).priority(5).job("a/picky", pods(1, 8, "")).priority(5)
	c.last().Spec.PodSets[0].Template.Spec.NodeSelector = map[string]string{"type": "a100"}
	c.Queues[0].Spec.Preemption.WithinClusterQueue = object.PreemptLower
	assert.Equal(t, []string{"a/fast", "a/slow"}, c.victimsOf("a/any"))
	assert.Equal(t, []string{"a/slow"}, c.victimsOf("a/picky"))
}

func TestRecentPreemptionsNameBothJobs(t *testing.T) {
	c := h100s(t, 1).queue("a", "", "h100 8").running("a/winner", "h100", 1)
	evicted := func(id string, ago time.Duration) object.Preemption {
		w := c.job(id, pods(1, 8, "")).trainer().last()
		w.Status.Conditions = []meta.Condition{{Type: object.Preempted, Status: "True", LastTransitionTime: meta.NewTime(time.Now().Add(-ago)),
			Message: "Preempted to accommodate a workload (UID: a/winner, JobUID: 7) due to prioritization in the ClusterQueue"}}
		p, preempted := w.Preemption()
		require.True(t, preempted)
		return p
	}
	evicted("a/long-ago", 11*time.Minute)
	shown := evicted("a/shown", time.Minute)
	deleted := evicted("a/deleted", 2*time.Minute)
	c.Workloads = c.Workloads[:len(c.Workloads)-1]
	f := New(Input{Settings: c.settings, Now: time.Now(), Home: &c.Objects, WatchedPreemptions: []object.Preemption{shown, deleted}})
	assert.Equal(t, []model.Preempted{{Job: "a/deleted", By: "a/winner", At: deleted.At}, {Job: "a/shown", By: "a/winner", At: shown.At}}, f.State.Preemption.Recent)
}
