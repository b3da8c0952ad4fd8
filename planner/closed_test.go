package planner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestNoJobEntersOrLeavesAClosedCluster(t *testing.T) {
	closed := newLab("k").pool("n", "a100", 1).job("1", tags("sites=any"))
	closed.Closed = true
	s := snapshotOf(t, DefaultConfig(), newLab("a").pool("n", "a100", 1).job("1", tags("sites=any")), newLab("b").pool("n", "a100", 1), closed)
	assert.Equal(t, []string{"a/n", "b/n"}, s.pools("a/1"))
	assert.Equal(t, []string{"k/n"}, s.pools("k/1"))
}

func TestAJobRentsOnlyWithinWhatItCanReach(t *testing.T) {
	within := func(o *model.Observed) { o.Within = "near" }
	l := newLab("c").pool("own", "a100", 1).pool("near", "a100", 1).pool("far", "a100", 1).
		job("any", in("own"), tags("rent,deadline=6h")).job("bound", in("own"), tags("rent,deadline=6h"), within)
	config := DefaultConfig()
	config.Cloud = map[string]model.Rent{"near": {PerGPUHour: 3}, "far": {PerGPUHour: 3}}
	s := snapshotOf(t, config, l)
	assert.Equal(t, []string{"own", "near", "far"}, s.pools("any"))
	assert.Equal(t, []string{"own", "near"}, s.pools("bound"))
}

func TestAnUnprovenActionIsOnlyAdvised(t *testing.T) {
	s := crowded(t).beside(all(Autonomous))
	s.p.clusters[0].Unproven = func(kind model.ActionKind) bool { return kind == model.ActionPause }
	a := s.awaitAdvice("pause")
	assert.Empty(t, s.wrote(model.ActionPause))
	assert.Equal(t, AdviceApplied, s.approve(a.ID).State)
	assert.Equal(t, []string{"long"}, s.wrote(model.ActionPause))
}
