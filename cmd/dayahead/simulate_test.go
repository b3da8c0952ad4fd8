package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const threeJobs = `id,submitted,gpus,runtime,limit,deadline,started
a,2026-03-03T00:00:00Z,4,2h,4h,,2026-03-03T00:00:00Z
b,2026-03-03T01:00:00Z,8,2h,4h,2026-03-03T03:00:00Z,2026-03-03T02:00:00Z
c,2026-03-03T05:00:00Z,1,3h,4h,,2026-03-03T05:00:00Z
`

func (u *user) resultFile(name string) string {
	u.t.Helper()
	text, err := os.ReadFile(filepath.Join(u.dir, name))
	require.NoError(u.t, err)
	return string(text)
}

func TestSimulateReplaysAHistory(t *testing.T) {
	u := newUser(t).write("jobs.csv", threeJobs)
	const line = "simulate --history jobs.csv --gpus 8 --iterations 50"
	var result struct{ Policies []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(u.succeeds(line+" --json --runs runs.csv --html report.html")), &result))
	require.Len(t, result.Policies, 5)
	for i, name := range []string{"scheduler", "sorted", "edf", "greedy", "dayahead"} {
		assert.Equal(t, name, result.Policies[i]["name"])
		for _, key := range []string{"experiments_done", "waits_by_size", "pauses", "data_moved_gb", "plan_changes", "days", "teams"} {
			assert.Contains(t, result.Policies[i], key)
		}
	}
	for key, want := range map[string]float64{"on_time": 0, "busy": 0.6, "rent_per_day": 0, "cost": 2056.2} {
		assert.InDelta(t, want, result.Policies[0][key], 1e-9, key)
	}
	assert.Contains(t, u.resultFile("runs.csv"), "scheduler,b,gpu,gpu-r00n0,8,2026-03-03T02:00:00Z,2026-03-03T04:00:00Z,done\n")
	assert.Contains(t, u.resultFile("report.html"), "<h1>jobs.csv</h1>")

	text := u.succeeds(line + " --policy scheduler")
	assert.Contains(t, text, "Simulated figures for the history jobs.csv")
	assert.Contains(t, text, "fitted to the real starts of 3 jobs")
	assert.NotContains(t, text, "greedy")
	assert.NotContains(t, u.succeeds(line+" --policy scheduler --no-fit"), "fitted")
}

func TestSimulateOnTheFleetOfASnapshot(t *testing.T) {
	fleet, err := os.ReadFile("../../bench/snapshots/tiny.json")
	require.NoError(t, err)
	u := newUser(t).write("fleet.json", string(fleet)).write("jobs.csv", threeJobs)
	assert.Contains(t, u.succeeds("simulate --history jobs.csv --fleet fleet.json --iterations 50"), "100.0% (0 late)")
	u.write("jobs.csv", "id,submitted,gpus,runtime,site\na,1772528700,1,60,mars\n")
	u.fails("simulate --history jobs.csv --fleet fleet.json", `job a: the fleet has no site "mars"`)
}

func TestSimulateSaysThatFiveSitesIsFictional(t *testing.T) {
	assert.Contains(t, newUser(t).succeeds("simulate --days 1 --policy scheduler"), "five-sites, a fictional scenario")
}

func TestSimulateWarnsOfAJobLargerThanTheFleet(t *testing.T) {
	o := newUser(t).write("jobs.csv", threeJobs).run("simulate --history jobs.csv --gpus 4 --iterations 50")
	assert.Zero(t, o.status)
	assert.Contains(t, o.stderr, "warning: job b can never run: no own pool at its site can hold its 8 GPUs")
}

func TestSimulateRefusesBadInput(t *testing.T) {
	const header = "id,submitted,gpus,runtime\n"
	u := newUser(t).write("jobs.csv", threeJobs).write("empty.csv", "").write("header.csv", header).
		write("odd.csv", header+"a,1772528700,many,60\n").write("kept.csv", "old")
	for line, want := range map[string]string{
		"--history empty.csv --gpus 8":                    "empty",
		"--history header.csv --gpus 8":                   "no GPU job",
		"--history odd.csv --gpus 8 --runs kept.csv":      "line 2",
		"--history missing.csv --gpus 8":                  "missing.csv",
		"--history jobs.csv":                              "either --gpus N or --fleet SNAPSHOT",
		"--history jobs.csv --gpus 0":                     "a fleet of 0 GPUs",
		"--history jobs.csv --gpus 8 --runs jobs.csv":     "--runs would overwrite jobs.csv",
		"--history jobs.csv --gpus 8 --runs x --html x":   "--html would overwrite x",
		"--history jobs.csv --gpus 8 --html no/such.html": "--html: open no/such.html",
		"--gpus 8":                   "go with --history",
		"--scenario six-sites":       "the built-in ones are five-sites and budgets",
		"--policy fifo":              "name any of scheduler, sorted, edf, greedy, fairshare, dayahead",
		"--days 0":                   "--days is 0",
		"--time 1s --iterations 100": "give one of them",
	} {
		u.fails("simulate "+line, want)
	}
	assert.Equal(t, threeJobs, u.resultFile("jobs.csv"))
	assert.Equal(t, "old", u.resultFile("kept.csv"))
	assert.NoFileExists(t, filepath.Join(u.dir, "x"))
}
