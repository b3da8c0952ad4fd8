package planner

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func under(limit string) option  { return func(o *model.Observed) { o.Limits = []string{limit} } }
func after(ids ...string) option { return func(o *model.Observed) { o.After = ids } }

func reasonOf(c *Cycle, id string) string {
	for _, e := range c.Plan.Jobs {
		if e.ID == id {
			return e.Reason
		}
	}
	return ""
}

func TestAnArrayThrottleRunsOneTaskAtATimeAndTheOthersNameIt(t *testing.T) {
	l := newLab("c").pool("n", "a100", 4)
	l.Limits = []model.Limit{{Name: "array 7", Jobs: 1}}
	for task := range 4 {
		l.job(fmt.Sprint("7_", task), under("array 7"))
	}
	c := step(t, start(t, quickConfig(), InMemory, l), 0)
	var starts []time.Duration
	for task := range 4 {
		id := fmt.Sprint("7_", task)
		if starts = append(starts, startOf(c, id)); startOf(c, id) > 0 {
			assert.Equal(t, `the limit "array 7" is reached`, reasonOf(c, id))
		}
	}
	assert.ElementsMatch(t, []time.Duration{0, hour, 2 * hour, 3 * hour}, starts)
}

func TestAJobThatIsLeftAloneStillCountsAgainstItsLimit(t *testing.T) {
	l := newLab("c").pool("n", "a100", 4).job("a", under("qos")).job("b", under("qos")).
		job("odd", under("qos"), running(0, "n0"), func(o *model.Observed) { o.LeftAlone, o.GPUs = "it is odd", 8 })
	l.Limits = []model.Limit{{Name: "qos", GPUs: 16}}
	c := step(t, start(t, quickConfig(), InMemory, l), 0)
	assert.ElementsMatch(t, []time.Duration{0, hour}, []time.Duration{startOf(c, "a"), startOf(c, "b")})
}

func TestDependenciesArePlannedAsChains(t *testing.T) {
	leftAlone := func(o *model.Observed) { o.LeftAlone = "it is odd" }
	l := newLab("c").pool("n", "a100", 4).job("first", running(0, "n0")).job("third", after("second", "long gone")).job("second", after("first")).
		job("odd", limit(3*hour), running(0, "n1"), leftAlone).job("after odd", after("odd")).
		job("last", after("after held")).job("held", leftAlone).job("after held", after("held")).job("hen", after("egg")).job("egg", after("hen"))
	c := step(t, start(t, quickConfig(), InMemory, l), 0)
	for id, want := range map[string]time.Duration{"second": hour, "third": 2 * hour, "after odd": 3 * hour, "hen": year} {
		assert.Equal(t, want, startOf(c, id), id)
	}
	assert.Equal(t, "it waits for job second to end", reasonOf(c, "third"))
	assert.Contains(t, c.Snapshot.LeftAlone, model.LeftAlone{Kind: "job", ID: "last", Reason: "it waits for job after held, whose start is not planned"})
}

func TestNothingIsPausedReservedOrRentedForAJobThatCannotStart(t *testing.T) {
	for name, bar := range map[string]func(*model.State, *model.Observed){
		"a dependency": func(_ *model.State, o *model.Observed) {
			if o.ID.ID == "urgent" {
				o.After = []string{"first"}
			}
		},
		"a limit": func(s *model.State, o *model.Observed) {
			if s.Limits = []model.Limit{{Name: "qos", Jobs: 1}}; o.ID.ID != "long" {
				o.Limits = []string{"qos"}
			}
		},
	} {
		w := newWorld(t).site("home", "A100", 2).site("cloud", "A100", 1).submit("first", 0, 8, 10*hour).
			submit("long", 0, 8, 20*hour, checkpoints).submit("urgent", minute, 8, hour, dueIn(2*hour), mayRent)
		w.edit = bar
		w.run(true, 3*hour)
		assert.Empty(t, w.did(model.ActionPause), name)
		assert.Empty(t, w.did(model.ActionReservation), name)
		assert.Empty(t, w.did(model.ActionPlacement), name)
	}
}

func TestRentStopsAtTheDailyCap(t *testing.T) {
	w := newWorld(t).site("home", "A100", 1).site("cloud", "A100", 4).submit("long", 0, 8, 60*hour)
	for i, at := range []time.Duration{hour, 6 * hour, 12 * hour, 28 * hour} {
		w.submit(fmt.Sprint(i), at, 8, 2*hour, dueIn(3*hour), mayRent)
	}
	w.config.Limits.RentPerDay = new(150.0) // A run costs 64.
	w.run(true, 32*hour)
	assert.Equal(t, []string{"0", "1", "3"}, w.did(model.ActionPlacement))
}

func TestSpendingOutlivesARestart(t *testing.T) {
	placed := func(o *model.Observed) { o.Steering.Pools = []string{"cloud"} }
	l := newLab("c").pool("cloud", "a100", 2).job("ours", limit(2*hour), running(0, "cloud0"), placed).job("theirs", running(0, "cloud1"))
	config, path := quickConfig(), filepath.Join(t.TempDir(), "store")
	config.Cloud, config.Limits.RentPerDay = map[string]model.Rent{"cloud": {PerGPUHour: 4}}, new(100.0)
	step(t, start(t, config, path, l), 0)
	l.Jobs = nil
	p := start(t, config, path, l)
	assert.Equal(t, 36.0, *step(t, p, hour).Snapshot.Budget.Rent)
	assert.Equal(t, 100.0, *step(t, p, day).Snapshot.Budget.Rent)
}

func TestARentedRunThatEndsEarlyGivesBackTheRestOfItsLimit(t *testing.T) {
	for _, phase := range []model.Phase{model.PhaseStopping, model.PhaseEnded} {
		l := newLab("c").pool("cloud", "a100", 1).job("ours", limit(2*hour), running(hour, "cloud0"), func(o *model.Observed) { o.Steering.Pools = []string{"cloud"} })
		config := quickConfig()
		config.Cloud, config.Limits.RentPerDay = map[string]model.Rent{"cloud": {PerGPUHour: 4}}, new(100.0)
		p := start(t, config, InMemory, l)
		assert.Equal(t, 36.0, *step(t, p, 0).Snapshot.Budget.Rent)
		l.Jobs[0].Phase, l.Jobs[0].Ended = phase, nine.Add(-15*minute)
		assert.Equal(t, 76.0, *step(t, p, hour).Snapshot.Budget.Rent, phase)
	}
}

func TestMakingRoomIsRefusedByThePauseBudget(t *testing.T) {
	for budget, pauses := range map[int]int{376: 1, 375: 0} {
		w := newWorld(t).site("home", "A100", 47).submit("big", 0, 376, 30*hour, checkpoints).submit("urgent", minute, 48, 10*minute, dueIn(hour))
		w.scenario.Jobs[1].Class, w.config.Limits.PausedGPUsPerHour = "training", &budget
		assert.Len(t, w.run(true, hour).did(model.ActionPause), pauses)
	}
}

func TestPausesKeepToTheHourlyBudgetAndToProtection(t *testing.T) {
	w := newWorld(t).site("home", "A100", 4)
	for i := range 4 {
		w.submit(fmt.Sprint("long", i), 0, 8, 40*hour, checkpoints).submit(fmt.Sprint("urgent", i), minute, 8, 10*hour, dueIn(14*hour))
	}
	w.config.Limits = Limits{PausedGPUsPerHour: new(16), Protection: model.Duration(30 * minute)}
	var at []time.Duration
	for _, a := range w.run(true, 5*hour).actions {
		if a.Kind == model.ActionPause {
			at = append(at, a.Due.Sub(nine))
		}
	}
	require.Len(t, at, 4)
	assert.GreaterOrEqual(t, at[0], 30*minute)
	assert.GreaterOrEqual(t, at[2]-at[0], hour)
	assert.GreaterOrEqual(t, at[3]-at[1], hour)
}
