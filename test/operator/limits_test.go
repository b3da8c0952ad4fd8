//go:build e2e

package operator_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/test/slurmlab"
)

// plan returns, by job, the entries of a plan that is made in shadow mode.
func (s *sidecar) plan() map[string]model.Entry {
	s.t.Helper()
	var result struct{ Plan model.Plan }
	require.NoError(s.t, json.Unmarshal([]byte(s.do("run --once --mode shadow --json")), &result))
	entries := map[string]model.Entry{}
	for _, e := range result.Plan.Jobs {
		entries[e.ID] = e
	}
	return entries
}

// mostAtOnce counts the runs that overlap. One that is under way has no start.
func mostAtOnce(t *testing.T, runs map[string]model.Entry, ids ...string) (most int) {
	t.Helper()
	for _, id := range ids {
		require.False(t, runs[id].End.IsZero(), "job %s has no run", id)
		n, at := 0, runs[id].Start
		for _, other := range ids {
			if !runs[other].Start.After(at) && runs[other].End.After(at) {
				n++
			}
		}
		most = max(most, n)
	}
	return most
}

// There are GPUs enough for all at once. A pause or rent would seem to save the deadlines of two jobs that cannot start.
func TestThePlanKeepsTheSitesLimits(t *testing.T) {
	onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
		lab.Run(t, root, "sacctmgr -i add qos small MaxTRESPerUser=gres/gpu=8; sacctmgr -i modify user alice set qos+=small")
		lab.Await(t, "scontrol show assoc_mgr flags=qos | grep -c QOS=small", "1")
		const (
			work   = " --wrap 'until [ -e gate ]; do sleep 1; done; sleep 2'"
			small  = "--gres=gpu:h100:1 -t 5 "
			urgent = "--gres=gpu:8 -t 1 --comment=dayahead:deadline=3m,rent=yes "
		)
		running(t, lab, bob, a100+"-N 3 -t 600")
		trainer := running(t, lab, bob, a100+"-t 120 "+lab.Checkpointing(t, "trainer", 7000))
		qos := []string{running(t, lab, alice, h100+"-t 5 -q small"+work), lab.Submit(t, alice, urgent+"-q small"+work), lab.Submit(t, alice, h100+"-t 5 -q small"+work)}
		array := lab.Submit(t, bob, small+"--array=1-4%2"+work)
		tasks := []string{array + "_1", array + "_2", array + "_3", array + "_4"}
		chain := []string{running(t, lab, bob, small+work)}
		chain = append(chain, lab.Submit(t, bob, urgent+"-d afterok:"+chain[0]+work))
		chain = append(chain, lab.Submit(t, bob, small+"-d afterany:"+chain[1]+work))
		lab.AwaitState(t, tasks[0]+","+tasks[1], "RUNNING")
		keepsLimits := func(runs map[string]model.Entry) {
			assert.Equal(t, 1, mostAtOnce(t, runs, qos...), "QOS")
			assert.Equal(t, 2, mostAtOnce(t, runs, tasks...), "throttle")
			assert.False(t, runs[chain[1]].Start.Before(runs[chain[0]].End) || runs[chain[2]].Start.Before(runs[chain[1]].End), "chain")
		}

		s := configure(t, lab, quickCycles+fmt.Sprintf(pricedCloud, "cloud"))
		keepsLimits(s.plan())
		s.start("autonomous").awaitCycles(3)
		assert.NotRegexp(t, `dayahead_(`+qos[1]+`|`+chain[1]+`)\b|Partition=\S*cloud|--signal`, s.read("writes"))

		openGate(t, lab)
		lab.AwaitState(t, strings.Join(append(append(qos, chain...), array), ","), "COMPLETED")
		runs := map[string]model.Entry{}
		for line := range strings.Lines(lab.Run(t, root, "squeue -h -r -t completed -o '%i %S %e'")) {
			row := strings.Fields(line)
			runs[row[0]] = model.Entry{Start: epoch(t, row[1]), End: epoch(t, row[2])}
		}
		keepsLimits(runs)
		assert.Equal(t, "RUNNING 0", show(t, lab, trainer, "State", "RestartCnt"))
	})
}
