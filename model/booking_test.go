package model_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func booked(e model.Entry) option {
	return func(j *model.Job) {
		j.Booked = &model.Booking{Pause: e.Pause, Start: e.Start, Stop: e.Stop, Pool: e.Pool, Nodes: e.Nodes, Reason: "as promised"}
	}
}

func stopped(hours float64, e model.Entry) model.Entry {
	e.Stop = at(hours)
	return e
}

func limitOf(d model.Duration) option { return func(j *model.Job) { j.Limit = d } }

// contract gives a minimum runtime, of which a running job has had an hour.
func contract(charge model.Charge, least model.Duration) option {
	return func(j *model.Job) {
		if j.Checkpoint, j.Charge, j.MinRuntime = true, charge, least; j.Running != nil {
			j.Running.Since = at(-1)
		}
	}
}

func TestSharingRules(t *testing.T) {
	gang, filler := start("gang", 3, "a1", "a2"), stopped(2, start("j", 0, "a1"))
	lane := fleet(job("short", limitOf(hour), work(hour)), job("long", limitOf(4*hour)))
	lane.Headroom = &model.Headroom{Nodes: []string{"a1"}, Limit: hour}
	drain := model.Block{Nodes: []string{"a1"}, From: now, Until: at(99), Drain: true}
	drained := blocked(fleet(job("j", runsOn("a1"), contract(model.Charged, 2*hour)), job("k", runsOn("a1"))), drain)
	thrifty := drained
	thrifty.Budget.PausedGPUs = new(7)
	for name, c := range map[string]struct {
		snapshot  model.Snapshot
		good, bad plan
		fault     string
	}{
		"minimum runtime": {fleet(job("j", runsOn("a1"), contract(model.Charged, 2*hour))), plan{{ID: "j", Pause: at(1)}}, plan{{ID: "j", Pause: now}}, "protected"},
		"free work has none": {
			fleet(job("j", runsOn("a1"), contract(model.Free, 2*hour)), job("k", runsOn("a2"), contract("", 2*hour))),
			plan{{ID: "j", Pause: now}}, plan{{ID: "k", Pause: now}}, "protected",
		},
		"a booked start":     {fleet(job("gang", nodes(2), booked(gang))), plan{gang}, plan{start("gang", 4, "a1", "a2")}, "settled for it: as promised"},
		"is not deferred":    {fleet(job("gang", nodes(2), booked(gang))), plan{gang}, nil, "settled for it"},
		"and fences":         {fleet(job("gang", nodes(2), booked(gang)), job("j", work(hour), limitOf(3*hour))), plan{gang, start("j", 0, "a1")}, plan{gang, start("j", 1, "a1")}, "limit reaches a block"},
		"past the horizon":   {fleet(job("gang", nodes(2), booked(start("", 12, "a1", "a2"))), job("j", limitOf(11*hour))), plan{start("j", 1, "a1")}, plan{start("j", 2, "a1")}, "limit reaches a block"},
		"a stop frees nodes": {fleet(job("j", checkpoints, booked(filler)), job("k")), plan{filler, start("k", 3, "a1")}, plan{filler, start("k", 2, "a1")}, "full or blocked"},
		"no stop unbooked":   {fleet(job("j", checkpoints)), nil, plan{filler}, "only a booking gives"},
		"headroom":           {lane, plan{start("short", 0, "a1")}, plan{start("long", 0, "a1")}, "kept for jobs with a time limit of at most 1h"},
		"drain":              {drained, plan{{ID: "j", Pause: at(1)}}, plan{{ID: "j", Pause: at(2)}}, "node a1 is being drained"},
		"drain over budget":  {thrifty, nil, plan{{ID: "j", Pause: at(1)}}, "the budget is 7"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Empty(t, price(t, c.snapshot, c.good...).Faults)
			assert.Contains(t, strings.Join(price(t, c.snapshot, c.bad...).Faults, "\n"), c.fault)
		})
	}
}

func TestAStoppedRunPaysItsPauseAndLeavesWorkUndone(t *testing.T) {
	filler := stopped(3, start("j", 0, "a1"))
	verdict := price(t, fleet(job("j", checkpoints, booked(filler))), filler)
	assert.Equal(t, model.Terms{WorkUndone: 8 * 1, Waiting: 0.5 * 8 * 10, Pauses: 0.25 * 8}, verdict.Terms)
}

func TestPromisesThatCannotHoldAreRefused(t *testing.T) {
	inA1 := booked(start("", 2, "a1"))
	looped := fleet()
	looped.Teams = map[string]model.Team{"a": {Parent: "b"}, "b": {Parent: "a"}}
	for fault, s := range map[string]model.Snapshot{
		"job k: node a1 is full or blocked":    fleet(job("j", inA1), job("k", inA1)),
		"job j: node a1 is full or blocked":    fleet(job("j", inA1), job("r", runsOn("a1"))),
		"is not on a slot boundary":            fleet(job("j", booked(start("", 0.5, "a1")))),
		"needs 2 distinct nodes":               fleet(job("j", nodes(2), inA1)),
		"rented nodes are not booked":          fleet(job("j", urgent, checkpoints, booked(start("", 2, "s1")))),
		"booked.pause is missing":              fleet(job("j", runsOn("a2"), checkpoints, inA1)),
		"while it is protected":                fleet(job("j", runsOn("a2"), contract(model.Charged, 2*hour), booked(model.Entry{Pause: now}))),
		"stop lies inside its minimum runtime": fleet(job("j", contract(model.Charged, 3*hour), booked(stopped(2, start("", 0, "a1"))))),
		"it is to stop, but cannot checkpoint": fleet(job("j", booked(stopped(2, start("", 0, "a1"))))),
		"where a deadline buys nothing":        fleet(job("j", contract(model.Free, 0), due(5))),
		`charge is "gratis"`:                   fleet(job("j", contract("gratis", 0))),
		"running.since is missing":             fleet(job("j", contract("", hour), runsOn("a1"))),
		"team a: it is among its own parents":  looped,
	} {
		_, err := model.NewProblem(s)
		require.ErrorContains(t, err, fault)
	}
}
