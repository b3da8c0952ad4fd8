package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func twoInLine(t *testing.T) *lab {
	l := newLab(t, 1)
	l.job("first", 8, "0s", "1h", "1h")
	l.job("a", 8, "0s", "1h", "1h").Priority = 100
	l.job("b", 8, "1m", "1h", "1h").Data = "set"
	l.Jobs[1].Submitted = after("1m")
	return l.until("2m")
}

func TestABoostReordersTheQueue(t *testing.T) {
	l := twoInLine(t)
	l.do("b", model.Action{Kind: model.ActionPriority, Boost: 101})
	assert.Equal(t, model.Steering{Boost: 101}, l.seen("b").Steering)
	assert.Zero(t, l.seen("b").Priority)
	l.ran("b", "home 1h-2h done")
}

func TestEveryLeverIsUndoneBySwappingItsChange(t *testing.T) {
	for _, a := range []model.Action{{Kind: model.ActionPriority, Boost: 500}, startAt("9h"), reserve("1h", "75m", 0), place("away")} {
		l := twoInLine(t)
		w, change := NewWriter(l.Cluster), l.do("b", a)[0]
		assert.Empty(t, l.do("b", a), "it is already so")
		assert.ErrorContains(t, w.Apply(t.Context(), change), "no longer")
		change.Old, change.New = change.New, change.Old
		require.NoError(t, w.Apply(t.Context(), change))
		assert.Zero(t, l.seen("b").Steering)
		l.ran("b", "home 2h-3h done")
	}
}

func TestADelayedGangLosesItsBooking(t *testing.T) {
	l := gangBehindOne(t)
	l.job("long", 8, "2m", "20h", "20h")
	l.until("5m").do("gang", startAt("30m"))
	l.ran("gang", "home 20h5m-21h5m done")
}

func TestAReservationFencesByLimitAndLetsItsJobGoFirst(t *testing.T) {
	l := gangBehindOne(t)
	l.job("long", 8, "2m", "1h", "20h").Priority = 9999
	l.job("short", 8, "2m", "1h", "1h")
	l.until("1m").do("gang", reserve("3h", "195m", 0, 1))
	l.do("gang", startAt("3h"))
	l.ran("short", "home 2m-1h2m done")
	l.ran("gang", "home 3h-4h done")
	l.ran("long", "home 4h-5h done")
}

func TestAReservationEvictsNobodyAndExpires(t *testing.T) {
	l := twoInLine(t)
	l.do("b", reserve("10m", "25m", 0))
	assert.NotNil(t, l.until("24m").seen("b").Steering.Reservation)
	assert.Nil(t, l.until("25m").seen("b").Steering.Reservation)
	l.ran("first", "home 0s-1h done")
	l.ran("b", "home 2h-3h done")
}

func TestABoundJobStartsEarlyAndOnOtherNodes(t *testing.T) {
	l := newLab(t, 2)
	l.job("long", 8, "0s", "9h", "9h")
	l.job("short", 8, "0s", "1h", "1h")
	l.job("bound", 8, "0s", "1h", "1h")
	l.until("1m").do("bound", reserve("5h", "6h", 0))
	l.ran("bound", "home 1h-2h done")
}

func TestOurLaterReservationFencesOurEarlierJobUnlessItOverlaps(t *testing.T) {
	for overlap, want := range map[bool]string{false: "home 2h30m-3h30m done", true: "home 1h-2h done"} {
		l := twoInLine(t)
		l.do("a", reserve("90m", "150m", 0))
		l.do("a", startAt("9h"))
		early := reserve("1h", "75m", 0)
		early.Overlap = overlap
		l.do("b", early)
		l.ran("b", want)
	}
}

func TestRefusals(t *testing.T) {
	l := twoInLine(t)
	l.do("a", reserve("1h", "2h", 0))
	for _, c := range []struct {
		job    string
		action model.Action
		want   string
	}{
		{"b", reserve("90m", "3h", 0), "reserved for job a"},
		{"b", reserve("5h", "6h", 7), "no node"},
		{"b", reserve("5h", "5h", 0), "must expire after"},
		{"b", place("cloud"), "has not opted in"},
		{"b", place(), "needs a pool"},
		{"b", model.Action{Kind: model.ActionCopy, Site: "moon"}, "no site"},
		{"b", model.Action{Kind: "hold"}, "no action"},
		{"first", pause, "does not checkpoint"},
		{"first", startAt("1h"), "no longer waits"},
		{"first", place("away"), "no longer waits"},
	} {
		_, err := l.try(c.job, c.action)
		assert.ErrorContains(t, err, c.want)
	}
	l.do("b", reserve("2h", "3h", 0)) // Back to back is fine.
}

func TestAPlacedJobWaitsForItsData(t *testing.T) {
	l := twoInLine(t)
	l.do("b", place("away"))
	l.until("10m").do("b", copyAway)
	assert.Equal(t, after("40m"), l.state().Datasets["set"].Arriving["away"])
	l.ran("b", "away 40m-1h10m done")
}

func pausable(t *testing.T) *lab {
	l := newLab(t, 1)
	job := l.job("job", 8, "0s", "2h", "4h")
	job.Checkpoint, job.Data = true, "set"
	return l
}

func TestAPauseTakesItsTime(t *testing.T) {
	l := pausable(t).until("1h")
	l.do("job", pause)
	assert.Equal(t, model.PhaseStopping, l.seen("job").Phase)
	assert.Equal(t, duration("1h"), l.until("65m").seen("job").Earlier)
	l.ran("job", "home 0s-1h5m paused", "home 1h7m-2h12m done")
}

func TestAStartTimeEndsTheWaitAfterARequeue(t *testing.T) {
	l := pausable(t).until("1h")
	l.do("job", pause)
	l.do("job", startAt("1h"))
	l.ran("job", "home 0s-1h5m paused", "home 1h5m-2h10m done")
}

func TestAPausedJobGoesToTheBackOfTheQueue(t *testing.T) {
	l := pausable(t)
	l.job("later", 8, "1m", "1h", "1h")
	l.until("1h").do("job", pause)
	l.do("job", startAt("1h"))
	l.ran("later", "home 1h5m-2h5m done")
}

func TestACheckpointMustTravelEvenIfTheDataIsThere(t *testing.T) {
	l := pausable(t).until("0s")
	l.do("job", copyAway)
	l.until("1h").do("job", pause)
	l.do("job", place("away"))
	assert.Equal(t, []string{"home"}, l.state().Datasets[l.seen("job").Tags["data"]].Sites)
	l.do("job", copyAway)
	l.ran("job", "home 0s-1h5m paused", "away 1h35m-2h10m done")
}

func TestAPlacementSurvivesARequeueAndItsUndoFetchesTheCheckpoint(t *testing.T) {
	l := pausable(t)
	l.job("first", 8, "0s", "1h", "1h").Priority = 1
	l.until("0s").do("job", place("away"))
	l.do("job", copyAway)
	l.until("1h").do("job", pause)
	l.until("72m").do("job", pause)
	l.do("job", model.Action{Kind: model.ActionPlacement, Undo: true})
	l.ran("job", "away 30m-1h5m paused", "away 1h7m-1h17m paused", "home 1h47m-2h52m done")
}
