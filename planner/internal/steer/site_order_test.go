package steer

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

// waiter is a job in the queue for a cluster of one node. The first of a queue has a deadline, and is planned for now.
type waiter struct{ priority, rank, gap, boost int64 }

func viewOf(cannot model.ActionKind, queue ...waiter) View {
	now := time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
	v := View{Now: now, Fresh: true, IdleShare: 1, Snapshot: &model.Snapshot{
		Now: now, Policy: model.Policy{Horizon: model.Duration(24 * time.Hour), Slot: model.Duration(5 * time.Minute)},
		GPUTypes: map[string]model.GPUType{"a100": {Speed: 1}},
		Sites:    []model.Site{{Pools: []model.Pool{{Name: "p", GPUType: "a100", GPUsPerNode: 8, Racks: []model.Rack{{Nodes: []string{"n"}}}}}}},
	}}
	for i, w := range queue {
		id := fmt.Sprint(i)
		v.Jobs = append(v.Jobs, Job{Home: []string{"p"}, Planned: &model.Job{ID: id, Nodes: 1, GPUsPerNode: 8}, Observed: &model.Observed{
			ID: model.JobID{ID: id}, Phase: model.PhaseWaiting, GPUsPerNode: 8, LimitKind: model.LimitSet, Cannot: []model.ActionKind{cannot},
			Priority: w.priority, Rank: w.rank, RankGap: w.gap, Steering: model.Steering{Boost: w.boost},
		}})
	}
	v.Jobs[0].Planned.Deadline = now.Add(90 * time.Minute)
	v.Jobs[0].Entry = model.Entry{Start: now, End: now.Add(time.Hour), Pool: "p", Nodes: []string{"n"}}
	return v
}

// actionsFor returns what steering does to the first job of a queue.
func actionsFor(cannot model.ActionKind, queue ...waiter) (actions []model.Action) {
	for _, move := range Moves(viewOf(cannot, queue...)) {
		actions = append(actions, move.Actions...)
	}
	return actions
}

func TestABoostStopsBelowAHigherRank(t *testing.T) {
	urgent, older := waiter{priority: 5000, rank: 50, gap: 6400}, waiter{priority: 9000, rank: 50, gap: 6400}
	boosted := urgent
	boosted.boost = 4636
	for name, c := range map[string]struct {
		queue []waiter
		// boost is -1 for no action.
		boost int64
	}{
		"a little past its own QOS":              {[]waiter{urgent, older}, 4636},
		"to just under a higher QOS":             {[]waiter{urgent, older, {priority: 9100, rank: 100}}, 4099},
		"not at all if it could pass nobody":     {[]waiter{urgent, older, {priority: 8000, rank: 100}}, -1},
		"a higher QOS behind it changes nothing": {[]waiter{urgent, older, {priority: 4000, rank: 100}}, 4636},
		"a boost that holds stays":               {[]waiter{boosted, older, {priority: 20000, rank: 100}}, -1},
		"and is cut when a higher QOS comes":     {[]waiter{boosted, older, {priority: 9100, rank: 100}}, 4099},
		"or taken back":                          {[]waiter{boosted, older, {priority: 8000, rank: 100}}, 0},
		"from a negative priority":               {[]waiter{{priority: -10}, {priority: -5}}, 848},
		"under the next priority class":          {[]waiter{{priority: 10, rank: 10, gap: 3}, {priority: 10, rank: 10, gap: 3}}, 2},
	} {
		boost := int64(-1)
		for _, a := range actionsFor(model.ActionReservation, c.queue...) {
			boost = a.Boost
		}
		assert.Equal(t, c.boost, boost, name)
	}
}

func TestNoNodeIsReservedWhileAHigherRankWaitsForIt(t *testing.T) {
	assert.Equal(t, model.ActionReservation, actionsFor("", waiter{priority: 10}, waiter{priority: 20})[0].Kind)
	assert.Empty(t, actionsFor("", waiter{priority: 10}, waiter{priority: 20, rank: 1}))
}

func TestAHigherRankThatIsLeftAloneCountsIfItCompetes(t *testing.T) {
	for _, competes := range []bool{false, true} {
		v := viewOf("", waiter{priority: 10}, waiter{priority: 20, rank: 1})
		higher := &v.Jobs[1]
		higher.Planned, higher.Home, higher.Observed.LeftAlone, higher.Observed.Competes = nil, nil, "it is elastic", competes
		assert.Equal(t, competes, len(Moves(v)) == 0)
	}
}

func TestAPauseIsForTheJobWithADeadline(t *testing.T) {
	for _, plainGoesFirst := range []bool{true, false} {
		v := viewOf(model.ActionReservation, waiter{priority: 10}, waiter{priority: 20}, waiter{})
		v.Snapshot.Policy.Pause.Checkpoint = model.Duration(time.Minute)
		v.Jobs[0], v.Jobs[1] = v.Jobs[1], v.Jobs[0]
		plain, urgent, trainer := &v.Jobs[0], &v.Jobs[1], &v.Jobs[2]
		trainer.Observed.Phase, trainer.Planned.Running = model.PhaseRunning, &model.Running{Pool: "p", Nodes: []string{"n"}}
		trainer.Entry.Pause = v.Now
		run := func(after time.Duration) model.Entry {
			start := v.Now.Add(after)
			return model.Entry{Start: start, End: start.Add(10 * time.Second), Pool: "p", Nodes: []string{"n"}}
		}
		plain.Entry, urgent.Entry = run(70*time.Second), run(time.Minute)
		if plainGoesFirst {
			plain.Entry, urgent.Entry = urgent.Entry, plain.Entry
		}
		pausedFor := ""
		for _, move := range Moves(v) {
			if slices.ContainsFunc(move.Actions, func(a model.Action) bool { return a.Kind == model.ActionPause }) {
				pausedFor = move.For.ID
			}
		}
		assert.Equal(t, urgent.Observed.ID.ID, pausedFor)
	}
}

// Slurm works out ages once in some minutes. Until then an older job shows the same priority, and afterwards a higher one.
func TestASuccessorLeadsByMoreThanPrioritiesDrift(t *testing.T) {
	for name, successor := range map[string]waiter{
		"level with the other": {priority: 8000}, "just ahead": {priority: 8001}, "barely boosted": {priority: 8000, boost: 7},
	} {
		v := viewOf(model.ActionReservation, successor, waiter{priority: 8000}, waiter{})
		v.Snapshot.Policy.Pause.Checkpoint = model.Duration(time.Minute)
		trainer := &v.Jobs[2]
		trainer.Observed.Phase, trainer.Planned.Running = model.PhaseRunning, &model.Running{Pool: "p", Nodes: []string{"n"}}
		trainer.Entry.Pause, v.Jobs[0].Entry.Start = v.Now, v.Now.Add(time.Minute)
		moves := Moves(v)
		if assert.Len(t, moves, 1, name) && assert.Len(t, moves[0].Actions, 2, name) {
			assert.Greater(t, moves[0].Actions[0].Boost, int64(500), name)
		}
	}
}
