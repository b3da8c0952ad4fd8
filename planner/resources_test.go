package planner

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func cpus(n int64) model.Resources { return model.Resources{model.MilliCPUs: 1000 * n} }

// withCPUs gives each node of the last pool so many CPUs.
func (l *lab) withCPUs(n int64) *lab {
	pools := l.Sites[len(l.Sites)-1].Pools
	pools[len(pools)-1].Resources = cpus(n)
	return l
}

func needing(gpus int, r model.Resources) option {
	return func(o *model.Observed) { o.GPUs, o.GPUsPerNode, o.Needs = gpus*o.Nodes, gpus, r }
}

func occupying(node string, gpus int, r model.Resources) option {
	return func(o *model.Observed) {
		holding(0, model.Hold{Node: node, GPUs: gpus, Share: float64(gpus)})(o)
		o.HeldResources = map[string]model.Resources{node: r}
	}
}

func rackRule(pool string, rule model.RackRule) option {
	return func(o *model.Observed) { o.RackRules = map[string]model.RackRule{pool: rule} }
}

func TestCPUsBindWithoutCountingAsGPUs(t *testing.T) {
	l := newLab("c").pool("p", "a100", 1).withCPUs(64).
		job("gpu", occupying("p0", 1, cpus(20))).job("cpu", limit(2*hour), occupying("p0", 0, cpus(30))).
		job("light", needing(4, cpus(4))).job("heavy", needing(1, cpus(40)))
	c := step(t, start(t, quickConfig(), InMemory, l, newLab("other")), 0)
	s, entries := made{Snapshot: *c.Snapshot, t: t}, c.Plan.Entries()
	assert.Equal(t, 1, s.job("c/gpu").TakesIn("c/p"))
	assert.Zero(t, s.blocked("c/p0", 0))
	assert.Equal(t, nine, entries["c/light"].Start)
	assert.Equal(t, nine.Add(2*hour), entries["c/heavy"].Start)
	assert.Equal(t, "GPUs are free, but their nodes are short of CPUs", entries["c/heavy"].Reason)
	assert.Equal(t, 3, c.Usage(&l.Jobs[0]).Allocated.TakesUp, "20 of 64 CPUs are worth 2.5 of 8 GPUs")
}

func TestOddOccupantsLeaveTheSnapshotValid(t *testing.T) {
	l := newLab("c").pool("p", "a100", 1).withCPUs(64).job("odd", occupying("p0", 1, model.Resources{model.MilliCPUs: 1 << 60, "": -7}))
	l.Occupants = []model.Occupant{{Nodes: []string{"p0", "gone", "p0"}, Resources: cpus(2)}}
	s := snapshotOf(t, quickConfig(), l)
	assert.Contains(t, s.reason("odd"), "cannot be modelled")
	require.Len(t, s.Occupants, 3)
	assert.Equal(t, cpus(64), s.Occupants[2].Resources)
}

func TestABookedGangWaitsForCPUsAndKeepsItsSegments(t *testing.T) {
	// The racks are p0 and p1, p2 and p3, and p4 and p5.
	l := newLab("c").pool("p", "a100", 6).withCPUs(64).
		job("a", limit(9*hour), running(0, "p0")).job("cpu", limit(5*hour), occupying("p2", 0, cpus(60))).
		job("gang", gang(4), needing(8, cpus(32)), rackRule("p", model.RackRule{Segment: 2}), waited(3*day))
	config := quickConfig()
	config.Sharing.BookGangs = new(true)
	s := snapshotOf(t, config, l)
	assert.NotContains(t, s.warnings, "bug")
	booked := s.job("gang").Booked
	require.NotNil(t, booked)
	assert.Equal(t, []any{nine.Add(5 * hour), []string{"p2", "p3", "p4", "p5"}}, []any{booked.Start, booked.Nodes})
}

func TestNothingStartsBesideAJobWithWholeRacks(t *testing.T) {
	whole := rackRule("p", model.RackRule{WholeRacks: true})
	for name, leftAlone := range map[string]string{"planned": "", "left alone": "it is odd"} {
		l := newLab("c").pool("p", "a100", 2).withCPUs(64).job("whole", whole, occupying("p0", 8, cpus(64))).job("next")
		l.Jobs[0].LeftAlone = leftAlone
		next := step(t, start(t, quickConfig(), InMemory, l), 0).Plan.Entries()["next"]
		assert.Equal(t, nine.Add(hour), next.Start, name)
		assert.Contains(t, next.Reason, "whole racks", name)
	}
}

func TestTheNewJobOfAWhatIfNeedsACPU(t *testing.T) {
	l := newLab("c").pool("p", "a100", 1).withCPUs(32).job("cpu", limit(2*hour), occupying("p0", 0, cpus(32)))
	p := start(t, quickConfig(), InMemory, l)
	step(t, p, 0)
	a, _ := whatIf(t, p, Question{Submit: &NewJob{GPUs: 1, Limit: model.Duration(hour)}})
	assert.Equal(t, nine.Add(2*hour), a.Submitted.Start)
}
