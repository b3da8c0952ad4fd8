package search

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
	"dayahead/solver/internal/timeline"
)

// mover returns a function that makes one move on a benchmark snapshot.
func mover(t testing.TB, name string) func() {
	file, err := os.Open("../../../bench/snapshots/" + name + ".json")
	require.NoError(t, err)
	defer file.Close()
	snapshot, err := model.ReadSnapshot(file)
	require.NoError(t, err)
	rules, err := model.NewProblem(snapshot)
	require.NoError(t, err)
	p := dense.New(&snapshot, rules)
	fixed := timeline.New(p)
	market := prices.NewMarket(p, fixed, 1, nil)
	s := New(p, fixed, market.Table(), 1, 1)
	require.True(t, market.Round(t.Context(), 0) && s.Begin(t.Context()))
	for range 15 {
		market.Round(t.Context(), s.Cost())
	}
	s.Build(t.Context(), 1)
	w := s.alone()
	w.countStranded()
	return func() { w.move(w.seed(mostRivals), kickShare, 1, 0.5) }
}

// Lists grow to their size early on, and seldom after. So a hundred moves are to allocate less than once.
func TestMovesDoNotAllocate(t *testing.T) {
	move := mover(t, "tiny")
	for range 5000 {
		move()
	}
	assert.Zero(t, testing.AllocsPerRun(50, func() {
		for range 100 {
			move()
		}
	}))
}

func BenchmarkMove(b *testing.B) {
	move := mover(b, "tuesday")
	b.ReportAllocs()
	for b.Loop() {
		move()
	}
}
