//go:build e2e

package test_test

import (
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

	h.keep(headroom(in(6*time.Second), "r1n1"))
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
	brief := headroom(in(8*time.Second), "r1n1")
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
