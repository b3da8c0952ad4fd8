package solver

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

const hour = model.Duration(time.Hour)

// cluster has one pool "own" of racks × nodes × gpus, named n0, n1 and so on, and a cloud node of 8.
func cluster(racks, nodes, gpus int, jobs ...model.Job) model.Snapshot {
	own := model.Pool{Name: "own", GPUType: "A100", GPUsPerNode: gpus}
	for r := range racks {
		own.Racks = append(own.Racks, model.Rack{Name: fmt.Sprint("r", r)})
		for n := range nodes {
			own.Racks[r].Nodes = append(own.Racks[r].Nodes, fmt.Sprint("n", r*nodes+n))
		}
	}
	cloud := model.Pool{
		Name: "cloud", GPUType: "A100", GPUsPerNode: 8,
		Racks: []model.Rack{{Name: "r", Nodes: []string{"c0"}}}, Rent: &model.Rent{PerGPUHour: 4},
	}
	return model.Snapshot{
		Version: 1, Now: now, Jobs: jobs, GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: 1}},
		Sites: []model.Site{{Name: "here", Copy: model.Copy{GBPerHour: 1000}, Pools: []model.Pool{own, cloud}}},
		Policy: model.Policy{
			Horizon: 24 * hour, Slot: hour / 12,
			Classes: map[string]model.Class{
				"batch":  {Value: 1, Waiting: 0.05},
				"urgent": {Value: 2, Waiting: 0.05, Late: 5000, LatePerHour: 100, MayRent: true},
			},
			Pause: model.PausePolicy{Window: 2 * hour, Checkpoint: hour / 12, Restart: hour / 12, CostPerGPU: 0.5},
			Churn: model.ChurnPolicy{Cost: 5, Tolerance: hour / 4},
		},
	}
}

func batch(id string, nodes, gpus int, work model.Duration) model.Job {
	return model.Job{ID: id, Class: "batch", Nodes: nodes, GPUsPerNode: gpus, Work: work}
}

func on(job model.Job, nodes ...string) model.Job {
	job.Running = &model.Running{Pool: "own", Nodes: nodes}
	return job
}

func due(job model.Job, in time.Duration) model.Job {
	job.Class, job.Deadline = "urgent", now.Add(in)
	return job
}

func pausable(job model.Job) model.Job {
	job.Checkpoint = true
	return job
}

var thorough = Options{Threads: 2, Iterations: 8000}

func TestAGangWaitsAlthoughEnoughGPUsAreFreeAndSaysWhy(t *testing.T) {
	s := cluster(1, 3, 8, batch("gang", 2, 8, hour), on(batch("a", 1, 1, 2*hour), "n0"), on(batch("b", 1, 1, 3*hour), "n1"))
	gang := solve(t, s, thorough).Jobs[0]
	assert.Equal(t, now.Add(2*time.Hour), gang.Start)
	assert.Equal(t, "it needs 2 nodes with 8 free GPUs each; there are 22 free GPUs, but 1 such node", gang.Reason)
}

func TestNothingIsRentedForAJobThatFitsNoNode(t *testing.T) {
	plan := solve(t, cluster(1, 2, 8, due(batch("wide", 1, 16, hour), 2*time.Hour)), thorough)
	assert.Zero(t, plan.Terms.Rent)
	assert.Zero(t, plan.Jobs[0].Start)
	assert.Contains(t, plan.Jobs[0].Reason, "it fits no pool")
}

func TestADeadlineIsMetByAPauseWhereOneIsAllowedAndElseByRent(t *testing.T) {
	long, urgent := on(batch("long", 1, 8, 20*hour), "n0"), due(batch("urgent", 1, 8, 2*hour), 3*time.Hour)
	plan := solve(t, cluster(1, 1, 8, pausable(long), urgent), thorough)
	assert.NotZero(t, plan.Jobs[0].Pause)
	assert.Equal(t, plan.Jobs[1].End, plan.Jobs[0].Start, "the paused job resumes as soon as the other ends")
	assert.Zero(t, plan.Terms.Deadlines+plan.Terms.Rent)

	plan = solve(t, cluster(1, 1, 8, long, urgent), thorough)
	assert.Equal(t, "cloud", plan.Jobs[1].Pool)
	assert.Zero(t, plan.Terms.Deadlines)
}

func TestACutOffBeforeTheFirstPlanStillGivesAValidOne(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := cluster(1, 2, 8, batch("a", 1, 8, hour), pausable(on(batch("b", 1, 8, hour), "n0")))
	plan, err := Solve(ctx, s, Options{})
	require.NoError(t, err)
	rules, err := model.NewProblem(s)
	require.NoError(t, err)
	assert.Empty(t, rules.Check(plan).Faults)
	assert.Zero(t, plan.Jobs[1].Pause)
}

func TestRacksAndNodesOfAnySize(t *testing.T) {
	for _, size := range []struct{ racks, nodes, gpus int }{{2, 300, 4}, {3, 1, 576}, {150, 1, 1}} {
		var jobs []model.Job
		for i := range 2 * size.racks {
			jobs = append(jobs, batch(fmt.Sprint("j", i), size.nodes, size.gpus, hour))
		}
		for _, e := range solve(t, cluster(size.racks, size.nodes, size.gpus, jobs...), thorough).Jobs {
			assert.WithinRange(t, e.Start, now, now.Add(time.Hour), "%v: %s", size, e.ID)
		}
	}
}

func TestANewDeadlineJobIsFittedIntoTheStandingPlanAtOnce(t *testing.T) {
	var jobs []model.Job
	for i := range 16 {
		jobs = append(jobs, pausable(on(batch(fmt.Sprint("old", i), 1, 8, 30*hour), fmt.Sprint("n", i))), batch(fmt.Sprint("new", i), 1, 8, hour))
	}
	s := cluster(4, 4, 8, jobs...)
	standing := solve(t, s, thorough)
	s.Jobs = append(s.Jobs, due(batch("urgent", 4, 8, 2*hour), 3*time.Hour))
	plan := solve(t, s, Options{Previous: &standing, Threads: 1, MendOnly: true})
	assert.Zero(t, plan.Terms.Deadlines)
}

// Each gang takes three of four nodes. Prices alone let a third of the second run beside the first, which
// leaves a gap of a quarter. A cut closes much of that, and branching the rest.
func TestBranchingProvesThatTwoGangsMustTakeTurns(t *testing.T) {
	s := cluster(1, 4, 8, batch("a", 3, 8, 20*hour), batch("b", 3, 8, 20*hour))
	pricesAlone, plan := solve(t, s, Options{Threads: 1, Iterations: 1500}), solve(t, s, Options{Threads: 1, Iterations: 20_000})
	assert.Greater(t, pricesAlone.Gap(), 0.01)
	assert.Less(t, pricesAlone.Gap(), 0.2)
	assert.Less(t, plan.Gap(), 0.001)
}

func TestProgressEndsAtThePlan(t *testing.T) {
	var costs, bounds []float64
	plan := solve(t, crowded(), Options{Threads: 2, Iterations: 9000, Progress: func(cost, bound float64) {
		costs, bounds = append(costs, cost), append(bounds, bound)
	}})
	assert.IsNonIncreasing(t, costs)
	assert.IsNonDecreasing(t, bounds)
	assert.InEpsilon(t, plan.Cost, costs[len(costs)-1], 1e-9)
	assert.Equal(t, plan.Bound, bounds[len(bounds)-1])
}
