package planner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner/internal/store"
	"dayahead/solver"
)

type readerFunc func(context.Context) (model.State, error)

func (f readerFunc) Read(ctx context.Context, _ time.Time) (model.State, error) { return f(ctx) }

func smallLab(name string) *lab { return newLab(name).pool("n", "a100", 1).job("1") }

// deferAll is a solver that takes no time.
func deferAll(_ context.Context, s model.Snapshot, _ solver.Options) (model.Plan, error) {
	problem, err := model.NewProblem(s)
	if err != nil {
		return model.Plan{}, err
	}
	plan := model.Plan{Version: model.Version}
	plan.Cost = problem.Price(plan).Cost
	return plan, nil
}

func TestCyclesRunAtStartUpAndOnSchedule(t *testing.T) {
	l, config := smallLab("c"), quickConfig()
	config.History = 0
	p := start(t, config, InMemory, l)
	_, err := p.Latest(t.Context())
	assert.ErrorIs(t, err, ErrNoCycle)
	// The last two are after a long sleep, and after the clock was set back.
	for _, call := range [][2]int{{7, 30}, {29, 30}, {30, 60}, {200, 210}, {100, 120}} {
		next, err := p.Step(t.Context(), nine.Add(time.Duration(call[0])*minute))
		require.NoError(t, err)
		assert.EqualValues(t, call[1], next.Sub(nine)/minute)
	}
	assert.Equal(t, []time.Time{nine.Add(7 * minute), nine.Add(7 * minute), nine.Add(30 * minute), nine.Add(100 * minute)}, l.since)
}

func TestCyclesNeverOverlap(t *testing.T) {
	l := smallLab("c")
	p := start(t, quickConfig(), InMemory, l)
	var steps sync.WaitGroup
	for range 8 {
		steps.Go(func() {
			_, err := p.Step(t.Context(), nine)
			assert.NoError(t, err)
		})
	}
	steps.Wait()
	assert.Len(t, l.since, 1)
}

func TestStoredCyclesOutliveTheProcess(t *testing.T) {
	file, config := filepath.Join(t.TempDir(), "d.db"), quickConfig()
	config.KeepCycles = 2
	p := start(t, config, file, smallLab("c").job("2", tags("oops")))
	first, _, last := step(t, p, 0), step(t, p, hour), step(t, p, 2*hour)

	viewer := start(t, config, file)
	stored, err := viewer.Latest(t.Context())
	require.NoError(t, err)
	assert.Equal(t, last.Summary, stored.Summary)
	assert.Equal(t, last.States, stored.States)
	assert.Equal(t, last.Snapshot, stored.Snapshot)
	assert.Equal(t, last.Plan.Jobs, stored.Plan.Jobs)
	summaries, err := viewer.Cycles(t.Context(), 0)
	require.NoError(t, err)
	require.Len(t, summaries, 2)
	assert.Equal(t, last.Summary, summaries[0])
	_, err = viewer.Cycle(t.Context(), first.ID)
	assert.ErrorIs(t, err, ErrNoCycle)
}

func TestUnreadableClustersAreLeftOut(t *testing.T) {
	config, refused, hanging := quickConfig(), smallLab("refused"), make(chan struct{})
	config.ReadTimeout, refused.err = model.Duration(50*time.Millisecond), errors.New("connection refused")
	hang := sync.OnceFunc(func() { close(hanging) })
	p, err := New(t.Context(), config, InMemory,
		Cluster{Name: "good", Reader: readerFunc(func(context.Context) (model.State, error) { <-hanging; return smallLab("own name").State, nil })},
		Cluster{Name: "refused", Reader: refused},
		Cluster{Name: "panics", Reader: readerFunc(func(context.Context) (model.State, error) { panic("boom") })},
		Cluster{Name: "hangs", Reader: readerFunc(func(ctx context.Context) (model.State, error) {
			hang() // The first cluster waits for this, so they are read at once.
			<-ctx.Done()
			return model.State{}, ctx.Err()
		})})
	require.NoError(t, err)
	defer p.Close()

	c := step(t, p, 0)
	s := made{Snapshot: *c.Snapshot, t: t}
	assert.Equal(t, []string{"good/n"}, s.pools(c.Name("good", "1")))
	assert.Len(t, c.Errors, 3)
	for cluster, reason := range map[string]string{"refused": "connection refused", "panics": "boom", "hangs": "read_timeout of 50ms"} {
		assert.Contains(t, s.reason(cluster), reason)
	}
}

func TestAFailedCycleIsRecordedAndTheNextOneRuns(t *testing.T) {
	for want, spoil := range map[string]func(*Planner, *lab){
		"cluster c is left out: down": func(_ *Planner, l *lab) { l.err = errors.New("down") },
		"boom": func(p *Planner, _ *lab) {
			p.solve = func(context.Context, model.Snapshot, solver.Options) (model.Plan, error) { panic("boom") }
		},
		"failed its check": func(p *Planner, _ *lab) {
			p.solve = func(context.Context, model.Snapshot, solver.Options) (model.Plan, error) {
				return model.Plan{}, errors.New("the plan failed its check")
			}
		},
	} {
		l := smallLab("c")
		p := start(t, quickConfig(), InMemory, l)
		good := step(t, p, 0)
		spoil(p, l)
		next, err := p.Step(t.Context(), nine.Add(hour))
		require.ErrorContains(t, err, want)
		assert.Equal(t, nine.Add(90*minute), next)
		standing, err := p.LatestPlanned(t.Context())
		require.NoError(t, err)
		assert.Same(t, good, standing)

		l.err, p.solve = nil, solver.Solve
		assert.True(t, step(t, p, 2*hour).Planned)
		failed, err := p.Cycle(t.Context(), good.ID+1)
		require.NoError(t, err)
		assert.Nil(t, failed.Plan)
		assert.Contains(t, failed.Errors[0], want)
	}
}

func TestAPlanIsShownThoughTheStoreFails(t *testing.T) {
	p := start(t, quickConfig(), InMemory, smallLab("c"))
	step(t, p, 0)
	require.NoError(t, p.store.Close())
	_, err := p.Step(t.Context(), nine.Add(hour))
	require.ErrorContains(t, err, "store")
	c, err := p.LatestPlanned(t.Context())
	require.NoError(t, err)
	assert.Equal(t, nine.Add(hour), c.At)
	assert.Len(t, c.Errors, 1)
}

func TestADamagedCycleStopsNoLaterOne(t *testing.T) {
	p := start(t, quickConfig(), InMemory, smallLab("c"))
	_, err := p.store.AddCycle(t.Context(), store.Cycle{Summary: []byte("{}"), Plan: []byte("{")}, 9)
	require.NoError(t, err)
	assert.Contains(t, step(t, p, 0).Warnings[0], "cycle 1 is damaged")
}

func TestAShutdownIsNoFailure(t *testing.T) {
	l := smallLab("c")
	p := start(t, quickConfig(), InMemory, l)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	l.err = ctx.Err()
	_, err := p.Step(ctx, nine)
	assert.ErrorIs(t, err, context.Canceled)
	l.err = nil
	assert.EqualValues(t, 1, step(t, p, 0).ID)
}

func TestIdentitySurvivesARequeueButNotReuse(t *testing.T) {
	file := filepath.Join(t.TempDir(), "d.db")
	again := func(after time.Duration, restarts int) []option {
		return []option{tags("deadline=6h"), waited(-after), func(o *model.Observed) { o.Restarts = restarts }}
	}
	cycle := func(after time.Duration, requeued, reused []option) made {
		l := newLab("c").pool("n", "a100", 2).job("requeued", requeued...).job("reused", reused...)
		return made{Snapshot: *step(t, start(t, quickConfig(), file, l), after).Snapshot, t: t}
	}
	cycle(0, again(0, 0), again(0, 0))

	s := cycle(hour, again(hour, 1), again(hour, 0))
	assert.Equal(t, nine.Add(6*hour), s.job("requeued").Deadline)
	assert.Equal(t, &model.Planned{Pool: "n", Start: nine}, s.job("requeued").Planned)
	assert.Equal(t, nine.Add(7*hour), s.job("reused").Deadline)
	assert.Nil(t, s.job("reused").Planned)

	s = cycle(2*hour, again(hour, 1), again(2*hour, 1))
	assert.Equal(t, nine, s.job("requeued").Submitted)
	assert.Equal(t, nine.Add(hour), s.job("reused").Submitted)

	assert.Equal(t, nine.Add(year), cycle(year, again(year, 2), nil).job("requeued").Submitted)
}

func TestClustersNeedNamesOfTheirOwn(t *testing.T) {
	_, err := New(t.Context(), DefaultConfig(), InMemory, Cluster{Name: "a"}, Cluster{Name: "a"})
	assert.ErrorContains(t, err, `cluster "a"`)
}

// BenchmarkCycleOverhead is all of a cycle but the search, on 9,728 GPUs with 1,000 running and 500 waiting jobs.
func BenchmarkCycleOverhead(b *testing.B) {
	l := newLab("c").pool("n", "h100", 1216)
	for i := range 1000 {
		l.job(fmt.Sprint(i), limit(year), running(hour, fmt.Sprint("n", i)), tags("checkpoint=USR1,class=batch"))
	}
	for i := range 500 {
		l.job(fmt.Sprint(1000+i), priority(int64(i)), tags("deadline=6h,sites=any"))
	}
	config := quickConfig()
	config.KeepCycles = 1
	p, after := start(b, config, InMemory, l), time.Duration(0)
	p.solve = deferAll
	b.ReportAllocs()
	for b.Loop() {
		step(b, p, after)
		after += 30 * minute
	}
}
