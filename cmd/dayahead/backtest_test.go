package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/cmd/dayahead/internal/backtest"
	"dayahead/model"
)

// pastJob has its times in seconds from the start of its history.
type pastJob struct{ submitted, started, runtime int }

// queueOfOne returns 400 jobs that ran one after the other on a single node, each for a third of its limit on average.
func queueOfOne() []pastJob {
	random := rand.New(rand.NewPCG(3, 4))
	var jobs []pastJob
	for submitted, free := 0, 0; len(jobs) < 400; submitted += random.IntN(8000) {
		job := pastJob{submitted, max(submitted, free), 600 + random.IntN(6000)}
		free = job.started + job.runtime
		jobs = append(jobs, job)
	}
	return jobs
}

const historyBegins = 1_772_000_000

// backtestOf returns the result for some jobs, and the rows of --forecasts.
func backtestOf(t *testing.T, jobs []pastJob) (result backtest.Result, rows []string) {
	t.Helper()
	text := "id,submitted,gpus,runtime,limit,user,started\n"
	for i, job := range jobs {
		text += fmt.Sprintf("%d,%d,8,%d,10800,u%d,%d\n", i, historyBegins+job.submitted, job.runtime, i%3, historyBegins+job.started)
	}
	u := newUser(t).write("jobs.csv", text)
	printed := u.succeeds("backtest --history jobs.csv --gpus 8 --forecasts forecasts.csv --html report.html --json")
	require.NoError(t, json.Unmarshal([]byte(printed), &result))
	assert.Contains(t, contentOf(t, filepath.Join(u.dir, "report.html")), result.Verdict())
	return result, strings.Split(strings.TrimSpace(contentOf(t, filepath.Join(u.dir, "forecasts.csv"))), "\n")
}

func TestABacktestBeatsTheLimitsAndRepeatsItself(t *testing.T) {
	result, rows := backtestOf(t, queueOfOne())
	assert.Equal(t, "job,at,earliest,expected,latest", rows[0])
	assert.Len(t, rows, 1+result.Waited)
	assert.Less(t, result.All.Error, result.All.ErrorByLimits/2)
	assert.InDelta(t, 0.8, result.All.Held, 0.1)
	_, again := backtestOf(t, queueOfOne())
	assert.Equal(t, rows, again)
}

func TestChangingTheFutureChangesNoForecast(t *testing.T) {
	jobs := queueOfOne()
	_, rows := backtestOf(t, jobs)
	for _, last := range []int{150, 251, 300} {
		now := jobs[last].submitted + 300
		changed := slices.Clone(jobs[:last+30])
		earlier := 0
		for i := range changed {
			job := &changed[i]
			if job.submitted+300 <= now && job.started > job.submitted+300 {
				earlier++
			}
			if job.started+job.runtime > now {
				job.runtime += 1111
			}
			if job.started > now {
				job.started += 50_000 - 100*i
			}
			if job.submitted > now {
				job.submitted += 7
			}
		}
		_, changedRows := backtestOf(t, changed)
		assert.Equal(t, rows[:1+earlier], changedRows[:1+earlier])
		assert.NotEqual(t, rows[1+earlier], changedRows[1+earlier])
	}
}

func TestABacktestNeedsRealStartsAndOneFleet(t *testing.T) {
	u := newUser(t).write("jobs.csv", "id,submitted,gpus,runtime\n1,1772000000,8,60\n")
	u.fails("backtest --gpus 8", "--history is missing")
	u.fails("backtest --history jobs.csv", "give either --gpus N or --fleet")
	u.fails("backtest --history jobs.csv --gpus 8", "has no real starts")
}

func TestABacktestOnAFleetKeepsEachJobToItsSite(t *testing.T) {
	fleet, err := model.ReadSnapshot(strings.NewReader(contentOf(t, "../../bench/snapshots/tiny.json")))
	require.NoError(t, err)
	// The jobs' site keeps one node, and the other sites stand idle.
	fleet.Jobs = nil
	home := &fleet.Sites[0]
	home.Pools[0].Racks = []model.Rack{{Name: "rack", Nodes: []string{"node"}}}
	fleetJSON, err := json.Marshal(fleet)
	require.NoError(t, err)
	jobs := queueOfOne()
	text := "id,submitted,gpus,runtime,limit,user,started,site\n"
	for i, job := range jobs {
		text += fmt.Sprintf("%d,%d,8,%d,10800,u%d,%d,%s\n", i, historyBegins+job.submitted, job.runtime, i%3, historyBegins+job.started, home.Name)
	}
	u := newUser(t).write("jobs.csv", text).write("fleet.json", string(fleetJSON))
	printed := u.succeeds("backtest --history jobs.csv --fleet fleet.json --json")
	var onFleet backtest.Result
	require.NoError(t, json.Unmarshal([]byte(printed), &onFleet))
	onOneNode, _ := backtestOf(t, jobs)
	assert.InDelta(t, onOneNode.All.ErrorByLimits, onFleet.All.ErrorByLimits, 0.01)
	assert.InDelta(t, onOneNode.All.Error, onFleet.All.Error, 0.05)
}
