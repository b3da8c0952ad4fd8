package execute

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
	"dayahead/planner/internal/journal"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/steer"
	"dayahead/planner/internal/store"
)

var nine = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

func action(job string, kind model.ActionKind) model.Action {
	return model.Action{Job: model.JobID{ID: job}, Kind: kind}
}

func TestABackOffDoublesUpToItsLimitAndASuccessEndsIt(t *testing.T) {
	config := &settings.Config{MostRefusals: 2, Tick: model.Duration(time.Minute)}
	b, lever := backOffs{}, observed.Lever{Kind: model.ActionPriority}
	for _, minutes := range []int{0, 8, 16, 32, 64, 128, 256, 360, 360} {
		b.record(lever, errors.New("refused"), nine, config)
		assert.Equal(t, time.Duration(minutes)*time.Minute, b[lever].until.Sub(nine))
	}
	assert.True(t, b.isBackedOff(lever, nine))
	b.record(lever, nil, nine, config)
	assert.False(t, b.isBackedOff(lever, nine))
}

func TestTheLastQuarterOfTheCallsIsKeptForUrgentMoves(t *testing.T) {
	boost := steer.Move{For: model.JobID{ID: "1"}, Actions: []model.Action{action("1", model.ActionPriority)}}
	pause := steer.Move{For: model.JobID{ID: "2"}, Actions: []model.Action{action("3", model.ActionPause)}}
	affordable := func(spent int) []steer.Move {
		e := &Executor{config: &settings.Config{CallsPerCycle: 100}, calls: spent}
		return e.Affordable([]steer.Move{boost, pause}, steer.View{}, func(observed.Key) bool { return false })
	}
	assert.Equal(t, []steer.Move{boost, pause}, affordable(69))
	assert.Equal(t, []steer.Move{pause}, affordable(70))
	assert.Equal(t, []steer.Move{pause}, affordable(97))
	assert.Empty(t, affordable(98))
}

func TestASeriesOfWritesIsTakenBackToTheFirstValue(t *testing.T) {
	l := liveWrites{byLever: map[observed.Lever][]*store.Write{}}
	write := func(from, to string, outcome journal.Outcome) []model.Change {
		w := &store.Write{Kind: model.ActionPriority, Change: model.Change{Field: "nice", Old: from, New: to}}
		w.Original = l.originalValue(observed.LeverOf(w.Job, w.Kind), w.Change)
		l.setOutcome(w, outcome, "")
		return netChanges(l.inForce(anyCluster))
	}
	write("0", "5", journal.Done)
	want := []model.Change{{Field: "nice", Old: "0", New: "9"}}
	assert.Equal(t, want, write("5", "9", journal.Done))
	assert.Equal(t, want, write("9", "7", journal.Refused))
	assert.Empty(t, write("9", "0", journal.Done))
}

func TestOnlyIndependentActionsShareABatch(t *testing.T) {
	r := &moveExecution{batch: []preparedAction{{Action: action("1", model.ActionReservation)}}}
	assert.False(t, r.dependsOnBatch(action("2", model.ActionPriority)))
	assert.True(t, r.dependsOnBatch(action("1", model.ActionPriority)), "the same job")
	assert.True(t, r.dependsOnBatch(action("2", model.ActionReservation)), "reservations compete for nodes")
	assert.True(t, r.dependsOnBatch(action("2", model.ActionPause)), "a pause is journalled alone")
}
