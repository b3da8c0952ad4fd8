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
		"to just under a higher QOS":             {[]waiter{urgent, older, {priority: 9100, rank: 100}}, 4098},
		"not at all if it could pass nobody":     {[]waiter{urgent, older, {priority: 8000, rank: 100}}, -1},
		"a higher QOS behind it changes nothing": {[]waiter{urgent, older, {priority: 4000, rank: 100}}, 4636},
		"a boost that holds stays":               {[]waiter{boosted, older, {priority: 20000, rank: 100}}, -1},
		"and is cut when a higher QOS comes":     {[]waiter{boosted, older, {priority: 9100, rank: 100}}, 4098},
		"or taken back":                          {[]waiter{boosted, older, {priority: 8000, rank: 100}}, 0},
		"from a negative priority":               {[]waiter{{priority: -10}, {priority: -5}}, 848},
		"under the next priority class":          {[]waiter{{priority: 10, rank: 10, gap: 3}, {priority: 10, rank: 10, gap: 3}}, 1},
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

// lineView has two jobs with no deadline and no planned start. The second is short, and so next in line before the first.
func lineView(first, second waiter) View {
	v := viewOf("", first, second)
	v.Patience = 24 * time.Hour
	for i := range v.Jobs {
		j := &v.Jobs[i]
		j.Planned.Deadline, j.Planned.Weight, j.Entry, j.Observed.ID.Submitted = time.Time{}, new(1.0), model.Entry{}, v.Now
		j.DelayRatio = []float64{0.01, 0.1}[i]
	}
	return v
}

// boostsIn returns the boosts that steering writes, by job.
func boostsIn(v View) map[string]int64 {
	boosts := map[string]int64{}
	for _, move := range Moves(v) {
		for _, a := range move.Actions {
			if a.Kind == model.ActionPriority {
				boosts[a.Job.ID] = a.Boost
			}
		}
	}
	return boosts
}

func TestWhomTheLineDoesNotPass(t *testing.T) {
	leftAlone := func(waited time.Duration) func(*Job) {
		return func(j *Job) {
			j.Planned, j.Home, j.Observed.LeftAlone, j.Observed.Competes = nil, nil, "it is elastic", true
			j.Observed.ID.Submitted = j.Observed.ID.Submitted.Add(-waited)
		}
	}
	for name, c := range map[string]struct {
		change func(*Job)
		passes bool
	}{
		"an ordinary job":                       {func(*Job) {}, true},
		"a job that Slurm would cancel":         {func(j *Job) { j.Observed.Deadline = j.Observed.ID.Submitted.Add(time.Hour) }, false},
		"a job that is left alone, and starves": {leftAlone(25 * time.Hour), false},
		"a new job whose priority a person set": {func(j *Job) { j.Off = []model.ActionKind{model.ActionPriority} }, true},
		"and one that has waited for its patience": {func(j *Job) {
			j.Off, j.Observed.ID.Submitted = []model.ActionKind{model.ActionPriority}, time.Unix(0, 0)
		}, false},
	} {
		v := lineView(waiter{priority: 20}, waiter{priority: 10})
		longer := v.Jobs[0]
		longer.Observed, longer.Planned = new(*longer.Observed), new(*longer.Planned)
		longer.Observed.ID.ID, longer.Observed.Priority = "longer", 15
		c.change(&v.Jobs[0])
		v.Jobs = append(v.Jobs, longer)
		assert.Equal(t, c.passes, boostsIn(v)["1"] > 0, name)
	}
}

func TestADeadlinePassesTheLineInASmallGap(t *testing.T) {
	class := waiter{priority: 10, rank: 10, gap: 10}
	v := lineView(class, class)
	urgent := viewOf(model.ActionReservation, class).Jobs[0]
	urgent.Observed.ID.ID = "urgent"
	v.Jobs = append(v.Jobs, urgent)
	boosts := boostsIn(v)
	assert.Greater(t, boosts["urgent"], boosts["1"])
	assert.Positive(t, boosts["1"])
	assert.Less(t, boosts["urgent"], int64(10))
}

func TestABoostFitsUnderPriorityBasic(t *testing.T) {
	const first = 0xffff0000
	boost := boostsIn(viewOf(model.ActionReservation, waiter{priority: first - 5000}, waiter{priority: first}))["0"]
	assert.Greater(t, boost, int64(5000))
	assert.Less(t, first+boost, int64(mostPriority))
}

func TestNoBoostGoesAlongToAClusterThatPreempts(t *testing.T) {
	for _, preempts := range []bool{false, true} {
		v := viewOf("", waiter{priority: 10, boost: 7})
		v.Snapshot.Sites[0].Pools[0].Name = "west/p"
		j := &v.Jobs[0]
		j.Prefix, j.Home, j.Entry.Pool = "east/", nil, "west/p"
		west := &model.State{Cluster: "west"}
		if preempts {
			west.Scheduling.Preemptees = []model.Preemptee{{Name: "low"}}
		}
		v.States = []*model.State{west}
		actions := Moves(v)[0].Actions
		assert.Equal(t, []model.ActionKind{model.ActionPriority, model.ActionPlacement}, []model.ActionKind{actions[0].Kind, actions[1].Kind})
		assert.Equal(t, preempts, actions[0].Undo)
	}
}
