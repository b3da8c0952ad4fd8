//go:build e2e

package test_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/test/slurmlab"
)

// quickConf has Slurm schedule every second, so that a test need not wait for it.
const quickConf = "SchedulerParameters=bf_interval=1,sched_interval=1,batch_sched_delay=0,bf_continue,bf_window=2880"

var h100 = []string{"r1n1", "r1n2", "r1n3", "r1n4"}

type setUp func(*testing.T, ...order) *stage

func TestTheSimulatorAndSlurmObeyTheSameLevers(t *testing.T) {
	t.Run("simulated", func(t *testing.T) { contract(t, simulated) })
	slurmlab.EachVersion(t, slurmlab.Options{Conf: quickConf}, func(t *testing.T, lab *slurmlab.Lab) { contract(t, onLab(lab)) })
}

func contract(t *testing.T, stage setUp) {
	t.Run("a boost reorders the queue", func(t *testing.T) { aBoostReorders(t, stage) })
	t.Run("a start time holds a job back", func(t *testing.T) { aStartTimeHolds(t, stage) })
	t.Run("a reservation fences by limit", func(t *testing.T) { aReservationFences(t, stage) })
	t.Run("a reservation runs out and harms nobody", func(t *testing.T) { aReservationRunsOut(t, stage) })
	t.Run("a placement picks the pool", func(t *testing.T) { aPlacementPicks(t, stage) })
	t.Run("a paused job resumes", func(t *testing.T) { aPausedJobResumes(t, stage) })
	t.Run("every lever is undone", func(t *testing.T) { everyLeverIsUndone(t, stage) })
}

// all takes every node of a type.
func all(name, gpuType string, limit time.Duration, seconds int) order {
	return order{name: name, gpuType: gpuType, nodes: 4, limit: limit, seconds: seconds}
}

func aBoostReorders(t *testing.T, stage setUp) {
	// The first has one node, so that all room comes free at once. Kueue sets aside for a second a job that finds only part of it.
	first := order{name: "first", gpuType: "h100", nodes: 1, limit: time.Hour, seconds: 30}
	s := stage(t, first, all("a", "h100", time.Hour, 600), all("b", "h100", time.Hour, 600))
	s.await("first", running)
	before := s.job(s.id["b"])
	s.do(s.id["b"], boost(500))
	after := s.job(s.id["b"])
	assert.Equal(t, model.Steering{Boost: 500}, after.Steering)
	assert.InDelta(t, before.Priority, after.Priority, 1)
	s.end("first")
	s.await("b", running)
	assert.Equal(t, model.PhaseWaiting, s.job(s.id["a"]).Phase)

	assert.Len(t, s.do(s.id["b"], undo(model.ActionPriority)), 1)
	assert.Zero(t, s.job(s.id["b"]).Steering)
}

func aStartTimeHolds(t *testing.T, stage setUp) {
	s := stage(t, all("first", "h100", time.Hour, 2), all("a", "h100", time.Hour, 600))
	s.await("first", running)
	at := s.now().Add(8 * time.Second)
	held := s.do(s.id["a"], startAt(at))
	s.end("first")
	job := s.await("a", running)
	assert.False(t, job.Started.Before(at), "it started at %s", job.Started)
	assert.Zero(t, job.Steering)
	s.refuses(s.id["a"], startAt(at.Add(time.Hour)), "no longer waits")
	s.revert(held)
}

func aReservationFences(t *testing.T, stage setUp) {
	s := stage(t, all("first", "h100", time.Hour, 20), all("long", "h100", 10*time.Hour, 600),
		all("short", "h100", 5*time.Minute, 20), all("gang", "h100", 10*time.Hour, 600))
	s.await("first", running)
	at := s.now().Add(30 * time.Minute)
	s.do(s.id["gang"], reserve(at, h100...))
	s.do(s.id["gang"], startAt(at))
	gang := s.job(s.id["gang"])
	assert.Equal(t, model.Steering{StartTime: at, Reservation: &model.Reservation{Nodes: h100, From: at, Until: at.Add(15 * time.Minute)}}, gang.Steering)
	assert.Empty(t, gang.LeftAlone)
	assert.Zero(t, gang.NotBefore)
	assert.Empty(t, s.state().Blocks)
	s.refuses(s.id["long"], reserve(at.Add(time.Minute), h100...), "is then reserved")
	assert.True(t, running(s.job(s.id["first"])), "a reservation evicts nobody")

	s.end("first")
	s.await("short", running)
	s.do(s.id["gang"], undo(model.ActionStartTime))
	s.end("short")
	assert.True(t, s.await("gang", running).Started.Before(at), "its own job may start early")
	s.do(s.id["gang"], undo(model.ActionReservation))
	gang = s.job(s.id["gang"])
	assert.True(t, running(gang))
	assert.Zero(t, gang.Steering)
	assert.Equal(t, model.PhaseWaiting, s.job(s.id["long"]).Phase)
}

func aReservationRunsOut(t *testing.T, stage setUp) {
	s := stage(t, all("first", "h100", time.Hour, 60), all("a", "h100", time.Hour, 600))
	s.await("first", running)
	window := reserve(s.now(), h100...)
	window.Expires = window.At.Add(6 * time.Second)
	changes := s.do(s.id["a"], window)
	job := s.await("a", func(o model.Observed) bool { return o.Steering.Reservation == nil })
	assert.Empty(t, job.LeftAlone)
	assert.Empty(t, job.Overridden)
	for _, c := range changes {
		require.ErrorIs(t, s.levers.Apply(t.Context(), swapped(c)), model.ErrGone)
	}
	s.end("first")
	s.await("a", running)
}

func aPlacementPicks(t *testing.T, stage setUp) {
	s := stage(t, all("fast", "h100", time.Hour, 20), all("slow", "a100", time.Hour, 60), all("any", "", time.Hour, 600), all("witness", "h100", time.Hour, 600))
	s.await("fast", running)
	s.await("slow", running)
	s.refuses(s.id["witness"], place("8xa100"), "does not fit")
	s.refuses(s.id["any"], place(), "needs a pool")
	before := s.job(s.id["any"])
	placed := s.do(s.id["any"], place("8xa100"))
	after := s.job(s.id["any"])
	assert.Equal(t, []string{"8xa100"}, after.Steering.Pools)
	assert.Equal(t, before.NodeSet, after.NodeSet)
	s.end("fast")
	s.await("witness", running)
	s.end("slow")
	assert.Equal(t, "r2n1", s.await("any", running).Holds[0].Node)

	assert.Empty(t, s.do(s.id["any"], undo(model.ActionPlacement)), "it is restored only once it waits again")
	require.ErrorContains(t, s.levers.Apply(t.Context(), swapped(placed[0])), "no longer waits")
	assert.Equal(t, []string{"8xa100"}, s.job(s.id["any"]).Steering.Pools)
}

func aPausedJobResumes(t *testing.T, stage setUp) {
	s := stage(t, order{name: "saves", nodes: 1, limit: time.Hour, seconds: 600, checkpoints: true}, order{name: "plain", nodes: 1, limit: time.Hour, seconds: 600})
	first := s.await("saves", running)
	s.await("plain", running)
	s.refuses(s.id["plain"], pause, "a signal would kill it")
	s.do(s.id["saves"], boost(7))
	signal := s.do(s.id["saves"], pause)
	require.Len(t, signal, 1)
	assert.True(t, signal[0].Once)
	job := s.await("saves", func(o model.Observed) bool { return o.Phase == model.PhaseWaiting })
	assert.Equal(t, first.ID, job.ID)
	assert.Equal(t, model.Steering{Boost: 7}, job.Steering)
	assert.True(t, job.NotBefore.After(s.now().Add(time.Minute)), "it must wait after a requeue")

	asked := s.now()
	s.do(s.id["saves"], startAt(asked))
	job = s.await("saves", running)
	assert.WithinDuration(t, asked, job.Started, time.Minute)
	assert.Equal(t, 1, job.Restarts)
	require.ErrorIs(t, s.levers.Apply(t.Context(), signal[0]), model.ErrChanged, "a stale pause stops no later run")
}

func everyLeverIsUndone(t *testing.T, stage setUp) {
	s := stage(t, all("fast", "h100", time.Hour, 600), all("slow", "a100", time.Hour, 600), all("any", "", time.Hour, 600))
	s.await("fast", running)
	s.await("slow", running)
	id, at := s.id["any"], s.now().Add(20*time.Minute)
	var made []model.Change
	for _, pair := range [][2]model.Action{
		{boost(500), boost(900)},
		{place("8xa100"), place("8xh100")},
		{reserve(at, h100...), reserve(at.Add(time.Minute), h100...)},
		{startAt(at), startAt(at.Add(time.Minute))},
	} {
		changes := s.do(id, pair[0])
		require.NotEmpty(t, changes)
		assert.NotEmpty(t, s.levers.Command(changes[0]))
		assert.Empty(t, s.do(id, pair[0]), "it is already so")
		s.do(id, pair[1])
		require.ErrorIs(t, s.levers.Apply(t.Context(), changes[0]), model.ErrChanged)
		s.do(id, undo(pair[0].Kind))
		assert.Empty(t, s.do(id, undo(pair[0].Kind)))
		made = append(append(made, s.do(id, pair[0])...), s.do(id, pair[1])...)
	}
	s.revert(made)
	assert.Zero(t, s.job(id).Steering)
	assert.Empty(t, s.inForce)

	earlier := s.on(id, boost(1))
	earlier.Job.Submitted = earlier.Job.Submitted.Add(-time.Hour)
	_, err := s.levers.Prepare(t.Context(), earlier)
	require.ErrorIs(t, err, model.ErrGone, "an earlier job had that id")
}
