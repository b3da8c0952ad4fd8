package model_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// The jobs have 8 GPUs, so an hour's wait costs 4, and an hour of batch work undone costs 8.
func TestCostByTerm(t *testing.T) {
	planned := func(j *model.Job) { j.Planned = &model.Planned{Pool: "home", Start: at(2)} }
	maintenance := model.Block{Nodes: []string{"a1"}, From: at(3), Until: at(4), Kills: true}
	slowOnly := fleet(job("j", urgent, due(10), onlyHere))
	slowOnly.GPUTypes["A100"] = model.GPUType{MemoryGB: 80, Speed: 0.5}
	toPause := func(j *model.Job) { j.Planned = &model.Planned{Pause: at(0)} }
	tooLateToPause := func(j *model.Job) { j.Planned = &model.Planned{Pause: at(2)} }
	shortPromise := fleet(job("j", planned))
	shortPromise.Policy.Churn.Within = hour
	cautious := fleet(job("j", urgent, checkpoints, due(8), func(j *model.Job) { j.DeadlineMargin = 4 * hour }))
	cautious.Policy.MarginRisk, cautious.Policy.RentFor = 0.5, model.RentForDeadlines
	for name, c := range map[string]struct {
		snapshot model.Snapshot
		plan     plan
		want     model.Terms
	}{
		"runs on":           {fleet(job("j", runsOn("a1"))), nil, model.Terms{Waiting: 16}},
		"starts later":      {fleet(job("j")), plan{start("j", 2, "a1")}, model.Terms{Waiting: 24}},
		"faster GPUs":       {fleet(job("j", work(3*hour))), plan{start("j", 0, "f1")}, model.Terms{Waiting: 8}},
		"past the horizon":  {fleet(job("j")), plan{start("j", 9, "a1")}, model.Terms{Waiting: 40, WorkUndone: 24}},
		"deferred":          {fleet(job("j")), nil, model.Terms{Waiting: 40, WorkUndone: 32}},
		"weighted":          {fleet(job("j", func(j *model.Job) { j.Weight = new(0.5) })), nil, model.Terms{Waiting: 20, WorkUndone: 16}},
		"no work":           {fleet(job("j", work(0))), plan{start("j", 0, "a1")}, model.Terms{Waiting: 4}},
		"just in time":      {fleet(job("j", urgent, due(4))), plan{start("j", 0, "a1")}, model.Terms{Waiting: 16}},
		"late":              {fleet(job("j", urgent, due(3.5))), plan{start("j", 0, "a1")}, model.Terms{Waiting: 16, Deadlines: 1005}},
		"deferred and slow": {slowOnly, nil, model.Terms{Waiting: 40, WorkUndone: 64, Deadlines: 1080}},
		"rent to the end":   {fleet(job("j", urgent, checkpoints)), plan{start("j", 8, "s1")}, model.Terms{Waiting: 40, WorkUndone: 32, Rent: 96}},
		"copied":            {fleet(job("j", dataHere)), plan{start("j", 2, "f1")}, model.Terms{Waiting: 16, Data: 75}},
		"paused":            {fleet(job("j", runsOn("a1"), checkpoints)), plan{paused(1, start("j", 3, "a2"))}, model.Terms{Waiting: 28, Pauses: 2}},
		"paused for good":   {fleet(job("j", runsOn("a1"), checkpoints)), plan{{ID: "j", Pause: at(1)}}, model.Terms{Waiting: 40, WorkUndone: 24, Pauses: 2}},
		"within tolerance":  {fleet(job("j", planned)), plan{start("j", 3, "b1")}, model.Terms{Waiting: 28}},
		"moved in time":     {fleet(job("j", planned)), plan{start("j", 0, "b1")}, model.Terms{Waiting: 16, Churn: 5}},
		"moved pool":        {fleet(job("j", planned)), plan{start("j", 2, "f1")}, model.Terms{Waiting: 16, Churn: 5}},
		"far promise":       {shortPromise, plan{start("j", 0, "b1")}, model.Terms{Waiting: 16}},
		"pause as planned":  {fleet(job("j", runsOn("a1"), checkpoints, toPause)), plan{paused(1, start("j", 3, "a2"))}, model.Terms{Waiting: 28, Pauses: 2}},
		"pause not needed":  {fleet(job("j", runsOn("a1"), checkpoints, tooLateToPause)), nil, model.Terms{Waiting: 16}},
		"pause dropped":     {fleet(job("j", runsOn("a1"), checkpoints, toPause)), nil, model.Terms{Waiting: 16, Churn: 5}},
		"resuming":          {fleet(job("j", func(j *model.Job) { j.Resuming = true })), plan{start("j", 0, "a1")}, model.Terms{Waiting: 20}},
		"copy under way":    {fleet(job("j", dataHere, arrives)), plan{start("j", 1, "f1")}, model.Terms{Waiting: 12}},
		"clear of margin":   {cautious, plan{start("j", 0, "a1")}, model.Terms{Waiting: 16}},
		"in the margin":     {cautious, plan{start("j", 1, "a1")}, model.Terms{Waiting: 20, Caution: 125}},
		"past the margin":   {cautious, plan{start("j", 5, "a1")}, model.Terms{Waiting: 36, Deadlines: 1010, Caution: 500}},
		"stake":             {fleet(job("j", urgent, due(3), func(j *model.Job) { j.Stake = 70 })), plan{start("j", 0, "a1")}, model.Terms{Waiting: 16, Deadlines: 1010, Caution: 70}},
		"reluctant rent":    {cautious, plan{start("j", 1, "s1")}, model.Terms{Waiting: 20, Rent: 96, Caution: 125 + 0.9*(1000-96)}},
		"killed":            {blocked(fleet(job("j", runsOn("a1"), urgent, due(9))), maintenance), nil, model.Terms{Waiting: 16, Killed: 1064}},
		"saved":             {blocked(fleet(job("j", runsOn("a1"), checkpoints)), maintenance), plan{paused(2, start("j", 3, "a2"))}, model.Terms{Waiting: 24, Pauses: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := price(t, c.snapshot, c.plan...)
			assert.Empty(t, verdict.Faults)
			assert.Equal(t, c.want, verdict.Terms)
			assert.InDelta(t, c.want.Total(), verdict.Cost, 1e-9)
		})
	}
}

func TestAllYieldsEveryTermByItsName(t *testing.T) {
	var terms model.Terms
	for i, fields := 0, reflect.ValueOf(&terms).Elem(); i < fields.NumField(); i++ {
		fields.Field(i).SetFloat(float64(1 + i))
	}
	want, err := json.Marshal(terms)
	require.NoError(t, err)
	got, err := json.Marshal(maps.Collect(terms.All()))
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(got))
}
