package slurm_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

// condo has the partition gpu on two nodes, and above it a partition on n1 for the account "owners".
func condo(t *testing.T) *cluster {
	c := newCluster(t).node("n1", with{"partitions": []string{"gpu", "owner"}}).node("n2")
	c.partitions = "PartitionName=gpu Nodes=n[1-2] PriorityTier=1 PreemptMode=REQUEUE State=UP\n" +
		"PartitionName=owner Nodes=n1 PriorityTier=10 PreemptMode=OFF AllowAccounts=owners State=UP\n"
	return c
}

func TestNoJobIsPausedThatMayReturnInAPartitionThatPreempts(t *testing.T) {
	optedIn := with{"comment": "dayahead:checkpoint=USR1", "requeue": true, "batch_flag": true}
	mayBePaused := func(c *cluster) bool { return !slices.Contains(c.read().job("1").Cannot, model.ActionPause) }
	owners := with{"account": "owners"}
	assert.False(t, mayBePaused(condo(t).running("n2", "gpu:8", optedIn, owners).running("n1", "gpu:8")))
	assert.True(t, mayBePaused(condo(t).running("n2", "gpu:8", optedIn).running("n1", "gpu:8")), "the partition does not admit it")
	assert.True(t, mayBePaused(condo(t).running("n2", "gpu:8", optedIn, owners)), "no victim runs there")
}

func TestAJobThatIsLeftAloneHasVictimsOnlyIfItWaitsForNodes(t *testing.T) {
	owner := with{"account": "owners", "partition": "owner", "het_job_id": 2}
	r := condo(t).running("n1", "gpu:8").
		waiting("gpu:8", owner, with{"state_reason": "Resources"}).waiting("gpu:8", owner, with{"state_reason": "Licenses"}).read()
	assert.NotEmpty(t, r.job("2").LeftAlone)
	assert.Equal(t, []string{"1"}, r.Preemption.Victims[r.job("2").Preempts])
	assert.Empty(t, r.job("3").Preempts)
	assert.True(t, r.job("2").Competes)
	assert.False(t, r.job("3").Competes)
}

func TestPartitionsInJSONOf2605TellWhoIsPreempted(t *testing.T) {
	for mode, want := range map[string][]string{"REQUEUE": {"1"}, "DISABLED": nil, "CLUSTER_GLOBAL": nil} {
		c := condo(t).running("n1", "gpu:8").waiting("gpu:8", with{"partition": "owner"})
		c.partitions = encode(t, with{"partitions": []with{
			{"name": "gpu", "nodes": with{"configured": "n[1-2]"}, "priority": with{"tier": 1}, "preempt_mode": []string{mode}, "grace_time": 120},
			{"name": "owner", "nodes": with{"configured": "n1"}, "priority": with{"tier": 10}, "preempt_mode": []string{"DISABLED"}},
		}})
		r := c.read()
		assert.Equal(t, want, r.Preemption.Victims[r.job("2").Preempts], mode)
		if want != nil {
			assert.Equal(t, 2*time.Minute, r.job("1").Preemptible.Grace)
		}
	}
}
