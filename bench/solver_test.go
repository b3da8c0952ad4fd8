package bench_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/solver"
)

func readSnapshot(t testing.TB, file string) model.Snapshot {
	f, err := os.Open(file)
	require.NoError(t, err)
	defer f.Close()
	s, err := model.ReadSnapshot(f)
	require.NoError(t, err)
	return s
}

func eachSnapshot(b *testing.B, run func(b *testing.B, s model.Snapshot)) {
	files, err := filepath.Glob("snapshots/*.json")
	require.NoError(b, err)
	for _, file := range files {
		b.Run(strings.TrimSuffix(filepath.Base(file), ".json"), func(b *testing.B) { run(b, readSnapshot(b, file)) })
	}
}

func BenchmarkFirstPlan(b *testing.B) {
	eachSnapshot(b, func(b *testing.B, s model.Snapshot) {
		b.ReportAllocs()
		for b.Loop() {
			_, err := solver.Solve(b.Context(), s, solver.Options{Iterations: 1})
			require.NoError(b, err)
		}
	})
}

// BenchmarkMend is what a tick costs.
func BenchmarkMend(b *testing.B) {
	eachSnapshot(b, func(b *testing.B, s model.Snapshot) {
		previous, err := solver.Solve(b.Context(), s, solver.Options{Iterations: 5000})
		require.NoError(b, err)
		s.Jobs = s.Jobs[:len(s.Jobs)-1]
		b.ReportAllocs()
		for b.Loop() {
			_, err := solver.Solve(b.Context(), s, solver.Options{Previous: &previous, MendOnly: true, Threads: 1})
			require.NoError(b, err)
		}
	})
}
