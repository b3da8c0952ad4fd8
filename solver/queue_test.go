package solver

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dayahead/model"
)

// copies returns so many like jobs, as the tasks of an array are.
func copies(job model.Job, count int) (jobs []model.Job) {
	for i := range count {
		task := job
		task.ID = fmt.Sprint(job.ID, "_", i)
		jobs = append(jobs, task)
	}
	return jobs
}

func TestTheBoundKnowsOfAThrottle(t *testing.T) {
	task := batch("task", 1, 1, 2*hour)
	task.Caps = []string{"array"}
	s := cluster(1, 4, 8, copies(task, 100)...)
	s.Caps = map[string]model.Cap{"array": {Jobs: new(4)}}
	plan := solve(t, s, Options{Threads: 1, Iterations: 4000})
	assert.InDelta(t, 2*(100-4*12), plan.Terms.WorkUndone, 1e-6)
	assert.Less(t, plan.Gap(), 0.02)
}

func TestTheBoundKnowsOfAChain(t *testing.T) {
	links := copies(batch("link", 1, 8, 10*hour), 5)
	for i := 1; i < len(links); i++ {
		links[i].After = []string{links[i-1].ID}
	}
	plan := solve(t, cluster(1, 8, 8, links...), Options{Threads: 1, Iterations: 1})
	assert.InDelta(t, 8*(50-24), plan.Terms.WorkUndone, 1e-6)
	assert.Less(t, plan.Gap(), 1e-6)
}

// overfull has far more work than fits, and deadlines at the end of its list.
func overfull() model.Snapshot {
	return cluster(2, 4, 8, slices.Concat(copies(batch("long", 2, 8, 20*hour), 20), copies(due(batch("urgent", 1, 8, hour), 3*time.Hour), 12))...)
}

func TestTheFirstPlanMeetsTheDeadlinesThatItCan(t *testing.T) {
	plan := solve(t, overfull(), Options{Threads: 1, Iterations: 1})
	assert.Zero(t, plan.Terms.Deadlines)
	assert.Zero(t, plan.Terms.Rent)
}

// A whole node is worth an hour of work for each GPU, whichever row of the relaxation holds that price.
func TestPricesAreThoseOfWholeNodes(t *testing.T) {
	s := cluster(1, 4, 8, append(copies(batch("long", 1, 8, 30*hour), 6), on(batch("small", 1, 1, 30*hour), "n0"))...)
	day := 0.0
	for _, price := range solve(t, s, thorough).Prices["own"] {
		day += price / 12
	}
	assert.InDelta(t, 24, day, 1)
}

func TestAStarvedSearchSaysSo(t *testing.T) {
	starved := solve(t, overfull(), Options{Threads: 1, Iterations: 1})
	assert.True(t, starved.Starved)
	assert.False(t, solve(t, overfull(), thorough).Starved)
	assert.False(t, solve(t, overfull(), Options{Previous: &starved, MendOnly: true}).Starved, "a replan is meant to be short")
}

func TestAPlanThatBreaksARuleIsNotGivenOut(t *testing.T) {
	s := overfull()
	r, err := newSession(s, problemOf(t, s, s.Jobs), Options{Threads: 1, Iterations: 1})
	require.NoError(t, err)
	r.improve(context.Background())
	plan := r.plan()
	plan.Jobs[0] = model.Entry{ID: plan.Jobs[0].ID, Start: now, Pool: "own", Nodes: []string{"n0"}}
	_, err = r.checked(plan)
	assert.ErrorContains(t, err, "fails its check")
}

// With over a thousand jobs in its upper tiers, a plan is dispatched and not repaired.
func TestLongQueuesGiveValidPlans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := randomSnapshot(t, roomy)
		if rapid.IntRange(0, 19).Draw(t, "taken") != 10 { // Each takes as long as twenty of the other tests' cases.
			return
		}
		waiting := slices.DeleteFunc(slices.Clone(s.Jobs), func(job model.Job) bool { return job.Running != nil || job.Booked != nil })
		for i, job := range waiting {
			job.Tier = i % 4
			s.Jobs = append(s.Jobs, copies(job, 2500/len(waiting))...)
		}
		o := randomOptions(t)
		o.Iterations = min(o.Iterations, 2500)
		plan := solve(t, s, o)
		s.Now = s.Now.Add(time.Duration(s.Policy.Slot))
		for i := range s.Jobs {
			s.Jobs[i].Booked = nil // They were for the slots of the earlier time.
		}
		solve(t, s, Options{Previous: &plan, MendOnly: true, Threads: 1})
	})
}

// The check of tiers skips most nodes and starts. Here every run is tried, with only the other rules to judge it.
func TestTheCheckOfTiersAgreesWithEnumeration(t *testing.T) {
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		s := randomSnapshot(t, enumerable)
		s.Blocks = slices.DeleteFunc(s.Blocks, func(b model.Block) bool { return b.Drain })
		for i := range s.Jobs {
			job := &s.Jobs[i]
			job.Checkpoint, job.After, job.Data, job.Booked, job.Preempted = false, nil, nil, nil, nil
		}
		plan := solve(t, s, Options{Threads: 1, Iterations: 1})
		tiered := slices.Clone(s.Jobs)
		lowest := 2
		for i := range tiered {
			tiered[i].Tier = rapid.IntRange(0, 2).Draw(t, "tier")
			if tiered[i].Running == nil {
				lowest = min(lowest, tiered[i].Tier)
			}
			if rapid.Bool().Draw(t, "deferred") {
				plan.Jobs[i] = model.Entry{ID: tiered[i].ID}
			}
		}
		valid := true
		for j, job := range tiered {
			if job.Running == nil && job.Tier > lowest && job.Deadline.IsZero() && couldStartEarlier(t, s, tiered, plan, j) {
				valid = false
			}
		}
		require.Equal(t, valid, problemOf(t, s, tiered).Price(plan).Valid)
		verdicts[valid]++
	})
	assert.Len(t, verdicts, 2)
}

// couldStartEarlier reports whether job j has an earlier run on own nodes, beside the runs of its own and higher tiers.
func couldStartEarlier(t *rapid.T, s model.Snapshot, tiered []model.Job, plan model.Plan, j int) bool {
	var others []model.Entry
	for i, e := range plan.Jobs {
		if i != j && tiered[i].Tier >= tiered[j].Tier {
			others = append(others, e)
		}
	}
	rules, planned := problemOf(t, s, s.Jobs), plan.Jobs[j].Start
	return slices.ContainsFunc(entriesOf(t, s, j), func(run priced) bool {
		isEarlier := !run.Start.IsZero() && (planned.IsZero() || run.Start.Before(planned))
		isOwn := slices.ContainsFunc(s.Sites, func(site model.Site) bool {
			return slices.ContainsFunc(site.Pools, func(p model.Pool) bool { return p.Name == run.Pool && p.Rent == nil })
		})
		return isEarlier && isOwn && rules.Price(model.Plan{Version: 1, Jobs: append(slices.Clip(others), run.Entry)}).Valid
	})
}
