package planner

import (
	"errors"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func account(name string) option { return func(o *model.Observed) { o.Account = name } }

func withBudgets(teams ...string) Config {
	config := quickConfig()
	config.Sharing.Budgets, config.Iterations = evenShares(teams...), 5000
	return config
}

// full is a cluster of so many nodes, each with a job of the team vision that has five hours to go.
func full(nodes int, options ...option) *lab {
	l := newLab("c").pool("n", "A100", nodes)
	for _, node := range l.Queues["n"] {
		l.job("on-"+node, append([]option{running(hour, node), limit(6 * hour)}, options...)...)
	}
	return l
}

func TestNamingNodesMakesNoGangLarge(t *testing.T) {
	for nodes, booked := range map[int]bool{2: false, 4: true} {
		l := full(16, tags("checkpoint=USR1")).job("gang", gang(nodes), within("named"))
		l.NodeSets["named"] = l.Queues["n"][:nodes]
		config := quickConfig()
		config.Sharing.BookGangs = new(true)
		s := snapshotOf(t, config, l)
		assert.Equal(t, booked, s.job("gang").Booked != nil, "%d of 16 nodes", nodes)
		assert.Equal(t, booked, s.job("on-n0").Booked != nil, "a pause for %d of 16 nodes", nodes)
	}
}

func TestOptingInToOtherSitesMakesNoGangSmall(t *testing.T) {
	config := quickConfig()
	config.Sharing.BookGangs = new(true)
	l := full(4).poolAt("far", "f", "A100", 60).job("gang", gang(2), in("n"), tags("sites=any"))
	assert.NotNil(t, snapshotOf(t, config, l).job("gang").Booked)
}

func TestUnderBudgetsAClassDoesNotChangeTheOrder(t *testing.T) {
	for _, class := range []string{"default", "batch", "training"} {
		l := newLab("c").pool("n", "A100", 2).job("holder", running(0, "n1"), limit(day)).
			job("first", priority(9), tags("class="+class)).job("second")
		plan := step(t, start(t, withBudgets("vision"), InMemory, l), 0).Plan.Entries()
		assert.True(t, plan["first"].Start.Before(plan["second"].Start), class)
	}
}

func TestAJobBeyondItsBudgetIsToldWhyItWaits(t *testing.T) {
	l := full(1).job("guest", account("unlisted"))
	plan := step(t, start(t, withBudgets("vision"), InMemory, l), 0).Plan.Entries()
	assert.Contains(t, plan["guest"].Reason, "beyond its team's budget and cannot be paused")
}

func TestThePriceOfAPauseAndTheBookingsGoByWhetherThereAreBudgets(t *testing.T) {
	config := quickConfig()
	config.Sharing.FromCluster = true
	shared, other := newLab("shared").pool("n", "A100", 1), full(2).job("gang", gang(2))
	shared.Shares = evenShares("vision")
	p := start(t, config, InMemory, shared, other)
	before := step(t, p, 0).Snapshot
	shared.err = errors.New("down")
	after := step(t, p, 30*minute).Snapshot
	require.NotNil(t, after.Teams, "the shares of a cluster that is down still count")
	assert.Equal(t, before.Policy.Pause, after.Policy.Pause)

	s := snapshotOf(t, config, other)
	require.Nil(t, s.Teams, "no cluster has shares")
	assert.Equal(t, config.PauseThreshold, s.Policy.Pause.Cost)
	assert.Nil(t, s.job("gang").Booked)
}

func TestWhatIfBooksAsACycleDoes(t *testing.T) {
	booking := func(l *lab) *Planner {
		config := quickConfig()
		config.Sharing.BookGangs = new(true)
		p := start(t, config, InMemory, l)
		step(t, p, 0)
		return p
	}
	a, effects := whatIf(t, booking(full(2, tags("checkpoint=USR1"))), Question{Submit: &NewJob{GPUs: 16, Limit: model.Duration(hour)}})
	assert.Equal(t, nine.Add(5*minute), a.Submitted.Start, "a new large gang is booked")
	assert.Equal(t, nine, effects["on-n0"].After.Pause)

	_, effects = whatIf(t, booking(full(2).job("gang", gang(2))), Question{AddRacks: map[string]int{"n": 1}})
	assert.Equal(t, []time.Time{nine.Add(5 * hour), nine}, []time.Time{effects["gang"].Before.Start, effects["gang"].After.Start}, "new racks move a booked gang")

	_, effects = whatIf(t, booking(full(2, tags("checkpoint=USR1")).job("gang", gang(2))), Question{LoseNodes: []string{"n1"}})
	assert.NotZero(t, effects["on-n0"].Before.Pause)
	assert.Zero(t, effects["on-n0"].After.Pause, "no job is paused for a gang that can no longer start")
}

func TestAWhatIfDeadlineIsWorthWhatATagIsWorth(t *testing.T) {
	config := quickConfig()
	config.Iterations = 5000
	config.Policy.Classes["default"] = model.Class{Value: 1, Waiting: 0.1, Late: 100}
	queue := func(options ...option) *Planner {
		return start(t, config, InMemory, full(4, tags("checkpoint=USR1")).job("gang", append(options, gang(4))...))
	}
	tagged := step(t, queue(tags("deadline=2h")), 0).Plan.Entries()["gang"]
	require.Equal(t, nine.Add(5*minute), tagged.Start)
	p := queue()
	step(t, p, 0)
	_, effects := whatIf(t, p, Question{Deadlines: map[string]time.Time{"gang": nine.Add(2 * hour)}})
	assert.False(t, effects["gang"].After.Late)
	assert.NotZero(t, effects["on-n0"].After.Pause)
}

func TestWhatIfAfterARestartGoesByTheStore(t *testing.T) {
	path, l := filepath.Join(t.TempDir(), "store.db"), full(2).job("waits")
	q := Question{Submit: &NewJob{Account: "vision", GPUs: 8, Limit: model.Duration(hour)}}
	leader := start(t, withBudgets("vision"), path, l)
	step(t, leader, 0)
	want, _ := whatIf(t, leader, q)
	got, _ := whatIf(t, start(t, withBudgets("vision"), path), q)
	assert.Equal(t, want, got)
}

func TestANewJobHasTheTierOfItsPeers(t *testing.T) {
	tier := func(o *model.Observed) { o.Tier = 10 }
	p := start(t, quickConfig(), InMemory, full(1, tier).job("older", tier, limit(8*hour)))
	step(t, p, 0)
	a, _ := whatIf(t, p, Question{Submit: &NewJob{GPUs: 8, Limit: model.Duration(hour), Tags: map[string]string{"deadline": "7h"}}})
	assert.Equal(t, nine.Add(5*hour), a.Submitted.Start)
}

// This is for the race detector: the steps change the forecast and the books that a what-if reads.
func TestWhatIfMayOverlapWithSteps(t *testing.T) {
	config := withBudgets("vision")
	config.Iterations = 50
	p := start(t, config, InMemory, full(2).job("waits"))
	step(t, p, 0)
	var asking sync.WaitGroup
	asking.Go(func() {
		for range 20 {
			_, err := p.WhatIf(t.Context(), Question{Submit: &NewJob{Account: "vision", GPUs: 8}, LoseNodes: []string{"n0"}})
			assert.NoError(t, err)
		}
	})
	for i := range 8 {
		step(t, p, time.Duration(i+1)*30*minute)
	}
	asking.Wait()
}

// silent is a writer that is never asked for more than its presence.
type silent struct{ Writer }

func TestADirectSubmissionNeedsNoLever(t *testing.T) {
	x, y := newLab("x").pool("a", "a100", 1).job("1", limit(9*hour), running(0, "a0")), newLab("y").pool("a", "a100", 2)
	p, err := New(t.Context(), quickConfig(), InMemory, Cluster{Name: "x", Reader: x, Writer: silent{}}, Cluster{Name: "y", Reader: y})
	require.NoError(t, err)
	defer p.Close()
	step(t, p, 0)
	for direct, cluster := range map[bool]string{true: "y", false: "x"} {
		a, _ := whatIf(t, p, Question{Submit: &NewJob{GPUs: 8, Limit: model.Duration(hour), Tags: map[string]string{"sites": "any"}, Direct: direct}})
		assert.Equal(t, cluster, a.Submitted.Cluster)
	}
}

func TestUnderBudgetsWhatIfStillCountsAMissedDeadline(t *testing.T) {
	l := newLab("c").pool("n", "A100", 2).job("due", limit(6*hour), running(4*hour, "n0"), tags("deadline=4h")).job("waits", limit(3*hour))
	p := start(t, withBudgets("vision"), InMemory, l)
	step(t, p, 0)
	for job, q := range map[string]Question{"due": {LoseNodes: []string{"n0"}}, "waits": {Deadlines: map[string]time.Time{"waits": nine.Add(hour)}}} {
		a, effects := whatIf(t, p, q)
		assert.True(t, effects[job].After.Late, job)
		assert.Greater(t, a.After.Deadlines, a.Before.Deadlines, job)
	}
}

func TestAJobThatFitsNowhereAfterALossIsNoSaving(t *testing.T) {
	l := newLab("c").pool("n", "A100", 4).job("lost", limit(6*hour), running(hour, "n0", "n1"), within("one")).
		job("next", func(o *model.Observed) { o.After = []string{"lost"} })
	l.NodeSets["one"] = []string{"n0"}
	p := start(t, quickConfig(), InMemory, l)
	step(t, p, 0)
	a, effects := whatIf(t, p, Question{LoseNodes: []string{"n0"}})
	assert.Positive(t, a.CostChange)
	assert.Contains(t, effects["lost"].After.Reason, "it fits no node")
	assert.Greater(t, effects["next"].After.Cost, effects["next"].Before.Cost)
}

func TestAFollowerAnswersWhatIfWhileTheStoreIsDown(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	step(t, start(t, quickConfig(), path, full(2)), 0)
	follower, err := New(t.Context(), quickConfig(), path)
	require.NoError(t, err)
	require.NoError(t, follower.catchUp(t.Context()))
	require.NoError(t, follower.store.Close())
	_, effects := whatIf(t, follower, Question{LoseNodes: []string{"n0"}})
	assert.True(t, effects["on-n0"].Lost)
}

func TestAFollowerPromisesNoPauseThatWasRejected(t *testing.T) {
	s := crowded(t).beside(all(Advisor))
	require.NoError(t, s.p.Reject(t.Context(), s.awaitAdvice("pause").ID, "ada"))
	require.NoError(t, s.step())
	s.until(35 * minute)
	_, effects := whatIf(t, s.another(), Question{Submit: &NewJob{GPUs: 8, Limit: model.Duration(hour), Tags: map[string]string{"deadline": "2h"}}})
	assert.Zero(t, effects["long"].After.Pause)
}
