package model_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

type plan = []model.Entry

// Each case has a plan that just keeps a rule, and one that just breaks it.
func TestHardRules(t *testing.T) {
	a1 := []string{"a1"}
	masked := fleet(job("j", func(j *model.Job) { j.NodeSet = "few" }))
	masked.NodeSets = map[string][]string{"few": a1}
	excluding := fleet(job("j", func(j *model.Job) { j.Excluded = "few" }))
	excluding.NodeSets = masked.NodeSets
	limited := func(j *model.Job) { j.Limit = 6 * hour }
	pausable := fleet(job("j", runsOn("a1"), checkpoints, dataHere), job("k"))
	thrifty := fleet(job("j", urgent, checkpoints, due(9)), job("k", urgent, checkpoints))
	thrifty.Policy.RentFor = model.RentForDeadlines
	capped := func(j *model.Job) { j.Caps = []string{"quota"} }
	quota := fleet(job("r", runsOn("a1"), capped), job("j", capped), job("big", nodes(2), capped))
	quota.Caps = map[string]model.Cap{"quota": {GPUs: new(15)}}
	chain := fleet(job("j"), job("k", func(j *model.Job) { j.After = []string{"j"} }))
	budget := fleet(job("j", urgent, checkpoints), job("k", urgent, checkpoints, limited), job("p", runsOn("a1"), checkpoints), job("q", runsOn("a2"), checkpoints))
	budget.Budget = model.Budget{Rent: new(96.0), PausedGPUs: new(8)}
	uneven := withCPUs(job("j", gpus(1), cpus(8), runsOn("a1", "a2")), job("k", gpus(1), cpus(8)))
	uneven.Jobs[0].Running.Resources = map[string]model.Resources{"a2": {model.MilliCPUs: 60}}
	occupied := withCPUs(job("j", cpus(8)))
	occupied.Occupants = []model.Occupant{{Nodes: a1, From: now, Until: at(1.5), Resources: model.Resources{model.MilliCPUs: 60}}}
	for name, c := range map[string]struct {
		snapshot  model.Snapshot
		good, bad plan
		fault     string
	}{
		"whole gang":       {fleet(job("j", nodes(2))), plan{start("j", 0, "a1", "a2")}, plan{start("j", 0, "a1", "a1")}, "needs 2 distinct nodes"},
		"fewest racks":     {fleet(job("j", nodes(2))), plan{start("j", 0, "b1", "b2")}, plan{start("j", 0, "a1", "b1")}, "spans 2 racks; at most 1"},
		"one pool":         {fleet(job("j", nodes(3))), plan{start("j", 0, "a1", "a2", "b1")}, plan{start("j", 0, "a1", "a2", "f1")}, "node f1 is not in pool home"},
		"shared node":      {fleet(job("j", gpus(5)), job("k", gpus(3)), job("l", gpus(4))), plan{start("j", 0, "a1"), start("k", 0, "a1")}, plan{start("j", 0, "a1"), start("l", 3, "a1")}, "node a1 is full or blocked at 2026-03-03T12:00:00Z"},
		"after a run":      {fleet(job("j", runsOn("a1"), work(hour+1e9)), job("k")), plan{start("k", 2, "a1")}, plan{start("k", 1, "a1")}, "full or blocked"},
		"larger share":     {fleet(job("j", gpus(1), func(j *model.Job) { j.Takes = map[string]int{"home": 8} }), job("k", gpus(1))), plan{start("j", 0, "f1"), start("k", 0, "f1")}, plan{start("j", 0, "a1"), start("k", 0, "a1")}, "full or blocked"},
		"CPUs":             {withCPUs(job("j", gpus(1), cpus(40)), job("k", gpus(1), cpus(24)), job("l", gpus(1), cpus(25))), plan{start("j", 0, "a1"), start("k", 0, "a1")}, plan{start("j", 0, "a1"), start("l", 3, "a1")}, "node a1 is short of CPUs at 2026-03-03T12:00:00Z"},
		"smaller node":     {withCPUs(job("j", cpus(40))), plan{start("j", 0, "a1")}, plan{start("j", 0, "b2")}, "node b2 is short of CPUs"},
		"uncounted":        {withCPUs(job("j", cpus(65))), plan{start("j", 0, "f1")}, plan{start("j", 0, "a1")}, "the nodes are short of CPUs"},
		"all of it":        {withCPUs(job("j", gpus(1), cpus(model.AllOfIt)), job("k", gpus(1), cpus(1))), plan{start("j", 0, "b2"), start("k", 4, "b2")}, plan{start("j", 0, "b2"), start("k", 3, "b2")}, "short of CPUs"},
		"held":             {uneven, plan{start("k", 0, "a1")}, plan{start("k", 0, "a2")}, "node a2 is short of CPUs"},
		"occupant":         {occupied, plan{start("j", 2, "a1")}, plan{start("j", 1, "a1")}, "short of CPUs"},
		"segments":         {fleet(job("j", nodes(2), inRacks(model.RackRule{Segment: 2}))), plan{start("j", 0, "a1", "a2")}, plan{start("j", 0, "a1", "b1")}, "not whole segments of 2"},
		"racks in a pool":  {fleet(job("j", nodes(2), inRacks(model.RackRule{MaxRacks: 1}))), plan{start("j", 0, "a1", "a2")}, plan{start("j", 0, "a1", "b1")}, "spans 2 racks; at most 1"},
		"whole rack":       {fleet(job("j", inRacks(model.RackRule{WholeRacks: true})), job("k", runsOn("a2"))), plan{start("j", 0, "b1")}, plan{start("j", 3, "a1")}, "wants it whole"},
		"beside one":       {fleet(job("j"), job("k", runsOn("a2"), inRacks(model.RackRule{WholeRacks: true}))), plan{start("j", 4, "a1")}, plan{start("j", 3, "a1")}, "wants it whole"},
		"touched slot":     {blocked(fleet(job("j")), model.Block{Nodes: a1, From: at(4.9), Until: at(5.1)}), plan{start("j", 0, "a1")}, plan{start("j", 5, "a1")}, "full or blocked"},
		"part of a node":   {blocked(fleet(job("j", gpus(6)), job("k", gpus(7))), model.Block{Nodes: a1, From: now, Until: at(9), GPUs: 2}), plan{start("j", 0, "a1")}, plan{start("k", 0, "a1")}, "full or blocked"},
		"running is fact":  {blocked(fleet(job("j", runsOn("a1")), job("k")), model.Block{Nodes: a1, From: now, Until: at(9)}), nil, plan{start("k", 5, "a1")}, "job k: node a1"},
		"kills later":      {blocked(fleet(job("j")), model.Block{Nodes: a1, From: at(12), Until: at(13), Kills: true}), plan{start("j", 8, "a1")}, plan{start("j", 9, "a1")}, "runs into a block that kills"},
		"limit fences":     {blocked(fleet(job("j", limited)), model.Block{Nodes: a1, From: at(7), Until: at(8)}), plan{start("j", 1, "a1")}, plan{start("j", 2, "a1")}, "time limit reaches a block"},
		"limit too short":  {fleet(job("j", limited, work(7*hour))), plan{start("j", 0, "f1")}, plan{start("j", 0, "a1")}, "past its time limit"},
		"node set":         {masked, plan{start("j", 0, "a1")}, plan{start("j", 0, "a2")}, "not in its node set few"},
		"excluded":         {excluding, plan{start("j", 0, "a2")}, plan{start("j", 0, "a1")}, "in the set few, which it excludes"},
		"memory":           {fleet(job("j", func(j *model.Job) { j.GPUMemoryGB = 81 })), plan{start("j", 0, "f1")}, plan{start("j", 0, "a1")}, "too little memory"},
		"type":             {fleet(job("j", func(j *model.Job) { j.GPUTypes = []string{"H200"} })), plan{start("j", 0, "f1")}, plan{start("j", 0, "a1")}, "type is not allowed"},
		"site":             {fleet(job("j", onlyHere)), plan{start("j", 0, "a1")}, plan{start("j", 0, "f1")}, "site is not allowed"},
		"nowhere":          {fleet(job("j", func(j *model.Job) { j.Sites = []string{} })), nil, plan{start("j", 0, "a1")}, "site is not allowed"},
		"node too small":   {fleet(job("j", gpus(9))), nil, plan{start("j", 0, "a1")}, "too few GPUs"},
		"rent":             {fleet(job("j", urgent, checkpoints), job("k", checkpoints)), plan{start("j", 1, "s1")}, plan{start("k", 1, "s1")}, "may not rent"},
		"spot":             {fleet(job("j", urgent)), nil, plan{start("j", 1, "s1")}, "spot needs checkpoints"},
		"lead time":        {fleet(job("j", urgent, checkpoints)), plan{start("j", 1, "s1")}, plan{start("j", 0, "s1")}, "cannot before 2026-03-03T10:00:00Z"},
		"not before":       {fleet(job("j", func(j *model.Job) { j.NotBefore = at(1.5) })), plan{start("j", 2, "a1")}, plan{start("j", 1, "a1")}, "cannot before"},
		"copy":             {fleet(job("j", dataHere)), plan{start("j", 2, "f1")}, plan{start("j", 1, "f1")}, "cannot before"},
		"copy under way":   {fleet(job("j", dataHere, arrives)), plan{start("j", 1, "f1")}, plan{start("j", 0, "f1")}, "cannot before"},
		"rent for":         {thrifty, plan{start("j", 1, "s1")}, plan{start("k", 1, "s1")}, "rent is only for deadlines"},
		"horizon":          {fleet(job("j")), plan{start("j", 9, "a1")}, plan{start("j", 10, "a1")}, "outside the horizon"},
		"boundary":         {fleet(job("j")), nil, plan{start("j", 0.5, "a1")}, "not on a slot boundary"},
		"window":           {pausable, plan{{ID: "j", Pause: at(2)}}, plan{{ID: "j", Pause: at(3)}}, "past the pause window"},
		"checkpoint time":  {pausable, plan{{ID: "j", Pause: at(1)}, start("k", 2, "a1")}, plan{{ID: "j", Pause: at(1)}, start("k", 1, "a1")}, "full or blocked"},
		"migration":        {pausable, plan{paused(1, start("j", 4, "f1"))}, plan{paused(1, start("j", 3, "f1"))}, "cannot before"},
		"no pause":         {pausable, nil, plan{start("j", 5, "a2")}, "only after a pause"},
		"no checkpoint":    {fleet(job("j", runsOn("a1"))), nil, plan{{ID: "j", Pause: now}}, "cannot checkpoint"},
		"not running":      {fleet(job("j", checkpoints)), nil, plan{{ID: "j", Pause: now}}, "does not run"},
		"ended":            {fleet(job("j", runsOn("a1"), checkpoints, work(2*hour))), plan{{ID: "j", Pause: at(1)}}, plan{{ID: "j", Pause: at(2)}}, "after it has ended"},
		"protected":        {fleet(job("j", runsOn("a1"), checkpoints, func(j *model.Job) { j.Running.ProtectedUntil = at(0.5) })), plan{{ID: "j", Pause: at(1)}}, plan{{ID: "j", Pause: now}}, "protected"},
		"cap":              {quota, plan{start("j", 4, "b1")}, plan{start("j", 3, "b1")}, `the cap "quota" is exceeded`},
		"over a cap alone": {quota, nil, plan{start("big", 4, "b1", "b2")}, "leaves no room"},
		"chain":            {chain, plan{start("j", 0, "a1"), start("k", 4, "a2")}, plan{start("j", 0, "a1"), start("k", 3, "a2")}, "before job j has ended"},
		"deferred chain":   {chain, nil, plan{start("k", 9, "a2")}, "before job j has ended"},
		"rent budget":      {budget, plan{start("j", 1, "s1")}, plan{start("k", 1, "s1")}, "rent for 144.00, and the budget is 96.00"},
		"pause budget":     {budget, plan{{ID: "p", Pause: now}}, plan{{ID: "p", Pause: now}, {ID: "q", Pause: now}}, "pauses 16 GPUs"},
		"twice":            {fleet(job("j")), plan{{ID: "j"}}, plan{{ID: "j"}, {ID: "j"}}, "names it twice"},
		"stranger":         {fleet(job("j")), nil, plan{{ID: "k"}}, "no such job"},
		"no start":         {fleet(job("j")), nil, plan{{ID: "j", Pool: "home"}}, "a place but no start"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Empty(t, price(t, c.snapshot, c.good...).Faults)
			verdict := price(t, c.snapshot, c.bad...)
			assert.False(t, verdict.Valid)
			assert.ErrorContains(t, verdict.Err(), c.fault)
		})
	}
}

func TestNoJobWaitsForALowerTier(t *testing.T) {
	all := []string{"a1", "a2", "b1", "b2"}
	jobs := []model.Job{job("running", runsOn("a1")), job("old", nodes(4), tier(1), onlyHere), job("short"), job("long", work(5*hour))}

	backfilled := price(t, fleet(jobs...), start("short", 0, "b1"), start("old", 4, all...), start("long", 8, "b1"))
	assert.Empty(t, backfilled.Faults)

	overtaken := plan{start("long", 0, "b1"), start("old", 5, all...)}
	verdict := price(t, fleet(jobs...), overtaken...)
	assert.ErrorContains(t, verdict.Err(), "job old: is above the lowest tier, so it may not wait: it could start at 2026-03-03T13:00:00Z in pool home")
	assert.False(t, price(t, fleet(jobs...), start("long", 0, "b1")).Valid, "deferring is waiting too")

	jobs[1].Deadline = at(20)
	assert.Empty(t, price(t, fleet(jobs...), overtaken...).Faults, "a job with a deadline is free to wait")
}

func TestAPlanMustNotMisstateItsCost(t *testing.T) {
	p, err := model.NewProblem(fleet(job("j")))
	require.NoError(t, err)
	for text, fault := range map[string]string{
		`{"version": 1}`: "",
		`{"version": 1, "cost": 72, "bound": 72}`: "",
		`{"version": 1, "cost": 0}`:               "plan: it states a cost of 0.00, but costs 72.00",
		`{"version": 1, "cost": 72, "bound": 73}`: "plan: its bound of 73.00 is above its cost of 72.00",
	} {
		plan, err := model.ReadPlan(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, fault, strings.Join(p.Check(plan).Faults, "\n"), text)
	}
}
