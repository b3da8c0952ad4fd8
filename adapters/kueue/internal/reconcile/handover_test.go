package reconcile

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/kueue/internal/object"
)

// readyForHandOver returns a cluster in which placeholders keep both of the gang's nodes.
func readyForHandOver(t *testing.T) *cluster {
	c := newCluster(t)
	c.gang(noRoom)
	c.placeholder("p1", "n1", 8, admittedOn("n1"))
	c.placeholder("p2", "n2", 8, admittedOn("n2"))
	return c
}

func TestNoRequestComesBetweenFreeingTheNodesAndRequeueingTheGang(t *testing.T) {
	c := readyForHandOver(t)
	c.placeholder("replacement", "n1", 8, noRoom)
	requests := c.round(0)
	require.Len(t, requests, 5)
	assert.Equal(t, []string{"GET gang", "DELETE replacement"}, requests[:2])
	assert.ElementsMatch(t, []string{"DELETE p1", "DELETE p2"}, requests[2:4])
	assert.Equal(t, "PATCH gang/status", requests[4])
	assert.Empty(t, c.round(0))
}

func TestAGangThatWasJustReleasedIsRequeuedAllTheSame(t *testing.T) {
	c := readyForHandOver(t)
	c.gang(fmt.Sprintf(`conditions: [{type: Requeued, status: "True", reason: BackoffFinished, message: %q}]`, object.ReleasedMessage))
	c.round(0)
	requeued := c.workload("gang").Condition(object.Requeued)
	assert.NotEqual(t, "BackoffFinished", requeued.Reason, "within one second, nothing else would tell Kueue of a change")
	assert.Equal(t, object.ReleasedMessage, requeued.Message)
}

func TestTheNodesAreKeptWhileKueueMayTryARival(t *testing.T) {
	c := readyForHandOver(t)
	c.rival("old", time.Hour, noRoom)
	assert.Equal(t, []string{"GET old", "PATCH old/status"}, c.round(0))
	assert.Empty(t, c.round(0), "it was held only just now")

	c.rival("late", 0, untried)
	assert.Empty(t, c.round(rivalsOutAfter), "it is not held before Kueue has tried it")
	c.rival("late", maxVerdictWait, untried)
	assert.Equal(t, []string{"GET late", "PATCH late/status"}, c.round(0), "unless that takes too long")
	assert.Empty(t, c.round(0), "Kueue has yet to try it")
	c.rival("late", maxVerdictWait, noRoom)
	assert.Equal(t, []string{"GET late", "PATCH late/status"}, c.round(0), "Kueue's verdict has erased its hold")
	assert.Contains(t, c.round(0), "DELETE p1")
}

func TestWhenTheGPUsAreFreed(t *testing.T) {
	now := time.Now()
	old, recent := now.Add(-streamGap), now.Add(-time.Second)
	for name, c := range map[string]struct {
		waited          time.Duration
		wasQueued, want bool
		rivals          rivalState
	}{
		"at once without rivals":          {want: true},
		"not right after the first holds": {wasQueued: true, rivals: rivalState{count: 1, newest: old}},
		"when no more rivals come":        {waited: rivalsOutAfter, rivals: rivalState{count: 1, newest: old}, want: true},
		"not when the next may be due":    {waited: rivalsOutAfter, rivals: rivalState{count: 1, newest: recent}},
		"right after the latest has left": {waited: rivalsOutAfter, wasQueued: true, rivals: rivalState{count: 1, newest: recent}, want: true},
		"at last in a stream with no gap": {waited: maxRivalsWait, rivals: rivalState{count: 1, queued: true, newest: now}, want: true},
	} {
		a := attempt{rivalsHeldAt: now.Add(-c.waited), rivalWasQueued: c.wasQueued}
		assert.Equal(t, c.want, a.mayFreeGPUs(now, c.rivals), name)
	}
}
