//go:build e2e

package store

import (
	"context"
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/pglab"
)

// freeze stops the renewals of a term without its knowing, and has its lease run out.
func freeze(t *testing.T, term *Term) {
	t.Helper()
	term.windUp(nil)
	term.release()
	_, err := term.store.db.Exec(`UPDATE leader SET holder = $1, renewed = 0`, term.store.election.name())
	require.NoError(t, err)
}

func TestLeadersOnPostgreSQL(t *testing.T) {
	lab := pglab.Start(t)
	t.Run("there is one", func(t *testing.T) { hasOneLeader(t, lab.Database(t), ErrFollower) })

	t.Run("one that does not know that it is deposed stores nothing", func(t *testing.T) {
		location := lab.Database(t)
		old, successor := open(t, location), open(t, location)
		term := lead(t, old)
		advice, err := old.AddAdvice(t.Context(), Advice{State: "open"})
		require.NoError(t, err)
		freeze(t, term)
		assert.Equal(t, term.Number+1, lead(t, successor).Number)
		require.ErrorIs(t, old.PutWrites(t.Context(), []*Write{{}}), ErrDeposed)
		storesOnlyPetitions(t, old, advice)
		term.Resign()
		assert.NoError(t, successor.Leads(t.Context()))
	})

	for name, takeOver := range map[string]func(*testing.T, *Store){"a successor": func(t *testing.T, s *Store) { lead(t, s) }, "an undo": func(*testing.T, *Store) {}} {
		t.Run("one that is frozen in a transaction does not hold up "+name, func(t *testing.T) {
			location, ctx := lab.Database(t), t.Context()
			old, next := open(t, location), open(t, location)
			term := lead(t, old)
			require.NoError(t, old.PutSwitch(ctx, "main", noon))
			unlock, err := old.Lock(ctx)
			require.NoError(t, err)
			defer unlock()
			err = old.transactAsLeader(ctx, func(_ context.Context, tx *sql.Tx) error {
				_, err := tx.ExecContext(ctx, `DELETE FROM switches`)
				require.NoError(t, err)
				freeze(t, term)

				takeOver(t, next)
				unlock, err := next.Lock(ctx)
				require.NoError(t, err)
				defer unlock()
				require.NoError(t, next.PutSwitch(ctx, "main", noon))
				return nil
			})
			require.Error(t, err)
			switches, err := next.Switches(ctx)
			require.NoError(t, err)
			assert.Len(t, switches, 1)
		})
	}
}
