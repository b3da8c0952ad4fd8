//go:build e2e

package operator_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/slurmlab"
)

// queue calls for every lever that stays in force. Both racks are full. The gang gets a reservation and a
// start time. The two jobs with a deadline are boosted past a rival, and kept off the slower GPUs.
type queue struct {
	gang, urgent, edited string
	all                  []string
}

func newQueue(t *testing.T, lab *slurmlab.Lab) queue {
	t.Helper()
	const urgent = "--gres=gpu:1 -t 30 --nice=100 --comment=dayahead:deadline=28m"
	q := queue{all: []string{running(t, lab, bob, h100+"-N 4 -t 9"+gated), running(t, lab, bob, a100+"-N 4 -t 20"+gated)}}
	rival := lab.Submit(t, alice, "--gres=gpu:h100:8 -t 600"+gated)
	q.urgent, q.edited = lab.Submit(t, alice, urgent+gated), lab.Submit(t, alice, urgent+gated)
	q.gang = lab.Submit(t, alice, a100+"-N 4 -t 20"+gated)
	q.all = append(q.all, rival, q.urgent, q.edited, q.gang)
	return q
}

// levers prints all that Dayahead can set on the waiting jobs.
const levers = `squeue -h -u alice -S i -O JobID,Partition,Feature,Nice,Reservation,EligibleTime |
		awk -v now=$(date +%s) '{ $6 = $6 != "N/A" && $6 > now ? "later" : "free" } 1'
	sprio -h -u alice -o '%i %S' | awk '$2 != 0 { print "factor", $1, $2 }' | sort`

func (q queue) awaitSteering(t *testing.T, lab *slurmlab.Lab) {
	t.Helper()
	eventually(t, "every lever to be set", func() bool {
		set := lab.Run(t, root, levers)
		return strings.Contains(set, "dayahead_"+q.gang+" later") && strings.Contains(set, q.urgent+" gpu h100") &&
			strings.Contains(set, "factor "+q.urgent) && strings.Contains(set, "factor "+q.edited)
	})
}

func TestAKilledSidecarLeavesNothingBehind(t *testing.T) {
	onEachVersionWith(t, shortSighted, func(t *testing.T, lab *slurmlab.Lab) {
		q := newQueue(t, lab)
		before := lab.Run(t, root, levers)
		s := configure(t, lab, quickCycles+"dead_man_delay: 60s")
		s.write("trap", "job="+q.gang+" StartTime=uts")
		s.launch("autonomous")
		eventually(t, "the write that does not return", func() bool {
			_, err := os.Stat(filepath.Join(s.dir, "trapped"))
			return err == nil
		})
		require.NoError(t, s.process.Process.Kill())
		q.awaitSteering(t, lab)

		lab.Await(t, ours, "")
		assert.Equal(t, before, lab.Run(t, root, levers))
		openGate(t, lab)
		lab.AwaitState(t, strings.Join(q.all, ","), "COMPLETED")
	})
}

func TestUndoRestoresAllButAnAdministratorsEdit(t *testing.T) {
	onEachVersionWith(t, shortSighted, func(t *testing.T, lab *slurmlab.Lab) {
		q := newQueue(t, lab)
		before := lab.Run(t, root, levers)
		s := configure(t, lab, quickCycles).start("autonomous")
		q.awaitSteering(t, lab)
		lab.Run(t, root, "scontrol update sitefactor=77 job="+q.edited)
		s.awaitCycles(2)

		assert.Regexp(t, `job `+q.gang+` +reservation +taken back`, s.do("undo"))
		want := before + "\nfactor " + q.edited + " 77"
		assert.Equal(t, want, lab.Run(t, root, levers))
		lab.Await(t, ours, "")
		calls := lab.Calls(t)
		s.awaitCycles(2)
		assert.Empty(t, lab.Calls(t).WritesSince(calls), "the sidecar runs on, and writes nothing")

		openGate(t, lab)
		lab.AwaitState(t, strings.Join(q.all, ","), "COMPLETED")
	})
}

func TestTenQuietCyclesWriteOnlyRenewals(t *testing.T) {
	onEachVersionWith(t, shortSighted, func(t *testing.T, lab *slurmlab.Lab) {
		q := newQueue(t, lab)
		s := configure(t, lab, quickCycles).start("autonomous")
		q.awaitSteering(t, lab)
		s.awaitCycles(1)
		const state, switches = levers + "; scontrol -o show reservations", "squeue -h -n dayahead-switch -o %i"
		set, deadMan, calls, written := lab.Run(t, root, state), lab.Run(t, root, switches), lab.Calls(t), len(s.read("writes"))
		s.awaitCycles(10)

		assert.Equal(t, set, lab.Run(t, root, state))
		writes, renewals := lab.Calls(t).WritesSince(calls), s.read("writes")[written:]
		t.Logf("the writes of ten cycles:\n%s", renewals)
		if !strings.Contains(renewals, "job="+q.gang+" ") {
			assert.Equal(t, []string{"REQUEST_UPDATE_JOB"}, writes)
			assert.Regexp(t, `^(scontrol update job=`+deadMan+` StartTime=uts\d+\n)+$`, renewals)
			return
		}
		// Slow cycles reach a renewal of the gang's start time. The switch is replaced before and after one, as its script names that time.
		allowed := `scontrol update job=(` + q.gang + `|` + deadMan + `|[1-9]\d+) StartTime=uts\d+|sbatch .*--job-name=dayahead-switch .*|scancel --quiet \d+`
		assert.Regexp(t, `^((`+allowed+`)\n)+$`, renewals)
		assert.LessOrEqual(t, strings.Count(renewals, "sbatch "), 2*strings.Count(renewals, "job="+q.gang+" ")+1)
		assert.Subset(t, []string{"REQUEST_KILL_JOB", "REQUEST_SUBMIT_BATCH_JOB", "REQUEST_UPDATE_JOB"}, writes)
	})
}
