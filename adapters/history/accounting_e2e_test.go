//go:build e2e

package history_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/history"
	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/test/slurmlab"
)

func TestRealAccounting(t *testing.T) {
	t.Setenv("TZ", "<+0545>-5:45") // The import must not depend on the zone.
	// Slurm holds a requeued job back for cred_expire.
	slurmlab.EachVersion(t, slurmlab.Options{Conf: "MinJobAge=2\nAuthInfo=cred_expire=10", AccountingConf: "MaxQueryTimeRange=00:00:20"}, func(t *testing.T, l *slurmlab.Lab) {
		testImport(t, l)
		testForecast(t, l)
		testCappedQueries(t, l)
	})
}

// awaitRuns waits until accounting lists the given states for a job's runs.
func awaitRuns(t *testing.T, l *slurmlab.Lab, id, states string) {
	t.Helper()
	l.Await(t, "sacct -XDnP -o State -j "+id+" | xargs", states)
}

func testImport(t *testing.T, l *slurmlab.Lab) {
	const brief = "--mem=1G --wrap='sleep 2' "
	began, bin := time.Now().Truncate(time.Second), l.Tools(t, slurmlab.Operator)
	tagged := l.Submit(t, slurmlab.Alice, brief+"-N2 --gres=gpu:h100:8 -t90 -J 'big | run' --comment='two\nlines dayahead:deadline=6h,checkpoint=USR1'")
	array := l.Submit(t, slurmlab.Bob, brief+"--array=0-2 --gpus=1")
	cpuOnly := l.Submit(t, slurmlab.Bob, brief)
	het := l.Submit(t, slurmlab.Bob, brief+"--gpus=2 : --mem=1G --gpus=3")
	requeued := l.Submit(t, slurmlab.Alice, `--mem=1G --gpus=4 -t10 --wrap='sleep 2; [ -n "$SLURM_RESTART_COUNT" ] || sleep 600'`)
	awaitRuns(t, l, requeued, "RUNNING")
	l.Run(t, slurmlab.Root, "sleep 1; scontrol requeue "+requeued)
	for id, states := range map[string]string{
		tagged: "COMPLETED", array: "COMPLETED COMPLETED COMPLETED", cpuOnly: "COMPLETED", het: "COMPLETED COMPLETED", requeued: "REQUEUED COMPLETED",
	} {
		awaitRuns(t, l, id, states)
	}

	h, err := history.Import(t.Context(), history.Accounting{From: began, BinDir: bin}, history.Options{})
	require.NoError(t, err)
	gpus, byID := map[string]int{}, map[string]model.Record{}
	for _, r := range h.Records {
		gpus[r.ID], byID[r.ID] = r.GPUs, r
		assert.WithinRange(t, r.Submitted, began, r.Started)
		assert.WithinRange(t, r.Started.Add(r.Runtime), r.Started.Add(time.Second), time.Now())
	}
	assert.Equal(t, map[string]int{tagged: 16, array + "_0": 1, array + "_1": 1, array + "_2": 1, het + "+0": 2, het + "+1": 3, requeued: 4}, gpus)
	r := byID[tagged]
	assert.Equal(t, model.Record{
		ID: tagged, Submitted: r.Submitted, Started: r.Started, Runtime: r.Runtime, GPUs: 16, Nodes: 2, Limit: 90 * time.Minute,
		Team: "lab", User: "alice", Name: "big | run", Site: "site1", Deadline: r.Submitted.Add(6 * time.Hour), Checkpoint: true,
		QOS: "normal", Partition: "gpu", GPUType: "h100", State: "COMPLETED",
	}, r)
	assert.Zero(t, byID[array+"_0"].Limit)
	assert.Equal(t, []int{1, 1, 0}, []int{noted(h, "requeued"), noted(h, "without GPUs"), noted(h, "zone")})

	const format = "JobID,Cluster,User,Account,QOS,Partition,State,Submit,Start,End,Elapsed,Timelimit,AllocTRES,JobName,Comment"
	for _, options := range []string{"--json", "-p --delimiter='|#' --format=ALL", "-p --format=" + format} {
		saved := l.Run(t, slurmlab.Operator, "TZ='<+0545>-5:45' SLURM_TIME_FORMAT=standard sacct --allusers --duplicates --starttime=now-1hours "+options)
		assert.Equal(t, h.Records, read(t, saved, history.Options{Zone: time.FixedZone("Kathmandu", 345*60)}).Records, options)
	}

	_, err = history.Import(t.Context(), history.Accounting{From: began, BinDir: bin, Cluster: "elsewhere"}, history.Options{})
	assert.ErrorContains(t, err, "elsewhere")
	_, err = history.Import(t.Context(), history.Accounting{From: time.Now(), BinDir: bin}, history.Options{})
	assert.ErrorContains(t, err, "no GPU job")
	_, err = history.Import(t.Context(), history.Accounting{From: began, BinDir: t.TempDir()}, history.Options{})
	assert.ErrorContains(t, err, "--slurm-bin")
}

// testForecast has a first cycle learn from testImport's five jobs without a limit, once only accounting has them.
func testForecast(t *testing.T, l *slurmlab.Lab) {
	l.Await(t, "squeue --noheader --states=all", "")
	l.Submit(t, slurmlab.Bob, "--mem=1G --gpus=1 --begin=now+1hour")
	reader, err := slurm.NewReader(slurm.Options{BinDir: l.Tools(t, slurmlab.Operator)})
	require.NoError(t, err)
	workWith := func(stretch time.Duration) time.Duration {
		config := planner.DefaultConfig()
		config.Iterations, config.History = 1, model.Duration(stretch)
		p, err := planner.New(t.Context(), config, planner.InMemory, planner.Cluster{Name: l.Name, Reader: reader})
		require.NoError(t, err)
		defer p.Close()
		_, err = p.Step(t.Context(), time.Now())
		require.NoError(t, err)
		cycle, err := p.Latest(t.Context())
		require.NoError(t, err)
		require.Len(t, cycle.Snapshot.Jobs, 1)
		return time.Duration(cycle.Snapshot.Jobs[0].Work)
	}
	assert.GreaterOrEqual(t, workWith(0), 24*time.Hour)
	assert.Less(t, workWith(time.Hour), 5*time.Minute)
}

// testCappedQueries has a user whom MaxQueryTimeRange binds read the same jobs as an operator, whom it does not.
func testCappedQueries(t *testing.T, l *slurmlab.Lab) {
	refusal, _ := l.Try(slurmlab.Bob, "sacct --starttime=now-5minutes 2>&1")
	require.Contains(t, refusal, "Too wide")
	since := time.Now().Add(-5 * time.Minute)
	imported := func(user string) []model.Record {
		h, err := history.Import(t.Context(), history.Accounting{From: since, BinDir: l.Tools(t, user)}, history.Options{})
		require.NoError(t, err)
		return h.Records
	}
	assert.Equal(t, imported(slurmlab.Operator), imported(slurmlab.Bob))

	listed := func(o slurm.Options) (ids []string) {
		state, err := must(slurm.NewReader(o)).Read(t.Context(), since)
		require.NoError(t, err)
		assert.False(t, state.Unaccounted, state.Warnings)
		for i := range state.Jobs {
			ids = append(ids, state.Jobs[i].ID.ID)
		}
		return ids
	}
	want := listed(slurm.Options{BinDir: l.Tools(t, slurmlab.Operator)})
	require.Greater(t, len(want), 5)
	assert.ElementsMatch(t, want, listed(slurm.Options{BinDir: l.Tools(t, slurmlab.Bob)}), "sacct")
	token := l.Token(t, slurmlab.Bob)
	assert.ElementsMatch(t, want, listed(slurm.Options{URL: l.URL, Token: func() (string, error) { return token, nil }}), "slurmrestd")
}
