//go:build e2e

package test_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/test/slurmlab"
)

// wrapScontrol has each call of scontrol by a hand run a script first.
func wrapScontrol(t *testing.T, h *hand, script string) {
	path := filepath.Join(h.bin, "scontrol")
	require.NoError(t, os.Rename(path, path+".real"))
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\nexec \"$0.real\" \"$@\"\n"), 0o755))
}

// cancelBeforeNextUpdate makes a job end between the writer's read of it and its write.
func cancelBeforeNextUpdate(t *testing.T, h *hand, id string) {
	wrapScontrol(t, h, fmt.Sprintf(`case "$*" in *update*job=%s*) %q %[1]s ;; esac`, id, filepath.Join(h.bin, "scancel")))
}

func TestAJobThatEndsDuringAnUndoLeavesNothingBehind(t *testing.T) {
	slurmlab.EachVersion(t, slurmlab.Options{}, func(t *testing.T, lab *slurmlab.Lab) {
		fill(t, lab)
		h := steer(t, lab, slurm.Options{})
		boosted := lab.Submit(t, slurmlab.Alice, oneNode)
		changes := h.do(boosted, boost(5))
		cancelBeforeNextUpdate(t, h, boosted)
		require.ErrorIs(t, h.writer.Apply(t.Context(), swapped(changes[0])), model.ErrGone)

		for _, node := range []string{"r1n1", "r1n2"} {
			h := steer(t, lab, slurm.Options{})
			id := lab.Submit(t, slurmlab.Alice, oneNode)
			h.do(id, reserve(in(11*time.Hour), node))
			changes, err := h.writer.Prepare(t.Context(), h.on(id, model.Action{Kind: model.ActionReservation, Undo: true}))
			require.NoError(t, err)
			if node == "r1n1" {
				cancelBeforeNextUpdate(t, h, id)
			} else {
				lab.Run(t, slurmlab.Alice, "scancel "+id) // This one ends before the writer reads it again.
			}
			for _, c := range changes {
				require.NoError(t, h.writer.Apply(t.Context(), c), "%+v", c)
			}
			assert.NotContains(t, lab.Run(t, slurmlab.Root, "scontrol show reservations"), "ReservationName=dayahead_"+id+" ")
		}
	})
}

// Slurm 22.05 holds a bound job if it tries to schedule it while a fence covers the nodes of its reservation.
func TestReplacingAReservationDoesNotGetItsJobHeld(t *testing.T) {
	slurmlab.EachVersion(t, slurmlab.Options{Conf: quickConf}, func(t *testing.T, lab *slurmlab.Lab) {
		fill(t, lab)
		h := steer(t, lab, slurm.Options{})
		id := lab.Submit(t, slurmlab.Alice, "-N 4 "+oneNode)
		h.do(id, place("8xh100"))
		h.do(id, reserve(in(20*time.Minute), h100...))
		wrapScontrol(t, h, `case "$*" in *Reservation=dayahead*) "$0.real" "$@" && sleep 3; exit ;; esac`)
		h.do(id, reserve(in(21*time.Minute), h100...))
		assert.NotEqual(t, "0", lab.Run(t, slurmlab.Root, "squeue -h -o %Q -j "+id), "its priority")
	})
}
