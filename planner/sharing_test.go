package planner

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner/internal/cycle"
)

func team(name string) trait        { return func(j *sim.Job) { j.Team = name } }
func atLeast(d time.Duration) trait { return func(j *sim.Job) { j.Checkpoint, j.MinRuntime = true, d } }

func evenShares(names ...string) (shares []model.Share) {
	for _, name := range names {
		shares = append(shares, model.Share{Name: name, Weight: 1})
	}
	return shares
}

// shared is a world of so many nodes, on which the teams a and b have even budgets.
func shared(t *testing.T, nodes int) *world {
	w := newWorld(t).site("home", "A100", nodes)
	w.config.Sharing.Budgets, w.config.Iterations = evenShares("a", "b"), 600
	return w
}

func (w *world) hoursOf(name string) (hours float64) {
	log := w.cluster.Log()
	for _, run := range log.Runs {
		if end := run.End; log.Jobs[run.Job].Team == name {
			if end.IsZero() {
				end = w.cluster.Now()
			}
			hours += float64(len(run.Nodes)*run.GPUsPerNode) * end.Sub(run.Start).Hours()
		}
	}
	return hours
}

func (w *world) firstPause(id string) time.Duration {
	if runs := w.runsOf(id); len(runs) > 0 && runs[0].Outcome == sim.Paused {
		return runs[0].Signalled().Sub(nine)
	}
	return year
}

func TestRunsOfWeeksTakeTurnsAfterTheirMinimumRuntime(t *testing.T) {
	w := shared(t, 1).submit("first", 0, 8, 21*day, team("a"), atLeast(6*hour)).submit("second", hour, 8, 21*day, team("b"), atLeast(30*hour))
	w.run(true, 3*day)
	assert.Equal(t, 6*hour, w.firstPause("first"))
	assert.Equal(t, 6*hour+5*minute, w.started("second"))
	assert.Less(t, w.firstPause("second"), 18*hour, "30 hours count as 8")
	assert.InEpsilon(t, w.hoursOf("a"), w.hoursOf("b"), 0.25)
	assert.Greater(t, w.hoursOf("a")+w.hoursOf("b"), 0.99*8*72)
	assert.Contains(t, fmt.Sprint(w.last.Warnings), "its min_runtime is cut to 8h")
}

func TestWorkBeyondTheBudgetRunsFreeAndIsPausedFirst(t *testing.T) {
	w := shared(t, 2).submit("guest", 0, 8, 9*day, team("stranger"), atLeast(8*hour)).submit("own", 0, 8, 9*day, team("a"), checkpoints).
		submit("owed", hour, 8, 9*day, team("b"), checkpoints)
	w.run(true, 2*hour)
	assert.Zero(t, w.started("guest"))
	assert.Equal(t, []string{"guest"}, w.did(model.ActionPause))
	assert.LessOrEqual(t, w.started("owed"), hour+10*minute)
	assert.InDelta(t, 8, w.last.Snapshot.Teams["stranger"].Free, 1)
	assert.Zero(t, w.last.Snapshot.Teams["stranger"].Charged)
}

func TestMarkingEverythingUrgentGainsNoHours(t *testing.T) {
	hours := func(traits ...trait) float64 {
		w := shared(t, 2)
		w.config.Sharing.Window = model.Duration(day)
		for i := range 40 {
			at := time.Duration(i) * 90 * minute
			w.submit(fmt.Sprint("a", i), at, 8, 5*hour, append(traits, team("a"), atLeast(hour))...).submit(fmt.Sprint("b", i), at, 8, 5*hour, team("b"), atLeast(hour))
		}
		return w.run(true, 60*hour).hoursOf("a")
	}
	assert.Less(t, hours(dueIn(6*hour), func(j *sim.Job) { j.Priority, j.Class = 9000, "training" }), hours()+8*5, "it may be ahead by less than one job")
}

func TestATeamFarOverItsShareStopsNoLargerJob(t *testing.T) {
	config := quickConfig()
	config.Sharing.Budgets = []model.Share{{Name: "greedy", Weight: 1}, {Name: "vision", Weight: 9}}
	l := newLab("main").pool("n", "A100", 47)
	l.job("large", running(10*hour, l.Queues["n"]...), limit(9*day), tags("checkpoint=USR1"))
	l.job("had", holding(4*day, model.Hold{Node: "n0", GPUs: 376}), func(o *model.Observed) { o.Account, o.Phase, o.Ended = "greedy", model.PhaseEnded, nine.Add(-day) })
	l.job("wants", gang(6), waited(3*day), priority(1e6), tags("deadline=2026-03-03T11:00Z"), func(o *model.Observed) { o.Account = "greedy" })
	p := start(t, config, InMemory, l)
	assert.Zero(t, step(t, p, 0).Plan.Entries()["large"].Pause)
	x, err := p.Why(t.Context(), "wants")
	require.NoError(t, err)
	assert.Contains(t, x.Share, "team greedy has been charged 27072 of its 6317 GPU-hours")
	assert.Contains(t, x.Share, "beyond the budget and cannot be paused")

	answer, err := p.WhatIf(t.Context(), Question{Submit: &NewJob{Account: "greedy", GPUs: 48, Limit: model.Duration(hour), Tags: map[string]string{"deadline": "2h"}}})
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(answer.Warnings), "beyond the budget and cannot be paused")
	assert.Zero(t, answer.Submitted.Start)
}

// hero has 16 nodes full of long jobs, each protected for four hours, and more of them always waiting.
func hero(t *testing.T, runs time.Duration) *world {
	w := shared(t, 16).submit("hero", hour, 64, runs, team("b"), atLeast(8*hour))
	for i := range 16 {
		// Some end early, and leave booked nodes idle.
		w.submit(fmt.Sprint("long", i), 0, 8, max(2*hour, time.Duration(i%4/3)*9*day), team("a"), atLeast(4*hour), asksFor(9*day))
		w.submit(fmt.Sprint("next", i), minute, 8, 9*day, team("a"), atLeast(4*hour)).submit(fmt.Sprint("free", i), minute, 8, 9*day, team("c"), checkpoints)
	}
	return w
}

func TestALargeGangStartsWhenItWasBookedAndItsNodesAreFilledUntilThen(t *testing.T) {
	booked := hero(t, 3*day).run(true, 90*minute).last
	start := booked.Snapshot.Jobs[cycle.JobIndex(booked.Snapshot, "hero")].Booked.Start
	assert.Equal(t, nine.Add(4*hour+5*minute), start)

	w := hero(t, 3*day).run(true, 5*hour)
	assert.LessOrEqual(t, w.started("hero"), start.Sub(nine), "it is longer than the horizon, and does not slide")
	assert.Greater(t, w.hoursOf("a")+w.hoursOf("b")+w.hoursOf("c"), 0.98*128*5)
	for i := range 16 {
		assert.GreaterOrEqual(t, min(w.firstPause(fmt.Sprint("long", i)), w.firstPause(fmt.Sprint("next", i))), 4*hour)
	}
}

func TestTheGangOfAnUnderservedTeamNeedNotStarveToBeBooked(t *testing.T) {
	bookedAfter := func(had int) *model.Booking {
		config := quickConfig()
		config.Sharing.Budgets = evenShares("vision", "b")
		l := newLab("main").pool("n", "A100", 16)
		for _, node := range l.Queues["n"] {
			l.job("on-"+node, running(hour, node), limit(day), tags("checkpoint=USR1"))
		}
		ours := func(o *model.Observed) { o.Account = "b" }
		ended := func(o *model.Observed) { o.Phase, o.Ended = model.PhaseEnded, nine.Add(-day) }
		l.job("had", holding(4*day, model.Hold{Node: "n0", GPUs: had}), ours, ended).job("spent", holding(4*day, model.Hold{Node: "n1", GPUs: 150}), ended)
		l.job("gang", gang(2), limit(8*hour), ours)
		s := step(t, start(t, config, InMemory, l), 0).Snapshot
		job := s.Jobs[cycle.JobIndex(s, "gang")]
		require.Equal(t, model.Charged, job.Charge)
		return job.Booked
	}
	booked := bookedAfter(8)
	require.NotNil(t, booked)
	assert.Equal(t, nine.Add(5*minute), booked.Start)
	assert.True(t, booked.Early)
	assert.Nil(t, bookedAfter(144), "it has had 96% of its budget")
}

func TestAnEarlyBookingGivesWayToADeadlineUntilAJobIsSignalledForIt(t *testing.T) {
	stands := func(signalled bool) bool {
		config := quickConfig()
		config.Sharing.Budgets = evenShares("vision", "b")
		l := newLab("main").pool("n", "A100", 16)
		for _, node := range l.Queues["n"] {
			l.job("on-"+node, running(hour, node), limit(day), tags("checkpoint=USR1"), func(o *model.Observed) { o.Account = "guest" })
		}
		p := start(t, config, InMemory, l.job("gang", gang(2), limit(8*hour)))
		s := step(t, p, 0).Snapshot
		booked := s.Jobs[cycle.JobIndex(s, "gang")].Booked
		require.NotNil(t, booked)
		for i := range l.Jobs {
			if o := &l.Jobs[i]; signalled && o.Holds != nil && slices.Contains(booked.Nodes, o.Holds[0].Node) {
				p.tracker.Pauses().Add(o.ID, nine.Add(29*minute), "gang")
			}
		}
		l.job("urgent", limit(hour), tags("deadline=2026-03-03T11:00Z"), func(o *model.Observed) { o.Account = "b" })
		s = step(t, p, 30*minute).Snapshot
		return s.Jobs[cycle.JobIndex(s, "gang")].Booked != nil
	}
	assert.True(t, stands(true))
	assert.False(t, stands(false))
}

// Single nodes come free one by one, and the other team has jobs for each.
func TestTheGangOfAnUnderservedTeamCollectsItsNodes(t *testing.T) {
	w := shared(t, 16).submit("gang", hour, 24, 6*hour, team("b"), checkpoints)
	for i := range 48 {
		w.submit(fmt.Sprint("a", i), 0, 8, 2*hour+time.Duration(i)*20*minute, team("a"), atLeast(8*hour))
	}
	w.run(true, 4*hour)
	require.NotEmpty(t, w.runsOf("gang"))
	assert.Less(t, w.started("gang"), 3*hour, "its patience is six hours")
	assert.Empty(t, w.did(model.ActionPause))
}

func TestAGangIsBookedPastTheHorizonWithoutBudgets(t *testing.T) {
	w := newWorld(t).site("home", "A100", 2).submit("holder", 0, 8, 30*hour).submit("gang", minute, 16, hour).
		submit("short", hour, 8, 20*hour).submit("long", hour, 8, 40*hour, func(j *sim.Job) { j.Priority = 9000 })
	w.config.Sharing.BookGangs, w.config.Iterations = new(true), 300
	w.run(true, 31*hour)
	assert.Equal(t, 30*hour, w.started("gang"))
	assert.Less(t, w.started("short"), 2*hour)
}

func TestADrainedNodeEmptiesAsItsJobsReachTheirMinimumRuntime(t *testing.T) {
	w := newWorld(t).site("home", "A100", 2).submit("early", 0, 2, day, atLeast(hour)).submit("late", 0, 2, day, atLeast(3*hour)).submit("untagged", 0, 2, day)
	w.config.Iterations = 300
	w.edit = func(s *model.State, _ *model.Observed) {
		s.Blocks = []model.Block{{Nodes: []string{"home0"}, Reason: "draining", Drain: true}}
	}
	w.run(true, 3*hour+minute)
	assert.Equal(t, []string{"home0"}, w.runsOf("late")[0].Nodes)
	assert.Equal(t, hour, w.firstPause("early"))
	assert.Equal(t, 3*hour, w.runsOf("late")[0].Signalled().Sub(nine))
	assert.NotContains(t, w.did(model.ActionPause), "untagged")
}

func TestShortJobsFillTheTimeBeforeMaintenance(t *testing.T) {
	l := newLab("main").pool("n", "A100", 1).job("long", running(hour, "n0"), limit(day), tags("checkpoint=USR1,min_runtime=4h")).job("short", limit(hour))
	l.Blocks = []model.Block{{Nodes: []string{"n0"}, From: nine.Add(4*hour + 10*minute), Until: nine.Add(3 * day), Kills: true}}
	config := quickConfig()
	config.Iterations = 3000
	plan := step(t, start(t, config, InMemory, l), 0).Plan.Entries()
	assert.Equal(t, nine.Add(3*hour+35*minute), plan["long"].Pause)

	l.Jobs = l.Jobs[1:]
	assert.Equal(t, nine, step(t, start(t, config, InMemory, l), 0).Plan.Entries()["short"].Start)
}

func TestSmallJobsAreMovedOnlyWhereTheNodeIsWorthMore(t *testing.T) {
	scattered := func(runs time.Duration, traits ...trait) *world {
		w := newWorld(t).site("home", "A100", 2).submit("stays", 0, 6, 3*day).submit("ends", 0, 2, 10*minute).submit("lone", minute, 2, runs, traits...)
		w.config.Sharing.Pack, w.config.Iterations = new(true), 300
		return w.run(true, 2*hour)
	}
	w := scattered(2*day, checkpoints)
	require.Len(t, w.runsOf("lone"), 2)
	assert.Equal(t, w.runsOf("stays")[0].Nodes, w.runsOf("lone")[1].Nodes)
	assert.Equal(t, w.runsOf("lone")[0].End, w.runsOf("lone")[1].Start)
	assert.Empty(t, scattered(90*minute, checkpoints).did(model.ActionPause))
	assert.Empty(t, scattered(2*day).did(model.ActionPause), "it did not opt in")
	assert.Empty(t, scattered(2*day, atLeast(3*hour)).did(model.ActionPause))
}

func TestShortJobsFindHeadroomOnceThereIsAHistoryOfThem(t *testing.T) {
	busy := func() *world {
		w := shared(t, 4)
		w.config.Sharing.HeadroomShare = 0.25
		for i := range 8 {
			w.submit(fmt.Sprint("long", i), hour, 8, 9*day, team("a"), checkpoints)
		}
		for i := range 24 {
			w.submit(fmt.Sprint("debug", i), time.Duration(i)*10*minute+7*time.Second, 2, 8*minute, team("b"), asksFor(15*minute))
		}
		return w
	}
	w := busy().run(true, 4*hour)
	for i := range 24 {
		assert.LessOrEqual(t, w.started(fmt.Sprint("debug", i)), time.Duration(i)*10*minute+37*time.Second)
	}
	assert.Empty(t, w.did(model.ActionPause))
	assert.Empty(t, busy().submit("whole", 2*hour, 32, hour, team("b")).run(true, 2*hour+time.Minute).last.Snapshot.Headroom, "a job needs every node")
}

func TestUndoTakesBackTheHeadroom(t *testing.T) {
	w := shared(t, 4).submit("debug", 0, 4, 15*minute, team("a")).submit("later", day, 8, hour, team("a"))
	w.config.Sharing.HeadroomShare = 0.25
	s := w.beside(nil).until(31 * minute)
	kept := func() *model.Reservation {
		state, err := s.cluster.Read(t.Context(), time.Time{})
		require.NoError(t, err)
		return state.Headroom
	}
	require.NotNil(t, kept())
	assert.True(t, s.until(2*hour).now.Add(15*minute).Before(kept().From))
	_, err := s.p.Undo(t.Context(), "ada", s.now)
	require.NoError(t, err)
	assert.Nil(t, kept())
}

func TestTheTeamsUseOutlivesARestart(t *testing.T) {
	config, store := quickConfig(), filepath.Join(t.TempDir(), "store.db")
	config.Sharing.FromCluster = true
	l := newLab("main").pool("n", "A100", 2).job("half", holding(10*hour, model.Hold{Node: "n0", GPUs: 4}), limit(day)).job("waits", gang(2), waited(2*hour))
	l.Jobs[1].Account, l.Shares = "speech", append(evenShares("lab"), model.Share{Name: "vision", Parent: "lab", Weight: 1}, model.Share{Name: "speech", Parent: "lab", Weight: 1})
	_, err := start(t, config, store, l).Teams(t.Context())
	require.ErrorIs(t, err, ErrNoCycle)
	step(t, start(t, config, store, l), 0)
	step(t, start(t, config, store, l), hour)

	shares, err := start(t, config, store).Teams(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []TeamShare{
		{Name: "lab", Share: 1, Budget: 2688, Delivered: 44, Charged: 44, Demand: 60, Owed: 38, RunningGPUs: 4, WaitingGPUs: 16},
		{Name: "vision", Parent: "lab", Share: 0.5, Budget: 1344, Delivered: 44, Charged: 44, Demand: 44, Owed: 22, RunningGPUs: 4},
		{Name: "speech", Parent: "lab", Share: 0.5, Budget: 1344, Demand: 16, Owed: 16, WaitingGPUs: 16},
	}, shares.Teams)
	assert.Equal(t, [3]float64{22.0 / 38, 0.25, 0.25}, [3]float64{shares.OwedDelivered, shares.Occupancy, shares.Fragmentation})
}

func TestFaultyBudgetsAreRefused(t *testing.T) {
	for fault, change := range map[string]func(*Sharing){
		`sharing.budgets: team "a" lies under "x"`:   func(s *Sharing) { s.Budgets = []model.Share{{Name: "a", Parent: "x", Weight: 1}} },
		`sharing.budgets gives team "a" no weight`:   func(s *Sharing) { s.Budgets = []model.Share{{Name: "a"}} },
		"sharing.from_cluster is set, and so is bud": func(s *Sharing) { s.Budgets, s.FromCluster = evenShares("a"), true },
		"sharing.carry_over is -1":                   func(s *Sharing) { s.CarryOver = -1 },
		"sharing.window is 0s":                       func(s *Sharing) { s.Window = 0 },
	} {
		config := DefaultConfig()
		change(&config.Sharing)
		require.ErrorContains(t, config.Validate(), fault)
	}
}

func TestNoJobIsPausedThatItsSchedulerWouldThenCancel(t *testing.T) {
	due := func(in time.Duration) option { return func(o *model.Observed) { o.Deadline = nine.Add(in) } }
	l := newLab("main").pool("n", "A100", 3)
	for i, in := range []time.Duration{5 * day, 6 * day, 23 * hour} {
		l.job(fmt.Sprint(i), running(2*hour, fmt.Sprint("n", i)), limit(day), tags("checkpoint=USR1"), due(in))
	}
	config := DefaultConfig()
	s := snapshotOf(t, config, l)
	assert.Zero(t, s.job("1").ProtectedUntil())
	assert.Equal(t, nine.Add(year), s.job("2").ProtectedUntil(), "another run's limit would not fit")

	config.Sharing.Budgets = evenShares("vision", "b", "c")
	assert.Equal(t, nine.Add(year), snapshotOf(t, config, l).job("1").ProtectedUntil(), "its deadline is not planned for")
}

func TestWhatCannotStartKeepsNoBudgetAndNoPoolFromOthers(t *testing.T) {
	config := DefaultConfig()
	config.Sharing.Budgets = []model.Share{{Name: "vision", Weight: 1}, {Name: "b", Weight: 9}}
	stranger := func(o *model.Observed) { o.Account = "stranger" }
	l := newLab("main").pool("busy", "H100", 4).pool("idle", "A100", 1).job("stuck", in("busy"), gang(4), limit(7*day), waited(2*day)).
		job("behind", in("idle"), func(o *model.Observed) { o.GPUs, o.GPUsPerNode = 1, 1 }).job("welcome", in("idle"), stranger).job("squatter", in("busy"), stranger)
	for i := range 9 {
		l.job(fmt.Sprint(i), in("busy"), tags("checkpoint=USR1"), stranger)
	}
	l.Blocks = []model.Block{{Nodes: []string{"busy0"}}}
	s := snapshotOf(t, config, l)
	assert.Equal(t, model.Charged, s.job("behind").Charge)
	assert.Zero(t, s.job("welcome").NotBefore)
	assert.Equal(t, nine.Add(day), s.job("squatter").NotBefore)
}

func TestBudgetsStandWhileAClusterCannotBeRead(t *testing.T) {
	config := quickConfig()
	config.Sharing.FromCluster = true
	one, other := newLab("one").pool("n", "A100", 1), newLab("other").pool("n", "A100", 3)
	one.Shares, other.Shares = evenShares("a"), evenShares("b")
	p := start(t, config, InMemory, one, other)
	before := step(t, p, 0).Snapshot.Teams
	assert.Equal(t, 24.0*168, before["b"].Budget)
	other.err = assert.AnError
	assert.Equal(t, before, step(t, p, hour).Snapshot.Teams)
}

func TestHoursAreChargedOnceAccountingIsBack(t *testing.T) {
	l := newLab("main").pool("n", "A100", 1).job("brief", running(0, "n0"))
	brief := l.Jobs[0]
	brief.Phase, brief.Started, brief.Ended = model.PhaseEnded, nine.Add(10*minute), nine.Add(40*minute)
	l.Jobs = nil
	p := start(t, quickConfig(), InMemory, l)
	step(t, p, 0)
	l.Unaccounted = true
	step(t, p, hour)
	l.Unaccounted, l.Jobs = false, []model.Observed{brief}
	step(t, p, 2*hour)

	assert.False(t, l.since[2].After(nine))
	shares, err := p.Teams(t.Context())
	require.NoError(t, err)
	require.Len(t, shares.Teams, 1)
	assert.InDelta(t, 4, shares.Teams[0].Delivered, 1e-9)
}
