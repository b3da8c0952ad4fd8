package store

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func staysBounded(t *testing.T, empty func(*testing.T) string) {
	s, ctx := open(t, empty(t)), t.Context()
	t.Run("requests do not pile up", func(t *testing.T) {
		for _, r := range []Request{{"cycle", "ada"}, {"fitting", "ada"}, {"cycle", "bob"}} {
			require.NoError(t, s.AddRequest(ctx, r))
		}
		requests, err := s.TakeRequests(ctx)
		require.NoError(t, err)
		assert.ElementsMatch(t, []Request{{"fitting", "ada"}, {"cycle", "bob"}}, requests)
	})
	t.Run("a row from a clock that was ahead keeps no later one", func(t *testing.T) {
		writes := []*Write{{At: noon.AddDate(5, 0, 0)}, {At: noon}, {At: noon, Live: true}, {At: noon}}
		require.NoError(t, s.PutWrites(ctx, writes))
		require.NoError(t, s.Prune(ctx, noon.Add(time.Hour)))
		left, err := s.Writes(ctx, math.MaxInt64, 9)
		require.NoError(t, err)
		require.Len(t, left, 3)
		assert.Equal(t, []int64{4, 3, 1}, []int64{left[0].ID, left[1].ID, left[2].ID})
	})
	t.Run("past advice goes, unless it still binds", func(t *testing.T) {
		for _, a := range []Advice{{Expires: noon}, {Expires: noon, Live: true}, {Expires: noon.Add(2 * time.Hour)}} {
			_, err := s.AddAdvice(ctx, a)
			require.NoError(t, err)
		}
		require.NoError(t, s.Prune(ctx, noon.Add(time.Hour)))
		left, err := s.Advice(ctx, math.MaxInt64, 9)
		require.NoError(t, err)
		require.Len(t, left, 2)
		assert.Equal(t, []int64{3, 2}, []int64{left[0].ID, left[1].ID})
	})
	t.Run("the books are one compressed row", func(t *testing.T) {
		books := bytes.Repeat([]byte("team "), 10_000)
		require.NoError(t, s.PutBooks(ctx, []byte("old")))
		require.NoError(t, s.PutBooks(ctx, books))
		got, err := s.Books(ctx)
		require.NoError(t, err)
		assert.Equal(t, books, got)
		var stored int
		require.NoError(t, s.db.QueryRow(`SELECT SUM(length(books)) FROM books`).Scan(&stored))
		assert.Less(t, stored, 500)
	})
	t.Run("a backlog of cycles goes by and by", func(t *testing.T) {
		for range maxCyclesDropped + 10 {
			_, err := s.db.Exec(`INSERT INTO cycles (planned, summary) VALUES (true, '{}')`)
			require.NoError(t, err)
		}
		add(t, s, "plan", 2)
		assert.Len(t, kept(t, s), 11)
		last := add(t, s, "plan", 2)
		assert.Equal(t, []int64{last, last - 1}, kept(t, s))
	})
}
