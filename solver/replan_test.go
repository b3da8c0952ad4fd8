package solver

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// crowded has more work than fits in a day, so that no search finds the one best plan.
func crowded() model.Snapshot {
	var jobs []model.Job
	for i := range 120 {
		job := batch(fmt.Sprint("j", i), 1+i%3, 8>>(i%4), model.Duration(5+i*i%83)*hour/12)
		job.Weight = new(1 + float64(i%5)/4)
		jobs = append(jobs, job)
	}
	return cluster(2, 4, 8, jobs...)
}

// promised returns a snapshot that knows a plan's starts, as the next cycle's does.
func promised(s model.Snapshot, plan model.Plan) model.Snapshot {
	s.Jobs = slices.Clone(s.Jobs)
	for j, e := range plan.Jobs {
		if !e.Start.IsZero() {
			s.Jobs[j].Planned = &model.Planned{Pool: e.Pool, Start: e.Start}
		}
	}
	return s
}

func TestAnUnchangedClusterGivesAnUnchangedPlan(t *testing.T) {
	s := crowded()
	first := solve(t, s, Options{Threads: 2, Iterations: 30_000})
	for name, o := range map[string]Options{
		"a tick":       {MendOnly: true},
		"another seed": {Seed: 7, Threads: 1, Iterations: 8000},
		"no limit":     {Seed: 8, Threads: 2},
	} {
		o.Previous = &first
		assert.Equal(t, first.Jobs, solve(t, s, o).Jobs, name)
		assert.Equal(t, first.Jobs, solve(t, promised(s, first), o).Jobs, name)
	}
}

func TestAReplanOfAnUnchangedClusterStopsEarlyAndIsNoWorse(t *testing.T) {
	var jobs []model.Job
	for i := range 120 {
		jobs = append(jobs, batch(fmt.Sprint("j", i), 1+i%3, 8>>(i%4), model.Duration(1+i%7)*hour))
	}
	s := cluster(2, 4, 8, jobs...)
	first := solve(t, s, Options{Threads: 1, Iterations: 30_000})
	again := solve(t, s, Options{Threads: 1, Previous: &first})
	assert.LessOrEqual(t, again.Cost, first.Cost+1e-6)
	assert.Less(t, again.Search.Iterations, 30_000)
}

func TestAPoorPlanDoesNotStand(t *testing.T) {
	s := crowded()
	poor := solve(t, s, Options{Threads: 1, Iterations: 1})
	assert.Less(t, solve(t, s, Options{Threads: 1, Iterations: 8000, Previous: &poor}).Cost, 0.99*poor.Cost)
}

func TestOnceTheClusterHasChangedASmallGainCounts(t *testing.T) {
	s := cluster(1, 2, 8, on(batch("huge", 1, 8, 9000*hour), "n0"), on(batch("a", 1, 8, 2*hour), "n1"), batch("b", 1, 8, hour))
	first := solve(t, s, thorough)
	s.Jobs[1].Work = hour
	again := solve(t, s, Options{MendOnly: true, Previous: &first})
	require.InEpsilon(t, first.Cost, again.Cost, 1e-4)
	assert.True(t, again.Jobs[2].Start.Before(first.Jobs[2].Start))
}

func TestThereIsNoMendingWithoutAPlan(t *testing.T) {
	_, err := Solve(t.Context(), crowded(), Options{MendOnly: true})
	assert.ErrorContains(t, err, "no previous plan")
}

func TestAPlanThatWasCutOffBeforeItWasWholeDoesNotStand(t *testing.T) {
	s := crowded()
	over, end := context.WithCancel(t.Context())
	end()
	cut, err := Solve(over, s, Options{Threads: 1})
	require.NoError(t, err)
	require.Nil(t, cut.Search)
	assert.Less(t, solve(t, s, Options{Threads: 1, Iterations: 1, Previous: &cut}).Cost, cut.Cost)
}

func TestAPreviousPlanThatHasBecomeVeryDearIsStatedAtItsCost(t *testing.T) {
	long, short := pausable(on(batch("long", 1, 8, 3*hour), "n0")), batch("short", 1, 8, hour)
	s := cluster(1, 1, 8, long, due(short, 2*time.Hour))
	s.Sites[0].Pools = s.Sites[0].Pools[:1]
	s.Policy.Pause.Cost = 1000
	previous := solve(t, s, thorough)
	require.NotZero(t, previous.Jobs[0].Pause)

	s.Jobs = []model.Job{long, short}
	plan := solve(t, s, Options{Threads: 1, Iterations: 1, Previous: &previous})
	assert.Greater(t, plan.Cost, 1000.0)
	assert.Zero(t, solve(t, s, Options{MendOnly: true, Previous: &previous}).Jobs[0].Pause)
}
