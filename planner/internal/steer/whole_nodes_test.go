package steer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

// pausing returns a view of one rack, with the nodes n and m. The plan pauses job 1 on n, and then starts job 0 on n.
func pausing() (v View, successor, trainer *Job) {
	v = viewOf("", waiter{priority: 10}, waiter{})
	v.Snapshot.Policy.Pause.Checkpoint = model.Duration(time.Minute)
	v.Snapshot.Sites[0].Pools[0].Racks[0].Nodes = []string{"n", "m"}
	successor, trainer = &v.Jobs[0], &v.Jobs[1]
	trainer.Observed.Phase, trainer.Planned.Running = model.PhaseRunning, &model.Running{Pool: "p", Nodes: []string{"n"}}
	trainer.Entry.Pause, successor.Entry.Start = v.Now, v.Now.Add(time.Minute)
	return v, successor, trainer
}

func kindsOf(moves []Move) (kinds []model.ActionKind) {
	for _, move := range moves {
		for _, a := range move.Actions {
			kinds = append(kinds, a.Kind)
		}
	}
	return kinds
}

var (
	wholeRacks      = map[string]model.RackRule{"p": {WholeRacks: true}}
	reserveAndPause = []model.ActionKind{model.ActionReservation, model.ActionPause}
)

func TestNothingIsPausedOrReservedForAJobThatNeedsOtherNodesEmpty(t *testing.T) {
	v, successor, _ := pausing()
	successor.Planned.RackRules = wholeRacks
	assert.Empty(t, kindsOf(Moves(v)), "any job could take node m meanwhile")

	successor.Planned.Nodes, successor.Entry.Nodes = 2, []string{"m", "n"}
	assert.Equal(t, reserveAndPause, kindsOf(Moves(v)), "the reservation covers the rack")
}

func TestAJobWithWholeRacksIsPausedForASuccessorOnAnotherOfTheirNodes(t *testing.T) {
	v, successor, trainer := pausing()
	successor.Entry.Nodes = []string{"m"}
	assert.NotContains(t, kindsOf(Moves(v)), model.ActionPause)

	trainer.Planned.RackRules = wholeRacks
	assert.Equal(t, reserveAndPause, kindsOf(Moves(v)))
}

func TestASuccessorThatNeedsAllCPUsGetsAReservation(t *testing.T) {
	for _, cpus := range []int64{model.AllOfIt, 60_000} {
		v, successor, _ := pausing()
		v.Snapshot.Sites[0].Pools[0].Resources = model.Resources{model.MilliCPUs: 64_000}
		successor.Planned.GPUsPerNode, successor.Planned.Needs = 1, model.Resources{model.MilliCPUs: cpus}
		assert.Equal(t, reserveAndPause, kindsOf(Moves(v)), cpus)
	}
}
