package store

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newFile(t *testing.T) string { return filepath.Join(t.TempDir(), "store.db") }

// filled gives a store a row in each table that lasts. Its cycle takes several blocks of a backup.
func filled(t *testing.T, location string) string {
	s, ctx, noise := open(t, location), t.Context(), make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	add(t, s, "dropped", 1)
	_, err := s.AddCycle(ctx, Cycle{Summary: []byte("{}"), Plan: noise, Forecasts: []byte("{}")}, 1)
	require.NoError(t, err)
	_, err = s.AddAdvice(ctx, Advice{State: "open", Expires: noon, Live: true, Document: []byte(`{"é":"<\n>"}`)})
	for _, err := range []error{
		err,
		s.PutWrites(ctx, []*Write{{At: noon, Reason: "'a'\n\"b\"", Live: true}, {At: noon}}),
		s.PutJobs(ctx, []Job{{Cluster: "main", ID: "007", Restarts: math.MaxInt64}}),
		s.PutForecast(ctx, Forecast{Model: []byte{0, 255}, Starts: []byte{1}, Until: map[string]time.Time{"main": noon}}),
		s.SetHalt(ctx, "ada", noon, Request{"cycle", "ada"}),
		s.PutSwitch(ctx, "main", noon),
		s.PutSpending(ctx, map[Expense]float64{{Kind: "a"}: 0.1, {Kind: "b"}: math.Inf(1), {Kind: "c"}: 3}),
		s.PutCopy(ctx, Copy{Dataset: "web", Site: "ams"}),
		s.MoveCheckpoints(ctx, map[CheckpointOwner]string{{"main", "1", 5}: "fra"}),
		s.PutBooks(ctx, []byte("{}")),
	} {
		require.NoError(t, err)
	}
	return location
}

func backUp(t *testing.T, location string) []byte {
	t.Helper()
	var backup bytes.Buffer
	_, err := Backup(t.Context(), location, &backup, noon)
	require.NoError(t, err)
	return backup.Bytes()
}

// restore reads as from a pipe, so that damage shows only once rows have been inserted.
func restore(t *testing.T, location string, backup []byte) error {
	_, err := Restore(t.Context(), location, bytes.NewBuffer(backup), "ada", noon)
	return err
}

// rowsOf returns all that a store holds, as the lines of a backup.
func rowsOf(t *testing.T, location string) string {
	t.Helper()
	text, err := decompress(backUp(t, location))
	require.NoError(t, err)
	return string(text)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func backsUp(t *testing.T, empty func(*testing.T) string) {
	source := filled(t, empty(t))
	backup, rows := backUp(t, source), rowsOf(t, source)

	t.Run("every table comes back, and ids go on", func(t *testing.T) {
		target := empty(t)
		contents, err := Restore(t.Context(), target, bytes.NewReader(backup), "ada", noon)
		require.NoError(t, err)
		assert.Equal(t, rows, rowsOf(t, target))
		tables, err := tablesAt(t.Context(), lastVersion())
		require.NoError(t, err)
		for _, table := range backedUp(tables) {
			assert.Positive(t, contents.Rows[table.name], table.name)
		}
		s, w := open(t, target), &Write{}
		require.NoError(t, s.PutWrites(t.Context(), []*Write{w}))
		assert.Equal(t, []int64{3, 3}, []int64{w.ID, add(t, s, "next", 5)})
		spending, err := s.Spending(t.Context())
		require.NoError(t, err)
		assert.Equal(t, map[Expense]float64{{Kind: "a"}: 0.1, {Kind: "b"}: math.Inf(1), {Kind: "c"}: 3}, spending)
	})
	t.Run("it is of one moment, and holds up no writer", func(t *testing.T) {
		location := filled(t, empty(t))
		s, wrote := open(t, location), 0
		var taken bytes.Buffer
		_, err := Backup(t.Context(), location, writerFunc(func(p []byte) (int, error) {
			wrote++
			assert.NoError(t, s.PutWrites(t.Context(), []*Write{{At: noon}}))
			return taken.Write(p)
		}), noon)
		require.NoError(t, err)
		require.Greater(t, wrote, 2, "some writes come before the journal is read")
		assert.Equal(t, backup, taken.Bytes())
	})
	t.Run("a full disk fails it", func(t *testing.T) {
		room := len(backup) - 1
		_, err := Backup(t.Context(), source, writerFunc(func(p []byte) (int, error) {
			if room -= len(p); room < 0 {
				return 0, io.ErrShortWrite
			}
			return len(p), nil
		}), noon)
		assert.ErrorIs(t, err, io.ErrShortWrite)
	})
	t.Run("there is none of a store that is not there", func(t *testing.T) {
		_, err := Backup(t.Context(), empty(t), io.Discard, noon)
		assert.ErrorIs(t, err, ErrNoStore)
	})
	t.Run("data is never overwritten", func(t *testing.T) {
		target := empty(t)
		require.NoError(t, open(t, target).PutSwitch(t.Context(), "other", noon))
		before := rowsOf(t, target)
		assert.ErrorContains(t, restore(t, target, backup), "never overwrites")
		assert.Equal(t, before, rowsOf(t, target))
	})
	t.Run("nor is a store filled under a sidecar", func(t *testing.T) {
		target := empty(t)
		term, err := open(t, target).Lead(t.Context())
		require.NoError(t, err)
		defer term.Resign()
		assert.ErrorContains(t, restore(t, target, backup), "dayahead run is using it")
	})
	t.Run("a bad backup restores nothing", func(t *testing.T) {
		target := empty(t)
		open(t, target)
		nothing := rowsOf(t, target)
		for want, all := range badBackups(backup, rows) {
			for i, bad := range all {
				require.ErrorContains(t, restore(t, target, bad), want, i)
			}
		}
		assert.Equal(t, nothing, rowsOf(t, target))
		assert.NoError(t, restore(t, target, backup))
	})
}

// badBackups returns them by what is to be said of them.
func badBackups(good []byte, text string) map[string][][]byte {
	edited := func(old, with string) []byte {
		return fastCompressor.EncodeAll([]byte(strings.Replace(text, old, with, 1)), nil)
	}
	damaged := [][]byte{
		slices.Concat(good, good), slices.Concat(good, []byte("more")),
		edited(`{"end":true}`+"\n", ""), edited(`"table":"jobs"`, `"table":"other"`), edited(`["main",`, `[`), edited(`["main",`, `[7,`),
	}
	for _, at := range []int{20, len(good) / 2, len(good) - 200, len(good) - 4, len(good) - 1} {
		flipped := slices.Clone(good)
		flipped[at] ^= 1
		damaged = append(damaged, good[:at])
		// Some bits are padding.
		if plain, err := decompress(flipped); err != nil || string(plain) != text {
			damaged = append(damaged, flipped)
		}
	}
	return map[string][][]byte{
		"cut off or damaged": damaged,
		"not a backup":       {nil, []byte("SQLite format 3\x00"), []byte(text), fastCompressor.EncodeAll([]byte("{}\n"), nil)},
		"a newer Dayahead":   {edited(`"schema":`, `"schema":99`), edited(`"dayahead_backup":1`, `"dayahead_backup":2`)},
	}
}
