package planner

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/solver"
)

// cutOff ends the first write of a kind with a panic, and returns it.
func (s *sidecar) cutOff(kind model.ActionKind, made bool) (cut model.Change) {
	s.around = func(c model.Change, apply func() error) error {
		if c.Field != string(kind) {
			return apply()
		}
		if s.around, cut = nil, c; made {
			require.NoError(s.t, apply())
		}
		panic("cut off")
	}
	for s.step() == nil {
		s.now = s.now.Add(minute)
		require.Less(s.t, s.now.Sub(nine), hour, "it was never cut off")
	}
	s.now = s.now.Add(minute)
	return cut
}

func TestAPanicInAWriteIsReconciledWithoutARestart(t *testing.T) {
	s := gangAhead(t).beside(nil)
	s.cutOff(model.ActionReservation, true)
	assert.Empty(t, s.until(20*minute).journal(outcome(WritePending)))
	assert.Len(t, s.recalled, 2)
}

func TestAWriteThatLandsAfterItsReconcilingIsTakenBack(t *testing.T) {
	s := gangAhead(t).beside(nil)
	late := s.cutOff(model.ActionStartTime, false)
	s.modes = all(Autonomous, model.ActionStartTime)
	for range 2 { // It is still watched for after another restart.
		s.p = s.another()
		require.Len(t, s.until(s.now.Sub(nine)+minute).journal(outcome(WriteSkipped)), 1)
	}
	require.NoError(t, s.Writer.Apply(t.Context(), late))

	assert.Zero(t, s.until(s.now.Sub(nine)+minute).steering("gang").StartTime)
	assert.Len(t, s.journal(func(w Write) bool { return w.Change == late && w.Outcome == WriteDone }), 1)
}

func TestAShutdownInASolveLeavesAnApprovalToTheNextStart(t *testing.T) {
	s := gangAhead(t).beside(all(Advisor)).until(10 * minute)
	open, err := s.p.OpenAdvice(t.Context())
	require.NoError(t, err)
	require.NoError(t, s.p.Approve(t.Context(), open[0].ID, "ada"))
	ctx, stop := context.WithCancel(t.Context())
	s.p.solve = func(_ context.Context, snapshot model.Snapshot, o solver.Options) (model.Plan, error) {
		defer stop()
		return solver.Solve(t.Context(), snapshot, o)
	}
	_, err = s.p.Step(ctx, s.now)
	require.ErrorIs(t, err, context.Canceled)

	s.p = s.another()
	assert.NotNil(t, s.until(11*minute).steering("gang").Reservation)
}

func TestTicksGoOnAfterTheClockIsSetBack(t *testing.T) {
	s := gangAhead(t).beside(nil).until(25 * minute)
	next, err := s.p.Step(t.Context(), nine.Add(5*minute))
	require.NoError(t, err)
	assert.Equal(t, nine.Add(6*minute), next)
}

// onAFakeClock first stores a cycle in each kind of store. The compressors are shared by all tests, and
// would otherwise belong to the fake clock's goroutines.
func onAFakeClock(t *testing.T, test func(*testing.T)) {
	for _, store := range []string{InMemory, t.TempDir() + "/store.db"} {
		step(t, start(t, quickConfig(), store, newLab("main").pool("p", "A100", 1)), 0)
	}
	synctest.Test(t, test)
}

// hanging is a cluster that answers nothing while it hangs.
type hanging struct {
	*lab
	hangs atomic.Bool
	reads atomic.Int32
}

func (h *hanging) Read(ctx context.Context, _ time.Time) (model.State, error) {
	if h.reads.Add(1); !h.hangs.Load() {
		return h.State, nil
	}
	<-ctx.Done()
	return model.State{}, ctx.Err()
}

func TestAClusterThatHangsHoldsUpOnlyOneStep(t *testing.T) {
	onAFakeClock(t, func(t *testing.T) {
		s, other := gangAhead(t).beside(nil), &hanging{lab: newLab("far").pool("p", "A100", 1)}
		p, err := New(t.Context(), s.config, InMemory, Cluster{Name: sim.Name, Reader: s, Writer: s.Writer}, Cluster{Name: "far", Reader: other})
		require.NoError(t, err)
		defer p.Close()
		s.p = p
		took := func() time.Duration {
			began := time.Now()
			require.NoError(t, s.step())
			s.now = s.now.Add(minute)
			return time.Since(began)
		}
		took()
		other.hangs.Store(true)
		assert.Equal(t, time.Duration(s.config.ReadTimeout), took())
		for range 10 {
			assert.LessOrEqual(t, took(), adapter.HungAfter)
		}
		assert.EqualValues(t, 3, other.reads.Load(), "reads do not pile up")
		assert.NotNil(t, s.steering("gang").Reservation)

		other.hangs.Store(false)
		time.Sleep(time.Duration(s.config.ReadTimeout))
		took()
		newest, err := p.Standing(t.Context())
		require.NoError(t, err)
		assert.Len(t, newest.States, 2)
	})
}

// mute is a writer whose cluster has stopped answering since it was read.
type mute struct {
	Writer
	calls int
}

func (m *mute) Prepare(context.Context, model.Action) ([]model.Change, error) {
	m.calls++
	time.Sleep(2 * minute)
	return nil, errors.New("no answer")
}

func TestAClusterThatFallsSilentIsAskedNoMoreInThatStep(t *testing.T) {
	onAFakeClock(t, func(t *testing.T) {
		s := twoGangs(t).beside(nil)
		writer := &mute{Writer: s}
		s.p.clusters[0].Writer = writer
		for writer.calls == 0 {
			s.until(s.now.Sub(nine)).now = s.now.Add(minute)
		}
		assert.Equal(t, 1, writer.calls)
		assert.Len(t, s.journal(func(w Write) bool { return strings.Contains(w.Detail, "no answer") }), 1)
	})
}

// twoGangs calls for several writes in one step.
func twoGangs(t *testing.T) *world {
	atSide := func(j *sim.Job) { j.Site = "side" }
	return gangAhead(t).site("side", "A100", 2).submit("holder2", 0, 16, 2*hour, atSide).submit("gang2", minute, 16, 6*hour, atSide)
}

func TestAFirstCycleThatFailsIsTriedAgainSoon(t *testing.T) {
	s := gangAhead(t).beside(nil)
	s.errRead = assert.AnError
	for _, wait := range []time.Duration{minute, 2 * minute, 4 * minute} {
		require.Error(t, s.step())
		require.Equal(t, s.now.Add(wait), s.p.NextCycle())
		s.now = s.now.Add(wait)
	}
	s.errRead = nil
	assert.NotEmpty(t, s.until(10*minute).wrote(model.ActionReservation))
}

func TestUndoNamesAWriteThatMayStillLand(t *testing.T) {
	s := gangAhead(t).beside(nil)
	late := s.cutOff(model.ActionStartTime, false)
	undone, err := s.another().Undo(t.Context(), "ada", s.now)
	require.NoError(t, err)
	assert.Contains(t, undone[len(undone)-1].Stays, "may still land")

	require.NoError(t, s.Writer.Apply(t.Context(), late))
	_, err = s.another().Undo(t.Context(), "ada", s.now)
	require.NoError(t, err)
	assert.Zero(t, s.steering("gang"))
}
