package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// twoJobs has one node, which job 2 gets once job 1 has ended.
const twoJobs = `{"version": 1, "now": "2026-03-03T09:00:00Z",
"policy": {"horizon": "24h", "slot": "1h",
  "classes": {"batch": {"value": 1, "waiting": 1, "late": 0, "late_per_hour": 0, "may_rent": false}},
  "pause": {"window": "2h", "checkpoint": "5m", "restart": "5m", "cost_per_gpu": 1}, "churn": {"cost": 0, "tolerance": "0s"}},
"gpu_types": {"A100": {"memory_gb": 80, "speed": 1}},
"sites": [{"name": "fra", "copy": {"gb_per_hour": 1, "cost_per_gb": 0},
  "pools": [{"name": "own", "gpu_type": "A100", "gpus_per_node": 8, "racks": [{"name": "r", "nodes": ["n"]}]}]}],
"jobs": [
  {"id": "1", "class": "batch", "nodes": 1, "gpus_per_node": 8, "work": "2h", "running": {"pool": "own", "nodes": ["n"]}},
  {"id": "2", "class": "batch", "nodes": 1, "gpus_per_node": 4, "work": "1h"}]}
`

func twoJobsWith(old, changed string) string { return strings.Replace(twoJobs, old, changed, 1) }

func TestPlanPrintsForAPerson(t *testing.T) {
	text := newUser(t).write("s.json", twoJobs).succeeds("plan s.json --iterations 10")
	assert.Contains(t, text, "2 jobs (1 running, 1 waiting); 8 own GPUs in 1 pool")
	assert.Contains(t, text, "Cost 28.00;")
	assert.Regexp(t, `\n2 +4 +11:00 +12:00 +own`, text)
}

func TestAPlanPassesCheckThroughAPipe(t *testing.T) {
	u := newUser(t).write("s.json", twoJobs)
	u.stdin = twoJobs
	u.stdin = u.succeeds("plan - --time 1ms --json")
	assert.Contains(t, u.succeeds("check s.json -"), "The plan is valid, and costs")
	assert.Contains(t, u.succeeds("plan s.json --previous - --iterations 1"), "Cost 28.00")
}

func TestProgressIsALineForEachImprovement(t *testing.T) {
	o := newUser(t).write("s.json", twoJobs).run("plan s.json --iterations 10 --progress")
	assert.Regexp(t, `^(\d+\.\d{3}\t28\.00\t\d+\.\d\d\n)+$`, o.stderr)
}

func TestTheSameSettingsGiveTheSamePlan(t *testing.T) {
	u := newUser(t).write("s.json", contentOf(t, "../../bench/snapshots/tiny.json"))
	const line = "plan s.json --json --iterations 200 --seed 7 --threads 2"
	first := u.succeeds(line)
	assert.Equal(t, first, u.succeeds(line))
	plan, err := model.ReadPlan(strings.NewReader(first))
	require.NoError(t, err)
	assert.Equal(t, &model.Search{Seed: 7, Threads: 2, Iterations: 200}, plan.Search)
}

func TestCtrlCPrintsTheBestPlanSoFar(t *testing.T) {
	u := newUser(t).write("s.json", contentOf(t, "../../bench/snapshots/tiny.json"))
	p := u.start("plan s.json --time 1h --json")
	p.await("Planning 53 jobs")
	u.write("p.json", p.stop(os.Interrupt)).succeeds("check s.json p.json")
}

func TestABadSnapshotNamesPlaceAndCause(t *testing.T) {
	u := newUser(t).write("p.json", `{"version": 1}`)
	for text, want := range map[string][]string{
		twoJobsWith(`"pool": "own"`, `"pool": "onw"`): {"job 1", `pool "onw"`},
		twoJobsWith(`"id": "2"`, `"id": "1"`):         {"job 1", "duplicate"},
		twoJobsWith(`"nodes": 1`, `"nodes": -1`):      {"job 1", "nodes is -1"},
		twoJobsWith(`"work"`, `"wrk"`):                {"jobs[0] (1)", `unknown key "wrk"; did you mean "work"?`},
		twoJobs[:len(twoJobs)-20]:                     {"line 10", "cut off"},
		"":                                            {"empty"},
	} {
		u.write("s.json", text)
		u.fails("plan s.json", append(want, "s.json: ")...)
		u.fails("check s.json p.json", append(want, "s.json: ")...)
	}
}

func TestCheckFailsOnAnInvalidPlan(t *testing.T) {
	u := newUser(t).write("s.json", twoJobs)
	u.write("p.json", `{"version": 1, "jobs": [{"id": "2", "start": "2026-03-03T10:00:00Z", "pool": "own", "nodes": ["n"]}]}`)
	o := u.run("check s.json p.json --json")
	assert.Equal(t, 1, o.status)
	assert.Contains(t, o.stdout, `"valid": false`)
	assert.Contains(t, o.stderr, "p.json: job 2: node n is full or blocked at 2026-03-03T10:00:00Z")

	u.write("p.txt", u.succeeds("plan s.json --iterations 1")).fails("check s.json p.txt", "p.txt: ", "--json")
	u.fails("check p.json s.json", "p.json: ")
}

func TestWarningsStayOutOfTheResultAndNamesStayText(t *testing.T) {
	o := newUser(t).write("s.json", twoJobsWith(`"id": "2"`, `"id": "two\u001b[1m\nlines", "sites": ["fra", "frb"]`)).run("plan s.json --iterations 1")
	assert.Zero(t, o.status)
	assert.Contains(t, o.stderr, `warning: job two\x1b[1m\nlines: unknown site "frb"`)
	assert.Contains(t, o.stdout, `two\x1b[1m\nlines`)
	assert.NotContains(t, o.stdout, "warning")
	assert.NotContains(t, o.stdout+o.stderr, "\x1b")
}
