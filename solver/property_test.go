package solver

import (
	"context"
	"errors"
	"flag"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dayahead/model"
)

// TestMain seeds the property tests. -rapid.seed=0 draws new cases.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func randomOptions(t *rapid.T) Options {
	return Options{
		Seed: rapid.Uint64().Draw(t, "seed"), Threads: rapid.IntRange(1, 3).Draw(t, "threads"),
		Iterations: rapid.SampledFrom([]int{5000, 2500, 700, 1}).Draw(t, "iterations"),
	}
}

func TestRandomSnapshotsGiveValidPlans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := randomSnapshot(t, roomy)
		plan := solve(t, s, randomOptions(t))
		require.LessOrEqual(t, plan.Bound, plan.Cost)
		settled := problemOf(t, s, s.Jobs).Settled()
		for j, e := range plan.Jobs {
			if _, ok := settled[e.ID]; !ok && s.Jobs[j].Running != nil {
				require.Empty(t, e.Reason, "steering would take its pause as settled")
			}
		}
	})
}

func TestIncrementalCostEqualsFullCost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := randomSnapshot(t, roomy)
		rules := problemOf(t, s, s.Jobs)
		r, err := newSession(s, rules, randomOptions(t))
		require.NoError(t, err)
		r.improve(context.Background())

		plan := r.plan()
		full := rules.Price(plan)
		require.Empty(t, full.Faults)
		require.InDelta(t, full.Cost, plan.Cost, 1e-7*(1+full.Cost))
		require.LessOrEqual(t, plan.Bound, full.Cost+1e-7*(1+full.Cost))
	})
}

func TestAnyEarlierPlanIsASafeStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := randomSnapshot(t, roomy)
		earlier := s
		if rapid.Bool().Draw(t, "unrelated") {
			earlier = randomSnapshot(t, roomy)
		}
		o := randomOptions(t)
		o.Previous = new(solve(t, earlier, Options{Threads: 1, Iterations: 2000}))
		s.Now = s.Now.Add(time.Duration(rapid.IntRange(0, 90).Draw(t, "minutes later")) * time.Minute)
		for i := range s.Jobs {
			s.Jobs[i].Booked = nil // They were for the slots of the earlier time.
		}
		solve(t, s, o)
	})
}

// fuse is a context that ends after it has been asked so many times, and so at any point of a run.
type fuse struct {
	context.Context //nolint:containedctx // it is one
	left            atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAnyCutOffGivesAValidPlanThatCanBeReplayed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, o := randomSnapshot(t, roomy), randomOptions(t)
		o.Iterations = 0
		ctx := &fuse{Context: context.Background()}
		ctx.left.Store(rapid.Int64Range(0, 3000).Draw(t, "fuse"))
		plan, err := Solve(ctx, s, o)
		require.NoError(t, err)
		require.Empty(t, problemOf(t, s, s.Jobs).Check(plan).Faults)
		if plan.Search != nil {
			o.Iterations = plan.Search.Iterations
			require.Equal(t, plan, solve(t, s, o))
		}
	})
}

// solve returns a plan that has passed model's check.
func solve(t require.TestingT, s model.Snapshot, o Options) model.Plan {
	plan, err := Solve(context.Background(), s, o)
	require.NoError(t, err)
	rules, err := model.NewProblem(s)
	require.NoError(t, err)
	require.Empty(t, rules.Check(plan).Faults)
	return plan
}

var now = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
