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
	s := snapshotOf(t, DefaultConfig(), newLab("c").pool("n", "a100", 1).job("low", priority(1)).job("high", priority(1<<40), waited(year)).
		job("fresh", priority(5)).job("old", priority(5), waited(day)).job("started", priority(5), waited(day+hour), limit(day), running(hour, "n0")))
	for id, weight := range map[string]float64{"low": 0.555, "fresh": 0.653, "old": 0.73, "started": 0.73, "high": 0.96} {
		assert.Equal(t, weight, *s.job(id).Weight, id)
	}
}

func TestTiers(t *testing.T) {
	l := newLab("c").pool("n", "a100", 1).job("first", priority(9)).job("second", priority(5), waited(23*hour)).
		job("last", priority(1), waited(3*day), func(o *model.Observed) { o.NotBefore = nine.Add(-hour) }).job("urgent", tags("deadline=6h"))
	assert.Equal(t, map[string]int{"urgent": 0, "first": 0, "second": 0, "last": 0}, tiersOf(snapshotOf(t, DefaultConfig(), l)))

	l.job("overdue", priority(5), waited(2*day)).job("partition", func(o *model.Observed) { o.Tier = 10 })
	assert.Equal(t, map[string]int{"partition": 2, "urgent": 1, "first": 1, "overdue": 1, "second": 0, "last": 0},
		tiersOf(snapshotOf(t, DefaultConfig(), l)))
}

func TestTheTasksOfAnOverdueArrayShareATier(t *testing.T) {
	l := newLab("c").pool("n", "a100", 1).job("1_0", priority(5), waited(2*day)).job("1_1", priority(5), waited(2*day)).job("new", priority(1))
	assert.Equal(t, map[string]int{"1_0": 1, "1_1": 1, "new": 0}, tiersOf(snapshotOf(t, DefaultConfig(), l)))
}

func TestPatienceMakesTiersOnlyAtTheHeadOfALongQueue(t *testing.T) {
	l := newLab("c").pool("n", "a100", 1)
	for i := range 300 {
		l.job(fmt.Sprint(i), priority(int64(1000-i)), waited(3*day-time.Duration(i)*minute))
	}
	tiers := tiersOf(snapshotOf(t, DefaultConfig(), l))
	assert.Equal(t, []int{100, 99, 1, 0, 0}, []int{tiers["0"], tiers["1"], tiers["99"], tiers["100"], tiers["299"]})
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
	l := newLab("c").pool("n", "a100", 16).job("quarter", gang(4), priority(9)).job("eighth", gang(2), priority(8), waited(13*hour)).
		job("patient", gang(2), priority(7), waited(11*hour)).job("last", priority(1))
	assert.Equal(t, map[string]int{"quarter": 2, "eighth": 1, "patient": 0, "last": 0}, tiersOf(snapshotOf(t, DefaultConfig(), l)))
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
		assert.Zero(t, startOf(c, "old"))
		assert.Zero(t, startOf(c, "older"))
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
