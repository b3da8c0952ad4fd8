package planner

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
)

func TestEachWriteIsJournalledBeforeItIsMade(t *testing.T) {
	s := crowded(t).beside(nil)
	s.around = func(c model.Change, apply func() error) error {
		assert.Len(t, s.journal(func(w Write) bool { return w.Change == c && w.Outcome == WritePending }), 1)
		return apply()
	}
	s.until(2 * hour).savedTheDeadline()
	assert.Len(t, s.journal(outcome(WriteDone)), len(s.applied))
	signal := s.journal(func(w Write) bool { return w.Kind == model.ActionPause })[0]
	assert.Equal(t, []string{"long", "urgent", "autonomous", "it makes room for job urgent"}, []string{signal.Job.ID, signal.For, signal.ApprovedBy, signal.Reason})
	assert.Empty(t, s.armed, "with nothing in force the switch is removed")
}

func TestACrashAtAnyWriteRepeatsNothing(t *testing.T) {
	writes := len(crowded(t).beside(nil).until(75 * minute).applied)
	require.GreaterOrEqual(t, writes, 4)
	for point := range 2 * writes {
		t.Run(fmt.Sprint(point), func(t *testing.T) {
			s := crowded(t).beside(nil)
			s.around = func(_ model.Change, apply func() error) error {
				if len(s.applied) != point/2 {
					return apply()
				}
				if s.around = nil; point%2 == 1 {
					require.NoError(t, apply())
				}
				panic("crash")
			}
			for s.step() == nil {
				s.now = s.now.Add(minute)
				require.Less(t, s.now.Sub(nine), 2*hour, "it never crashed")
			}
			cut := s.journal(outcome(WritePending))[0]
			s.p = s.another()
			s.until(90 * minute)
			assert.Empty(t, s.journal(outcome(WritePending)))
			if cut.Once && point%2 == 0 {
				assert.Empty(t, s.wrote(model.ActionPause), "a signal that may have been sent counts as sent")
				return
			}
			s.savedTheDeadline()
			assert.Len(t, s.journal(outcome(WriteDone)), len(s.applied))
		})
	}
}

func TestAJobThatIgnoresItsSignalGetsNoSecondAfterARestart(t *testing.T) {
	s := crowded(t).beside(nil)
	s.drop = model.ActionPause
	for s.wrote(model.ActionPause) == nil {
		s.until(s.now.Sub(nine) + minute)
	}
	s.p = s.another()
	assert.Equal(t, []string{"long"}, s.until(90*minute).wrote(model.ActionPause))
}

func TestARefusedActionIsJournalledAndRests(t *testing.T) {
	s := gangAhead(t).beside(nil)
	s.around = func(c model.Change, apply func() error) error {
		if c.Field == string(model.ActionReservation) {
			return errors.New("access denied")
		}
		return apply()
	}
	refused := s.until(100 * minute).journal(outcome(WriteRefused))
	assert.Len(t, refused, 6, "three tries, and one after each rest of 8, 16 and 32 ticks")
	assert.Equal(t, "access denied", refused[0].Detail)
	assert.Empty(t, s.wrote(model.ActionStartTime), "a gang without a reservation is not held")
}

func TestAWriteThatFailsAfterItWasMadeIsInForce(t *testing.T) {
	s := gangAhead(t).beside(nil)
	s.around = func(_ model.Change, apply func() error) error { return errors.Join(apply(), errors.New("no answer")) }
	assert.Len(t, s.until(10*minute).recalled, 2)
}

func TestNothingIsWrittenWithoutASwitchOrAfterAFailedRead(t *testing.T) {
	s := gangAhead(t).beside(nil).until(4 * minute)
	s.now, s.errArm = nine.Add(5*minute), errors.New("no partition")
	require.ErrorContains(t, s.step(), "no partition")
	s.now, s.errArm, s.errRead = nine.Add(6*minute), nil, errors.New("timeout")
	require.ErrorContains(t, s.step(), "timeout")
	assert.Empty(t, s.applied)
	s.errRead = nil
	assert.NotEmpty(t, s.until(7*minute).applied)
}

func TestTheSwitchIsPutOffAndItsWorkIsNoticed(t *testing.T) {
	s := gangAhead(t).beside(nil).until(5 * minute)
	for s.now.Before(nine.Add(40 * minute)) {
		s.until(s.now.Sub(nine) + minute)
		require.GreaterOrEqual(t, s.switchAt.Sub(s.now), 20*minute)
	}
	s.now = s.switchAt
	for _, c := range s.recalled {
		require.NoError(t, s.Writer.Apply(t.Context(), model.Change{Object: c.Object, Field: c.Field, Old: c.New, New: c.Old}))
	}
	s.p, s.errRead = s.another(), errors.New("down")
	require.Error(t, s.step())
	assert.Empty(t, s.recalled, "what the switch took back must not pass for an administrator's edit")
}

func TestUndoTakesAllBackAndHaltsARunningSidecar(t *testing.T) {
	s := gangAhead(t).beside(nil).until(10 * minute)
	require.NotNil(t, s.steering("gang").Reservation)
	undone, err := s.another().Undo(t.Context(), "ada", s.now)
	require.NoError(t, err)
	assert.Len(t, undone, 2)
	assert.Zero(t, s.steering("gang"))
	assert.Empty(t, s.armed)
	assert.Len(t, s.journal(func(w Write) bool { return w.ApprovedBy == "ada" }), 2)

	writes := len(s.applied)
	assert.Len(t, s.until(40*minute).applied, writes)
	assert.Empty(t, slices.Concat(s.armed, s.recalled))
	require.NoError(t, s.another().Resume(t.Context(), "ada", s.now))
	assert.NotNil(t, s.until(40*minute).steering("gang").Reservation)
}

func TestAnAdministratorsEditAndDrainStandAndThePlanGoesRound(t *testing.T) {
	w := newWorld(t).shortSighted().site("home", "A100", 3).submit("holder", 0, 24, 2*hour).submit("gang", minute, 16, 6*hour)
	s := w.beside(nil).until(10 * minute)
	ours, theirs := s.steering("gang"), nine.Add(3*hour)
	require.NoError(t, s.Writer.Apply(t.Context(), model.Change{
		Object: "gang", Field: "start_time", Old: ours.StartTime.Format(time.RFC3339), New: theirs.Format(time.RFC3339),
	}))
	drained := ours.Reservation.Nodes[0]
	// Slurm's reader shows such an edit as the job's own.
	s.edit = func(state *model.State, o *model.Observed) {
		if o.ID.ID == "gang" {
			state.Blocks = []model.Block{{Nodes: []string{drained}, Reason: "drained"}}
			o.NotBefore, o.Steering.StartTime, o.Overridden = theirs, time.Time{}, []model.ActionKind{model.ActionStartTime}
		}
	}
	after := s.until(hour).steering("gang")
	assert.Equal(t, theirs, after.StartTime)
	assert.Equal(t, theirs, after.Reservation.From)
	assert.NotContains(t, after.Reservation.Nodes, drained)
	assert.Len(t, s.wrote(model.ActionStartTime), 1)
}

func TestTheJournalIsPrunedButForWhatIsInForce(t *testing.T) {
	w := gangAhead(t)
	w.config.KeepJournal = model.Duration(10 * minute)
	s := w.beside(nil).until(hour)
	require.Len(t, s.applied, 3, "a reservation, a hold and its renewal")
	kept := s.journal(func(Write) bool { return true })
	require.Len(t, kept, 2)
	assert.True(t, kept[0].InForce && kept[1].InForce)
	_, err := s.another().Undo(t.Context(), "ada", s.now)
	require.NoError(t, err)
	assert.Zero(t, s.steering("gang"))
}

func TestScarceCallsGoToAPauseWithItsStart(t *testing.T) {
	run := func(limit int) *sidecar {
		w := crowded(t).shortSighted().site("side", "A100", 2)
		for i := range 12 {
			w.submit(fmt.Sprint("gang", i), 0, 16, hour, func(j *sim.Job) { j.Site = "side" })
		}
		w.config.CallsPerCycle = limit
		return w.beside(nil).until(29 * minute)
	}
	assert.Greater(t, run(0).calls, 60)
	s := run(40)
	assert.LessOrEqual(t, s.calls, 40)
	s.until(2 * hour).savedTheDeadline()
}

func TestThePlanCountsOnlyOnAllowedActions(t *testing.T) {
	planned := func(s *sidecar, id string) model.Entry {
		c, err := s.p.LatestPlanned(t.Context())
		require.NoError(t, err)
		return c.Plan.Jobs[slices.IndexFunc(c.Plan.Jobs, func(e model.Entry) bool { return e.ID == id })]
	}
	for _, off := range [][]model.ActionKind{{model.ActionPause}, {model.ActionPriority, model.ActionReservation}} {
		s := crowded(t).beside(all(Autonomous, off...)).until(30 * minute)
		assert.Zero(t, planned(s, "long").Pause, off)
		assert.Empty(t, s.wrote(model.ActionPause), off)
	}
	for off, pool := range map[model.ActionKind]string{model.ActionPause: "far", model.ActionPlacement: "home", model.ActionCopy: "home"} {
		w := newWorld(t).site("home", "A100", 1).site("far", "H100", 1).submit("long", 0, 8, 10*hour).submit("mover", 0, 8, 4*hour, anywhere)
		w.scenario.Datasets["data"] = model.Dataset{GB: 500, Sites: []string{"home"}}
		assert.Equal(t, pool, planned(w.beside(all(Autonomous, off)).until(0), "mover").Pool, off)
	}
	assert.Empty(t, gangAhead(t).beside(all(Autonomous, model.ActionReservation)).until(hour).applied, "no hold without a reservation")
}
