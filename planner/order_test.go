package planner

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func tiersOf(s made) map[string]int {
	tiers := map[string]int{}
	for _, job := range s.Jobs {
		tiers[job.ID] = job.Tier
	}
	return tiers
}

func TestWeightsFollowPriorityAndAge(t *testing.T) {
	config := DefaultConfig()
	config.Patience = 0
	s := snapshotOf(t, config, newLab("c").pool("n", "a100", 1).job("low", priority(1)).job("high", priority(1<<40), waited(year)).
		job("fresh", priority(5)).job("old", priority(5), waited(day)).job("started", priority(5), waited(day+hour), limit(day), running(hour, "n0")))
	for id, weight := range map[string]float64{"low": 0.555, "fresh": 0.653, "old": 0.73, "started": 0.73, "high": 0.96} {
		assert.InDelta(t, weight, *s.job(id).Weight, 1e-9, id)
	}
}

// weightsOf returns each job's weight over that of the job "new". Ageing is off, and all have one priority.
func weightsOf(t *testing.T, l *lab) map[string]float64 {
	config := DefaultConfig()
	config.Ageing = 0
	s := snapshotOf(t, config, l)
	weights := map[string]float64{}
	for _, job := range s.Jobs {
		weights[job.ID] = *job.Weight / *s.job("new").Weight
		assert.LessOrEqual(t, *job.Weight, 1.0, "no wait comes to outweigh a deadline")
	}
	return weights
}

func TestADelayCountsMoreTheLongerAJobHasWaited(t *testing.T) {
	l := newLab("c").pool("n", "a100", 1).job("new").job("half", waited(12*hour)).job("all", waited(day)).job("twice", waited(2*day)).
		job("begun late", waited(3*day), func(o *model.Observed) { o.NotBefore = nine.Add(-12 * hour) })
	assert.InDeltaMapValues(t, map[string]float64{"new": 1, "half": 3.5, "all": 11, "twice": 41, "begun late": 3.5}, weightsOf(t, l), 1e-9)
}

func TestTiers(t *testing.T) {
	l := newLab("c").pool("n", "a100", 1).job("first", priority(9)).job("overdue", priority(5), waited(2*day)).
		job("urgent", tags("deadline=6h")).job("partition", func(o *model.Observed) { o.Tier = 10 })
	assert.Equal(t, map[string]int{"partition": 1, "urgent": 0, "first": 0, "overdue": 0}, tiersOf(snapshotOf(t, DefaultConfig(), l)))
}

func TestSiteOrderSaysHowFarThePlanDepartsFromIt(t *testing.T) {
	for siteOrder, first := range map[float64]string{0: "short", 1: "short", 1000: "long"} {
		config := quickConfig()
		config.SiteOrder = siteOrder
		l := newLab("c").pool("n", "a100", 1).job("long", limit(8*hour), priority(9)).job("short", limit(hour), priority(1))
		assert.Zero(t, startOf(step(t, start(t, config, InMemory, l), 0), first), siteOrder)
	}
}

func TestAJobIsNotPlannedOnTheNodesThatItExcludes(t *testing.T) {
	l := newLab("c").pool("n", "a100", 2).job("busy", running(minute, "n1"), limit(2*hour)).
		job("picky", func(o *model.Observed) { o.Excluded = "bad" }).job("odd", func(o *model.Observed) { o.Excluded = "unlisted" })
	l.NodeSets = map[string][]string{"bad": {"n0", "gone"}}
	c := step(t, start(t, quickConfig(), InMemory, l), 0)
	assert.Equal(t, []string{"n1"}, c.Plan.Entries()["picky"].Nodes)
	assert.Contains(t, snapshotOf(t, DefaultConfig(), l).reason("odd"), `excluded set "unlisted"`)
}

func TestARackTagThatExcludedNodesMakeImpossibleIsIgnored(t *testing.T) {
	l := newLab("c").pool("n", "a100", 4).job("gang", gang(2), tags("max_racks=1"), func(o *model.Observed) { o.Excluded = "bad" })
	l.Sites[0].Pools[0].Racks = []model.Rack{{Name: "a", Nodes: []string{"n0", "n1"}}, {Name: "b", Nodes: []string{"n2", "n3"}}}
	l.NodeSets = map[string][]string{"bad": {"n0", "n2"}}
	assert.Equal(t, []string{"n1", "n3"}, step(t, start(t, quickConfig(), InMemory, l), 0).Plan.Entries()["gang"].Nodes)
}

func TestACycleWarnsOfAStarvedSearch(t *testing.T) {
	l := newLab("c").pool("n", "a100", 1)
	for i := range 10 {
		l.job(fmt.Sprint(i), limit(10*hour))
	}
	config := DefaultConfig()
	config.SolveTime = 1
	c := step(t, start(t, config, InMemory, l), 0)
	assert.True(t, c.Plan.Starved)
	assert.Contains(t, strings.Join(c.Warnings, "\n"), "raise solve_time")
}

func TestAGangThatNeedsMuchOfTheFleetHasLessPatience(t *testing.T) {
	l := newLab("c").pool("n", "a100", 16).job("new", gang(8)).job("half", gang(8), waited(864*minute))
	assert.InDelta(t, 12.0/2, weightsOf(t, l)["half"], 1e-9, "it begins at 2, and its patience is 60% of a day")
}

// startOf returns how long after nine the plan starts a job, or a year if it does not.
func startOf(c *Cycle, id string) time.Duration {
	for _, entry := range c.Plan.Jobs {
		if entry.ID == id && !entry.Start.IsZero() {
			return entry.Start.Sub(nine)
		}
	}
	return year
}

func withFreshShortJobs(l *lab) *lab {
	for i := range 6 {
		l.job(fmt.Sprint("fresh", i), limit(10*minute), priority(10))
	}
	return l
}

func TestAFreshShortJobDoesNotPassOneThatWaitedForDays(t *testing.T) {
	old := []option{limit(20 * hour), waited(3 * day), priority(1000)}
	plan := func(l *lab) *Cycle { return step(t, start(t, quickConfig(), InMemory, withFreshShortJobs(l)), 0) }

	t.Run("on one node", func(t *testing.T) {
		c := plan(newLab("c").pool("n", "a100", 1).job("old", old...))
		assert.Zero(t, startOf(c, "old"))
		assert.Less(t, startOf(c, "fresh0"), day)
	})
	t.Run("a gang, with backfill before it", func(t *testing.T) {
		c := plan(newLab("c").pool("n", "a100", 2).job("runs", limit(25*minute), running(0, "n0")).job("old", append(old, gang(2))...))
		assert.Equal(t, 25*minute, startOf(c, "old"))
		backfilled := 0
		for i := range 6 {
			if startOf(c, fmt.Sprint("fresh", i)) < 25*minute {
				backfilled++
			}
		}
		assert.Equal(t, 2, backfilled)
	})
	t.Run("on mixed GPU types", func(t *testing.T) {
		c := plan(newLab("c").pool("slow", "v100", 1).pool("fast", "h100", 1).job("old", old...).job("older", append(old, waited(4*day))...))
		// One of the two may wait for the fast node, but for no fresh job.
		entries := c.Plan.Entries()
		first, second := entries["older"], entries["old"]
		if second.Start.Before(first.Start) {
			first, second = second, first
		}
		assert.Equal(t, nine, first.Start)
		assert.Contains(t, []time.Time{nine, first.End}, second.Start)
	})
}

func TestThePlanRespectsPartitions(t *testing.T) {
	l := newLab("c").pool("idle", "h100", 2).pool("busy", "v100", 1).job("runs", running(0, "busy0")).job("waits", in("busy"))
	assert.Equal(t, hour, startOf(step(t, start(t, quickConfig(), InMemory, l), 0), "waits"))
}

func TestABookedStartHoldsWhileSmallJobsKeepArriving(t *testing.T) {
	l := newLab("c").pool("n", "a100", 2).job("runs", limit(3*hour), running(0, "n0")).job("gang", gang(2), limit(10*hour), waited(2*day), priority(100))
	p := start(t, quickConfig(), InMemory, l)
	for i := range 5 {
		after := time.Duration(i) * 30 * minute
		l.job(fmt.Sprint("small", i), limit(2*hour), waited(-after))
		assert.Equal(t, 3*hour, startOf(step(t, p, after), "gang"))
	}
}
