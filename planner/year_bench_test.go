//go:build e2e

package planner_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/planner/internal/store"
	"dayahead/shadow"
	"dayahead/test/pglab"
)

const aDay = 24 * time.Hour

// BenchmarkYear measures a store after a year of days like one that the planner has really steered.
func BenchmarkYear(b *testing.B) {
	day, end := steeredDay(b)
	usual, everything := planner.DefaultConfig(), planner.DefaultConfig()
	everything.KeepCycles, everything.KeepJournal = 1e6, model.Duration(366*aDay)
	for _, database := range []string{"sqlite", "postgres"} {
		for name, config := range map[string]planner.Config{"defaults": usual, "everything": everything} {
			b.Run(database+"/"+name, func(b *testing.B) {
				for b.Loop() {
					location := filepath.Join(b.TempDir(), "year.db")
					if database == "postgres" {
						location = pglab.Start(b).Database(b)
					}
					_, err := planner.Restore(b.Context(), location, bytes.NewReader(day), "benchmark", end)
					require.NoError(b, err)
					repeatDay(b, location, config, end)
					c, err := planner.InspectStore(b.Context(), location)
					require.NoError(b, err)
					if file, err := os.Stat(location); err == nil {
						c.Bytes = file.Size()
					}
					b.ReportMetric(float64(c.Bytes)/1e9, "GB")
					b.ReportMetric(float64(c.Cycles), "cycles")
				}
			})
		}
	}
}

// steeredDay returns a backup after a day of five-sites. The scheduler runs alone for nine days
// before, so that the books have a whole window and the forecast has history.
func steeredDay(b *testing.B) (backup []byte, end time.Time) {
	scenario := sim.FiveSites(9, 1)
	first, _ := scenario.Span()
	now := first.Truncate(aDay).Add(9 * aDay)
	// Each job of the last days comes twice, so that the queue is at least that of bench/snapshots/tuesday.json.
	for _, job := range scenario.Jobs {
		if job.ID += "b"; job.Submitted.After(now.Add(-3 * aDay)) {
			scenario.Jobs = append(scenario.Jobs, job)
		}
	}
	cluster, err := sim.New(scenario, sim.Options{})
	require.NoError(b, err)
	config := shadow.ConfigFor(scenario, planner.DefaultConfig())
	config.Iterations, config.Threads, config.CallsPerCycle = 3000, 1, 0
	location := filepath.Join(b.TempDir(), "day.db")
	p, err := planner.New(b.Context(), config, location, planner.Cluster{Name: sim.Name, Reader: cluster, Writer: sim.NewWriter(cluster)})
	require.NoError(b, err)
	for end = now.Add(aDay); now.Before(end); {
		cluster.Advance(now)
		now, err = p.Step(b.Context(), now)
		require.NoError(b, err)
	}
	cycles, err := p.Cycles(b.Context(), 0)
	require.NoError(b, err)
	require.NoError(b, p.Close())
	jobs := 0
	for _, c := range cycles {
		jobs += c.Waiting + c.Running
	}
	var taken bytes.Buffer
	contents, err := planner.Backup(b.Context(), location, &taken, end)
	require.NoError(b, err)
	fmt.Printf("the day: rows %v, %d jobs a cycle, %.1f MB as a backup\n", contents.Rows, jobs/len(cycles), float64(taken.Len())/1e6)
	return taken.Bytes(), end
}

// repeatDay adds a store's rows again on each of 364 more days, and has the store's own retention run on each.
// The rows are copied in SQL, to spare compressing them again.
func repeatDay(b *testing.B, location string, config planner.Config, end time.Time) {
	ctx, driver := b.Context(), "pgx"
	if planner.StoreIsFile(location) {
		driver = "sqlite"
	}
	s, err := store.Open(ctx, location)
	require.NoError(b, err)
	defer s.Close()
	db, err := sql.Open(driver, location)
	require.NoError(b, err)
	defer db.Close()
	db.SetMaxOpenConns(1) // The temporary tables are its connection's.
	run := func(format string, args ...any) {
		_, err := db.ExecContext(ctx, fmt.Sprintf(format, args...))
		require.NoError(b, err)
	}
	last, err := s.LastCycle(ctx, true)
	require.NoError(b, err)
	books, err := s.Books(ctx)
	require.NoError(b, err)
	forecast, err := s.Forecast(ctx)
	require.NoError(b, err)
	for _, table := range []string{"cycles", "journal", "jobs"} {
		run(`CREATE TEMPORARY TABLE day_%s AS SELECT * FROM %[1]s`, table)
	}
	const write = `cluster, job, submitted, kind, object, field, old_value, new_value, original, once, reason, benefits, approved_by, advice, outcome, detail`
	for day := 1; day < 365; day++ {
		now, later := end.Add(time.Duration(day)*aDay), day*int(aDay.Seconds())
		run(`INSERT INTO cycles (planned, summary, states, snapshot, plan) SELECT planned, summary, states, snapshot, plan FROM day_cycles WHERE id <> %d`, last.ID)
		run(`INSERT INTO journal (at, live, %s) SELECT at + %d, false, %[1]s FROM day_journal`, write, later)
		run(`INSERT INTO jobs SELECT cluster, id || '.%d', owner, submitted, restarts, seen + %d FROM day_jobs`, day, later)
		_, err := s.AddCycle(ctx, last, config.KeepCycles)
		require.NoError(b, err)
		require.NoError(b, s.Prune(ctx, now.Add(-time.Duration(config.KeepJournal))))
		require.NoError(b, s.ForgetJobs(ctx, now.Add(-8*aDay)))
		require.NoError(b, s.PutBooks(ctx, books))
		require.NoError(b, s.PutForecast(ctx, forecast))
		// A day passes too fast here for autovacuum, which by default waits until a fifth of a table is dead.
		if driver == "pgx" && day%14 == 0 {
			run(`VACUUM`)
		}
	}
}
