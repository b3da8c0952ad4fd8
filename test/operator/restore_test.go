//go:build e2e

package operator_test

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/slurmlab"
)

// This follows the steps of docs/store.md.
func TestARestoredStoreLeavesLaterWritesToTheSwitch(t *testing.T) {
	t.Parallel()
	lab := slurmlab.Start(t, slurmlab.Options{Conf: shortSighted})
	q := newQueue(t, lab)
	before := lab.Run(t, root, levers)
	s := configure(t, lab, quickCycles)
	s.do("run --once")
	s.do("backup early")
	s.start("autonomous")
	q.awaitSteering(t, lab)
	require.NoError(t, s.process.Process.Signal(syscall.SIGTERM))
	require.NoError(t, s.process.Wait())

	s.write("dayahead.yaml", s.read("dayahead.yaml")+"store: restored.db\n")
	s.do("restore early")
	written := s.read("writes")
	s.start("autonomous").awaitCycles(1)
	assert.Equal(t, written, s.read("writes"))

	lab.Run(t, root, "scontrol update job=$(squeue -h --name=dayahead-switch -o %i | paste -sd,) StartTime=now")
	lab.Await(t, ours, "")
	assert.Equal(t, before, lab.Run(t, root, levers))
	s.do("undo --resume")
	q.awaitSteering(t, lab)
}
