package planner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// ran adds 30 jobs with a limit of ten hours, which each took so long on a node and ended so long before nine.
func (l *lab) ran(took, ago time.Duration, node string, options ...option) *lab {
	for range 30 {
		ended := func(o *model.Observed) { o.Phase, o.Ended = model.PhaseEnded, nine.Add(-ago) }
		l.job(fmt.Sprint("old", len(l.Jobs)), append([]option{limit(10 * hour), running(took+ago, node), ended}, options...)...)
	}
	return l
}

func learnedSnapshot(t *testing.T, f *Forecast, l *lab) made {
	t.Helper()
	m, err := f.NewMaker(DefaultConfig(), nine, l.State)
	require.NoError(t, err)
	s, _ := m.Snapshot()
	require.NoError(t, s.Validate())
	return made{Snapshot: s, t: t}
}

// about allows for the forecast's rounding up to the end of a bin.
func (s made) about(work time.Duration, id string) {
	s.t.Helper()
	assert.GreaterOrEqual(s.t, s.job(id).Work.Hours(), work.Hours()-0.001, id)
	assert.LessOrEqual(s.t, s.job(id).Work.Hours(), 1.2*work.Hours(), id)
}

// accounting is a lab that reports only the ended jobs asked for, unless fault objects.
type accounting struct {
	*lab
	fault func(ctx context.Context, since time.Time) error
	// down makes it report no ended jobs, as Slurm does without slurmdbd.
	down bool
}

func (a *accounting) Read(ctx context.Context, since time.Time) (model.State, error) {
	state, err := a.lab.Read(ctx, since)
	if a.fault != nil && !since.IsZero() {
		err = a.fault(ctx, since)
	}
	state.Jobs = slices.DeleteFunc(slices.Clone(state.Jobs), func(o model.Observed) bool {
		return o.Phase == model.PhaseEnded && (a.down || since.IsZero() || o.Ended.Before(since))
	})
	return state, err
}

func withHistory() *accounting {
	return &accounting{lab: newLab("c").pool("n", "a100", 1).job("1", limit(10*hour)).ran(hour, 2*day, "n0")}
}

func (a *accounting) start(t *testing.T, config Config, location string) *Planner {
	t.Helper()
	p, err := New(t.Context(), config, location, Cluster{Name: "c", Reader: a})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p
}

func stepped(t *testing.T, p *Planner, after time.Duration) made {
	t.Helper()
	c := step(t, p, after)
	return made{*c.Snapshot, t, fmt.Sprint(c.Warnings)}
}

func TestWorkIsLearnedAtSpeedOne(t *testing.T) {
	fleet := func() *lab { return newLab("c").pool("slow", "a100", 4).pool("fast", "h100", 4) }
	var f Forecast
	learnedSnapshot(t, &f, fleet().ran(hour, day, "fast0"))
	s := learnedSnapshot(t, &f, fleet().job("waiting", limit(10*hour)).job("no limit", unlimited).
		job("running", limit(10*hour), running(30*minute, "slow0")).
		job("resumed", limit(10*hour), func(o *model.Observed) { o.Earlier = hour }).
		job("cpu", limit(10*hour), holding(0, model.Hold{Node: "slow1", Share: 2})))

	s.about(132*minute, "waiting")
	assert.EqualValues(t, 30*minute, s.job("waiting").Work-s.job("running").Work)
	assert.EqualValues(t, hour, s.job("waiting").Work-s.job("resumed").Work)
	s.about(24*132*minute, "no limit")
	assert.EqualValues(t, 10*hour, s.job("waiting").Limit)
	assert.Equal(t, 2, s.blocked("slow1", 9*hour), "a job without GPUs goes by its limit")
}

func TestAJobPastItsForecastGetsAnotherCycle(t *testing.T) {
	l := newLab("c").pool("n", "a100", 3).ran(5*minute, day, "n0", unlimited).
		job("on time", unlimited, running(minute, "n0")).job("late", unlimited, running(7*minute, "n1"))
	s := learnedSnapshot(t, new(Forecast), l)
	s.about(4*minute, "on time")
	s.about(30*minute, "late")

	l = newLab("c").pool("n", "a100", 3).ran(hour, day, "n0").
		job("near its limit", limit(10*hour), running(590*minute, "n0")).job("past it", limit(10*hour), running(11*hour, "n1"))
	s = learnedSnapshot(t, new(Forecast), l)
	s.about(10*minute, "near its limit")
	s.about(30*minute, "past it")
}

func TestWhatShowsNoRunTimeIsNotLearned(t *testing.T) {
	for name, spoil := range map[string]option{
		"preempted":     func(o *model.Observed) { o.Status = "PREEMPTED" },
		"never started": func(o *model.Observed) { o.Started = time.Time{} },
		"no end":        func(o *model.Observed) { o.Ended = time.Time{} },
		"no GPUs":       func(o *model.Observed) { o.GPUs, o.GPUsPerNode = 0, 0 },
		"node gone":     func(o *model.Observed) { o.Holds = nil },
		"one job":       func(o *model.Observed) { o.ID.ID = "again" },
	} {
		l := newLab("c").pool("n", "a100", 1).job(name, limit(10*hour)).ran(hour, day, "n0", spoil)
		learnedSnapshot(t, new(Forecast), l).about(10*hour, name)
	}
}

func TestHistoryIsReadOnceAndOutlivesARestart(t *testing.T) {
	file, a := filepath.Join(t.TempDir(), "d.db"), withHistory()
	p := a.start(t, quickConfig(), file)
	first := step(t, p, 0)
	made{Snapshot: *first.Snapshot, t: t}.about(hour, "1")
	assert.Len(t, first.States[0].Jobs, 1, "history is not stored with the cycle")
	stepped(t, p, 30*minute).about(hour, "1")
	// The first planner is not closed, as after a crash.
	stepped(t, a.start(t, quickConfig(), file), hour).about(hour, "1")
	assert.Equal(t, []time.Time{nine.Add(-14 * day), nine, nine}, a.since)
}

func TestClosingSavesWhatWasLearnedSinceTheLastSave(t *testing.T) {
	file, a := filepath.Join(t.TempDir(), "d.db"), withHistory()
	p := a.start(t, quickConfig(), file)
	a.down = true
	stepped(t, p, 0).about(10*hour, "1")
	a.down = false
	stepped(t, p, 30*minute).about(hour, "1")
	a.down = true
	early, err := p.store.Forecast(t.Context())
	require.NoError(t, err)
	assert.Empty(t, early.Until, "not every cycle saves")
	require.NoError(t, p.Close())
	stepped(t, a.start(t, quickConfig(), file), hour).about(hour, "1")
}

func TestAccountingStopsNoCycle(t *testing.T) {
	config := quickConfig()
	config.ReadTimeout = model.Duration(20 * time.Millisecond)
	for want, fail := range map[string]func(context.Context) error{
		"refused":      func(context.Context) error { return errors.New("refused") },
		"read_timeout": func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		a := withHistory()
		a.fault = func(ctx context.Context, since time.Time) error {
			if nine.Sub(since) > 10*day {
				return fail(ctx)
			}
			return nil
		}
		p := a.start(t, config, InMemory)
		s := stepped(t, p, 0)
		s.about(10*hour, "1")
		assert.Contains(t, s.warnings, want)
		stepped(t, p, hour).about(hour, "1")
	}
}

func TestAnOutageOfAccountingLeavesNoGap(t *testing.T) {
	a := withHistory()
	p := a.start(t, quickConfig(), InMemory)
	step(t, p, 0)
	a.down = true
	a.ran(5*hour, -10*minute, "n0")
	stepped(t, p, hour).about(hour, "1")
	a.down = false
	stepped(t, p, 2*hour).about(5*hour, "1")
}

func TestNoHistoryIsAskedForIfNoneIsConfigured(t *testing.T) {
	config, a := quickConfig(), withHistory()
	config.History = 0
	stepped(t, a.start(t, config, InMemory), 0).about(10*hour, "1")
}

func TestADamagedForecastIsLearnedAgain(t *testing.T) {
	p := withHistory().start(t, quickConfig(), InMemory)
	require.NoError(t, p.store.PutForecast(t.Context(), store.Forecast{Model: []byte("?"), Until: map[string]time.Time{"c": nine}}))
	s := stepped(t, p, 0)
	s.about(hour, "1")
	assert.Contains(t, s.warnings, "saved forecast cannot be used")
}
