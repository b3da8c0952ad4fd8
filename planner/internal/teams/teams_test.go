package teams

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/fleet"
)

func TestATeamIsOwedItsShareOrItsDemandIfThatIsLess(t *testing.T) {
	tree := budget.NewTree([]model.Share{{Name: "busy", Weight: 1}, {Name: "quiet", Weight: 1}}, nil)
	busy := &TeamShare{Delivered: 900, Demand: 2000}
	quiet := &TeamShare{Delivered: 100, Demand: 300}
	delivered := setOwed(map[*budget.Team]*TeamShare{tree.Of("busy"): busy, tree.Of("quiet"): quiet}, tree)
	assert.Equal(t, 500.0, busy.Owed)
	assert.Equal(t, 300.0, quiet.Owed)
	assert.Equal(t, 0.75, delivered, "500 and 100 of the 800 hours that were owed")
}

func TestFreeGPUsAreCountedByWhatKeepsThemIdle(t *testing.T) {
	for use, want := range map[nodeUse]budget.Sample{
		{}:                               {Up: 8},
		{held: 3}:                        {Up: 8, Held: 3, Fragmented: 5},
		{held: 3, blocked: true}:         {Up: 3, Held: 3},
		{headroom: true}:                 {Up: 8, Headroom: 8},
		{reserved: true, headroom: true}: {Up: 8, Reserved: 8},
	} {
		var got budget.Sample
		use.addTo(&got, 8)
		assert.Equal(t, want, got, "%+v", use)
	}
}

func TestRentedGPUsAreNotCharged(t *testing.T) {
	nine := time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
	f := &fleet.Fleet{PoolOf: map[string]*fleet.Pool{
		"own1":   {Pool: &model.Pool{Name: "own"}},
		"cloud1": {Pool: &model.Pool{Name: "cloud"}, Cloud: true},
	}}
	runOn := func(node string) budget.Run {
		job := model.Observed{Phase: model.PhaseRunning, Started: nine, Holds: []model.Hold{{Node: node, GPUs: 8}}}
		return runOf(f, &fleet.Cluster{State: &model.State{}}, &job, false)
	}
	assert.Equal(t, 8, runOn("own1").GPUs)
	assert.Zero(t, runOn("cloud1").GPUs)
}
