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

// asking runs a cycle, and returns another planner that has only its store.
func asking(t *testing.T, config Config, labs ...*lab) *Planner {
	t.Helper()
	config.Iterations = 5000
	store := filepath.Join(t.TempDir(), "store")
	step(t, start(t, config, store, labs...), 0)
	return start(t, config, store)
}

func why(t *testing.T, p *Planner, id string) *Explanation {
	t.Helper()
	x, err := p.Why(t.Context(), id)
	require.NoError(t, err)
	return x
}

func TestWhyGivesTheRangeOfTheJobsBefore(t *testing.T) {
	l := newLab("main").pool("a", "a100", 1)
	for i := range 200 { // They ran for one to three hours.
		began := -time.Duration(i+4) * hour
		l.job(fmt.Sprint("old", i), limit(10*hour), running(-began, "a0"), func(o *model.Observed) {
			o.Phase, o.Ended = model.PhaseEnded, o.Started.Add(hour+time.Duration(i*37%120)*minute)
		})
	}
	l.job("1", limit(10*hour), running(0, "a0")).job("2", limit(10*hour), func(o *model.Observed) { o.ExpectedStart = nine.Add(10 * hour) })
	x := why(t, asking(t, quickConfig(), l), "2")
	assert.Equal(t, "it needs a node with 8 free GPUs, and none of the 8 GPUs that it may use is free; no job is ahead of it", x.Reason)
	assert.Empty(t, x.Caused)
	assert.Equal(t, nine.Add(10*hour), x.SchedulerStart)
	assert.WithinDuration(t, nine.Add(2*hour), x.Start.Planned, 15*minute)
	// No start has been learned from, so the range is wider than that of the run times.
	assert.WithinRange(t, x.Start.Earliest, nine.Add(30*minute), nine.Add(72*minute))
	assert.WithinRange(t, x.Start.Latest, nine.Add(168*minute), nine.Add(6*hour))
	assert.WithinDuration(t, nine.Add(4*hour), x.End.Planned, 30*minute)
}

func TestWhySaysWhatWouldHelp(t *testing.T) {
	l := newLab("main").pool("a", "a100", 1).pool("h", "h100", 1).job("1", in("a"), limit(4*hour))
	l.Blocks = []model.Block{{Nodes: []string{"a0"}, From: nine.Add(3 * hour), Until: nine.Add(5 * hour)}}
	x := why(t, asking(t, quickConfig(), l), "1")
	assert.Equal(t, nine.Add(5*hour), x.Start.Earliest)
	var changes []string
	for _, h := range x.Help {
		changes = append(changes, h.Change)
		assert.Equal(t, nine, h.Outcome.Start)
	}
	assert.Equal(t, []string{"a time limit of 2h", "GPU type h100"}, changes)
}

func TestWhyPricesTheAlternativesThatLost(t *testing.T) {
	l := newLab("main").pool("a", "a100", 1).job("long", limit(4*hour)).job("short", limit(hour))
	x := why(t, asking(t, quickConfig(), l), "long")
	require.Len(t, x.Alternatives, 1)
	first := x.Alternatives[0]
	assert.Equal(t, nine, first.Start)
	assert.Equal(t, "other jobs would have to wait or pause", first.Obstacle)
	assert.InDelta(t, -x.Plan.Cost/5, first.Own, 1e-6, "it would end after four hours, not five")
	assert.Empty(t, x.Help)
}

func TestAlternativesKeepToChainsAndCaps(t *testing.T) {
	capped := func(o *model.Observed) { o.Limits = []string{"one"} }
	l := newLab("main").pool("a", "a100", 2).pool("h", "h100", 1).job("1", limit(3*hour), running(0, "a0"), capped)
	l.job("capped", in("a"), capped).job("chained", in("a"), func(o *model.Observed) { o.After = []string{"1"} })
	l.Limits = []model.Limit{{Name: "one", Jobs: 1}}
	p := asking(t, quickConfig(), l)
	assert.Empty(t, why(t, p, "capped").Help, "another GPU type does not lift the cap")
	assert.Empty(t, why(t, p, "chained").Help)
	assert.Empty(t, why(t, p, "chained").Alternatives)
}

func TestWhyOwnsUpToSteering(t *testing.T) {
	l := newLab("main").pool("a", "a100", 1).job("long", limit(4*hour), priority(2))
	l.job("short", priority(1), func(o *model.Observed) { o.Steering.Boost = 5 })
	l.Can = []model.ActionKind{model.ActionPriority}
	assert.Equal(t, "Dayahead has put job short before it", why(t, asking(t, quickConfig(), l), "long").Caused)
}

func TestWhyFindsAJobOrSaysWhyNot(t *testing.T) {
	_, err := start(t, quickConfig(), InMemory).Why(t.Context(), "1")
	assert.ErrorIs(t, err, ErrNoCycle)
	held := func(o *model.Observed) { o.LeftAlone = "it is held" }
	p := asking(t, quickConfig(), newLab("x").pool("a", "a100", 1).job("1").job("2", held), newLab("y").pool("a", "a100", 1).job("1"))
	assert.Equal(t, "it is held", why(t, p, "2").Reason)
	assert.Equal(t, "y", why(t, p, "y/1").Plan.Cluster)
	for id, want := range map[string]string{"1": "write x/1 or y/1", "3": "it has ended, or came after"} {
		_, err := p.Why(t.Context(), id)
		assert.ErrorIs(t, err, ErrNoJob)
		assert.ErrorContains(t, err, want)
	}
}
