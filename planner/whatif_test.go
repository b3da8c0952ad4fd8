package planner

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func whatIf(t *testing.T, p *Planner, q Question) (*Answer, map[string]Effect) {
	t.Helper()
	a, err := p.WhatIf(t.Context(), q)
	require.NoError(t, err)
	effects := map[string]Effect{}
	for _, e := range a.Affected {
		effects[e.ID] = e
	}
	return a, effects
}

func TestWhatIfShowsWhoIsAffectedAndChangesNothing(t *testing.T) {
	l := newLab("main").pool("a", "a100", 2).job("runs", in("a"), limit(9*hour), running(hour, "a0"))
	l.job("first", in("a"), limit(2*hour)).job("second", in("a"), limit(3*hour))
	p := start(t, quickConfig(), InMemory, l)
	c := step(t, p, 0)
	was, err := json.Marshal(c)
	require.NoError(t, err)

	a, effects := whatIf(t, p, Question{Submit: &NewJob{GPUs: 8, Limit: model.Duration(4 * hour), Tags: map[string]string{"deadline": "5h", "x": "y"}}})
	assert.Equal(t, nine, a.Submitted.Start)
	assert.Equal(t, nine.Add(4*hour), effects["first"].After.Start)
	assert.NotContains(t, effects, "runs")
	assert.Greater(t, a.CostChange, a.Submitted.Cost)
	assert.Regexp(t, `unknown tag "x"`, a.Warnings)

	_, effects = whatIf(t, p, Question{Deadlines: map[string]time.Time{"second": nine.Add(4 * hour)}})
	assert.Equal(t, nine, effects["second"].After.Start)

	a, effects = whatIf(t, p, Question{LoseNodes: []string{"a0"}})
	assert.True(t, effects["runs"].Lost)
	assert.Equal(t, 9*hour, effects["runs"].After.End.Sub(effects["runs"].After.Start), "it begins again")
	assert.Positive(t, a.CostChange)

	_, effects = whatIf(t, p, Question{LoseRacks: []string{"a/a0"}})
	assert.Zero(t, effects["first"].After.Start)

	a, effects = whatIf(t, p, Question{AddRacks: map[string]int{"a": 1}})
	assert.Equal(t, nine, effects["second"].After.Start)
	assert.Negative(t, a.CostChange)

	a, _ = whatIf(t, p, Question{Deadlines: map[string]time.Time{"runs": nine.Add(day)}})
	assert.Empty(t, a.Affected)
	assert.Zero(t, a.CostChange)

	is, err := json.Marshal(c)
	require.NoError(t, err)
	assert.JSONEq(t, string(was), string(is))
	assert.Len(t, l.since, 1, "the cluster is not asked")
}

func TestANewJobGoesOnlyWhereItOptedIn(t *testing.T) {
	config := quickConfig()
	config.Datasets = map[string]model.Dataset{"web": {GB: 1, Sites: []string{"x"}}}
	config.Rules = []Rule{{Users: []string{"bound"}, MayMove: new(false)}}
	p := asking(t, config, newLab("x").pool("a", "a100", 1).job("1", limit(9*hour), running(0, "a0")), newLab("y").pool("a", "a100", 2))
	anywhere, withData := map[string]string{"sites": "any"}, map[string]string{"sites": "any", "data": "web"}
	for name, test := range map[string]struct {
		job  NewJob
		want string
	}{
		"no tag":             {NewJob{}, "x"},
		"opted in":           {NewJob{Tags: anywhere, Queues: []string{"a"}, Direct: true}, "y"},
		"not permitted":      {NewJob{Tags: anywhere, User: "bound"}, "x"},
		"after a copy":       {NewJob{Tags: withData}, "y"},
		"no time for a copy": {NewJob{Tags: withData, Direct: true}, "x"},
	} {
		test.job.GPUs, test.job.Limit = 8, model.Duration(hour)
		a, _ := whatIf(t, p, Question{Submit: &test.job})
		assert.Equal(t, test.want, a.Submitted.Cluster, name)
	}
}

func TestABadQuestionIsNamed(t *testing.T) {
	p := asking(t, quickConfig(), newLab("main").poolAt("fra", "a", "a100", 1))
	for want, q := range map[string]Question{
		"changes nothing":    {},
		`no node "b"`:        {LoseNodes: []string{"b"}},
		`no rack "r9"`:       {LoseRacks: []string{"r9"}},
		`no pool "b"`:        {AddRacks: map[string]int{"b": 1}},
		"ask for 1 to 100":   {AddRacks: map[string]int{"a": 1e9}},
		`job "7"`:            {Deadlines: map[string]time.Time{"7": nine}},
		"asks for 0 GPUs":    {Submit: &NewJob{}},
		"fits no node":       {Submit: &NewJob{GPUs: 64}},
		`no queue "q"`:       {Submit: &NewJob{GPUs: 1, Queues: []string{"q"}}},
		`no cluster "other"`: {Submit: &NewJob{GPUs: 1, Cluster: "other"}},
	} {
		_, err := p.WhatIf(t.Context(), q)
		assert.ErrorIs(t, err, ErrBadQuestion, want)
		assert.ErrorContains(t, err, want)
	}
}
