//go:build e2e

package store

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/pglab"
)

func TestPostgreSQL(t *testing.T) {
	lab := pglab.Start(t)
	empty := func(t *testing.T) string { return lab.Database(t) }
	contract(t, empty)
	t.Run("a store moves to PostgreSQL and back", func(t *testing.T) {
		first, there, back := filled(t, newFile(t)), empty(t), newFile(t)
		require.NoError(t, restore(t, there, backUp(t, first)))
		require.NoError(t, restore(t, back, backUp(t, there)))
		assert.Equal(t, rowsOf(t, first), rowsOf(t, there))
		assert.Equal(t, rowsOf(t, first), rowsOf(t, back))
	})
	t.Run("both databases have the same columns", func(t *testing.T) {
		s := open(t, empty(t))
		tables, err := tablesAt(t.Context(), lastVersion())
		require.NoError(t, err)
		want, got := map[string]string{}, map[string]string{}
		for _, table := range tables {
			want[table.name] = strings.Join(table.columns, " ")
		}
		require.NoError(t, s.forEachRow(t.Context(), func(rows *sql.Rows) error {
			var name, columns string
			err := rows.Scan(&name, &columns)
			got[name] = columns
			return err
		}, `SELECT table_name, string_agg(column_name, ' ' ORDER BY ordinal_position) FROM information_schema.columns
			WHERE table_schema = 'public' AND table_name <> $1 GROUP BY table_name`, versionTable))
		assert.Equal(t, want, got)
	})
	t.Run("inspection finds a database that cannot be written", func(t *testing.T) {
		for _, at := range []string{empty(t), filled(t, empty(t))} {
			_, err := Inspect(t.Context(), at+"&default_transaction_read_only=on")
			assert.ErrorContains(t, err, "cannot be written")
		}
	})
	t.Run("a wrong password is not shown", func(t *testing.T) {
		_, err := Open(t.Context(), strings.Replace(empty(t), pglab.Password, "hunter2", 1))
		require.ErrorContains(t, err, "password authentication failed")
		assert.NotContains(t, err.Error(), "hunter2")
	})
}
