package planner

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// preempting lets jobs with the option preempts take the GPUs of these, in this order.
func (l *lab) preempting(victims ...string) *lab {
	l.Preemption.Victims = map[string][]string{"scavengers": victims}
	return l
}

func preempts(o *model.Observed) { o.Preempts = "scavengers" }
func rank(r int64) option        { return func(o *model.Observed) { o.Rank = r } }

func tiersDown(n int) option { return func(o *model.Observed) { o.Tier, o.TiersDown = o.Tier-n, n } }

func competing(o *model.Observed) {
	o.LeftAlone, o.Competes = "it is part of a heterogeneous job", true
}

func within(nodeSet string) option { return func(o *model.Observed) { o.NodeSet = nodeSet } }

func cannot(kinds ...model.ActionKind) option { return func(o *model.Observed) { o.Cannot = kinds } }

func planOf(t *testing.T, l *lab) map[string]model.Entry {
	t.Helper()
	config := quickConfig()
	config.Iterations = 5000
	c := step(t, start(t, config, InMemory, l), 0)
	require.Empty(t, c.Warnings)
	return c.Plan.Entries()
}

func TestAJobThatMayPreemptStartsWhenItsSchedulerWouldStartIt(t *testing.T) {
	plan := planOf(t, newLab("c").pool("n", "A100", 3).preempting("second", "first").
		job("first", running(0, "n0"), limit(day)).job("second", running(0, "n1"), limit(day)).job("owner", running(0, "n2"), limit(2*hour)).
		job("gang", gang(3), preempts, priority(9)))
	assert.Equal(t, nine.Add(2*hour), plan["gang"].Start)
	assert.Contains(t, plan["gang"].Reason, "by preempting job first, job second")
	for _, id := range []string{"first", "second"} {
		assert.Equal(t, model.Entry{ID: id, Preempted: nine.Add(2 * hour), Reason: "the scheduler is expected to preempt it for job gang, and to queue it again"}, plan[id])
	}
}

func TestAFreeNodeIsTakenFirstAndThenTheFirstVictims(t *testing.T) {
	plan := planOf(t, newLab("c").pool("n", "A100", 3).preempting("second", "first").
		job("first", running(0, "n0"), limit(day)).job("second", running(0, "n1"), limit(day)).
		job("ahead", preempts, priority(9)).job("behind", preempts, priority(5)))
	assert.Equal(t, []string{"n2"}, plan["ahead"].Nodes)
	assert.Equal(t, []string{"n1"}, plan["behind"].Nodes)
	assert.Equal(t, nine, plan["second"].Preempted)
	assert.Zero(t, plan["first"].Preempted)
}

func TestAVictimHasItsExemptionAndItsGrace(t *testing.T) {
	exempt := func(o *model.Observed) {
		o.Preemptible = model.Preemptible{From: nine.Add(hour), Grace: 10 * minute, Cancels: true}
	}
	plan := planOf(t, newLab("c").pool("n", "A100", 1).preempting("low").job("low", running(0, "n0"), limit(day), exempt).job("high", preempts))
	assert.Equal(t, nine.Add(70*minute), plan["high"].Start)
	assert.Contains(t, plan["low"].Reason, "which cancels it")
}

func TestAPreemptorTakesItsLimitOnlyWhileItRuns(t *testing.T) {
	l := newLab("c").pool("n", "A100", 2).preempting("low").job("low", running(0, "n0", "n1"), limit(day)).
		job("first", preempts, under("user"), priority(9)).job("second", preempts, under("user"))
	l.Limits = []model.Limit{{Name: "user", GPUs: 8}}
	plan := planOf(t, l)
	assert.Equal(t, []time.Time{nine, nine.Add(hour)}, []time.Time{plan["first"].Start, plan["second"].Start})
}

func TestAJobPreemptsForItsLimitOnlyWhereTheSchedulerDoes(t *testing.T) {
	for frees, start := range map[bool]time.Duration{true: 0, false: 3 * hour} {
		l := newLab("c").pool("n", "A100", 2).preempting("low").job("low", running(0, "n0"), limit(3*hour), under("quota")).job("high", preempts, under("quota"))
		l.Limits, l.Preemption.FreesLimits = []model.Limit{{Name: "quota", GPUs: 8}}, frees
		assert.Equal(t, nine.Add(start), planOf(t, l)["high"].Start)
	}
}

func TestNoJobIsPausedThatWouldPreemptOnItsReturn(t *testing.T) {
	for accepted, paused := range map[bool]bool{false: false, true: true} {
		l := newLab("c").pool("fast", "H100", 1).pool("slow", "A100", 1).preempting("low").
			job("low", running(0, "slow0"), limit(day)).job("trainer", running(2*hour, "fast0"), limit(20*hour), tags("checkpoint=USR1"), preempts).
			job("urgent", in("fast"), tags("deadline=2h"), preempts)
		l.Preemption.Accepted = accepted
		assert.Equal(t, paused, !planOf(t, l)["trainer"].Pause.IsZero())
	}
}

func TestAVictimCountsAlsoIfItIsLeftAloneOrWouldKeepItsGPUs(t *testing.T) {
	for name, victim := range map[string]option{
		"left alone": func(o *model.Observed) { o.LeftAlone = "it is part of a heterogeneous job" },
		"suspended":  func(o *model.Observed) { o.Preemptible.Suspends = true },
	} {
		plan := planOf(t, newLab("c").pool("fast", "H100", 1).pool("slow", "A100", 1).preempting("low").
			job("low", running(0, "slow0"), limit(day), victim).job("trainer", running(2*hour, "fast0"), limit(20*hour), tags("checkpoint=USR1"), preempts).
			job("urgent", in("fast"), tags("deadline=2h")).job("high", in("slow"), preempts))
		assert.Zero(t, plan["trainer"].Pause, name)
		assert.Zero(t, plan["low"].Preempted, name)
	}
}

func TestNoJobIsBoostedPastAPreemptorThatIsLeftAloneOrOnlySeemsBehind(t *testing.T) {
	blocked := func(o *model.Observed) { o.LeftAlone = "it depends on a job that has no GPUs" }
	for name, c := range map[string]struct {
		preemptor []option
		passes    bool
	}{
		"left alone":              {[]option{competing, priority(30)}, false},
		"left alone, and behind":  {[]option{competing, priority(5)}, true},
		"left alone, and blocked": {[]option{blocked, priority(30)}, true},
		"of a preemptible QOS":    {[]option{tiersDown(100), priority(30)}, false},
		"that, and behind":        {[]option{tiersDown(100), priority(5)}, true},
	} {
		exempt := func(o *model.Observed) { o.Preemptible.From = nine.Add(20 * hour) }
		l := newLab("c").pool("n", "A100", 2).preempting("low").job("holder", running(0, "n0")).job("low", running(0, "n1"), limit(day), exempt).
			job("preemptor", append(c.preemptor, preempts)...).
			job("older", priority(20), limit(5*hour)).job("urgent", priority(10), tags("deadline=3h"))
		plan := planOf(t, l)
		assert.Equal(t, c.passes, plan["urgent"].Start.Before(plan["older"].Start), name)
	}
}

func TestNoJobIsPausedForOneInAPartitionOfALowerTier(t *testing.T) {
	for partitionTier, paused := range map[int]bool{0: true, 10: false} {
		tier := func(o *model.Observed) { o.Tier = partitionTier }
		l := newLab("c").pool("n", "A100", 1).job("urgent", tags("deadline=2h")).
			job("trainer", running(2*hour, "n0"), limit(20*hour), tags("checkpoint=USR1"), tier, tiersDown(100))
		assert.Equal(t, paused, !planOf(t, l)["trainer"].Pause.IsZero())
	}
}

func TestNoJobIsPausedThatCouldPreemptOnceAnotherEnds(t *testing.T) {
	l := newLab("c").pool("n", "A100", 4).preempting("low").
		job("trainer", gang(2), running(2*hour, "n0", "n1"), limit(20*hour), tags("checkpoint=USR1"), preempts).
		job("low", running(0, "n2"), limit(day)).job("owner", running(0, "n3"), limit(day)).
		job("urgent", within("left"), tags("deadline=2h"), preempts)
	l.NodeSets["left"] = []string{"n0", "n1"}
	assert.Zero(t, planOf(t, l)["trainer"].Pause)
}

func TestNoJobPassesOneThatCouldThenPreempt(t *testing.T) {
	for name, c := range map[string]struct {
		older  []option
		passes bool
	}{
		"it could":                {[]option{preempts}, false},
		"it preempts nobody":      {nil, true},
		"its victim is elsewhere": {[]option{preempts, within("left")}, true},
		"it is at its limit":      {[]option{preempts, under("user")}, true},
	} {
		l := newLab("c").pool("n", "A100", 3).preempting("low").
			job("owner", gang(2), running(0, "n0", "n1"), limit(10*minute), under("user")).job("low", running(0, "n2"), limit(day)).
			job("older", append(c.older, gang(2), priority(20), limit(5*hour))...).
			job("urgent", within("left"), priority(10), tags("deadline=3h"), preempts)
		l.NodeSets["left"], l.Limits = []string{"n0", "n1"}, []model.Limit{{Name: "user", GPUs: 16}}
		plan := planOf(t, l)
		assert.Equal(t, c.passes, plan["urgent"].Start.Before(plan["older"].Start), name)
	}
}

func TestThePlanKeepsTheSitesOrder(t *testing.T) {
	queue := func(older, urgent []option) *lab {
		return newLab("c").pool("n", "A100", 1).job("holder", running(0, "n0")).
			job("older", append(older, priority(20), limit(5*hour))...).job("urgent", append(urgent, priority(10), tags("deadline=3h"))...)
	}
	for name, c := range map[string]struct {
		lab    *lab
		passes bool
	}{
		"its own QOS":    {queue(nil, nil), true},
		"a lower QOS":    {queue(nil, []option{rank(5)}), true},
		"a higher QOS":   {queue([]option{rank(5)}, nil), false},
		"with no levers": {queue(nil, []option{cannot(model.ActionPriority, model.ActionReservation)}), false},
	} {
		plan := planOf(t, c.lab)
		assert.Equal(t, c.passes, plan["urgent"].Start.Before(plan["older"].Start), name)
	}
}

func TestNoPauseIsPlannedForAJobThatIsOutranked(t *testing.T) {
	crowd := func(trainer int64) *lab {
		return newLab("c").pool("n", "A100", 1).job("trainer", running(2*hour, "n0"), limit(20*hour), tags("checkpoint=USR1"), rank(trainer)).
			job("urgent", tags("deadline=2h"))
	}
	assert.NotZero(t, planOf(t, crowd(0))["trainer"].Pause)
	assert.Zero(t, planOf(t, crowd(5))["trainer"].Pause)
	assert.Zero(t, planOf(t, crowd(0).job("high", rank(5), priority(9), limit(10*hour)))["trainer"].Pause)
	assert.Zero(t, planOf(t, crowd(0).job("high", rank(5), priority(9), competing))["trainer"].Pause)
}

func TestAPausedJobReturnsBeforeAShortOneWhereNothingIsReserved(t *testing.T) {
	noReservation := cannot(model.ActionReservation)
	for successor, returnsFirst := range map[string]bool{"urgent": true, "rival": false} {
		l := newLab("c").pool("n", "A100", 1).job("urgent", running(0, "n0"), limit(10*minute)).
			job("trainer", limit(2*hour), tags("checkpoint=USR1"), noReservation).job("rival", limit(15*minute), priority(9), noReservation)
		config := quickConfig()
		config.Iterations = 5000
		p := start(t, config, InMemory, l)
		p.tracker.Pauses().Add(l.Jobs[1].ID, nine.Add(-minute), successor)
		plan := step(t, p, 0).Plan.Entries()
		assert.Equal(t, returnsFirst, plan["trainer"].Start.Before(plan["rival"].Start), successor)
	}
}

// edited is a cluster whose states a test adds to.
type edited struct {
	*sidecar
	edit func(*model.State)
}

func (e edited) Read(ctx context.Context, since time.Time) (model.State, error) {
	state, err := e.sidecar.Read(ctx, since)
	e.edit(&state)
	return state, err
}

func TestALeverThatDidHarmStaysOffAfterARestart(t *testing.T) {
	s := gangAhead(t).beside(nil).until(5 * minute)
	require.NotNil(t, s.steering("gang").Reservation)
	preemption := func(state *model.State) {
		state.Preemption.Recent = []model.Preempted{{Job: "low", By: "gang", At: nine.Add(5 * minute)}}
	}
	s.p.clusters[0].Reader = edited{s, preemption}
	s.until(8 * minute)
	harms := s.journal(outcome(WriteHarm))
	require.Len(t, harms, 2, "each of its two levers is blamed once")
	assert.Contains(t, harms[0].Reason+harms[1].Reason, "job low was preempted for job gang at 09:05:00 UTC, after Dayahead had reserved nodes for job gang")
	assert.Zero(t, s.steering("gang"))

	s.p = s.another()
	s.p.clusters[0].Reader = edited{s, preemption}
	s.until(40 * minute)
	assert.Zero(t, s.steering("gang"))
	assert.Len(t, s.journal(outcome(WriteHarm)), 2)
}
