package store

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inUse returns a store with a cycle and a write, and the term in which it is led.
func inUse(t *testing.T, location string) (*Store, *Term) {
	t.Helper()
	s := open(t, location)
	term, err := s.Lead(t.Context())
	require.NoError(t, err)
	t.Cleanup(term.Resign)
	require.NoError(t, s.PutWrites(t.Context(), []*Write{{Live: true}}))
	add(t, s, "plan", 10)
	return s, term
}

// assertLost checks that nothing more is stored, and that the store cannot be led.
func assertLost(t *testing.T, s *Store, term *Term, cause string) {
	t.Helper()
	require.Error(t, s.PutWrites(t.Context(), []*Write{{}}))
	_, err := s.Signals(t.Context())
	require.ErrorIs(t, err, ErrLost)
	assert.ErrorContains(t, err, cause)
	assert.Error(t, context.Cause(term.WindingUp()))
	term.Resign()
	_, err = s.Lead(t.Context())
	assert.ErrorIs(t, err, ErrLost)
}

// noticesLostRows is part of the contract of both databases.
func noticesLostRows(t *testing.T, empty func(*testing.T) string) {
	for statement, cause := range map[string]string{
		"DELETE FROM cycles": "lacks cycle 1", "DELETE FROM journal": "lacks the last writes", "DROP TABLE journal": "tables are gone",
	} {
		location := empty(t)
		s, term := inUse(t, location)
		_, err := open(t, location).db.ExecContext(t.Context(), statement)
		require.NoError(t, err)
		assertLost(t, s, term, cause)
		if statement == "DELETE FROM journal" {
			signals, err := open(t, location).Signals(t.Context())
			require.NoError(t, err)
			assert.Equal(t, haltedByLoss, signals.HaltedBy, "the next sidecar does not steer")
		}
	}
}

func TestAFileThatIsLostIsNoticed(t *testing.T) {
	another := newFile(t)
	blank, err := Open(t.Context(), another)
	require.NoError(t, err)
	require.NoError(t, blank.Close())
	content, err := os.ReadFile(another)
	require.NoError(t, err)

	for _, c := range []struct {
		cause string
		lose  func(path string) error
	}{
		{"deleted", os.Remove},
		{"deleted", func(path string) error { return os.Remove(path + "-wal") }},
		{"emptied", func(path string) error { return os.Truncate(path, 0) }},
		{"replaced", func(path string) error { return os.Rename(another, path) }},
	} {
		path := newFile(t)
		s, term := inUse(t, path)
		require.NoError(t, c.lose(path))
		assertLost(t, s, term, c.cause)
	}

	path := newFile(t)
	s, _ := inUse(t, path)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	assert.ErrorIs(t, s.CheckIntact(t.Context()), ErrLost, "it is overwritten in place")
}

func TestOtherCommandsTellALostFileFromANewOne(t *testing.T) {
	for _, lose := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 0) }} {
		path := newFile(t)
		inUse(t, path)
		require.NoError(t, lose(path))
		_, err := Inspect(t.Context(), path)
		assert.ErrorContains(t, err, "its file was deleted or emptied while it was in use")
		assert.ErrorIs(t, Find(t.Context(), path), errFileLost)
		assert.ErrorIs(t, Find(t.Context(), path), ErrNoStore, "a restore may fill it")

		require.NoError(t, os.RemoveAll(filepath.Dir(path)))
		_, err = Inspect(t.Context(), path)
		assert.NoError(t, err, "nothing is left of it")
	}
}

func TestAStoreThatIsPutBackIsUsedAgain(t *testing.T) {
	path, aside := newFile(t), filepath.Join(t.TempDir(), "aside")
	s, term := inUse(t, path)
	require.NoError(t, os.Rename(path, aside))
	assertLost(t, s, term, "moved")
	require.NoError(t, os.Rename(aside, path))
	term, err := s.Lead(t.Context())
	require.NoError(t, err)
	defer term.Resign()
	assert.Equal(t, int64(2), add(t, s, "plan", 10))
}
