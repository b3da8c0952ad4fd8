//go:build e2e

package operator_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/planner"
	"dayahead/test/slurmlab"
)

// awaitAdvice returns the open advice to pause a job for another.
func (s *sidecar) awaitAdvice(paused, gains string) (found planner.Advice) {
	s.t.Helper()
	eventually(s.t, "advice for job "+gains, func() bool {
		var open []planner.Advice
		require.NoError(s.t, json.Unmarshal([]byte(s.do("advice --json")), &open))
		i := slices.IndexFunc(open, func(a planner.Advice) bool { return a.Title == "pause job "+paused+" to start job "+gains })
		if i >= 0 {
			found = open[i]
		}
		return i >= 0
	})
	return found
}

func TestAnAdvisorWritesOnlyWhatIsApproved(t *testing.T) {
	onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
		const job = h100 + "-t 5 --comment=dayahead:deadline=9m --wrap 'sleep 20'"
		c := newCrowd(t, lab)
		withdrawn := lab.Submit(t, bob, job)
		lab.Await(t, "squeue -h -O AccrueTime: -j "+withdrawn+" | grep -c ^[1-9]", "1") // Slurm sets it a little later.
		settings, calls := lab.Settings(t), lab.Calls(t)
		s := configure(t, lab, quickCycles).start("advisor")
		stale := s.awaitAdvice(c.trainer, withdrawn)
		assert.Contains(t, stale.Commands, "scancel --batch --signal=USR1 "+c.trainer)
		s.awaitCycles(3)
		assert.Empty(t, lab.Calls(t).WritesSince(calls))
		assert.Equal(t, settings, lab.Settings(t))

		lab.Run(t, bob, "scancel "+withdrawn)
		_, err := s.try(fmt.Sprint("advice approve ", stale.ID))
		require.ErrorContains(t, err, "stale: job "+withdrawn+" has ended or was cancelled")
		assert.Empty(t, s.read("writes"))

		urgent := lab.Submit(t, bob, job)
		assert.Contains(t, s.do(fmt.Sprint("advice approve ", s.awaitAdvice(c.trainer, urgent).ID)), "applied")
		c.resumes(t, lab, urgent)
	})
}
