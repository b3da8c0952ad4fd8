//go:build e2e

package operator_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner"
	"dayahead/test/slurmlab"
)

// resumable returns options of sbatch for a job of ten hours that checkpoints, and declares a minimum runtime.
func resumable(t *testing.T, lab *slurmlab.Lab, name string, least time.Duration) string {
	return fmt.Sprintf("-t 600 -J %s --comment=dayahead:checkpoint=USR1,min_runtime=%s %s", name, least, lab.Checkpointing(t, name, 36000))
}

func epochs(t *testing.T, lab *slurmlab.Lab, script string) (times []time.Time) {
	t.Helper()
	for word := range strings.FieldsSeq(lab.Run(t, root, script+" | { grep -x '[0-9]*' || true; } | sort -n")) {
		times = append(times, epoch(t, word))
	}
	return times
}

// startsOf goes by Slurm's accounting, and signalsOf by the job's own record.
func startsOf(t *testing.T, lab *slurmlab.Lab, id string) []time.Time {
	return epochs(t, lab, "sacct -nXDP -o start -j "+id)
}

func signalsOf(t *testing.T, lab *slurmlab.Lab, name string) []time.Time {
	return epochs(t, lab, "{ cat "+name+".signals 2>/dev/null || true; }")
}

// chargedRuns returns, by job, the starts of the runs that a stored cycle found within budget.
func (s *sidecar) chargedRuns() map[string][]int64 {
	s.t.Helper()
	p, err := planner.New(s.t.Context(), planner.DefaultConfig(), filepath.Join(s.dir, planner.DefaultStore))
	require.NoError(s.t, err)
	defer p.Close()
	summaries, err := p.Cycles(s.t.Context(), 0)
	require.NoError(s.t, err)
	charged := map[string][]int64{}
	for _, summary := range summaries {
		c, err := p.Cycle(s.t.Context(), summary.ID)
		require.NoError(s.t, err)
		for i := 0; c.Snapshot != nil && i < len(c.Snapshot.Jobs); i++ {
			if job := &c.Snapshot.Jobs[i]; job.Running != nil && job.Charge == model.Charged {
				charged[job.ID] = append(charged[job.ID], job.Running.Since.Unix())
			}
		}
	}
	return charged
}

// A team that has the whole cluster spends its budget in half a minute, well inside the minimum runtime.
// The thresholds of a pause are lowered to suit a horizon of one hour.
func TestTwoAccountsTakeTurns(t *testing.T) {
	const least, nodes = 45 * time.Second, 2
	const keys = `
sharing: {from_cluster: true, window: 1m}
pause_threshold: 0
pause_threshold_per_gpu: 0
`
	onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
		lab.Run(t, root, "sacctmgr -i add account vision,speech fairshare=100; sacctmgr -i add user alice account=vision; sacctmgr -i add user bob account=speech")
		lab.Run(t, root, "scontrol update state=future 'node=r1n[3-4],r2n[1-4]'") // Each pause takes many commands, so the cluster is small.
		lab.Await(t, "scontrol show assoc_mgr flags=assoc | grep -cE 'Account=(vision|speech) UserName=[ab]'", "2")
		s := configure(t, lab, quickCycles+keys).start("autonomous")
		names := map[string]string{}
		submit := func(user, account string) (ids []string) {
			for i := range nodes {
				name := fmt.Sprint(account, i)
				id := lab.Submit(t, user, "--gres=gpu:8 -A "+account+" "+resumable(t, lab, name, least))
				ids, names[id] = append(ids, id), name
			}
			return ids
		}
		first := submit(alice, "vision")
		lab.AwaitState(t, strings.Join(first, ","), "RUNNING")
		submit(bob, "speech")

		count := func(script string) int { return len(strings.Fields(lab.Run(t, root, script))) }
		eventually(t, "the second account to have its half", func() bool { return count("squeue -h -t running -A speech -o %i") >= nodes/2 })
		eventually(t, "the first account to have a turn again", func() bool {
			return count("cat speech*.signals 2>/dev/null || true") > 0 &&
				count("squeue -h -t running -A vision -O RestartCnt | { grep -v '^0' || true; }") > 0
		})
		assert.Regexp(t, `(?s)TEAM +SHARE +OWED.*\nspeech +49.8%.*owed hours were delivered`, s.ask("report"))
		s.do("undo")

		charged, protected := s.chargedRuns(), 0
		for id, name := range names {
			starts := startsOf(t, lab, id)
			for run, signalled := range signalsOf(t, lab, name) {
				if require.Less(t, run, len(starts)); slices.Contains(charged[id], starts[run].Unix()) {
					protected++
					assert.GreaterOrEqual(t, signalled.Sub(starts[run]), least, "run %d of %s", run+1, name)
				}
			}
		}
		assert.GreaterOrEqual(t, protected, nodes/2, "the test needs runs within budget that were paused")
		assert.Zero(t, count("sacct -nXP -A vision,speech -s F,CA,CD,TO -S now-1hour -E now -o jobid"), "no job is lost")
	})
}

func TestADrainedNodeEmptiesWithoutNegotiation(t *testing.T) {
	const least = 30 * time.Second
	onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
		s := configure(t, lab, quickCycles).start("autonomous")
		trainer := running(t, lab, alice, "--gres=gpu:h100:4 "+resumable(t, lab, "trainer", least))
		node, started := show(t, lab, trainer, "NodeList"), when(t, lab, trainer, "StartTime")
		other := running(t, lab, bob, "--gres=gpu:h100:4 -t 600 -w "+node)
		lab.Run(t, root, "scontrol update state=drain reason=xid79 node="+node)

		lab.Await(t, "wc -l <trainer.log", "2")
		signals := signalsOf(t, lab, "trainer")
		require.Len(t, signals, 1)
		t.Logf("it was signalled %s after its start, and resumed %s later", signals[0].Sub(started), when(t, lab, trainer, "StartTime").Sub(signals[0]))
		assert.GreaterOrEqual(t, signals[0].Sub(started), least)
		assert.NotEqual(t, node, show(t, lab, trainer, "NodeList"))
		assert.Equal(t, "from 0\nfrom "+lab.Run(t, root, "cat trainer.count"), lab.Run(t, root, "cat trainer.log"))

		s.awaitCycles(2)
		assert.Equal(t, 1, strings.Count(s.read("writes"), "--signal"))
		assert.Equal(t, "RUNNING 0", show(t, lab, other, "State", "RestartCnt"))
		assert.Equal(t, "draining xid79", lab.Run(t, root, "sinfo -h -o '%T %E' -n "+node+" -p gpu"))
	})
}

// The headroom follows the use by short jobs, of which the lab has only seconds. So one runs throughout, on the
// one GPU of a node that a long job would leave over.
func TestHeadroomKeepsANodeForShortJobs(t *testing.T) {
	const keys = "sharing: {fast_lane: true, short_limit: 5m, headroom_share: 0.25, window: 10m}\n"
	onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
		headroom := func(field string) string {
			return lab.Run(t, root, `scontrol -o show reservations | sed -n 's/^ReservationName=dayahead_headroom.* `+field+`=\([^ ]*\).*/\1/p'`)
		}
		running(t, lab, alice, "--gres=gpu:h100:1 -t 5")
		s := configure(t, lab, quickCycles+keys).start("autonomous")
		eventually(t, "headroom", func() bool { return headroom("Nodes") != "" })

		long := lab.Submit(t, bob, "--gres=gpu:h100:7 -t 50 --array=1-4")
		lab.Await(t, "squeue -h -r -t running -j "+long+" | wc -l", "3")
		node, from := headroom("Nodes"), epoch(t, headroom("StartTime"))
		eventually(t, "the headroom to move on", func() bool { return epoch(t, headroom("StartTime")).After(from) })
		s.awaitCycles(2)
		assert.Empty(t, lab.Run(t, root, "squeue -h -t running -o %i -u bob -w "+node))
		debug := running(t, lab, alice, "--gres=gpu:h100:2 -t 5")
		assert.Equal(t, node, show(t, lab, debug, "NodeList"))
		lab.Run(t, alice, "scancel "+debug)

		assert.Contains(t, s.do("undo"), "headroom")
		assert.Empty(t, lab.Run(t, root, ours))
		lab.AwaitState(t, long, "RUNNING")
	})
}
