package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/shadow"
)

// withHistoryInput returns a user who has some files of a folder under testdata/inputs.
func withHistoryInput(t *testing.T, folder string, files ...string) *user {
	t.Helper()
	u := newUser(t)
	for _, name := range files {
		u.write(name, contentOf(t, filepath.Join("testdata", "inputs", folder, name)))
	}
	return u
}

// historyColumns runs the history command, and returns its CSV by column.
func (u *user) historyColumns(args string) map[string][]string {
	u.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(u.succeeds("history --zone UTC " + args))).ReadAll()
	require.NoError(u.t, err)
	columns := map[string][]string{}
	for _, row := range rows[1:] {
		for i, name := range rows[0] {
			columns[name] = append(columns[name], row[i])
		}
	}
	return columns
}

// replayOfScheduler replays a history under the scheduler alone, and returns the result and the warnings.
func (u *user) replayOfScheduler(args string) (result shadow.Ladder, warnings string) {
	u.t.Helper()
	o := u.run("simulate --policy scheduler --json --history " + args)
	require.Zero(u.t, o.status, o.stderr)
	require.NoError(u.t, json.Unmarshal([]byte(o.stdout), &result))
	return result, o.stderr
}

func TestAnEarlySubmissionDoesNotStretchTheReplay(t *testing.T) {
	u := withHistoryInput(t, "early-submit-stretches-replay", "sacct.txt", "without-old-job.txt")
	got, warnings := u.replayOfScheduler("sacct.txt --gpus 8")
	assert.Equal(t, 13*24*time.Hour, got.Until.Sub(got.From))
	assert.InDelta(t, 0.93, got.Policies[0].Busy, 0.005)
	assert.Equal(t, 14, got.Policies[0].Jobs)
	assert.Contains(t, warnings, "60.0 days after the first submission (job 7)")

	without, warnings := u.replayOfScheduler("without-old-job.txt --gpus 8")
	assert.Equal(t, got.From, without.From)
	assert.NotContains(t, warnings, "warning")

	whole, _ := u.replayOfScheduler("sacct.txt --gpus 8 --from 2025-01-01")
	assert.Equal(t, 73*24*time.Hour, whole.Until.Sub(whole.From))
	u.fails("simulate --history sacct.txt --gpus 8 --from 2026-04-01", "--from is after the last submission")
}

func TestARunawayJobIsCutAndNamed(t *testing.T) {
	u := withHistoryInput(t, "runaway-job", "sacct.txt")
	assert.Equal(t, "86400", u.historyColumns("sacct.txt")["runtime"][0])
	got, warnings := u.replayOfScheduler("sacct.txt --gpus 8")
	assert.Zero(t, got.Policies[0].Wait.P95Seconds)
	assert.InDelta(t, 0.93, got.Policies[0].Busy, 0.005)
	assert.Regexp(t, `314 days into a limit of 24h, cut to its limit.*job 7`, warnings)
}

func TestABarInTheSubmitLineShiftsNoColumn(t *testing.T) {
	got := withHistoryInput(t, "pipe-in-submitline", "sacct.txt").historyColumns("sacct.txt")
	const deadline = "2026-03-03T15:00:00Z"
	assert.Equal(t, []string{"train", "train", "train"}, got["name"])
	assert.Equal(t, []string{deadline, deadline, deadline}, got["deadline"])
}

func TestColumnsReplaceAForeignHeader(t *testing.T) {
	u := withHistoryInput(t, "foreign-header", "jobs.csv", "days.csv")
	u.fails("history jobs.csv", "--columns")
	for _, args := range []string{"jobs.csv --columns id,submitted,gpus,runtime", "days.csv"} {
		got := u.historyColumns(args)
		assert.Equal(t, []string{"p1"}, got["id"], args)
		assert.Equal(t, []string{"46800"}, got["runtime"], args)
	}
}

func TestSlicesWithASitesOwnNameAreNoGPUs(t *testing.T) {
	u := withHistoryInput(t, "mig-site-name", "sacct.txt", "nodes.json", "jobs.json")
	assert.Equal(t, []string{"1"}, u.historyColumns("sacct.txt")["id"])

	text := u.succeeds("snapshot --now 2026-03-03T09:00:00Z --zone UTC --slurm-nodes nodes.json --slurm-jobs jobs.json")
	s, err := model.ReadSnapshot(strings.NewReader(text))
	require.NoError(t, err)
	assert.Equal(t, 4, gpusIn(s))
	assert.Contains(t, text, "it has only MIG slices")
}

// The cluster has a fast and a slow GPU type, a node that is down, and a cloud node. On each of its four working nodes,
// a job runs for 88 of every 100 minutes.
func TestAReplayOnTheClustersOwnSnapshotIsAsBusyAsTheCluster(t *testing.T) {
	var nodes []string
	for _, node := range []string{"h1 h100 IDLE fast", "h2 h100 IDLE fast", "h3 h100 DOWN fast", "v1 v100 IDLE old", "v2 v100 IDLE lab", "c1 h100 CLOUD cloud"} {
		f := strings.Fields(node)
		nodes = append(nodes, fmt.Sprintf(`{"name":%q,"gres":"gpu:%s:8","gres_used":"","state":[%q],"partitions":[%q],"cpus":64,"real_memory":512000}`,
			f[0], f[1], f[2], f[3]))
	}
	var jobs strings.Builder
	jobs.WriteString("JobID|Cluster|Partition|QOS|State|Submit|Start|ElapsedRaw|TimelimitRaw|AllocTRES\n")
	for id := range 4 * 8 {
		at := 1772528400 + id/4*6000
		place := []string{"lab|high", "old|normal", "fast|normal", "fast|normal"}[id%4]
		fmt.Fprintf(&jobs, "%d|demo|%s|COMPLETED|%d|%[3]d|5280|90|gres/gpu=8,gres/gpu:%s=8,node=1\n", id+1, place, at, []string{"v100", "h100"}[id%4/2])
	}
	u := newUser(t).write("nodes.json", `{"nodes":[`+strings.Join(nodes, ",")+"]}").write("sacct.txt", jobs.String())
	u.write("fleet.json", u.succeeds("snapshot --now 2026-03-05T09:00:00Z --slurm-nodes nodes.json"))
	u.write("jobs.csv", u.succeeds("history sacct.txt"))

	o := u.run("simulate --history jobs.csv --fleet fleet.json --iterations 20 --json --runs runs.csv")
	require.Zero(t, o.status, o.stderr)
	var got shadow.Ladder
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &got))
	assert.Empty(t, got.Calibration.Warnings)
	for i := range got.Policies {
		name := got.Policies[i].Name
		assert.InDelta(t, 0.88, got.Policies[i].Busy, 0.005, name)
		assert.Contains(t, u.resultFile("runs.csv"), name+",1,8xv100,v2,")
	}
	for _, note := range []string{"does not use the jobs' QOS (high, normal)", "8xh100-cloud have no price", "never needed their GPUs: h3"} {
		assert.Contains(t, o.stderr, note)
	}
}

func TestHistoryAsJSONHasEveryColumn(t *testing.T) {
	u := newUser(t).write("sacct.txt", "JobID|QOS|Partition|State|Submit|Elapsed|AllocTRES\n1|high|gpu|CANCELLED by 5|1772528400|01:00:00|gres/gpu:a100=2\n")
	assert.JSONEq(t, `{"format":"sacct text","from":"2026-03-03T09:00:00Z","until":"2026-03-03T09:00:00Z","gpu_hours":2,"notes":[],"jobs":[
		{"id":"1","submitted":"2026-03-03T09:00:00Z","gpus":2,"runtime":"1h","qos":"high","partition":"gpu","gpu_type":"a100","state":"CANCELLED"}]}`,
		u.succeeds("history sacct.txt --json"))
}
