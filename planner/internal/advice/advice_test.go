package advice

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
	"dayahead/planner/internal/observed"
)

var gainer = model.JobID{ID: "gainer"}

// pausing returns advice to pause some jobs, and then to boost gainer.
func pausing(ids ...string) *Advice {
	a := &Advice{For: gainer, Covers: []Cover{{Job: gainer, Kinds: []model.ActionKind{model.ActionPriority}}}}
	for _, id := range ids {
		a.Actions = append(a.Actions, model.Action{Job: model.JobID{ID: id}, Kind: model.ActionPause})
	}
	a.Actions = append(a.Actions, model.Action{Job: gainer, Kind: model.ActionPriority})
	return a
}

func TestAdviceIsTheSameOnlyWithTheSamePausesAndPools(t *testing.T) {
	assert.True(t, sameAdvice(pausing("1", "2"), pausing("2", "1")))
	assert.False(t, sameAdvice(pausing("1", "2"), pausing("1", "3")))
	elsewhere := pausing("1")
	elsewhere.Covers[0].Pools = []string{"cloud"}
	assert.False(t, sameAdvice(pausing("1"), elsewhere))
}

func TestRejectingAPauseBarsOnlyThePause(t *testing.T) {
	assert.Equal(t, []observed.Lever{observed.LeverOf(model.JobID{ID: "1"}, model.ActionPause)}, pausing("1").leversBarredByRejection())
	assert.Equal(t, []observed.Lever{observed.LeverOf(gainer, model.ActionPriority)}, pausing().leversBarredByRejection())
}

func TestOnlyTheRejectionOfAPauseEndsWhenTheJobStarts(t *testing.T) {
	pause, boost := pausing("1"), pausing()
	pause.State, boost.State = Rejected, Rejected
	in := func(phase model.Phase) jobsByKey {
		return jobsByKey{observed.KeyOf(gainer): {Observed: &model.Observed{ID: gainer, Phase: phase}}}
	}
	assert.True(t, in(model.PhaseWaiting).decisionStillApplies(pause))
	assert.False(t, in(model.PhaseRunning).decisionStillApplies(pause))
	assert.True(t, in(model.PhaseRunning).decisionStillApplies(boost))
	assert.False(t, jobsByKey{}.decisionStillApplies(boost))
}
