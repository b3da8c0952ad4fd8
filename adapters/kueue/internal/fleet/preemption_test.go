package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestNoRoomIsKeptWhereAnotherQueueReclaims(t *testing.T) {
	c := newCluster(t).flavor("h100", "type: h100", 4, "").cohort("left", "parentName: top").cohort("right", "parentName: top").
		queue("cousin", "right", "h100 8").queue("a", "left", "h100 8").queue("apart", "other", "h100 8").
		job("a/1", pods(1, 8, "")).job("apart/1", pods(1, 8, ""))
	for policy, keeps := range map[string]bool{"Never": true, "Any": false, "LowerPriority": false} {
		c.Queues[0].Spec.Preemption.ReclaimWithinCohort = policy
		f, _ := c.read()
		assert.Equal(t, keeps, f.KeepsRoom(c.Workloads[0], []string{"h1000"}), policy)
		assert.True(t, f.KeepsRoom(c.Workloads[1], []string{"h1000"}), policy)
	}
}

func TestEvenTheLowestJobOfAQueueThatPreemptsIsNotKeptWaiting(t *testing.T) {
	c := newCluster(t).flavor("own", "type: h100", 1, "").flavor("burst", "type: spot", 1, "").
		cohort("rent", quotas("burst 0")).queue("a", "rent", "own 8", "burst 0").job("a/1", pods(1, 8, ""))
	c.Queues[0].Spec.Preemption.WithinClusterQueue = "LowerPriority"
	f, jobs := c.read()
	assert.Subset(t, jobs["a/1"].Cannot, []model.ActionKind{model.ActionStartTime, model.ActionPlacement})
	_, err := f.Pin(c.Workloads[0], []string{"burst"})
	assert.ErrorContains(t, err, "could preempt")
}
