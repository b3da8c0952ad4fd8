package store

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// older makes a store that has taken some steps, and notes a version.
func older(t *testing.T, location string, taken, noted int, dirty bool) *Store {
	t.Helper()
	s, err := connect(location)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	require.NoError(t, s.transactAsLeader(t.Context(), func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, fmt.Sprintf(`CREATE TABLE %s (version BIGINT PRIMARY KEY, dirty BOOLEAN); INSERT INTO %[1]s VALUES (%d, %t)`,
			versionTable, noted, dirty))
		require.NoError(t, err)
		return s.applyMigrations(ctx, tx, 0, taken)
	}))
	return s
}

// refused checks that no way into a store takes it, and returns the cause.
func refused(t *testing.T, location, want string) string {
	t.Helper()
	_, err := Open(t.Context(), location)
	require.ErrorContains(t, err, want)
	assert.NotContains(t, err.Error(), "s3cret")
	_, errBackup := Backup(t.Context(), location, io.Discard, noon)
	assert.ErrorContains(t, errBackup, want)
	_, errInspect := Inspect(t.Context(), location)
	assert.ErrorContains(t, errInspect, want)
	return err.Error()
}

func mindsTheSchema(t *testing.T, empty func(*testing.T) string) {
	t.Run("a newer one is refused", func(t *testing.T) {
		location := empty(t)
		s := older(t, location, lastVersion(), lastVersion()+1, false)
		add(t, s, "plan", 1)
		refused(t, location, "run the newer Dayahead")
		assert.Len(t, kept(t, s), 1)
	})
	t.Run("a cut-off upgrade is mended as its message says", func(t *testing.T) {
		for step := 1; step <= lastVersion(); step++ {
			for _, taken := range []int{step - 1, step} {
				location := empty(t)
				s := older(t, location, taken, step, true)
				if taken > 0 {
					add(t, s, "plan", 1)
				}
				_, statement, _ := strings.Cut(refused(t, location, "was cut off"), "start again: ")
				_, err := s.db.Exec(statement)
				require.NoError(t, err)
				assert.Len(t, kept(t, open(t, location)), min(taken, 1))
			}
		}
	})
	t.Run("an older one is backed up and inspected as it is, and restored into the present one", func(t *testing.T) {
		location, target := empty(t), empty(t)
		add(t, older(t, location, 1, 1, false), "plan", 1)
		backup := backUp(t, location)
		require.ErrorContains(t, restore(t, location, backup), "never overwrites")
		c, err := Inspect(t.Context(), location)
		require.NoError(t, err)
		assert.Equal(t, []int{1, lastVersion(), 1}, []int{c.Schema, c.Known, c.Cycles})
		assert.Positive(t, c.Bytes)
		assert.NotContains(t, c.Name, "s3cret")

		require.ErrorContains(t, restore(t, target, backup[:len(backup)-1]), "cut off")
		require.NoError(t, restore(t, target, backup))
		require.NoError(t, open(t, location).SetHalt(t.Context(), "ada", noon, Request{}))
		_, err = open(t, location).TakeRequests(t.Context())
		require.NoError(t, err)
		assert.Equal(t, rowsOf(t, location), rowsOf(t, target))
	})
	t.Run("inspection makes none", func(t *testing.T) {
		location := empty(t)
		for range 2 {
			c, err := Inspect(t.Context(), location)
			require.NoError(t, err)
			assert.Zero(t, c.Schema)
		}
	})
}

func TestInspectionFindsWhereNoFileCanBe(t *testing.T) {
	file := newFile(t)
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	_, err := Inspect(t.Context(), filepath.Join(file, "store.db"))
	assert.ErrorContains(t, err, "not a directory")
}

func TestABackupKnowsEveryTypeOfColumn(t *testing.T) {
	tables, err := tablesAt(t.Context(), lastVersion())
	require.NoError(t, err)
	for _, table := range tables {
		assert.Subset(t, []string{"INTEGER", "BIGINT", "BOOLEAN", "DOUBLE PRECISION", "BLOB", "TEXT"}, table.columnTypes, table.name)
	}
}
