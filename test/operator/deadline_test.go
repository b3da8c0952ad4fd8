//go:build e2e

package operator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/slurmlab"
)

// crowd is a full cluster, with one node in the hands of a job that checkpoints. The rival waits for
// that node with a higher priority. The dependant needs no GPU, so only its dependency keeps it waiting.
type crowd struct{ trainer, rival, dependant string }

func newCrowd(t *testing.T, lab *slurmlab.Lab) crowd {
	t.Helper()
	running(t, lab, bob, h100+"-N 3 -t 600")
	running(t, lab, bob, a100+"-N 4 -t 600")
	c := crowd{trainer: running(t, lab, alice, h100+"-t 120 --nice=100 "+lab.Checkpointing(t, "trainer", 7000))}
	c.rival, c.dependant = lab.Submit(t, bob, h100+"-t 600"), lab.Submit(t, alice, "-t 5 -d afterok:"+c.trainer)
	lab.Await(t, "cat trainer.log", "from 0")
	lab.Await(t, "(($(date +%s) - $(stat -c %Y trainer.log) > 2)) && echo worked", "worked")
	return c
}

// resumes checks that the trainer is next on its node after a job that it made room for.
func (c crowd) resumes(t *testing.T, lab *slurmlab.Lab, urgent string) {
	t.Helper()
	awaitState(t, lab, urgent, "COMPLETED")
	saved := lab.Run(t, root, "cat trainer.count")
	require.Regexp(t, `^[1-9]\d*$`, saved)
	lab.Await(t, "cat trainer.log", "from 0\nfrom "+saved)
	gap := when(t, lab, c.trainer, "StartTime").Sub(when(t, lab, urgent, "EndTime"))
	t.Logf("the paused job resumed %s after the other ended", gap)
	assert.Less(t, gap, 30*time.Second, "it waits neither for the other's time limit, nor as long as Slurm would after a requeue")
	assert.Equal(t, "RUNNING 1", show(t, lab, c.trainer, "State", "RestartCnt"))
	assert.Equal(t, "PENDING", show(t, lab, c.rival, "State"))
	assert.Equal(t, "PENDING Dependency", show(t, lab, c.dependant, "State", "Reason"))
}

func TestACheckpointSavesADeadline(t *testing.T) {
	t.Parallel()
	const deadline, urgentJob = 2 * time.Minute, h100 + "-t 1 --comment=dayahead:deadline=2m --wrap "
	for _, c := range []struct{ name, keys, work string }{
		{"quick cycles", quickCycles, "'sleep 20'"},
		{"the default schedule, and a job that ends between two ticks", "", "true"},
	} {
		t.Run(c.name, func(t *testing.T) {
			onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
				crowd := newCrowd(t, lab)
				configure(t, lab, c.keys).start("autonomous")
				urgent := lab.Submit(t, bob, urgentJob+c.work)
				crowd.resumes(t, lab, urgent)
				took := when(t, lab, urgent, "EndTime").Sub(when(t, lab, urgent, "SubmitTime"))
				t.Logf("it ended %s after its submission", took)
				assert.LessOrEqual(t, took, deadline)
			})
		})
	}
	t.Run("without Dayahead", func(t *testing.T) {
		onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
			newCrowd(t, lab)
			urgent := lab.Submit(t, bob, urgentJob+"true")
			time.Sleep(time.Until(when(t, lab, urgent, "SubmitTime").Add(deadline)))
			assert.Equal(t, "PENDING", show(t, lab, urgent, "State"))
		})
	})
}

// The plan gives the one node to the job whose lateness costs more, which would be the end of the other.
func TestSlurmsOwnDeadlineIsNeverDelayedIntoCancellation(t *testing.T) {
	onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
		running(t, lab, bob, h100+"-N 3 -t 600")
		running(t, lab, bob, h100+"-t 5"+gated)
		own := lab.Submit(t, alice, h100+"-t 5 --deadline=now+13minutes --wrap 'sleep 1'")
		dearer := lab.Submit(t, bob, h100+"-t 10 --nice=100 --comment=dayahead:deadline=19m,class=training")
		s := configure(t, lab, quickCycles)
		plan := s.plan()
		require.True(t, plan[own].Start.IsZero() || plan[dearer].Start.Before(plan[own].Start), "the test needs a plan that puts it last")

		s.start("autonomous").awaitCycles(3)
		openGate(t, lab)
		awaitState(t, lab, dearer, "RUNNING")
		assert.Equal(t, "COMPLETED", show(t, lab, own, "State"))
	})
}
