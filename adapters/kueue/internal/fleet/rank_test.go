package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

func rankedSite(t *testing.T) *cluster {
	return newCluster(t).flavor("h100", "type: h100", 1, "").flavor("a100", "type: a100", 1, "").queue("a", "", "h100 8").queue("b", "", "a100 8").
		class("low", 100).class("unused", 200).
		job("a/low", pods(1, 8, "")).priority(100).job("a/close", pods(1, 8, "")).priority(999).job("a/top", pods(1, 8, "")).priority(1000)
}

func TestABoostStaysBelowTheNextClass(t *testing.T) {
	c := rankedSite(t)
	low := c.Workloads[0]
	low.Spec.Priority = 150
	low.Record.Priority = &object.Boost{Raised: object.Raised{Was: 100, Set: 150}}
	f, jobs := c.read()
	for id, want := range map[string][2]int64{"a/low": {100, 100}, "a/close": {999, 1}, "a/top": {1000, 0}} {
		assert.Equal(t, want, [2]int64{jobs[id].Rank, jobs[id].RankGap}, id)
	}
	assert.NoError(t, f.MayBoost(low, 99))
	assert.ErrorContains(t, f.MayBoost(low, 100), "would reach the next higher class at 200")
	assert.Contains(t, jobs["a/close"].Cannot, model.ActionPriority)
	assert.NotContains(t, jobs["a/top"].Cannot, model.ActionPriority)

	c.settings.PassHigherClass = true
	f, jobs = c.read()
	assert.Equal(t, [2]int64{}, [2]int64{jobs["a/low"].Rank, jobs["a/low"].RankGap})
	assert.NoError(t, f.MayBoost(low, 5000))
}

func TestNoRoomIsKeptWhileAHigherClassWaitsForIt(t *testing.T) {
	c := rankedSite(t).job("b/low", pods(1, 8, ""))
	reserve := func(w *object.Workload, node string) error {
		f, _ := c.read()
		_, err := f.MayReserveNodes(w, []string{node}, c.Workloads)
		return err
	}
	assert.ErrorContains(t, reserve(c.Workloads[1], "h1000"), "job a/top has a higher priority")
	assert.NoError(t, reserve(c.Workloads[2], "h1000"))
	assert.NoError(t, reserve(c.last(), "a1000"), "the higher jobs cannot use its flavor")
	c.settings.PassHigherClass = true
	assert.NoError(t, reserve(c.Workloads[1], "h1000"))
}

func TestAHigherClassAtItsOwnQuotaIsNoRival(t *testing.T) {
	c := h100s(t, 4).queue("a", "", "h100 8").queue("b", "", "h100 24").
		running("a/runs", "h100", 1).job("a/high", pods(1, 8, "")).priority(9).job("b/low", pods(1, 8, ""))
	f, _ := c.read()
	_, err := f.MayReserveNodes(c.last(), []string{"h1003"}, c.Workloads)
	assert.NoError(t, err)
	_, err = f.MayReserveNodes(c.last(), []string{"h1003"}, c.Workloads[1:])
	assert.ErrorContains(t, err, "a/high")
}

func TestKueuesResetOfABoostIsNoPersonsChange(t *testing.T) {
	const class = "priorityClassRef: {kind: WorkloadPriorityClass, name: low}"
	for name, test := range map[string]struct {
		record, spec string
		overridden   bool
	}{
		"back at the class's value":       {`{"was":100,"set":105,"class":100}`, "priority: 100, " + class, false},
		"a record that has no class":      {`{"was":100,"set":105}`, "priority: 100, " + class, false},
		"its own was not the class's":     {`{"was":120,"set":125,"class":100}`, "priority: 100, " + class, false},
		"any other value":                 {`{"was":100,"set":105,"class":100}`, "priority: 101, " + class, true},
		"a job that Kueue does not reset": {`{"was":0,"set":5}`, "priority: 0", true},
	} {
		c := newCluster(t).flavor("h100", "type: h100", 1, "").queue("a", "", "h100 8")
		add(c, &c.Workloads, `{metadata: {name: j, namespace: a, uid: j, annotations: {%s: '{"priority":%s}'}}, spec: {queueName: q, %s, podSets: [%s]}}`,
			object.RecordKey, test.record, test.spec, pods(1, 8, ""))
		_, jobs := c.read()
		assert.Equal(t, test.overridden, len(jobs["a/j"].Overridden) > 0, name)
		assert.Zero(t, jobs["a/j"].Steering.Boost, name)
		assert.EqualValues(t, c.last().Spec.Priority, jobs["a/j"].Priority, name)
	}
}

func TestAHigherClassThatIsLeftAloneIsARivalUnlessKueueHoldsItBack(t *testing.T) {
	for annotation, rival := range map[string]bool{"kueue.x-k8s.io/elastic-job": true, "kueue.x-k8s.io/admission-gated-by": false} {
		c := h100s(t, 1).queue("a", "", "h100 8").job("a/high", pods(1, 8, "")).priority(9)
		c.last().Annotations = map[string]string{annotation: "true"}
		f, jobs := c.job("a/low", pods(1, 8, "")).read()
		assert.NotEmpty(t, jobs["a/high"].LeftAlone)
		assert.Equal(t, rival, jobs["a/high"].Competes, annotation)
		_, err := f.MayReserveNodes(c.last(), []string{"h1000"}, c.Workloads)
		assert.Equal(t, rival, err != nil, annotation)
	}
}
