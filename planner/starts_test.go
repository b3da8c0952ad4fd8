package planner

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func tickingConfig() Config {
	config := quickConfig()
	config.ForecastStarts = "tick"
	return config
}

func TestANewJobHasAnAnswerAtTheNextTickInShadowMode(t *testing.T) {
	l := newLab("main").pool("a", "a100", 1).job("1", limit(4*hour), running(0, "a0"))
	p := start(t, tickingConfig(), InMemory, l)
	next, err := p.Step(t.Context(), nine)
	require.NoError(t, err)
	assert.Equal(t, nine.Add(minute), next)

	l.job("2", waited(-30*time.Second))
	_, err = p.Step(t.Context(), nine.Add(minute))
	require.NoError(t, err)
	x := why(t, p, "2")
	assert.Equal(t, "waiting", x.State)
	assert.Equal(t, nine.Add(minute), x.ForecastAt)
	assert.WithinRange(t, nine.Add(2*hour), x.Start.Earliest, x.Start.Latest)
	assert.Zero(t, x.Plan)

	l.Jobs = l.Jobs[1:]
	running(-90*time.Second, "a0")(&l.Jobs[0])
	_, err = p.Step(t.Context(), nine.Add(2*minute))
	require.NoError(t, err)
	assert.Equal(t, "running", why(t, p, "2").State)
	_, err = p.Why(t.Context(), "1")
	assert.ErrorIs(t, err, ErrNoJob)
	assert.Len(t, step(t, p, 30*minute).Forecasts.Outcomes, 1, "the next cycle stores what the ticks have seen")
}

func TestTheKeyTurnsTheReadsBetweenCyclesOff(t *testing.T) {
	for value, hasForecasts := range map[string]bool{"cycle": true, "never": false} {
		config := quickConfig()
		config.ForecastStarts = value
		p := start(t, config, InMemory, newLab("main").pool("a", "a100", 1).job("1"))
		next, err := p.Step(t.Context(), nine)
		require.NoError(t, err)
		assert.Equal(t, nine.Add(30*minute), next)
		x := why(t, p, "1")
		assert.Equal(t, hasForecasts, !x.ForecastAt.IsZero())
		assert.Equal(t, nine, x.Start.Planned)
	}
}

func TestShadowModeForecastsTheSchedulersOrderAndNotThePlans(t *testing.T) {
	l := newLab("main").pool("a", "a100", 1).job("long", limit(8*hour), priority(2)).job("short", limit(hour), priority(1))
	x := why(t, asking(t, quickConfig(), l), "short")
	assert.Equal(t, nine, x.Plan.Start)
	assert.WithinDuration(t, nine.Add(4*hour), x.Start.Planned, 90*minute)
	assert.Contains(t, x.Reason, "1 job for 8 GPUs is ahead of it")
}

func TestWhatWasLearnedOfStartsOutlastsARestart(t *testing.T) {
	l := newLab("main").pool("a", "a100", 1).job("new")
	for i := range 160 {
		ago := time.Duration(i+2) * 2 * hour
		l.job(fmt.Sprint(i), running(ago, "a0"), waited(ago+hour), func(o *model.Observed) { o.Phase, o.Ended = model.PhaseEnded, o.Started.Add(hour) })
	}
	store := filepath.Join(t.TempDir(), "store")
	p := start(t, quickConfig(), store, l)
	learned := step(t, p, 0).Forecasts.Sources["main"].Learned
	assert.Greater(t, learned, 150)
	assert.WithinDuration(t, nine.Add(hour), why(t, p, "new").Start.Planned, 30*minute, "every job has waited an hour with room to spare")
	require.NoError(t, p.Close())

	l.Jobs = l.Jobs[:1]
	assert.Equal(t, learned, step(t, start(t, quickConfig(), store, l), 30*minute).Forecasts.Sources["main"].Learned)
}

func TestWhyTakesEveryNameThatAnOwnerKnows(t *testing.T) {
	named := func(name string) option { return func(o *model.Observed) { o.Name = name } }
	l := newLab("main").pool("a", "a100", 1)
	l.job("17_0", running(0, "a0"), func(o *model.Observed) { o.Serial = "18" }).job("17_1", priority(9)).job("17_2")
	l.job("vision/train", named("train")).job("vision/jobset-tune-4f2a1", named("tune")).job("speech/eval", named("eval")).job("vision/eval", named("eval"))
	p := asking(t, quickConfig(), l)
	for name, want := range map[string]string{
		"17": "17_1", "17_2": "17_2", "18": "17_0", "train": "vision/train", "job.batch/train": "vision/train", "speech/eval": "speech/eval",
		"tune": "vision/jobset-tune-4f2a1", "vision/tune": "vision/jobset-tune-4f2a1", "jobset/tune": "vision/jobset-tune-4f2a1",
		"jobset-tune-4f2a1": "vision/jobset-tune-4f2a1",
	} {
		assert.Equal(t, want, why(t, p, name).ID, name)
	}
	for name, want := range map[string]string{"eval": "write speech/eval or vision/eval", "speech/train": "it has ended", "1": "it has ended"} {
		_, err := p.Why(t.Context(), name)
		assert.ErrorContains(t, err, want, name)
	}
}

func TestAWhatIfGoesByTheModelOfTheScheduler(t *testing.T) {
	l := newLab("main").pool("a", "a100", 1).job("1", limit(8*hour), running(0, "a0")).job("2", limit(8*hour))
	p := asking(t, quickConfig(), l)
	answer, err := p.WhatIf(t.Context(), Question{Submit: &NewJob{GPUs: 8, Limit: model.Duration(minute)}})
	require.NoError(t, err)
	assert.True(t, answer.Start.Planned.After(why(t, p, "2").Start.Planned), "the plan would take it first, but nothing steers")

	answer, err = p.WhatIf(t.Context(), Question{AddRacks: map[string]int{"a": 1}})
	require.NoError(t, err)
	require.Len(t, answer.Affected, 1)
	assert.Equal(t, model.Duration(-4*hour), answer.Affected[0].Delay)
}

func TestWhyTellsClustersApartWhoseNamesLookLikeAnArray(t *testing.T) {
	east, west := newLab("gpu_east").pool("a", "a100", 1).job("17"), newLab("gpu_west").pool("b", "a100", 1).job("17")
	p := start(t, quickConfig(), InMemory, east, west)
	step(t, p, 0)
	_, err := p.Why(t.Context(), "17")
	require.ErrorContains(t, err, "write gpu_east/17 or gpu_west/17")
}

func TestAccountingIsReadAgainOnceStartsAreForecast(t *testing.T) {
	file, a, without := filepath.Join(t.TempDir(), "d.db"), withHistory(), quickConfig()
	without.ForecastStarts = "never"
	p := a.start(t, without, file)
	step(t, p, 0)
	require.NoError(t, p.Close())
	step(t, a.start(t, quickConfig(), file), 30*minute)
	assert.Equal(t, []time.Time{nine.Add(-14 * day), nine.Add(30*minute - 14*day)}, a.since)
}

func TestAWhatIfForecastsTheNewJobFromTheLastRead(t *testing.T) {
	l := newLab("main").pool("a", "a100", 1).job("1", limit(8*hour), running(0, "a0"))
	p := start(t, tickingConfig(), InMemory, l)
	step(t, p, 0)
	l.Jobs = nil
	_, err := p.Step(t.Context(), nine.Add(20*minute))
	require.NoError(t, err)
	answer, _ := whatIf(t, p, Question{Submit: &NewJob{GPUs: 8, Limit: model.Duration(hour)}})
	assert.Equal(t, nine.Add(20*minute), answer.Start.Planned)
}

func TestAWhatIfNamesAJobThatWouldNoLongerStart(t *testing.T) {
	l := newLab("main").pool("a", "a100", 2).job("gang", gang(2)).job("small")
	_, effects := whatIf(t, asking(t, quickConfig(), l), Question{LoseNodes: []string{"a0"}})
	assert.True(t, effects["gang"].Stuck)
	assert.False(t, effects["small"].Stuck)
}

func TestAClusterThatDoesNotAnswerKeepsItsForecastsAndTheirAge(t *testing.T) {
	east, west := newLab("east").pool("a", "a100", 1).job("1"), newLab("west").pool("b", "a100", 1).job("2")
	p := start(t, tickingConfig(), InMemory, east, west)
	step(t, p, 0)
	west.err = assert.AnError
	_, err := p.Step(t.Context(), nine.Add(10*minute))
	require.NoError(t, err)
	assert.Equal(t, nine.Add(10*minute), why(t, p, "1").ForecastAt)
	assert.Equal(t, nine, why(t, p, "2").ForecastAt)
}
