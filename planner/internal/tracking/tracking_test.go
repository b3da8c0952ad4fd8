package tracking

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/store"
)

var nine = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

func TestTheHistoryAskedForHalvesWhileAccountingIsSilent(t *testing.T) {
	const day = 24 * time.Hour
	h := jobHistory{learnedUntil: map[string]time.Time{}, misses: map[string]int{}}
	justEnded := []model.Observed{{Phase: model.PhaseEnded, Ended: nine.Add(-time.Minute)}}
	for _, want := range []time.Duration{8 * day, 4 * day, 2 * day, day, day} {
		assert.Equal(t, want, nine.Sub(h.since("east", nine, 8*day)))
		h.recordRead("east", nine, justEnded)
	}
	h.recordRead("east", nine, []model.Observed{{Phase: model.PhaseEnded, Ended: nine.Add(-time.Hour)}})
	assert.Equal(t, nine, h.since("east", nine.Add(time.Hour), 8*day), "accounting has answered")
}

func TestEveryEndIsShownByACycle(t *testing.T) {
	firstRead := nine.Add(300 * time.Millisecond)
	for name, atFirstRead := range map[string]model.Observed{
		"it ends in the second of a read": {Phase: model.PhaseRunning, Ended: nine},
		"it is still stopping at a read":  {Phase: model.PhaseStopping, Ended: nine.Add(-time.Minute)},
	} {
		config := settings.DefaultConfig()
		s, err := store.Open(t.Context(), store.InMemory)
		require.NoError(t, err)
		t.Cleanup(func() { _ = s.Close() })
		tracker := New(&config, s)
		_, err = tracker.Load(t.Context())
		require.NoError(t, err)
		tracker.NoteRead(&model.State{Cluster: "east", Jobs: []model.Observed{atFirstRead}}, firstRead, true)

		ended := model.State{Cluster: "east", Jobs: []model.Observed{{Phase: model.PhaseEnded, Ended: atFirstRead.Ended}}}
		tracker.NoteRead(&ended, nine.Add(time.Minute), true)
		assert.Len(t, ended.Jobs, 1, name)
		tracker.NoteRead(&ended, nine.Add(2*time.Minute), true)
		assert.Empty(t, ended.Jobs, name)
	}
}

func TestAPauseIsOverOnceTheJobRunsAgain(t *testing.T) {
	job := model.Observed{ID: model.JobID{Cluster: "east", ID: "17"}, Phase: model.PhaseRunning, Started: nine.Add(-time.Hour)}
	pauses := Pauses{}
	pauses.Add(job.ID, nine, "18")
	at, isPaused := pauses.SignalledAt(&job)
	assert.True(t, isPaused)
	assert.Equal(t, nine, at)

	job.Started = nine.Add(time.Hour)
	_, isPaused = pauses.SignalledAt(&job)
	assert.False(t, isPaused)
	assert.True(t, pauses.WasEverPaused(&job))
}

func TestAPauseIsForgottenOnlyByAReadOfItsOwnCluster(t *testing.T) {
	job := model.Observed{ID: model.JobID{Cluster: "east", ID: "17"}}
	pauses := Pauses{}
	pauses.Add(job.ID, nine, "")
	pauses.dropEnded(&model.State{Cluster: "west"})
	assert.True(t, pauses.WasEverPaused(&job))
	pauses.dropEnded(&model.State{Cluster: "east"})
	assert.False(t, pauses.WasEverPaused(&job))
}

func TestSavedWorkCountsOnceTheJobIsRequeued(t *testing.T) {
	id := model.JobID{Cluster: "east", ID: "17"}
	pauses := Pauses{}
	pauses.Add(id, nine, "")
	saved := savedWork{observed.KeyOf(id): {restarts: 1, before: time.Hour, after: 3 * time.Hour}}
	earlier := func(o model.Observed) time.Duration {
		o.ID = id
		jobs := []model.Observed{o}
		saved.restore(jobs, pauses)
		return jobs[0].Earlier
	}
	assert.Equal(t, time.Hour, earlier(model.Observed{Phase: model.PhaseRunning, Restarts: 1}))
	assert.Equal(t, 3*time.Hour, earlier(model.Observed{Phase: model.PhaseWaiting, Restarts: 2}))
	assert.Equal(t, time.Minute, earlier(model.Observed{Phase: model.PhaseWaiting, Restarts: 2, Earlier: time.Minute}), "the scheduler's own figure wins")
}
