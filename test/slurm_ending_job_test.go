//go:build e2e

package test_test

import (
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/test/slurmlab"
)

// cancelBeforeNextUpdate makes a job end between the writer's read of it and its write.
func cancelBeforeNextUpdate(t *testing.T, h *hand, id string) {
	const wrap = `mv scontrol scontrol.real; cat >scontrol <<E; chmod +x scontrol
#!/bin/sh
case "\$*" in *update*job=$0*) "$PWD/scancel" $0 ;; esac
exec \$0.real "\$@"
E`
	cmd := exec.Command("sh", "-ec", wrap, id)
	cmd.Dir = h.bin
	require.NoError(t, cmd.Run())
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
