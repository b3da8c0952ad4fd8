//go:build e2e

package test_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/test/slurmlab"
)

func TestAFederationIsFoundAndEachJobCountsOnce(t *testing.T) {
	slurmlab.EachVersion(t, slurmlab.Options{}, func(t *testing.T, lab *slurmlab.Lab) {
		other := lab.Federate(t)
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

		t.Run("a job is requeued at the other cluster", func(t *testing.T) { aJobIsRequeuedElsewhere(t, lab, other) })
		t.Run("a job moves and comes back", func(t *testing.T) { aJobMoves(t, lab, other) })
	})
}

// The other cluster is given the job anew, and lists its earlier copy for a while, without an id.
func aJobIsRequeuedElsewhere(t *testing.T, lab, other *slurmlab.Lab) {
	home := steer(t, lab, slurm.Options{})
	away := steer(t, lab, slurm.Options{Cluster: "site2"})
	id := lab.Submit(t, slurmlab.Alice, "-M site1 -D / -o /dev/null --gres=gpu:8 -t 60 --requeue --begin=now+1hour")
	home.do(id, place("site2/8xa100"))
	lab.Run(t, slurmlab.Alice, "scontrol update starttime=now job="+id)
	other.Await(t, "squeue --local -h -o %T -j "+id, "RUNNING")
	other.Await(t, "scontrol requeue "+id, "") // The origin refuses until it has heard of the start.
	other.Await(t, "squeue --local -h -o %T -j "+id, "PENDING")
	assert.Empty(t, away.state().Warnings)
	lab.Run(t, slurmlab.Root, "scancel "+id)
}

func aJobMoves(t *testing.T, lab, other *slurmlab.Lab) {
	home := steer(t, lab, slurm.Options{})
	away := steer(t, lab, slurm.Options{Cluster: "site2"})
	both := func(id string) (here, there []model.Observed) {
		away.writer.Recall(home.inForce)
		return home.all(id), away.all(id)
	}
	const waits = "-M site1 -D / -o /dev/null --gres=gpu:8 -t 60 --begin=now+1hour"
	id := lab.Submit(t, slurmlab.Alice, waits)
	before := home.job(id)
	moved := home.do(id, place("site2/8xa100"))
	assert.Equal(t, "PENDING a100", other.Run(t, slurmlab.Root, "squeue --local -h -o '%T %f' -j "+id))
	here, there := both(id)
	require.Len(t, here, 1)
	assert.Empty(t, there)
	assert.Equal(t, []string{"site2/8xa100"}, here[0].Steering.Pools)
	assert.Equal(t, []any{before.ID, before.NodeSet, before.Phase, ""}, []any{here[0].ID, here[0].NodeSet, here[0].Phase, here[0].LeftAlone})

	home.revert(moved)
	other.Await(t, "squeue --local -h -o %i | grep -c "+id+" || true", "0")
	assert.Equal(t, "PENDING (null)", lab.Run(t, slurmlab.Root, "squeue --local -h -o '%T %f' -j "+id))

	home.do(id, place("site2/8xa100"))
	require.NoError(t, home.writer.Arm(t.Context(), home.inForce, time.Now()))
	lab.Await(t, "squeue --local -h -o '%T %f' -j "+id, "PENDING (null)")
	home.forget()

	home.do(id, place("site2/8xa100"))
	lab.Run(t, slurmlab.Alice, "scontrol update starttime=now job="+id)
	other.Await(t, "squeue --local -h -o %T -j "+id, "RUNNING")
	here, there = both(id)
	assert.Empty(t, here)
	require.Len(t, there, 1)
	assert.Equal(t, before.ID.Submitted, there[0].ID.Submitted)
	assert.Equal(t, []string{"8xa100"}, there[0].Steering.Pools)
	assert.Contains(t, there[0].Holds[0].Node, "r2n")

	aJobReturnsAtOnce(t, lab, home, lab.Submit(t, slurmlab.Alice, waits))

	task := lab.Submit(t, slurmlab.Alice, waits+" --array=1-2") + "_1"
	home.refuses(task, place("site2/8xa100"), "task of an array")

	// The other cluster closes its partition between the check and the write.
	lab.Run(t, slurmlab.Root, "scontrol create partition=only nodes=r1n[1-4]")
	id = lab.Submit(t, slurmlab.Alice, waits+" -p only")
	changes, err := home.writer.Prepare(t.Context(), home.on(id, place("site2/8xh100")))
	require.NoError(t, err)
	other.Run(t, slurmlab.Root, "scontrol update partition=gpu state=inactive")
	require.ErrorContains(t, home.writer.Apply(t.Context(), changes[0]), "did not arrive at cluster site2; it is back")
	assert.Equal(t, "PENDING only", lab.Run(t, slurmlab.Root, "squeue --local -h -o '%T %P' -j "+id))
}

// A cluster that has just been given a job is slow to drop it. Each write that sends it there notes what waits there then.
func aJobReturnsAtOnce(t *testing.T, lab *slurmlab.Lab, home *hand, id string) {
	const witness = `mv scontrol scontrol.real; cat >scontrol <<E; chmod +x scontrol
#!/bin/sh
case "\$*" in *job=$0*Clusters=site2*) { "$PWD/squeue" -M site2 -h -o %i || echo $0; } >>"$PWD/queue" ;; esac
exec \$0.real "\$@"
E`
	cmd := exec.Command("sh", "-ec", witness, id)
	cmd.Dir = home.bin
	require.NoError(t, cmd.Run())
	moved := home.do(id, place("site2/8xa100"))
	lab.Run(t, slurmlab.Root, "scontrol update Features= Clusters=site1 job="+id)
	require.NoError(t, home.writer.Apply(t.Context(), moved[0]))
	queue, err := os.ReadFile(filepath.Join(home.bin, "queue"))
	require.NoError(t, err)
	assert.NotContains(t, string(queue), id)
}
