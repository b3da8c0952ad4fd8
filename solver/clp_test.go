//go:build clp

package solver

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/solver/internal/prices"
)

// pricedLab returns a run on a benchmark snapshot that has the prices of the volume algorithm.
func pricedLab(t *testing.T) *session {
	file, err := os.Open("../bench/snapshots/lab.json")
	require.NoError(t, err)
	defer file.Close()
	s, err := model.ReadSnapshot(file)
	require.NoError(t, err)
	rules, err := model.NewProblem(s)
	require.NoError(t, err)
	r, err := newSession(s, rules, Options{Threads: 1})
	require.NoError(t, err)
	require.True(t, r.firstPlan(t.Context()) && r.price(t.Context(), 12))
	r.tree = prices.NewTree(r.dual)
	return r
}

func TestCLPReachesTheOptimumOfTheLinearProgram(t *testing.T) {
	const listed = 168_489 // in bench/reference.tsv, by another program
	r := pricedLab(t)
	require.Less(t, r.bound(), listed-20.0)
	work, finish := r.tree.PrepareLP(100_000, r.cost())
	work(t.Context())
	finish()
	assert.InDelta(t, listed, r.bound(), 5)
}

func TestCLPThatIsCutOffLeavesTheBound(t *testing.T) {
	r := pricedLab(t)
	before := r.bound()
	// Pricing the leaf asks fewer times than this, and the program more.
	ctx := &fuse{Context: context.Background()}
	ctx.left.Store(250)
	work, finish := r.tree.PrepareLP(100_000, r.cost())
	work(ctx)
	finish()
	assert.Equal(t, before, r.bound())
}

func TestCLPStaysOutOfShortRuns(t *testing.T) {
	r := pricedLab(t)
	work, _ := r.tree.PrepareLP(shortestAnneal, r.cost())
	assert.Nil(t, work)
}

func TestCLPBesideTheSearchIsReproducible(t *testing.T) {
	s, o := *pricedLab(t).problem.Snapshot, Options{Threads: 2, Iterations: 36_000}
	plan := solve(t, s, o)
	assert.Greater(t, plan.Bound, 168_450.0, "the bound is no better than without CLP")
	assert.Equal(t, plan, solve(t, s, o))
}
