package planner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestAWaitNamesWhatIsLacking(t *testing.T) {
	reasonOf := func(l *lab, id string) string {
		return step(t, start(t, quickConfig(), InMemory, l), 0).Plan.Entries()[id].Reason
	}

	l := newLab("c").pool("p", "a100", 1).withCPUs(32).job("first", limit(hour), needing(1, cpus(20))).job("second", limit(9*hour), needing(1, cpus(20)))
	assert.Equal(t, "GPUs are free, but the jobs that start now leave their nodes short of CPUs", reasonOf(l, "second"))

	l = newLab("c").pool("p", "a100", 1).job("j")
	l.Blocks = []model.Block{{Nodes: []string{"p0"}, From: nine.Add(-hour), Until: nine.Add(hour), Reason: "reservation maint"}}
	assert.Equal(t, "every node that it may use is blocked now (reservation maint)", reasonOf(l, "j"))

	l = newLab("c").pool("p", "a100", 1).job("j", unlimited)
	l.Blocks = []model.Block{{Nodes: []string{"p0"}, From: nine.Add(3 * hour), Until: nine.Add(4 * hour), Reason: "reservation maint"}}
	assert.Regexp(t, `^with no time limit under a year, it reaches a block .*maint.*a limit of 3h would not`, reasonOf(l, "j"))
}

func TestAStoppingJobBlocksItsGPUsButDoesNotUseThem(t *testing.T) {
	l := newLab("c").pool("p", "a100", 2).
		job("stopping", running(hour, "p0"), func(o *model.Observed) { o.Phase = model.PhaseStopping }).
		job("odd", running(hour, "p1"), func(o *model.Observed) { o.LeftAlone = "it is odd" })
	inUse := map[string]bool{}
	for _, b := range snapshotOf(t, quickConfig(), l).Blocks {
		inUse[b.Nodes[0]] = b.InUse
	}
	assert.Equal(t, map[string]bool{"p0": false, "p1": true}, inUse)
}
