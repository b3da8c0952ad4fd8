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
	dual := prices.NewDual(p, fixed, 1, nil)
	s := New(p, fixed, dual.Table(), 1, 1)
	require.True(t, dual.Round(t.Context(), 0) && s.FirstPlan(t.Context()))
	for range 15 {
		dual.Round(t.Context(), s.CurrentCost())
	}
	s.Construct(t.Context(), 1)
	w := s.soleWorker()
	w.measureStranded()
	return func() { w.move(w.pickJob(), ejectShare, 1, 0.5) }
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
