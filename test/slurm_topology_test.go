//go:build e2e

package test_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/test/slurmlab"
)

// The lab also has priority/basic, so that one lab serves both subjects.
func TestBlocksOnRealSlurm(t *testing.T) {
	t.Parallel()
	lab := slurmlab.Start(t, slurmlab.Options{
		Conf: quickConf + "\nTopologyPlugin=topology/block\nPriorityType=priority/basic",
		Topology: "BlockName=b1 Nodes=r1n[1-2]\nBlockName=b2 Nodes=r1n[3-4]\nBlockName=b3 Nodes=r2n[1-2]\nBlockName=b4 Nodes=r2n[3-4]\n" +
			"BlockSizes=2",
	})
	h := steer(t, lab, slurm.Options{})
	submit := func(options string) string { return lab.Submit(t, slurmlab.Alice, options) }
	// One node of each block is in use for a day, and the first job has its whole block.
	running := []string{
		submit("-t 1-0 -w r1n1 --gres=gpu:1 --exclusive=topo"), submit("-t 1-0 -w r1n3 --gres=gpu:1"),
		submit("-t 1-0 -w r2n1 --gres=gpu:8"), submit("-t 1-0 -w r2n3 --gres=gpu:8"),
	}
	lab.AwaitState(t, strings.Join(running, ","), "RUNNING")
	// The gate keeps the next jobs from starting until they are planned.
	lab.Run(t, slurmlab.Root, "scontrol create reservation=gate start=now duration=120 nodes=r1n[1-4],r2n[1-4] users=root flags=ignore_jobs")
	starting := []string{submit("-t 30 -N2 --gres=gpu:a100:4 --segment=1"), submit("-t 30 --gres=gpu:h100:4")}
	waiting := []string{
		submit("-t 30 -N2 --gres=gpu:a100:4"), submit("-t 30 -N4 --gres=gpu:h100:1 --segment=2"),
		submit("-t 30 --gres=gpu:h100:1 --exclusive=topo"), submit("-t 30 --gres=gpu:1 -w r1n2"),
	}
	// This version shows a segment only in accounting, which hears of a job after a while.
	lab.Await(t, "sacct -X -n -P -o SubmitLine -j "+starting[0]+","+waiting[1]+" | grep -c segment", "2")

	t.Run("the plan's first starts are those that Slurm makes", func(t *testing.T) {
		cycle := step(t, newPlanner(t, func(c *planner.Config) { c.Iterations = 500 }, planner.Cluster{Name: "site1", Reader: h.reader}), time.Now())
		assert.Equal(t, 2, jobIn(t, cycle.States[0], waiting[1]).RackRules["8xh100"].Segment)
		entries := cycle.Plan.Entries()
		var soon []string
		for _, id := range slices.Concat(starting, waiting) {
			require.Contains(t, entries, id)
			if start := entries[id].Start; !start.IsZero() && start.Before(cycle.At.Add(6*time.Hour)) {
				soon = append(soon, id)
			}
		}
		assert.Equal(t, starting, soon)

		lab.Run(t, slurmlab.Root, "scontrol delete reservation=gate")
		lab.AwaitState(t, strings.Join(starting, ","), "RUNNING")
		// Slurm starts this job only once it has tried all that are ahead of it.
		lab.AwaitState(t, submit("-t 20 -w r1n3"), "RUNNING")
		assert.Equal(t, strings.Join(waiting, "\n"), lab.Run(t, slurmlab.Root, "squeue -h -t PENDING -S i -o %i"))
	})

	t.Run("no priority wraps round under priority/basic", func(t *testing.T) {
		last := waiting[len(waiting)-1]
		h.refuses(last, boost(100_000), "above the highest that Slurm has")
		h.do(last, boost(100))
		require.NoError(t, h.writer.Arm(t.Context(), h.inForce, in(time.Hour)))
		order := strings.Fields(lab.Run(t, slurmlab.Root, "squeue -h -t PENDING -o '%Q %i:%j' | sort -rn | cut -d' ' -f2"))
		assert.Contains(t, order[0], "dayahead-switch")
		assert.Equal(t, last+":wrap", order[1])
	})
	assert.Contains(t, h.job(waiting[2]).Cannot, model.ActionReservation)
}
