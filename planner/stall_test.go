package planner

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
	"dayahead/planner/internal/teams"
)

func status(word string) option { return func(o *model.Observed) { o.Status = word } }

// everySlot plans each five minutes from nine on, while the cluster starts nothing.
type everySlot struct {
	t       *testing.T
	planner *Planner
	after   time.Duration
}

func planEverySlot(t *testing.T, l *lab) *everySlot {
	config := quickConfig()
	config.Schedule = "*/5 * * * *"
	return &everySlot{t, start(t, config, InMemory, l), -5 * minute}
}

// next returns the next cycle, and the jobs that it starts at once.
func (e *everySlot) next() (c *Cycle, now []string) {
	e.after += 5 * minute
	c = step(e.t, e.planner, e.after)
	for _, entry := range c.Plan.Jobs {
		if entry.Start.Equal(c.Snapshot.Now) {
			now = append(now, entry.ID)
		}
	}
	return c, now
}

func (e *everySlot) startsNow(cycles int) (starts []string) {
	for range cycles {
		_, now := e.next()
		starts = append(starts, strings.Join(now, "+"))
	}
	return starts
}

func TestAJobThatTheSchedulerDoesNotStartIsPlannedRound(t *testing.T) {
	l := newLab("c").pool("p", "a100", 1).job("odd", priority(9), limit(10*minute), status("SomeNewLimit")).job("next", limit(4*hour), status("Priority"))
	plans := planEverySlot(t, l)
	assert.Equal(t, []string{"odd", "odd"}, plans.startsNow(2))

	c, now := plans.next()
	assert.Equal(t, []string{"next"}, now)
	assert.Contains(t, c.Plan.Entries()["odd"].Reason, "the scheduler's reason is SomeNewLimit")
	assert.Contains(t, strings.Join(c.Warnings, "\n"), "job odd: the scheduler has not started it")

	l.Jobs = l.Jobs[:1]
	assert.Equal(t, make([]string, 8), plans.startsNow(8), "for as long as the scheduler gives that reason")
	l.Jobs[0].Status = "Resources"
	assert.Equal(t, []string{"odd"}, plans.startsNow(1), "and no longer")
}

func TestAJobThatWaitsForNoNamedReasonIsTriedEverMoreRarely(t *testing.T) {
	plans := planEverySlot(t, newLab("c").pool("p", "a100", 1).job("j", status("Resources")))
	assert.Equal(t, []string{"j", "j", "", "", "j", "j", "", "", "", "", "", "", "j", "j", ""}, plans.startsNow(15),
		"each try gives the scheduler as long as the first")
}

// The plan runs the small job first, which a scheduler that keeps the node for the gang would not. That is no fault.
func TestAJobBehindAnotherIsNotStalled(t *testing.T) {
	for _, reason := range []string{"Priority", "Pending", "PendingEvaluation", "WaitingForQuota", "TopologyPlacementFailed"} {
		l := newLab("c").pool("p", "a100", 2).job("runs", limit(3*hour), running(minute, "p0")).
			job("gang", gang(2), priority(9), status("Resources")).job("small", status(reason))
		assert.Equal(t, []string{"small", "small", "small", "small"}, planEverySlot(t, l).startsNow(4), reason)
	}
}

func TestAStalledJobBeyondItsBudgetIsHeldOnceOthersNeedTheGPUs(t *testing.T) {
	l := newLab("c").pool("p", "a100", 1).job("odd", status("SomeNewLimit"), func(o *model.Observed) { o.Account = "stranger" })
	config := quickConfig()
	config.Schedule, config.Sharing.Budgets = "*/5 * * * *", evenShares("vision")
	plans := &everySlot{t, start(t, config, InMemory, l), -5 * minute}
	assert.Equal(t, []string{"odd", "odd", ""}, plans.startsNow(3))
	c, _ := plans.next()
	assert.NotContains(t, teams.DescribeJob(c.Snapshot, &c.Snapshot.Jobs[0]), "waits until there is budget")

	l.job("charged")
	c, _ = plans.next()
	assert.Equal(t, c.Snapshot.Now.Add(day), c.Snapshot.Jobs[0].NotBefore, "steering holds a job that is marked so")
	assert.Contains(t, teams.DescribeJob(c.Snapshot, &c.Snapshot.Jobs[0]), "waits until there is budget")
}

// Were the stall forgotten, each new try could pause other jobs for one that never starts.
func TestAStallIsRememberedWhileTheJobHasNoRoom(t *testing.T) {
	l := newLab("c").pool("p", "a100", 1).job("j", status("Resources"))
	plans := planEverySlot(t, l)
	assert.Equal(t, []string{"j", "j", "", ""}, plans.startsNow(4))

	l.job("other", limit(3*hour), running(minute, "p0"))
	assert.Equal(t, []string{"", ""}, plans.startsNow(2))
	l.Jobs = l.Jobs[:1]
	assert.Equal(t, []string{"j", "j", "", "", "", "", "", ""}, plans.startsNow(8))
}

func TestIdleReservedNodesAreLeftToTheWatchForHarm(t *testing.T) {
	l := newLab("c").pool("p", "a100", 1).job("j", status("Resources"), func(o *model.Observed) {
		o.Steering.Reservation = &model.Reservation{Nodes: []string{"p0"}, From: nine, Until: nine.Add(day)}
	})
	plans := planEverySlot(t, l)
	assert.Equal(t, []string{"j", "j", "j"}, plans.startsNow(3))
	l.Jobs[0].Steering.Reservation = nil
	assert.Equal(t, []string{""}, plans.startsNow(1))
}

// sentAway returns the pools in which 30 plans in a row have a job that was sent to cluster fast, and never starts there.
// It also counts the warnings of that.
func sentAway(t *testing.T, options ...option) (pools []string, warnings int) {
	sent := func(o *model.Observed) { o.Federated, o.Steering.Pools = true, []string{"fast/n"} }
	home := newLab("home").pool("n", "a100", 1).job("holder", running(hour, "n0"), limit(day)).
		job("sent", append(options, limit(hour), tags("sites=any"), sent)...)
	config := quickConfig()
	config.Schedule = "*/5 * * * *"
	p := start(t, config, InMemory, home, newLab("fast").pool("n", "h100", 2), newLab("slow").pool("n", "a100", 1))
	plans := &everySlot{t, p, -5 * minute}
	for range 30 {
		c, _ := plans.next()
		pools = append(pools, c.Plan.Entries()["home/sent"].Pool)
		warnings += strings.Count(strings.Join(c.Warnings, "\n"), "it did not start at fast")
	}
	return pools, warnings
}

func TestAJobThatStallsAtAnotherClusterIsPlannedElsewhere(t *testing.T) {
	pools, warnings := sentAway(t)
	assert.Equal(t, []string{"fast/n", "fast/n", "slow/n"}, pools[:3])
	assert.Equal(t, 24, warnings, "for two hours")
}

func TestAJobThatCannotRunAtHomeStaysWhereItStalls(t *testing.T) {
	pools, warnings := sentAway(t, gang(2))
	assert.Equal(t, slices.Repeat([]string{"fast/n"}, 30), pools)
	assert.Zero(t, warnings)
}
