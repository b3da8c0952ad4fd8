package planner

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/planner/internal/store"
	"dayahead/planner/internal/tracking"
)

// releases returns the folders with the stores that each release made. They are never changed: every later release must open them.
func releases(t *testing.T) []string {
	dirs, err := filepath.Glob("testdata/released/*")
	require.NoError(t, err)
	require.NotEmpty(t, dirs)
	return dirs
}

func released(t *testing.T, dir, name string) []byte {
	content, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return content
}

func TestReleasedStoresOpen(t *testing.T) {
	for _, dir := range releases(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			location := filepath.Join(t.TempDir(), "store.db")
			require.NoError(t, os.WriteFile(location, released(t, dir, "sqlite.db"), 0o600))
			carriesOn(t, location, released(t, dir, "sqlite.json"), "")
			restoresReleased(t, dir, filepath.Join(t.TempDir(), "restored.db"))
		})
	}
}

func restoresReleased(t *testing.T, dir, location string) {
	backup, err := os.Open(filepath.Join(dir, "backup"))
	require.NoError(t, err)
	defer backup.Close()
	_, err = Restore(t.Context(), location, backup, "bob", nine)
	require.NoError(t, err)
	carriesOn(t, location, released(t, dir, "sqlite.json"), "bob")
}

// carriesOn reads from a store all that its release did, and then runs a cycle on it.
func carriesOn(t *testing.T, location string, read []byte, haltedBy string) {
	viewer := start(t, quickConfig(), location)
	var want, got any
	require.NoError(t, json.Unmarshal(read, &want))
	require.NoError(t, json.Unmarshal(readBack(t, viewer), &got))
	assertHolds(t, "", want, got)
	signals, err := viewer.store.Signals(t.Context())
	require.NoError(t, err)
	assert.Equal(t, haltedBy, signals.HaltedBy)

	last, err := viewer.LatestPlanned(t.Context())
	require.NoError(t, err)
	var clusters []Cluster
	for _, state := range last.States {
		clusters = append(clusters, Cluster{Name: state.Cluster, Reader: &lab{State: state}})
	}
	p, err := New(t.Context(), quickConfig(), location, clusters...)
	require.NoError(t, err)
	next := step(t, p, last.At.Sub(nine)+minute)
	assert.Equal(t, last.ID+1, next.ID)
	assert.NotRegexp(t, "afresh|damaged|forecast", fmt.Sprint(next.Warnings))
	assert.NoError(t, p.Close())
}

// readBack returns all that a planner can read from its store, as JSON.
func readBack(t *testing.T, p *Planner) []byte {
	ctx, all := t.Context(), map[string]any{}
	as := func(name string) func(any, error) {
		return func(value any, err error) {
			require.NoError(t, err, name)
			require.NotEmpty(t, value, name)
			all[name] = value
		}
	}
	summaries, err := p.Cycles(ctx, 0)
	as("cycles")(summaries, err)
	for _, summary := range summaries {
		as(fmt.Sprint("cycle ", summary.ID))(p.Cycle(ctx, summary.ID))
	}
	as("journal")(p.Journal(ctx, Page{Limit: 1000}))
	as("advice")(p.AllAdvice(ctx, Page{}))
	as("teams")(p.Teams(ctx))
	as("asked")(p.Asked(ctx))
	jobs, err := p.store.Jobs(ctx)
	byID := map[[2]string]store.Job{}
	for _, job := range jobs {
		byID[[2]string{job.Cluster, job.ID}] = job
	}
	as("jobs")(byText(byID, err))
	as("copies")(p.store.Copies(ctx))
	as("switches")(p.store.Switches(ctx))
	as("spending")(byText(p.store.Spending(ctx)))
	as("checkpoints")(byText(p.store.Checkpoints(ctx)))
	warnings, err := p.tracker.Load(ctx)
	require.NoError(t, err)
	require.Empty(t, warnings, "the forecast and the books can be decoded")
	forecast, err := p.store.Forecast(ctx)
	as("learned")(forecast.Until, err)
	facts, err := tracking.StoredFacts(ctx, p.config, p.store)
	as("books")(facts.Books, err)
	text, err := json.Marshal(all)
	require.NoError(t, err)
	return text
}

func byText[K comparable, V any](values map[K]V, err error) (map[string]V, error) {
	keyed := map[string]V{}
	for key, value := range values {
		keyed[fmt.Sprint(key)] = value
	}
	return keyed, err
}

// assertHolds lets a later release have more fields, and nothing else differ.
func assertHolds(t *testing.T, path string, want, got any) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key, value := range want {
			assertHolds(t, path+"/"+key, value, fields[key])
		}
	case []any:
		if items, _ := got.([]any); assert.Len(t, items, len(want), path) {
			for i, value := range want {
				assertHolds(t, fmt.Sprint(path, "/", i), value, items[i])
			}
		}
	default:
		assert.Equal(t, want, got, path)
	}
}
