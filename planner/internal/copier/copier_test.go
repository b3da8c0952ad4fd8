package copier

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

var nine = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

// bench has a copier whose command logs its arguments, and then runs a script in the log's folder.
type bench struct {
	*Copier
	t   *testing.T
	dir string
}

const untilOpen = `until [ -e open ]; do sleep 0.02; done`

func newBench(t *testing.T, script string) *bench {
	s, err := store.Open(t.Context(), store.InMemory)
	require.NoError(t, err)
	b, config := &bench{t: t, dir: t.TempDir()}, DefaultConfig()
	config.Command = []string{"sh", "-c", `cd "$0"; echo "$1 $2" >> log; ` + script, b.dir, "{dataset}", "{from}>{to}"}
	require.NoError(t, config.Validate())
	at := model.Dataset{GB: 1, Sites: []string{"fra", "lon"}}
	b.Copier = New(config, map[string]model.Dataset{"a": at, "b": at, "c; {to}": at}, s)
	t.Cleanup(func() {
		b.Stop()
		assert.NoError(t, s.Close())
	})
	return b
}

func (b *bench) request(datasets ...string) {
	for _, name := range datasets {
		require.NoError(b.t, b.Request(b.t.Context(), name, "ams", nine))
	}
}

func (b *bench) open() { require.NoError(b.t, os.WriteFile(filepath.Join(b.dir, "open"), nil, 0o600)) }

func (b *bench) log() []string {
	text, _ := os.ReadFile(filepath.Join(b.dir, "log"))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func (b *bench) rows() []store.Copy {
	rows, err := b.store.Copies(b.t.Context())
	require.NoError(b.t, err)
	return rows
}

// settle advances to so long after nine, and returns the first copy once no command runs.
func (b *bench) settle(after time.Duration) store.Copy {
	require.NoError(b.t, b.Advance(b.t.Context(), nine.Add(after)))
	b.attempts.Wait()
	return b.rows()[0]
}

func TestEachDatasetIsCopiedOnceAndFewAtATime(t *testing.T) {
	b := newBench(t, untilOpen)
	b.request("a", "a", "b", "c; {to}")
	var states []store.CopyState
	for _, row := range b.rows() {
		states = append(states, row.State)
	}
	assert.Equal(t, []store.CopyState{store.CopyRunning, store.CopyRunning, store.CopyQueued}, states)
	b.open()
	assert.Equal(t, store.CopyDone, b.settle(0).State)
	b.request("a")
	b.settle(time.Hour)
	assert.ElementsMatch(t, []string{"a fra>ams", "b fra>ams", "c; {to} fra>ams"}, b.log())

	has, err := b.Has(t.Context(), "a", "ams", nine.AddDate(0, 0, 15))
	assert.NoError(t, err)
	assert.False(t, has, "an old copy is not trusted")
	assert.ErrorContains(t, b.Request(t.Context(), "../etc", "ams", nine), "not in the configuration")
}

func TestAFailingCopyBacksOffThenClosesTheSite(t *testing.T) {
	b := newBench(t, `echo disk full >&2; exit 3`)
	b.request("a")
	for _, step := range []struct{ seconds, failures int }{{0, 1}, {50, 1}, {100, 2}, {200, 2}, {300, 3}, {3000, 3}} {
		assert.Equal(t, step.failures, b.settle(time.Duration(step.seconds)*time.Second).Failures, "after %d s", step.seconds)
	}
	assert.Equal(t, []string{"a fra>ams", "a lon>ams", "a fra>ams"}, b.log())
	assert.ErrorContains(t, b.Request(t.Context(), "a", "ams", nine.Add(time.Hour)), "exit status 3: disk full")
	assert.NoError(t, b.Request(t.Context(), "a", "ams", nine.Add(7*time.Hour)))
	assert.Equal(t, 1, b.settle(7*time.Hour).Failures)
}

func TestACopyThatHangsIsEnded(t *testing.T) {
	b := newBench(t, untilOpen)
	b.config.Timeout = model.Duration(50 * time.Millisecond)
	b.request("a")
	assert.Contains(t, b.settle(0).Cause, "no end within the copy.timeout of 50ms")
}

func TestACopyGoesOnAfterARestart(t *testing.T) {
	b := newBench(t, untilOpen)
	b.request("a")
	b.Stop()
	b.open()
	b.Copier = New(b.config, b.datasets, b.store)
	row := b.settle(time.Minute)
	assert.Equal(t, store.CopyDone, row.State)
	assert.Zero(t, row.Failures)
}

func TestABadCommandIsRefused(t *testing.T) {
	for want, command := range map[string][]string{
		"has {src}":           {"cp", "{src}/{dataset}", "{to}"},
		"lacks {dataset} or":  {"cp", "{from}", "{to}"},
		"no shell splits it;": {"cp {from}/{dataset} {to}"},
	} {
		config := DefaultConfig()
		config.Command = command
		assert.ErrorContains(t, config.Validate(), want)
	}
}
