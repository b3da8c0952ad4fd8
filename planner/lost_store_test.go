package planner

import (
	"database/sql"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// assertNoSteering steps until the dead-man switch is due, and checks that no writer or guard is called.
func (s *sidecar) assertNoSteering(step func()) {
	s.t.Helper()
	require.NotEmpty(s.t, s.armed)
	calls := s.calls
	for s.now.Before(s.switchAt) {
		s.now = s.now.Add(30 * minute)
		step()
	}
	assert.Equal(s.t, calls, s.calls, "the switch alone knows the writes, and is left to run")
}

func TestNothingIsSteeredWithoutTheJournal(t *testing.T) {
	t.Run("the file is deleted", func(t *testing.T) {
		s := gangAhead(t).beside(nil).until(10 * minute)
		require.NoError(t, os.Rename(s.store, s.store+".aside"))
		s.assertNoSteering(func() { require.ErrorContains(t, s.step(), "deleted or moved") })
		require.NoError(t, os.Rename(s.store+".aside", s.store))
		assert.NoError(t, s.p.CheckStore(t.Context()))
	})
	t.Run("the journal is emptied, and the sidecar is started anew", func(t *testing.T) {
		s := gangAhead(t).beside(nil).until(10 * minute)
		db, err := sql.Open("sqlite", s.store)
		require.NoError(t, err)
		defer db.Close()
		// Saving at Close would fail, so the rows come back before the test ends.
		_, err = db.Exec(`CREATE TABLE aside AS SELECT * FROM journal; DELETE FROM journal`)
		require.NoError(t, err)
		require.ErrorContains(t, s.p.CheckStore(t.Context()), "lacks the last writes")

		s.p = s.another()
		s.assertNoSteering(func() { require.NoError(t, s.step()) })
		_, err = db.Exec(`INSERT INTO journal SELECT * FROM aside`)
		require.NoError(t, err)
	})
}
