package store

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSQLite(t *testing.T) {
	contract(t, func(t *testing.T) string { return filepath.Join(t.TempDir(), "new folder", "50% sure?.db") })
}

func open(t *testing.T, location string) *Store {
	t.Helper()
	s, err := Open(t.Context(), location)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func add(t *testing.T, s *Store, plan string, keep int) int64 {
	t.Helper()
	id, err := s.AddCycle(t.Context(), Cycle{Summary: []byte("{}"), Plan: []byte(plan)}, keep)
	require.NoError(t, err)
	return id
}

func kept(t *testing.T, s *Store) (ids []int64) {
	t.Helper()
	cycles, err := s.Summaries(t.Context(), 100)
	require.NoError(t, err)
	for _, c := range cycles {
		ids = append(ids, c.ID)
	}
	return ids
}

// contract is what both databases must do. empty returns the location of a new store.
func contract(t *testing.T, empty func(*testing.T) string) {
	t.Run("whereabouts outlive the process", func(t *testing.T) { keepsWhereabouts(t, empty(t)) })
	t.Run("the journal is paged and pruned", func(t *testing.T) { keepsTheJournal(t, empty(t)) })
	t.Run("advice takes one decision", func(t *testing.T) { takesOneDecision(t, empty(t)) })
	t.Run("one process steers at a time", func(t *testing.T) { letsOneSteer(t, empty(t)) })
	t.Run("backups", func(t *testing.T) { backsUp(t, empty) })
	t.Run("schemas", func(t *testing.T) { mindsTheSchema(t, empty) })
	t.Run("lost rows", func(t *testing.T) { noticesLostRows(t, empty) })
	t.Run("bounds", func(t *testing.T) { staysBounded(t, empty) })
	t.Run("a cycle is compressed, and outlives the process", func(t *testing.T) {
		location := empty(t)
		want := Cycle{Summary: []byte(`{"é":1}`), States: bytes.Repeat([]byte("node "), 10_000), Snapshot: []byte("s"), Plan: []byte("p")}
		var err error
		want.ID, err = open(t, location).AddCycle(t.Context(), want, 1)
		require.NoError(t, err)

		s := open(t, location)
		got, err := s.Cycle(t.Context(), want.ID)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		var stored int
		require.NoError(t, s.db.QueryRow(`SELECT length(states) FROM cycles`).Scan(&stored))
		assert.Less(t, stored, 500)
	})
	t.Run("no cycle", func(t *testing.T) {
		s := open(t, empty(t))
		_, err := s.LastCycle(t.Context(), false)
		assert.ErrorIs(t, err, ErrNoCycle)
		_, err = s.Cycle(t.Context(), 7)
		assert.ErrorIs(t, err, ErrNoCycle)
	})
	t.Run("retention spares the last plan", func(t *testing.T) {
		s := open(t, empty(t))
		for _, plan := range []string{"old", "good", "", "", ""} {
			add(t, s, plan, 2)
		}
		assert.Equal(t, []int64{5, 4, 2}, kept(t, s))
		last, err := s.LastCycle(t.Context(), false)
		require.NoError(t, err)
		assert.EqualValues(t, 5, last.ID)
		assert.Empty(t, last.Plan)
		last, err = s.LastCycle(t.Context(), true)
		require.NoError(t, err)
		assert.Equal(t, "good", string(last.Plan))
		add(t, s, "new", 2)
		assert.Equal(t, []int64{6, 5}, kept(t, s))
	})
	t.Run("writers at once", func(t *testing.T) {
		location := empty(t)
		stores := []*Store{open(t, location), open(t, location)}
		var writing sync.WaitGroup
		for i := range 8 {
			writing.Go(func() {
				_, err := stores[i%2].AddCycle(t.Context(), Cycle{Summary: []byte("{}")}, 100)
				assert.NoError(t, err)
			})
		}
		writing.Wait()
		assert.Len(t, kept(t, stores[0]), 8)
	})
	t.Run("the forecast is replaced", func(t *testing.T) {
		s, day := open(t, empty(t)), time.Date(2040, 3, 3, 0, 0, 0, 0, time.UTC)
		got, err := s.Forecast(t.Context())
		require.NoError(t, err)
		assert.Nil(t, got.Model)
		for _, name := range []string{"old", "new"} {
			want := Forecast{Model: []byte(name + "\x00\xff"), Until: map[string]time.Time{name: day, "both": day}}
			require.NoError(t, s.PutForecast(t.Context(), want))
			got, err = s.Forecast(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	})
	t.Run("jobs are replaced and forgotten", func(t *testing.T) {
		s, day := open(t, empty(t)), time.Date(2040, 3, 3, 0, 0, 0, 0, time.UTC)
		old := Job{Cluster: "a", ID: "1", Owner: "odd\x00\xff", Submitted: day, Seen: day}
		fresh := Job{Cluster: "b", ID: "1", Owner: "ada", Submitted: day, Seen: day}
		require.NoError(t, s.PutJobs(t.Context(), []Job{old, fresh}))
		fresh.Restarts, fresh.Seen = 2, day.Add(time.Hour)
		require.NoError(t, s.PutJobs(t.Context(), []Job{fresh}))
		require.NoError(t, s.ForgetJobs(t.Context(), day.Add(time.Minute)))
		jobs, err := s.Jobs(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []Job{fresh}, jobs)
	})
}

func TestMemoryOutlivesACancelledCallAndIsNotShared(t *testing.T) {
	s := open(t, InMemory)
	add(t, s, "plan", 5)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _ = s.LastCycle(ctx, false)
	assert.Len(t, kept(t, s), 1)
	assert.Empty(t, kept(t, open(t, InMemory)))
}

func TestFileIsPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "d.db")
	open(t, path)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}

func TestOtherFileIsRefusedAndKept(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "notes"), bytes.Repeat([]byte("my notes\n"), 100)
	require.NoError(t, os.WriteFile(path, text, 0o600))
	_, err := Open(t.Context(), path)
	assert.ErrorContains(t, err, path)
	assert.ErrorContains(t, err, "not a database")
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, text, after)
}

func TestMalformedLocationKeepsItsPassword(t *testing.T) {
	for _, location := range []string{
		"postgres://ada:s3cret@db.invalid:port/d", "postgres://ada:1/s3cret@db.invalid/d", "postgres://ada:1?s3cret=@db.invalid/d",
		"postgres://ada:p@s3cret@db.invalid/d", "mysql://ada:s3cret@db.invalid/d", "host=db.invalid password=s3cret",
		"postgres:/ada:s3cret@db.invalid/d", "postgres//ada:s3cret@db.invalid/d", "ada:s3cret@db.invalid/d", "Host=db.invalid;Password=s3cret",
		"postgres://db.invalid/d?password=s3cret&sslmode=maybe",
	} {
		_, err := connect(location)
		require.ErrorContains(t, err, "postgres://", location)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}
