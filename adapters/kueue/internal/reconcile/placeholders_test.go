package reconcile

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPlaceholderIsRequeuedWhileARoundIsBusy(t *testing.T) {
	c := newCluster(t)
	c.put("job", 1, 6, "", admittedOn("n1"))
	c.placeholder("successor", "n1", 6, noRoom)
	c.placeholder("smaller", "n1", 2, noRoom)
	c.placeholder("elsewhere", "n2", 6, noRoom)
	c.Reconciler.mu.Lock()
	defer c.Reconciler.mu.Unlock()
	c.background(c.Run)

	c.put("job", 1, 6, "", finished)
	require.Eventually(t, func() bool { return c.workload("successor").Spec.Priority == math.MaxInt32 }, time.Minute, time.Millisecond)
	assert.Equal(t, []string{"PATCH successor"}, c.takeRequests())
}

func TestEachRequeueChangesThePlaceholder(t *testing.T) {
	c := newCluster(t)
	c.placeholder("expiring", "n1", 8, admittedOn("n1"))
	c.placeholder("replacement", "n1", 8, noRoom)
	for _, want := range []int32{math.MaxInt32, math.MaxInt32 - 1, math.MaxInt32} {
		require.NoError(t, c.requeuePlaceholders(t.Context(), c.workload("expiring")))
		assert.Equal(t, want, c.workload("replacement").Spec.Priority)
	}
	c.rival("job", 0, noRoom)
	assert.ErrorContains(t, c.RequeuePlaceholder(t.Context(), c.workload("job")), "is no placeholder")
}

func TestAWorkloadIsReportedOnceWhenItFreesItsQuota(t *testing.T) {
	c := newCluster(t)
	c.put("ends", 1, 8, "", admittedOn("n1"))
	c.put("deleted", 1, 8, "", admittedOn("n2"))
	c.put("waits", 1, 8, "", noRoom)
	c.put("ends", 1, 8, "", admittedOn("n1"))
	assert.Empty(t, c.Cache.Freed)

	c.put("ends", 1, 8, "", finished)
	c.Cache.Drop("ends")
	c.Cache.Drop("deleted")
	c.Cache.Drop("waits")
	require.Len(t, c.Cache.Freed, 2)
	assert.Equal(t, "ends", (<-c.Cache.Freed).Name)
	assert.Equal(t, "deleted", (<-c.Cache.Freed).Name)
}
