package planner

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func (s *sidecar) open() []Advice {
	open, err := s.p.OpenAdvice(s.t.Context())
	require.NoError(s.t, err)
	return open
}

// awaitAdvice goes on until there is a piece whose title begins so.
func (s *sidecar) awaitAdvice(title string) Advice {
	for {
		for _, a := range s.until(s.now.Sub(nine) + minute).open() {
			if strings.HasPrefix(a.Title, title) {
				return a
			}
		}
		require.Less(s.t, s.now.Sub(nine), 2*hour, "there is no advice to %s", title)
	}
}

// approve does so from another process, and returns what one step makes of it.
func (s *sidecar) approve(id int64) Advice {
	require.NoError(s.t, s.another().Approve(s.t.Context(), id, "ada"))
	require.NoError(s.t, s.step())
	a, err := s.p.Advice(s.t.Context(), id)
	require.NoError(s.t, err)
	return a
}

func TestOneApprovalCoversAPauseItsStartAndTheWayBack(t *testing.T) {
	s := crowded(t).beside(all(Advisor))
	a := s.awaitAdvice("pause")
	assert.Equal(t, "pause job long to start job urgent", a.Title)
	assert.Contains(t, a.Reason, "job urgent is due at")
	assert.Contains(t, a.Commands[len(a.Commands)-1], "set pause of job long")
	assert.Greater(t, a.Gain, 2000.0, "the class's price of a missed deadline")
	assert.True(t, slices.ContainsFunc(a.Losers, func(l Loser) bool { return l.Job == "long" && l.Paused && l.Delay > 0 }), a.Losers)

	s.until(s.now.Sub(nine) + 6*minute)
	assert.Empty(t, s.applied)
	assert.Zero(t, s.switchAt)
	assert.Equal(t, AdviceApplied, s.approve(a.ID).State)
	require.ErrorIs(t, s.p.Approve(t.Context(), a.ID, "bob"), ErrNotOpen)
	assert.Empty(t, s.open())

	s.p = s.another()
	s.until(2 * hour).savedTheDeadline()
	assert.Empty(t, s.journal(func(w Write) bool { return w.ApprovedBy != "ada" || w.Advice != a.ID }))
	assert.Zero(t, s.steering("long"))
}

func TestAnApprovedHoldIsRenewed(t *testing.T) {
	s := gangAhead(t).beside(all(Advisor))
	require.Equal(t, AdviceApplied, s.approve(s.awaitAdvice("reserve").ID).State)
	assert.Greater(t, len(s.until(125*minute).wrote(model.ActionStartTime)), 1)
	assert.Zero(t, s.steering("gang"))
	past, err := s.p.AllAdvice(t.Context(), Page{})
	require.NoError(t, err)
	assert.Len(t, past, 1)
}

func TestStaleAdviceIsRefusedWithTheReason(t *testing.T) {
	for want, change := range map[string]func(*model.Observed){
		"job long, which was to be paused, has ended": func(o *model.Observed) {
			if o.ID.ID == "long" {
				o.Phase = model.PhaseEnded
			}
		},
		"job urgent is left alone: it is held": func(o *model.Observed) {
			if o.ID.ID == "urgent" {
				o.LeftAlone = "it is held"
			}
		},
		"the plan no longer needs it": func(o *model.Observed) {
			o.Tags, o.Cannot = nil, []model.ActionKind{model.ActionPriority}
		},
		"the plan now asks for something else: raise the priority of job urgent": func(o *model.Observed) { o.Tags = nil },
	} {
		s := crowded(t).beside(all(Advisor))
		a := s.awaitAdvice("pause")
		s.edit = func(_ *model.State, o *model.Observed) { change(o) }
		a = s.approve(a.ID)
		assert.Equal(t, "stale: "+want, a.Fate())
		assert.Empty(t, s.applied, want)
	}
	s := gangAhead(t).beside(all(Advisor))
	a := s.awaitAdvice("reserve")
	s.now = a.Expires
	assert.Contains(t, s.approve(a.ID).Detail, "it expired")
	assert.Empty(t, s.applied)
	require.ErrorIs(t, s.p.Approve(t.Context(), 99, "ada"), ErrNoAdvice)
}

func TestRejectedAdviceDoesNotReturnAndThePlanGoesRound(t *testing.T) {
	w := newWorld(t).site("home", "A100", 2).submit("one", 0, 8, 20*hour, checkpoints).submit("two", 0, 8, 20*hour, checkpoints).
		submit("urgent", 10*minute, 8, 30*minute, dueIn(80*minute))
	s := w.beside(all(Advisor))
	first := s.awaitAdvice("pause")
	require.NoError(t, s.p.Reject(t.Context(), first.ID, "ada"))
	second := s.awaitAdvice("pause")
	assert.NotEqual(t, first.Title, second.Title)

	require.NoError(t, s.p.Reject(t.Context(), second.ID, "ada"))
	for s.p = s.another(); s.now.Before(nine.Add(70 * minute)); {
		require.Empty(t, s.until(s.now.Sub(nine)+minute).open())
	}
	assert.Empty(t, s.applied)
}

func TestModesMayDifferByKindOfAction(t *testing.T) {
	modes := all(Autonomous)
	modes[model.ActionPause] = Advisor
	s := crowded(t).beside(modes)
	a := s.awaitAdvice("pause")
	assert.NotEmpty(t, s.applied)
	assert.Empty(t, s.wrote(model.ActionPause))
	assert.Equal(t, AdviceApplied, s.approve(a.ID).State)
	s.until(2 * hour).savedTheDeadline()
	byHand := s.journal(func(w Write) bool { return w.ApprovedBy == "ada" })
	require.Len(t, byHand, 1)
	assert.Equal(t, model.ActionPause, byHand[0].Kind)
}

func TestOneApprovalCoversACopyAndTheMoveThatItServes(t *testing.T) {
	w := newWorld(t).site("home", "A100", 1).site("far", "H100", 1).submit("long", 0, 8, 20*hour).submit("mover", 0, 8, 4*hour, anywhere)
	w.scenario.Datasets["data"] = model.Dataset{GB: 500, Sites: []string{"home"}}
	s := w.beside(all(Advisor))
	assert.Equal(t, AdviceApplied, s.approve(s.awaitAdvice("copy").ID).State)
	require.Len(t, s.until(50*minute).runsOf("mover"), 1)
	assert.Equal(t, "far", s.runsOf("mover")[0].Pool.Name)
}

func TestAdviceIsFewAndRankedByGain(t *testing.T) {
	w := newWorld(t).site("home", "A100", 1).site("far", "H100", 8).submit("long", 0, 8, 20*hour)
	w.scenario.Datasets["data"] = model.Dataset{GB: 500, Sites: []string{"home", "far"}}
	for i := range 8 {
		w.submit(fmt.Sprint(i), 0, 8, 3*hour, anywhere)
	}
	w.submit("due", 0, 8, 2*hour, anywhere, dueIn(3*hour)).config.MostAdvice = 3
	open := w.beside(all(Advisor)).until(0).open()
	require.Len(t, open, 3)
	assert.Equal(t, "due", open[0].For.ID)
	assert.Greater(t, open[0].Gain, open[1].Gain)
}

func TestARequestToReplanIsTakenUpAtOnce(t *testing.T) {
	s := gangAhead(t).beside(nil).until(3 * minute)
	require.NoError(t, s.another().Replan(t.Context(), "ada"))
	for _, want := range []bool{true, false} {
		asked, err := s.p.Asked(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, asked)
		require.NoError(t, s.step())
	}
	cycles, err := s.p.Cycles(t.Context(), 0)
	require.NoError(t, err)
	assert.Len(t, cycles, 2)
}

func TestAdviceIsGivenWhileHeadroomIsKept(t *testing.T) {
	w := shared(t, 4).submit("debug", 0, 4, 15*minute, team("a")).submit("long", 0, 16, 20*hour, team("a"), checkpoints).
		submit("urgent", 70*minute, 24, 30*minute, team("b"), dueIn(80*minute))
	w.config.Sharing.HeadroomShare = 0.25
	modes := all(Autonomous)
	modes[model.ActionPause] = Advisor
	s := w.beside(modes).until(hour)
	assert.NotEmpty(t, s.wrote(model.ActionHeadroom))
	assert.Equal(t, AdviceApplied, s.approve(s.awaitAdvice("pause").ID).State)
}
