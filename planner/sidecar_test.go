package planner

import (
	"context"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// sidecar is a planner beside a world, which a test can stop, crash and start again. It is the
// cluster's reader, writer and guard, and fails the test on a write that no switch covers.
type sidecar struct {
	*world
	p     *Planner
	store string
	modes map[model.ActionKind]Mode
	now   time.Time

	applied, recalled, armed []model.Change
	switchAt                 time.Time
	calls                    int
	// around stands between the planner and each write.
	around func(c model.Change, apply func() error) error
	// errRead and errArm make those calls fail.
	errRead, errArm error
}

func all(mode Mode, except ...model.ActionKind) map[model.ActionKind]Mode {
	modes := map[model.ActionKind]Mode{}
	for _, kind := range Kinds() {
		if !slices.Contains(except, kind) {
			modes[kind] = mode
		}
	}
	return modes
}

func (w *world) beside(modes map[model.ActionKind]Mode) *sidecar {
	var err error
	w.cluster, err = sim.New(w.scenario, sim.Options{})
	require.NoError(w.t, err)
	w.Writer, w.config.Iterations = sim.NewWriter(w.cluster), 300
	s := &sidecar{world: w, store: filepath.Join(w.t.TempDir(), "store.db"), modes: modes, now: nine}
	s.p = s.another()
	return s
}

// another opens the same store, as a second process would.
func (s *sidecar) another() *Planner {
	p, err := New(s.t.Context(), s.config, s.store, Cluster{Name: sim.Name, Reader: s, Writer: s, Guard: s, Modes: s.modes})
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, p.Close()) })
	return p
}

func (s *sidecar) Read(ctx context.Context, since time.Time) (model.State, error) {
	if s.errRead != nil {
		return model.State{}, s.errRead
	}
	return s.world.Read(ctx, since)
}

func (s *sidecar) Prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	s.calls++
	return s.Writer.Prepare(ctx, a)
}

func (s *sidecar) Apply(ctx context.Context, c model.Change) error {
	s.calls++
	if !c.Once && c.New != "" {
		assert.True(s.t, slices.ContainsFunc(s.armed, func(a model.Change) bool { return a.Object == c.Object && a.New == c.New }), "no switch covers %v", c)
	}
	apply := func() error {
		s.applied = append(s.applied, c)
		if model.ActionKind(c.Field) == s.drop {
			return nil
		}
		return s.Writer.Apply(ctx, c)
	}
	if s.around != nil {
		return s.around(c, apply)
	}
	return apply()
}

func (s *sidecar) Recall(inForce []model.Change) { s.recalled = inForce }

func (s *sidecar) Arm(_ context.Context, inForce []model.Change, at time.Time) error {
	if s.calls++; s.errArm == nil {
		s.armed, s.switchAt = slices.Concat(inForce, s.recalled), at
	}
	return s.errArm
}

// step lets the cluster catch up, and steps without moving the clock.
func (s *sidecar) step() error {
	s.cluster.Advance(s.now)
	_, err := s.p.Step(s.t.Context(), s.now)
	return err
}

// until steps each minute up to so long after nine.
func (s *sidecar) until(d time.Duration) *sidecar {
	for require.NoError(s.t, s.step()); s.now.Before(nine.Add(d)); require.NoError(s.t, s.step()) {
		s.now = s.now.Add(minute)
	}
	return s
}

// wrote returns the jobs on which a lever was set.
func (s *sidecar) wrote(kind model.ActionKind) (jobs []string) {
	for _, c := range s.applied {
		if c.Field == string(kind) && c.New != "" {
			jobs = append(jobs, c.Object)
		}
	}
	return jobs
}

func (s *sidecar) steering(id string) model.Steering {
	state, err := s.cluster.Read(s.t.Context(), time.Time{})
	require.NoError(s.t, err)
	return state.Jobs[slices.IndexFunc(state.Jobs, func(o model.Observed) bool { return o.ID.ID == id })].Steering
}

func (s *sidecar) journal(keep func(Write) bool) []Write {
	writes, err := s.p.Journal(s.t.Context(), Page{Limit: 10_000})
	require.NoError(s.t, err)
	return slices.DeleteFunc(writes, func(w Write) bool { return !keep(w) })
}

func outcome(o WriteOutcome) func(Write) bool { return func(w Write) bool { return w.Outcome == o } }

// crowded has an urgent job that can meet its deadline, at 90 minutes, only if the long one is paused.
func crowded(t *testing.T) *world {
	return newWorld(t).site("home", "A100", 1).submit("long", 0, 8, 20*hour, checkpoints).
		submit("rival", minute, 8, 20*hour).submit("urgent", 10*minute, 8, 30*minute, dueIn(80*minute))
}

func (s *sidecar) savedTheDeadline() {
	s.t.Helper()
	assert.LessOrEqual(s.t, s.ended("urgent"), 90*minute)
	assert.Equal(s.t, []string{"long"}, s.wrote(model.ActionPause))
	assert.Len(s.t, s.runsOf("long"), 2, "the paused job gets its nodes back")
	assert.Empty(s.t, s.runsOf("rival"))
}

// gangAhead has a gang that is booked, and held, for two hours after nine.
func gangAhead(t *testing.T) *world {
	return newWorld(t).shortSighted().site("home", "A100", 2).submit("holder", 0, 16, 2*hour).submit("gang", minute, 16, 6*hour)
}
