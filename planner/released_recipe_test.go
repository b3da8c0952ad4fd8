//go:build e2e

package planner

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner/internal/store"
	"dayahead/test/pglab"
)

var release = flag.String("release", "", "have TestRecordARelease write testdata/released/`NAME`")

// TestRecordARelease makes the stores that later releases must open. It runs only when asked to.
func TestRecordARelease(t *testing.T) {
	if *release == "" {
		t.Skip("it needs -release NAME")
	}
	dir, postgres := filepath.Join("testdata/released", *release), pglab.Start(t)
	require.NoDirExists(t, dir)
	file, database := filepath.Join(t.TempDir(), "store.db"), postgres.Database(t)
	for _, location := range []string{file, database} {
		require.True(t, t.Run("a morning", func(t *testing.T) { liveAMorning(t, location) }))
	}
	sqlite, err := os.ReadFile(file) // The last connection has left all in this one file.
	require.NoError(t, err)
	var backup bytes.Buffer
	contents, err := Backup(t.Context(), file, &backup, nine.Add(hour))
	require.NoError(t, err)
	for table, rows := range contents.Rows {
		require.Positive(t, rows, table)
	}
	// Older versions of psql do not know these commands.
	dump := regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`).ReplaceAllString(postgres.Run(t, "", "pg_dump", "--no-owner", database), "")
	require.NotRegexp(t, `FROM stdin;\n\\\.`, dump, "a table is empty")
	files := map[string][]byte{
		"sqlite.db": sqlite, "sqlite.json": readBack(t, start(t, quickConfig(), file)), "backup": backup.Bytes(),
		"postgres.sql": []byte(dump), "postgres.json": readBack(t, start(t, quickConfig(), database)),
	}
	require.NoError(t, os.MkdirAll(dir, 0o755))
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
}

// liveAMorning has a leader steer two clusters: it is halted and resumed, copies a dataset, and pauses a job on advice.
func liveAMorning(t *testing.T, location string) {
	other := newTwoSites(t, "")
	other.job("1", in("fra"), tags("data=web,sites=any")).job("2", limit(10*hour), running(0, "ams1"), tags("checkpoint=USR1"))
	w := crowded(t).submit("early", -2*hour, 8, hour)
	w.config.Datasets, w.config.Copy.Command = other.config.Datasets, []string{"true", "{dataset}", "{to}"}
	w.config.Limits.PausedGPUsPerHour, w.config.KeepCycles = new(100), 2
	modes := all(Autonomous)
	modes[model.ActionPause] = Advisor
	s := w.beside(modes)
	follower := start(t, w.config, location)
	var err error
	s.p, err = New(t.Context(), w.config, location,
		Cluster{Name: sim.Name, Reader: s, Writer: s, Guard: s, Modes: modes}, Cluster{Name: "main", Reader: other, Writer: other})
	require.NoError(t, err)
	defer func() { assert.NoError(t, s.p.Close()) }()

	require.NoError(t, s.p.Lead(t.Context(), func(ctx context.Context) error {
		_, err := s.p.Undo(ctx, "ada", nine)
		require.NoError(t, errors.Join(err, s.p.Resume(ctx, "ada", nine)))
		if !StoreIsFile(location) {
			awaitFollower(t, s.p, follower)
		}
		require.NoError(t, s.step())
		other.await(s.p, store.CopyDone)
		require.NoError(t, follower.Approve(ctx, s.awaitAdvice("pause").ID, "ada"))
		for len(s.wrote(model.ActionPause)) == 0 {
			s.until(s.now.Sub(nine) + minute)
		}
		require.NoError(t, follower.Replan(ctx, "ada"))
		s.until(s.now.Sub(nine) + minute)
		return follower.Replan(ctx, "ada")
	}, func(context.Context) {}))
}

// awaitFollower waits until the leader would store its ticks for one.
func awaitFollower(t *testing.T, leader, follower *Planner) {
	asked := errors.New("the leader asks for the document")
	require.Eventually(t, func() bool {
		return follower.Follow(t.Context()) == nil && errors.Is(leader.store.PutReplan(t.Context(), func() ([]byte, error) { return nil, asked }), asked)
	}, time.Minute, 100*time.Millisecond)
}
