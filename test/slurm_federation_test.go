//go:build e2e

package test_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/planner"
	"dayahead/test/slurmlab"
)

func TestAFederationIsFoundAndEachJobCountsOnce(t *testing.T) {
	slurmlab.EachVersion(t, slurmlab.Options{}, func(t *testing.T, lab *slurmlab.Lab) {
		other := slurmlab.Start(t, slurmlab.Options{Version: lab.Version, Name: "site2", Join: lab})
		lab.Run(t, slurmlab.Root, "sacctmgr -i add federation both clusters=site1,site2")
		for _, l := range []*slurmlab.Lab{lab, other} {
			l.Await(t, "scontrol show federation | grep -c 'Sibling:.*PersistConnSend/Recv:Yes/Yes Synced:Yes'", "1")
		}
		running := other.Submit(t, slurmlab.Alice, "-M site2 --gres=gpu:2 -t 60")
		other.AwaitState(t, running, "RUNNING")
		waiting := other.Submit(t, slurmlab.Bob, "--gres=gpu:1 -t 60 --begin=now+1hour")
		lab.Await(t, "squeue --local -h -o %i", waiting)

		tools := lab.Tools(t, slurmlab.Operator)
		found, err := slurm.Discover(t.Context(), slurm.Options{BinDir: tools})
		require.NoError(t, err)
		require.Len(t, found, 2)
		assert.Equal(t, slurm.Cluster{Name: "site2", Version: found[0].Version}, found[1])

		var clusters []planner.Cluster
		for name, o := range map[string]slurm.Options{"site1": {BinDir: tools}, "site2": {BinDir: tools, Cluster: "site2"}} {
			reader, err := slurm.NewReader(o)
			require.NoError(t, err)
			clusters = append(clusters, planner.Cluster{Name: name, Reader: reader})
		}
		cycle := step(t, newPlanner(t, func(*planner.Config) {}, clusters...), time.Now())
		var planned []string
		for _, job := range cycle.Snapshot.Jobs {
			planned = append(planned, job.ID)
		}
		assert.ElementsMatch(t, []string{"site2/" + running, "site2/" + waiting}, planned)
		require.Len(t, cycle.Snapshot.LeftAlone, 1)
		assert.Contains(t, cycle.Snapshot.LeftAlone[0].Reason, "also waits at cluster site2")
		for _, state := range cycle.States {
			assert.Empty(t, state.Warnings, state.Cluster)
			assert.Empty(t, state.Blocks, state.Cluster)
		}
	})
}
