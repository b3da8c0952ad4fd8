package solver

import (
	"cmp"
	"context"
	"flag"
	"math"
	"math/bits"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dayahead/model"
	"dayahead/solver/internal/prices"
)

func TestSmallCasesAreSolvedToTheOptimum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := randomSnapshot(t, enumerable)
		best := optimum(t, s)
		plan := solve(t, s, Options{Threads: 1, Iterations: 20_000})
		require.LessOrEqual(t, plan.Bound, best+1e-6)
		require.InDelta(t, best, plan.Cost, 1e-6*(1+best))
	})
}

// The tree is grown against a cost that is too high, so that nothing but its own care keeps it under the optimum.
func TestBranchingNeverPassesTheOptimum(t *testing.T) {
	raised := 0
	rapid.Check(t, func(t *rapid.T) {
		s, ctx := randomSnapshot(t, enumerable), context.Background()
		best := optimum(t, s)
		r, err := newSession(s, problemOf(t, s, s.Jobs), Options{Threads: 1 + len(s.Jobs)%2})
		require.NoError(t, err)
		require.True(t, r.firstPlan(ctx))
		r.price(ctx, 12)
		tree, tooHigh := prices.NewTree(r.dual), 1.5*best+10
		for step := range 24 {
			if work, finish := tree.PrepareLP(100_000, tooHigh); work != nil && step%4 == len(s.Jobs)%4 {
				work(ctx)
				finish()
			}
			require.True(t, tree.Grow(ctx, tooHigh))
			require.LessOrEqual(t, tree.Bound()+r.settledCost, best+1e-7*(1+best))
		}
		if tree.Bound() > 1.001*r.dual.Bound() {
			raised++
		}
	})
	// Few cases have a gap, so newly drawn ones may have none. Those of a fixed seed must show that the test can fail.
	if flag.Lookup("rapid.seed").Value.String() != "0" {
		require.Positive(t, raised, "no case had a gap for branching to close")
	}
}

// priced is an entry and the cost of its job alone.
type priced struct {
	model.Entry
	cost float64
}

// optimum tries every plan that could be the cheapest. It knows the rules only through model's check.
func optimum(t *rapid.T, s model.Snapshot) float64 {
	// Running jobs go first: a plan for some of the jobs that is invalid then stays so with the others.
	s.Jobs = slices.Clone(s.Jobs)
	slices.SortStableFunc(s.Jobs, func(a, b model.Job) int { return rank(b) - rank(a) })
	options, firstFew := make([][]priced, len(s.Jobs)), make([]*model.Problem, len(s.Jobs))
	least := make([]float64, len(s.Jobs)+1)
	for j := len(s.Jobs) - 1; j >= 0; j-- {
		options[j], firstFew[j] = entriesOf(t, s, j), problemOf(t, s, s.Jobs[:j+1])
		least[j] = least[j+1] + options[j][0].cost
	}
	best := math.Inf(1)
	var extend func(entries []model.Entry, cost float64)
	extend = func(entries []model.Entry, cost float64) {
		j := len(entries)
		if j == len(s.Jobs) {
			best = cost
			return
		}
		for _, o := range options[j] {
			if cost+o.cost+least[j+1] >= best-1e-9 {
				return
			}
			if longer := append(slices.Clip(entries), o.Entry); firstFew[j].Price(model.Plan{Version: 1, Jobs: longer}).Valid {
				extend(longer, cost+o.cost)
			}
		}
	}
	extend(nil, 0)
	return best
}

func rank(job model.Job) int {
	if job.Running != nil {
		return 1
	}
	return 0
}

func problemOf(t require.TestingT, s model.Snapshot, jobs []model.Job) *model.Problem {
	s.Jobs = jobs
	p, err := model.NewProblem(s)
	require.NoError(t, err)
	return p
}

// entriesOf returns all that a job could do if it were alone, cheapest first.
func entriesOf(t *rapid.T, s model.Snapshot, j int) []priced {
	job := s.Jobs[j]
	job.After = nil
	alone := problemOf(t, s, []model.Job{job})
	var slots []time.Time
	for at := s.Now; at.Before(s.Now.Add(time.Duration(s.Policy.Horizon))); at = at.Add(time.Duration(s.Policy.Slot)) {
		slots = append(slots, at)
	}
	var all []priced
	try := func(e model.Entry) bool {
		v := alone.Price(model.Plan{Version: 1, Jobs: []model.Entry{e}})
		if v.Valid {
			all = append(all, priced{e, v.Cost})
		}
		return v.Valid
	}
	for _, pause := range append([]time.Time{{}}, slots...) {
		if !try(model.Entry{ID: job.ID, Pause: pause}) {
			continue
		}
		for _, site := range s.Sites {
			for _, pool := range site.Pools {
				for _, nodes := range subsets(nodesOf(pool), job.Nodes) {
					for _, start := range slots {
						try(model.Entry{ID: job.ID, Pause: pause, Start: start, Pool: pool.Name, Nodes: nodes})
					}
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b priced) int { return cmp.Compare(a.cost, b.cost) })
	return all
}

func subsets(names []string, size int) [][]string {
	var all [][]string
	for set := range uint(1) << len(names) {
		if bits.OnesCount(set) != size {
			continue
		}
		var subset []string
		for i, name := range names {
			if set>>i&1 == 1 {
				subset = append(subset, name)
			}
		}
		all = append(all, subset)
	}
	return all
}
