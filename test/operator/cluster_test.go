//go:build e2e

package operator_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/test/slurmlab"
)

const (
	alice, bob, root = slurmlab.Alice, slurmlab.Bob, slurmlab.Root

	h100, a100 = "--gres=gpu:h100:8 ", "--gres=gpu:a100:8 "
	// gated makes a job that ends well once openGate is called.
	gated = " --wrap 'until [ -e gate ]; do sleep 1; done'"
)

// quickScheduler reacts within a second.
const quickScheduler = "SchedulerParameters=bf_interval=1,sched_interval=1,batch_sched_delay=0,bf_continue\n"

// shortSighted is a quickScheduler whose backfill looks only five minutes ahead, so that a gang needs a reservation.
const shortSighted = "SchedulerParameters=bf_interval=1,sched_interval=1,batch_sched_delay=0,bf_continue,bf_window=5\n"

// onEachVersion gives a test a lab on which every lever is safe: it enforces limits, but a held job keeps its age.
func onEachVersion(t *testing.T, test func(*testing.T, *slurmlab.Lab)) {
	t.Helper()
	onEachVersionWith(t, quickScheduler, test)
}

func onEachVersionWith(t *testing.T, scheduler string, test func(*testing.T, *slurmlab.Lab)) {
	t.Helper()
	t.Parallel()
	conf := scheduler + "AccountingStorageEnforce=limits,qos\nPriorityFlags=ACCRUE_ALWAYS"
	slurmlab.EachVersion(t, slurmlab.Options{Conf: conf}, func(t *testing.T, lab *slurmlab.Lab) {
		showOnFailure(t, lab)
		test(t, lab)
	})
}

func showOnFailure(t *testing.T, lab *slurmlab.Lab) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(lab.Try(root, "date +%s; squeue -o '%i %j %T %r %P %q %N %v %S %Q'; scontrol -o show reservations; sacct -aXD -o jobid,jobname,state,submit,start,end,nodelist"))
		}
	})
}

// running submits a job, and waits for its start.
func running(t *testing.T, lab *slurmlab.Lab, user, options string) string {
	t.Helper()
	id := lab.Submit(t, user, options)
	lab.AwaitState(t, id, "RUNNING")
	return id
}

func openGate(t *testing.T, lab *slurmlab.Lab) { lab.Run(t, root, "touch gate") }

// show returns fields of squeue for a job, with spaces between them.
func show(t *testing.T, lab *slurmlab.Lab, id string, fields ...string) string {
	t.Helper()
	return strings.Join(strings.Fields(lab.Run(t, root, "squeue --local -h -t all -j "+id+" -O "+strings.Join(fields, ":40,")+":40")), " ")
}

// when returns a job's SubmitTime, StartTime or EndTime.
func when(t *testing.T, lab *slurmlab.Lab, id, field string) time.Time {
	t.Helper()
	return epoch(t, show(t, lab, id, field))
}

func epoch(t *testing.T, text string) time.Time {
	t.Helper()
	seconds, err := strconv.ParseInt(text, 10, 64)
	require.NoError(t, err)
	return time.Unix(seconds, 0)
}

// awaitState is for waits that may be longer than the lab's own.
func awaitState(t *testing.T, lab *slurmlab.Lab, id, state string) {
	t.Helper()
	eventually(t, "job "+id+" to be "+state, func() bool {
		shown, _ := lab.Try(root, "squeue --local -h -t all -o %T -j "+id) // A job may not have arrived yet.
		return shown == state
	})
}

// ours prints Dayahead's reservations and its dead-man switch.
const ours = "{ scontrol -o show reservations; squeue -h -o %j; } | grep dayahead || true"
