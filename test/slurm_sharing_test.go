//go:build e2e

package test_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/test/slurmlab"
)

const reservationNames = `scontrol -o show reservations | sed -n 's/^ReservationName=\([^ ]*\).*/\1/p'`

func headroom(from time.Time, nodes ...string) model.Action {
	return model.Action{Job: model.HeadroomOf("site1"), Kind: model.ActionHeadroom, At: from, Expires: from.Add(10 * time.Minute), Nodes: nodes}
}

var noHeadroom = model.Action{Job: model.HeadroomOf("site1"), Kind: model.ActionHeadroom, Undo: true}

// keep carries out an action on the headroom, and checks that the cluster then shows it.
func (h *hand) keep(a model.Action) {
	h.t.Helper()
	changes, err := h.levers.Prepare(h.t.Context(), a)
	require.NoError(h.t, err)
	require.Len(h.t, changes, 1)
	h.apply(changes[0])
	state := h.state()
	if assert.Empty(h.t, state.Blocks); a.Undo {
		assert.Nil(h.t, state.Headroom)
	} else {
		assert.Equal(h.t, &model.Reservation{Nodes: a.Nodes, From: a.At, Until: a.Expires}, state.Headroom)
	}
	assert.Contains(h.t, state.Can, model.ActionHeadroom)
}

func keepsHeadroom(t *testing.T, lab *slurmlab.Lab, h *hand) {
	lab.Run(t, slurmlab.Root, "scontrol create reservation=theirs start=now duration=60 nodes=r2n4 users=alice")
	for reason, a := range map[string]model.Action{
		"names no nodes": headroom(in(time.Hour)), `no node "r9n9"`: headroom(in(time.Hour), "r9n9"),
		"start after now": headroom(in(-time.Second), "r1n1"), "reserved for theirs": headroom(in(time.Minute), "r2n4"),
	} {
		_, err := h.levers.Prepare(t.Context(), a)
		require.ErrorContains(t, err, reason)
	}
	lab.Run(t, slurmlab.Root, "scontrol delete reservation=theirs")

	earlier := lab.Submit(t, slurmlab.Bob, "--gres=gpu:1 -t 600 -w r1n1")
	lab.AwaitState(t, earlier, "RUNNING")
	h.keep(headroom(in(20*time.Minute), "r1n1"))
	long, short := lab.Submit(t, slurmlab.Bob, "--gres=gpu:1 -t 60 -w r1n1"), lab.Submit(t, slurmlab.Alice, "--gres=gpu:1 -t 15 -w r1n1")
	lab.AwaitState(t, short, "RUNNING")
	calls := lab.Calls(t)
	h.keep(headroom(in(25*time.Minute), "r1n1", "r1n2"))
	assert.NotContains(t, lab.Calls(t).WritesSince(calls), "REQUEST_DELETE_RESERVATION")
	again, err := h.levers.Prepare(t.Context(), headroom(h.state().Headroom.From, "r1n2", "r1n1"))
	require.NoError(t, err)
	assert.Empty(t, again)

	h.keep(headroom(in(10*time.Second), "r1n1"))
	lab.Await(t, "scontrol -o show reservations | grep -c State=ACTIVE", "1")
	h.keep(headroom(in(20*time.Minute), "r1n1"))
	assert.Equal(t, "dayahead_headroom", lab.Run(t, slurmlab.Root, reservationNames))
	assert.Equal(t, "RUNNING\nPENDING\nRUNNING", lab.Run(t, slurmlab.Root, "squeue -h -S i -o %T -j "+earlier+","+long+","+short))

	h.keep(noHeadroom)
	lab.AwaitState(t, long, "RUNNING")
	h.keep(headroom(in(20*time.Minute), "r1n1", "r2n1"))
	require.NoError(t, h.writer.Arm(t.Context(), h.inForce, in(time.Second)))
	lab.Await(t, reservationNames, "")
}

func headroomIsTakenOver(t *testing.T, lab *slurmlab.Lab, h *hand) {
	isTheirs := func(blocks int) {
		t.Helper()
		state := h.state()
		assert.Nil(t, state.Headroom)
		assert.Len(t, state.Blocks, blocks)
		assert.NotContains(t, state.Can, model.ActionHeadroom)
		for _, a := range []model.Action{headroom(in(time.Hour), "r1n1"), noHeadroom} {
			_, err := h.levers.Prepare(t.Context(), a)
			require.ErrorIs(t, err, model.ErrChanged)
		}
	}
	h.keep(headroom(in(20*time.Minute), "r1n1"))
	lab.Run(t, slurmlab.Root, "scontrol update reservation=dayahead_headroom starttime=now+25minutes")
	isTheirs(1)
	require.NoError(t, h.writer.Arm(t.Context(), h.inForce, in(time.Second)))
	lab.Await(t, "squeue -h -n dayahead-switch -o %i", "")
	assert.Equal(t, "dayahead_headroom", lab.Run(t, slurmlab.Root, reservationNames))

	lab.Run(t, slurmlab.Root, "scontrol delete reservation=dayahead_headroom")
	h.forget()
	brief := headroom(in(12*time.Second), "r1n1")
	brief.Expires = brief.At.Add(2 * time.Second)
	h.keep(brief)
	time.Sleep(time.Until(brief.Expires))
	h.keep(headroom(in(20*time.Minute), "r1n1")) // A lapse is nobody's doing.
	lab.Run(t, slurmlab.Root, "scontrol delete reservation=dayahead_headroom")
	isTheirs(0)
}

func readsShares(t *testing.T, lab *slurmlab.Lab, _ *hand) {
	lab.Run(t, slurmlab.Root, `sacctmgr -i add account research fairshare=60
		sacctmgr -i add account group parent=research fairshare=parent
		sacctmgr -i add account vision parent=group fairshare=3
		sacctmgr -i add user alice,bob account=group fairshare=2
		scontrol update node=r1n1 state=drain reason=fan; scontrol update node=r1n2 state=fail reason=ecc`)
	defer lab.Run(t, slurmlab.Root, "scontrol update node=r1n1,r1n2 state=resume")
	want := []model.Share{
		{Name: "group", Parent: "research", Weight: 4}, {Name: "lab", Weight: 1}, {Name: "research", Weight: 60}, {Name: "vision", Parent: "research", Weight: 3},
	}
	readers := channels(t, lab, slurmlab.Operator)
	expect := func(endedSince time.Time) {
		t.Helper()
		for name, reader := range readers {
			state, err := reader.Read(t.Context(), endedSince)
			require.NoError(t, err)
			assert.Equal(t, want, state.Shares, name)
			assert.NotContains(t, strings.Join(state.Warnings, "\n"), "shares")
			assert.Equal(t, []model.Block{
				{Nodes: []string{"r1n1"}, Reason: "drained: fan", Drain: true}, {Nodes: []string{"r1n2"}, Reason: "failing: ecc", Drain: true},
			}, state.Blocks, name)
		}
	}
	expect(in(0))
	lab.Run(t, slurmlab.Root, "sacctmgr -i modify account research set fairshare=70")
	expect(time.Time{})
	want[2].Weight = 70
	expect(in(0))
}

// readsUse writes into accounting what a node with real GPUs would have: each job ran for an hour, in two steps.
func readsUse(t *testing.T, lab *slurmlab.Lab, _ *hand) {
	const job = "--gres=gpu:2 -t 600 --wrap 'srun true; srun true'"
	idle, unknown, array := lab.Submit(t, slurmlab.Alice, job), lab.Submit(t, slurmlab.Alice, job), lab.Submit(t, slurmlab.Alice, "--array=7 "+job)
	ids := idle + "," + unknown + "," + array
	lab.Await(t, "sacct -nP -o state -j "+ids+" | sort | uniq -c | xargs", "12 COMPLETED")
	time.Sleep(7 * time.Second) // Within five seconds slurmctld 22.05 may send a job's start once more.
	sql := func(format string, args ...any) {
		lab.Run(t, slurmlab.Root, fmt.Sprintf(`mariadb -S /run/db.sock slurm_acct_db -e "`+format+`"`, args...))
	}
	const steps = "update site1_step_table s join site1_job_table j using (job_db_inx) set "
	gauge := func(id string, step, percent, gigabytes int) {
		sql(steps+`tres_usage_in_tot = (select group_concat(id, '=', if(name = 'gpuutil', %d, %d)) from tres_table where name in ('gpuutil', 'gpumem'))
			where id_job = %s and id_step = %d and exists (select id from tres_table where name = 'gpuutil')`, percent, gigabytes<<30, id, step)
	}
	// The jobs get new numbers, under which slurmctld no longer lists them.
	sql(steps+"s.time_start = j.time_end - if(id_step = 1, 1800, 3600), s.time_end = j.time_end - if(id_step = 0, 1800, 0) where id_job in (%s)", ids)
	sql(`update site1_job_table set time_start = time_end - 3600, time_submit = time_start, time_eligible = time_start,
		id_job = id_job + 9000, id_array_job = if(id_array_job, id_job, 0) where id_job in (%s)`, ids)
	for _, id := range []*string{&idle, &unknown, &array} {
		number, err := strconv.Atoi(*id)
		require.NoError(t, err)
		*id = strconv.Itoa(number + 9000)
	}
	readers := channels(t, lab, slurmlab.Operator)
	each := func(check func(name string, state model.State)) {
		for name, reader := range readers {
			state, err := reader.Read(t.Context(), in(-10*time.Minute))
			require.NoError(t, err)
			assert.NotContains(t, strings.Join(state.Warnings, "\n"), "their GPUs")
			check(name, state)
		}
	}
	const batch = -5
	for _, step := range []int{batch, 0, 1} {
		gauge(idle, step, 0, 0)
	}
	each(func(name string, state model.State) {
		assert.Nil(t, jobIn(t, state, idle).Use, "%s: nothing shows yet that the nodes can ask their GPUs", name)
	})

	gauge(array, batch, 0, 0)
	gauge(array, 0, 200, 80)
	gauge(array, 1, 100, 20)
	each(func(name string, state model.State) {
		task := jobIn(t, state, array+"_7")
		assert.Equal(t, array, task.Serial, name)
		assert.Nil(t, jobIn(t, state, unknown).Use, name)
		if lab.Version == slurmlab.V2205 {
			assert.Nil(t, task.Use, "%s: this version records no use", name)
			return
		}
		assert.Equal(t, &model.Use{Source: "accounting", Until: task.Ended, Measured: 2, Busy: 1.5, AtMost: true, MemoryGB: new(40.0)}, task.Use, name)
		require.NotNil(t, jobIn(t, state, idle).Use, name)
		assert.Equal(t, &model.Idle{GPUs: 2, For: model.Duration(time.Hour)}, jobIn(t, state, idle).Use.Idle, name)
	})
}
