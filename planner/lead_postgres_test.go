//go:build e2e

package planner

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/test/pglab"
)

func TestALeaderLeavesIfTheFollowerThatStoodByDoesNotTakeOver(t *testing.T) {
	store := pglab.Start(t).Database(t)
	leader, follower, left := start(t, quickConfig(), store), start(t, quickConfig(), store), 0
	require.NoError(t, leader.Lead(t.Context(), func(ctx context.Context) error {
		for range 10 { // The leader hears of it at its next renewal.
			require.NoError(t, follower.Follow(ctx))
			time.Sleep(200 * time.Millisecond)
		}
		return nil
	}, func(ctx context.Context) {
		left++
		assert.ErrorIs(t, follower.Lead(ctx, nil, nil), ErrFollower, "nobody leads meanwhile")
	}))
	assert.Equal(t, 1, left)
}

func TestADeposedLeaderMakesOnlyTheWriteInHand(t *testing.T) {
	lab, s := pglab.Start(t), twoGangs(t).beside(nil)
	s.store = lab.Database(t)
	old, successor := s.another(), s.another()
	// It is deposed in a write that is journalled with others, and its own lease seems to hold.
	before := 0
	s.around = func(_ model.Change, apply func() error) error {
		if len(s.journal(outcome(WritePending))) > 1 {
			s.around, before = nil, len(s.applied)
			lab.Run(t, `UPDATE leader SET term = term + 1, holder = ''`, "psql", s.store)
		}
		return apply()
	}
	lead := func(p *Planner, work func()) (left bool, err error) {
		s.p = p
		err = p.Lead(t.Context(), func(context.Context) error { work(); return nil }, func(context.Context) { left = true })
		return left, err
	}
	left, err := lead(old, func() {
		for s.step() == nil {
			s.now = s.now.Add(minute)
			require.Less(t, s.now.Sub(nine), hour, "no writes were journalled together")
		}
	})
	require.ErrorContains(t, err, "no longer leads")
	assert.False(t, left, "what it would tidy up is now its successor's")
	assert.Len(t, s.applied, before+1)

	left, err = lead(successor, func() { s.until(20 * minute) })
	require.NoError(t, err)
	assert.True(t, left)
	assert.Empty(t, s.journal(outcome(WritePending)))
	assert.Len(t, s.journal(outcome(WriteDone)), len(s.applied))
	require.Len(t, s.recalled, 4)

	applied := len(s.applied)
	_, err = lead(old, func() { s.until(21 * minute) })
	require.NoError(t, err)
	assert.Len(t, s.applied, applied, "back in the lead, it goes by what the other has done")
	assert.Len(t, s.recalled, 4)
}

func TestALeaderLeavesWithoutWaitingForAStepThatIsStuck(t *testing.T) {
	lab := pglab.Start(t)
	store, left := lab.Database(t), make(chan error, 1)
	err := start(t, quickConfig(), store).Lead(t.Context(), func(context.Context) error {
		lab.Run(t, `ALTER TABLE leader RENAME TO gone`, "psql", store)
		select {
		case err := <-left:
			assert.NoError(t, err, "its term still lasts")
		case <-time.After(time.Minute):
			assert.Fail(t, "it never left")
		}
		return nil
	}, func(ctx context.Context) { left <- ctx.Err() })
	assert.ErrorContains(t, err, "cannot be renewed")
}
