package play_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
)

func TestBackfillGoesByLimitsAndNotByRunTimes(t *testing.T) {
	s := newSite(2).job("running", 8, 2*hour, on("n0")).job("gang", 16, hour).job("long", 8, 3*hour).job("short", 8, 2*hour)
	s.works["long"] = minute
	assert.Equal(t, times{"short": 0, "gang": 2 * hour, "long": 3 * hour}, s.starts())
	s.Scheduling.NoBackfill = true
	assert.Equal(t, 3*hour, s.starts()["short"])
}

func TestNoNodesAreKeptForAJobBeyondTheBackfillWindow(t *testing.T) {
	s := newSite(2).job("running", 8, 2*hour, on("n0")).job("gang", 16, hour).job("long", 8, 3*hour)
	s.Scheduling.BackfillWindow = hour
	assert.Equal(t, times{"long": 0, "gang": 3 * hour}, s.starts())
}

func TestATierComesBeforeAnyPriority(t *testing.T) {
	s := newSite(1).job("rich", 8, hour, priority(1000)).job("upper", 8, hour, func(o *model.Observed) { o.Tier = 1 })
	assert.Equal(t, times{"upper": 0, "rich": hour}, s.starts())
}

func TestAgeTakesAJobPastLaterArrivals(t *testing.T) {
	s := newSite(1).job("running", 8, 3*hour, on("n0")).job("old", 8, hour, priority(100))
	arrival := play.Arrival{Like: &model.Observed{Nodes: 1, GPUsPerNode: 8, Limit: hour, Priority: 150}, At: nine.Add(2 * hour).Unix(), Work: hour.Seconds()}
	assert.Equal(t, 4*hour, s.starts(arrival)["old"])
	s.Scheduling.AgeWeight, s.Scheduling.MaxAge = 1000, 10*hour
	assert.Equal(t, 3*hour, s.starts(arrival)["old"])
}

func TestFairShareTurnsAgainstTheAccountThatRuns(t *testing.T) {
	s := newSite(1).job("a1", 8, hour, of("a", "ann"), priority(1000)).job("a2", 8, hour, of("a", "ann"), priority(1000)).job("b1", 8, hour, of("b", "bob"), priority(500))
	s.setting.Usage = map[play.User]float64{{Account: "b", Name: "bob"}: 1}
	s.setting.UsageWhenPrioritized = s.setting.Usage
	assert.Equal(t, times{"a1": 0, "a2": hour, "b1": 2 * hour}, s.starts())
	s.Scheduling.FairShareWeight = 1000
	assert.Equal(t, times{"a1": 0, "b1": hour, "a2": 2 * hour}, s.starts())
	s.Shares = []model.Share{{Name: "a", Weight: 100}, {Name: "b", Weight: 1}}
	assert.Equal(t, hour, s.starts()["a2"], "it has used little for its shares")
}

func TestAJobAtALimitBlocksNoOther(t *testing.T) {
	capped := func(o *model.Observed) { o.Limits = []string{"QOS normal, user ann"} }
	s := newSite(2).job("running", 8, hour, on("n0"), capped).job("other", 8, 3*hour, priority(-1)).job("second", 8, hour, capped)
	s.Limits = []model.Limit{{Name: "QOS normal, user ann", GPUs: 12}}
	assert.Equal(t, times{"other": 0, "second": hour}, s.starts())
	assert.Equal(t, `the limit "QOS normal, user ann" is reached: 8 of its 12 GPUs are in use, and the job needs 8`, s.reason())
}

func TestAJobPreemptsOnlyWhatItMustAndMay(t *testing.T) {
	s := newSite(3).job("normal", 8, 9*hour, on("n0"), qos("normal")).job("big", 8, 9*hour, on("n1"), qos("scav"))
	s.job("small", 2, 9*hour, on("n2"), qos("scav")).job("scav", 8, hour, qos("scav"), priority(-1)).job("urgent", 8, hour, qos("normal"))
	s.Scheduling.Preemptees = []model.Preemptee{{Name: "scav", By: []string{"normal"}, Cancels: true}}
	starts, preempted := s.play()
	assert.Equal(t, times{"urgent": 0, "scav": hour}, starts)
	assert.Equal(t, times{"small": 0}, preempted)
}

func TestARequeuedVictimTakesItsNodesBack(t *testing.T) {
	s := newSite(1).job("victim", 8, 2*hour, on("n0"), qos("scav"), priority(5)).job("urgent", 8, hour, qos("normal"), priority(9)).job("next", 8, hour, qos("scav"))
	s.Scheduling.Preemptees = []model.Preemptee{{Name: "scav", By: []string{"normal"}}}
	assert.Equal(t, times{"urgent": 0, "next": 3 * hour}, s.starts())
}

func TestAJobWaitsForMaintenanceUnlessItEndsBefore(t *testing.T) {
	s := newSite(2).job("short", 8, 2*hour).job("long", 8, 4*hour)
	s.Blocks = []model.Block{{Nodes: []string{"n0", "n1"}, From: nine.Add(3 * hour), Until: nine.Add(5 * hour), Reason: "maintenance"}}
	assert.Equal(t, times{"short": 0, "long": 5 * hour}, s.starts())
	assert.Equal(t, "GPUs are free, but its time limit of 4h reaches a block of its nodes at 2026-03-03 12:00 UTC (maintenance); "+
		"a limit of 3h would fit; 1 job for 8 GPUs is ahead of it", s.reason())
}

func TestADrainedNodeTakesNoJob(t *testing.T) {
	s := newSite(2).job("running", 8, hour, on("n0")).job("gang", 16, hour)
	s.Blocks = []model.Block{{Nodes: []string{"n0"}, Reason: "drained: Xid 79"}}
	assert.Equal(t, times{"gang": never}, s.starts())
	assert.Contains(t, s.reason(), "no job starts on 1 of its 2 nodes (drained: Xid 79)")
}

func TestCPUsCanBindBeforeGPUs(t *testing.T) {
	hungry := func(o *model.Observed) { o.Needs = model.Resources{model.MilliCPUs: 40_000} }
	s := newSite(1).job("running", 1, hour, on("n0"), hungry).job("second", 1, hour, hungry)
	s.Sites[0].Pools[0].Resources = model.Resources{model.MilliCPUs: 64_000}
	assert.Equal(t, times{"second": hour}, s.starts())
	assert.Contains(t, s.reason(), "the nodes with free GPUs are short of CPUs")
}

func TestChainsAndBeginTimesAreKept(t *testing.T) {
	s := newSite(2).job("first", 8, hour).job("late", 1, hour, func(o *model.Observed) { o.NotBefore = nine.Add(4 * hour) })
	s.job("held", 1, hour, func(o *model.Observed) { o.LeftAlone = "it is held" }).job("second", 1, hour, func(o *model.Observed) { o.After = []string{"first"} })
	assert.Equal(t, times{"first": 0, "second": hour, "late": 4 * hour, "held": never}, s.starts())
	assert.Equal(t, "it waits for job first to end", s.reason())
}

func TestDayaheadsActionsAreCarriedOutAndNamed(t *testing.T) {
	s := newSite(1).job("paused", 8, 9*hour, on("n0"), priority(9)).job("boosted", 8, hour, func(o *model.Observed) { o.Steering.Boost = 10 })
	s.actions["paused"] = play.Actions{Freed: nine.Add(10 * minute)}
	s.actions["boosted"] = play.Actions{Steering: model.Steering{Boost: 10}}
	assert.Equal(t, times{"boosted": 10 * minute, "paused": 70 * minute}, s.starts())
	assert.Contains(t, s.job("passed", 8, hour, priority(5)).reason(), "1 job for 8 GPUs is ahead of it, 1 with Dayahead's help")

	s = newSite(1).job("booked", 8, hour).job("long", 8, 3*hour, priority(9))
	reservation := &model.Reservation{Nodes: []string{"n0"}, From: nine.Add(hour), Until: nine.Add(90 * minute)}
	s.actions["booked"] = play.Actions{Steering: model.Steering{StartTime: nine.Add(hour), Reservation: reservation}}
	assert.Equal(t, times{"booked": hour, "long": 2 * hour}, s.starts())
	assert.Contains(t, s.reason(), "(Dayahead has reserved them for job booked); a limit of 1h would fit")
}

func TestTheReasonNamesTheJobForWhichNodesAreKept(t *testing.T) {
	s := newSite(2).job("running", 8, 2*hour, on("n0")).job("gang", 16, hour).job("long", 8, 3*hour)
	assert.Equal(t, "GPUs are free, but its time limit of 3h reaches the start that the scheduler keeps for job gang at 2026-03-03 11:00 UTC; "+
		"a limit of 2h would fit; 1 job for 16 GPUs is ahead of it", s.reason())
}
