//go:build gates

package gates

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/planner"
)

// A figure is one of those that `dayahead simulate --json` gives for a policy. It may get worse than its record
// by the larger of its two margins.
type figure struct {
	// key is its place in the JSON, with a dot for each level.
	key            string
	higherIsBetter bool
	// relative is a share of the recorded value, and absolute is in the figure's own unit.
	relative, absolute float64
}

// docs/gates.md repeats these margins.
var (
	commonFigures = []figure{
		{key: "cost", relative: 0.01},
		{key: "busy", higherIsBetter: true, absolute: 0.005},
		{key: "missed", absolute: 1},
		{key: "rent_per_day", relative: 0.1, absolute: 50},
		{key: "pauses", relative: 0.1, absolute: 2},
		{key: "wait.mean_seconds", relative: 0.05},
		{key: "wait.p95_seconds", relative: 0.1},
		{key: "plan_changes", relative: 0.15},
		{key: "writes", relative: 0.1},
	}
	budgetFigures = append([]figure{
		{key: "owed_delivered", higherIsBetter: true, absolute: 0.01},
		{key: "useful", higherIsBetter: true, absolute: 0.005},
		{key: "debug_wait_p90_s", relative: 0.1, absolute: 30},
		{key: "paused_inside_min_runtime"},
	}, commonFigures...)
)

// replayRecord is what one replay gave under the dayahead policy.
type replayRecord struct {
	// RunsHash is the SHA-256 of the file that --runs wrote.
	RunsHash string             `json:"runs_sha256"`
	Figures  map[string]float64 `json:"figures"`
}

func TestReplays(t *testing.T) {
	for _, replay := range []struct {
		name, args string
		figures    []figure
	}{
		{"five-sites", "--days 1 --iterations 300", commonFigures},
		{"budgets", "--scenario budgets --days 1 --iterations 300", budgetFigures},
		{"history", "--history jobs.csv --gpus 128 --iterations 300", commonFigures},
	} {
		t.Run(replay.name, func(t *testing.T) {
			t.Parallel()
			path := "replays/" + replay.name + ".json"
			current := runReplay(t, replay.args, replay.figures)
			if *record {
				writeFile(t, path, indentedJSON(t, current))
			}
			var recorded replayRecord
			require.NoError(t, json.Unmarshal([]byte(readFile(t, path)), &recorded))
			for _, f := range replay.figures {
				require.Contains(t, recorded.Figures, f.key, "run make record-replays")
				f.check(t, recorded.Figures[f.key], current.Figures[f.key])
			}
			if *strict && current.RunsHash != recorded.RunsHash {
				t.Error("the runs are not the recorded ones, so behaviour has changed")
			}
		})
	}
}

// A replay takes its classes and the price of a pause from its scenario, and so would not notice a change to those defaults.
func TestReplaysWereRecordedWithTheseDefaults(t *testing.T) {
	const path = "replays/defaults.json"
	current := indentedJSON(t, planner.DefaultConfig())
	if *record {
		writeFile(t, path, current)
	}
	assert.JSONEq(t, readFile(t, path), current, "if the planner's defaults are meant to change, run make record-replays")
}

func (f figure) check(t *testing.T, recorded, current float64) {
	t.Helper()
	worseBy := current - recorded
	if f.higherIsBetter {
		worseBy = -worseBy
	}
	margin := max(f.absolute, f.relative*math.Abs(recorded))
	switch {
	case worseBy > margin:
		t.Errorf("%s went from %.6g to %.6g, which is worse by more than its margin of %.4g", f.key, recorded, current, margin)
	case worseBy != 0:
		t.Logf("%s went from %.6g to %.6g", f.key, recorded, current)
	}
}

func runReplay(t *testing.T, args string, figures []figure) replayRecord {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "jobs.csv"), generatedHistory())
	printed := output(t, dayahead(t, dir, strings.Fields("simulate --policy dayahead --seed 1 --json --runs runs.csv "+args)...))
	var result struct{ Policies []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(printed), &result))
	require.Len(t, result.Policies, 1)
	require.Empty(t, result.Policies[0]["stuck"], "these jobs never ended")

	runs := readFile(t, filepath.Join(dir, "runs.csv"))
	replayed := replayRecord{RunsHash: fmt.Sprintf("%x", sha256.Sum256([]byte(runs))), Figures: map[string]float64{}}
	for _, f := range figures {
		var value any = result.Policies[0]
		for key := range strings.SplitSeq(f.key, ".") {
			require.Contains(t, value, key)
			value = value.(map[string]any)[key]
		}
		replayed.Figures[f.key] = value.(float64)
	}
	return replayed
}

// generatedHistory returns three days of fictional jobs that ask for about all of 128 GPUs. Each job name has a
// size and a typical run time, for the forecast to learn. One job in five has a deadline, and half can be paused.
func generatedHistory() string {
	const jobs, names, teams = 500, 24, 4
	const meanGap = 72 * time.Hour / jobs
	sizes := []int{1, 1, 2, 4, 8, 8, 16, 32}
	typicalRuntimes := []time.Duration{20 * time.Minute, 90 * time.Minute, 4 * time.Hour}
	random := rand.New(rand.NewPCG(1, 1))
	submitted := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	var csv strings.Builder
	csv.WriteString("id,submitted,gpus,runtime,limit,team,user,name,deadline,checkpoint\n")
	for id := range jobs {
		submitted = submitted.Add(time.Duration(random.Int64N(int64(2 * meanGap))))
		name := random.IntN(names)
		typical := typicalRuntimes[name%len(typicalRuntimes)]
		runtime := (typical/2 + time.Duration(random.Int64N(int64(typical)))).Round(time.Second)
		limit := 2 * typical
		deadline := ""
		if random.IntN(5) == 0 {
			deadline = (limit + time.Hour).String()
		}
		fmt.Fprintf(&csv, "%d,%d,%d,%s,%s,team%d,user%d,job%d,%s,%t\n",
			id+1, submitted.Unix(), sizes[name%len(sizes)], runtime, limit, name%teams, name, name, deadline, random.IntN(2) == 0)
	}
	return csv.String()
}

func indentedJSON(t *testing.T, value any) string {
	text, err := json.MarshalIndent(value, "", "  ")
	require.NoError(t, err)
	return string(text) + "\n"
}
