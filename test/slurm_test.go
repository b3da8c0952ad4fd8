//go:build e2e

// Package test_test runs Dayahead against the real systems that it plans for.
package test_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/test/slurmlab"
)

// channels returns a user's two ways to read a lab.
func channels(t *testing.T, lab *slurmlab.Lab, user string) map[string]*slurm.Reader {
	t.Helper()
	token := lab.Token(t, user)
	tools, err := slurm.NewReader(slurm.Options{BinDir: lab.Tools(t, user)})
	require.NoError(t, err)
	rest, err := slurm.NewReader(slurm.Options{
		URL: lab.URL, Token: func() (string, error) { return token, nil }, TopologyFile: lab.TopologyFile(),
	})
	require.NoError(t, err)
	return map[string]*slurm.Reader{"tools": tools, "slurmrestd": rest}
}

func TestShadowModeOnRealSlurm(t *testing.T) {
	slurmlab.EachVersion(t, slurmlab.Options{Conf: mixedConf}, func(t *testing.T, lab *slurmlab.Lab) {
		q := submitMixedQueue(t, lab)
		readers := channels(t, lab, slurmlab.Operator)
		settings, calls := lab.Settings(t), lab.Calls(t)

		t.Run("both channels read the same", func(t *testing.T) { bothReadTheSame(t, lab, q, readers) })
		for name, reader := range readers {
			t.Run(name, func(t *testing.T) {
				t.Run("reads the queue", func(t *testing.T) { q.isRead(t, reader) })
				t.Run("keeps to partitions and features", func(t *testing.T) { q.isPlanned(t, reader) })
				t.Run("lets no fresh job pass one that has waited", func(t *testing.T) { q.keepsItsOrder(t, reader) })
				t.Run("passes its checks", func(t *testing.T) {
					for _, check := range reader.Check(t.Context()) {
						assert.Equal(t, model.HealthOK, check.Verdict, "%+v", check)
					}
				})
			})
		}

		t.Run("changes nothing", func(t *testing.T) {
			after := lab.Calls(t)
			assert.Greater(t, after["REQUEST_JOB_INFO"], calls["REQUEST_JOB_INFO"]+10)
			assert.Empty(t, after.WritesSince(calls))
			assert.Equal(t, settings, lab.Settings(t))

			// Both witnesses do notice a write.
			lab.Run(t, slurmlab.Operator, "scontrol update nice=7 job="+q.id["fresh"])
			assert.Equal(t, []string{"REQUEST_UPDATE_JOB"}, lab.Calls(t).WritesSince(calls))
			assert.NotEqual(t, settings, lab.Settings(t))
		})
		t.Run("knows a job again after a requeue", func(t *testing.T) { survivesARequeue(t, lab, q, readers) })
		t.Run("fails on a wrong token", func(t *testing.T) {
			reader, err := slurm.NewReader(slurm.Options{URL: lab.URL, User: slurmlab.Operator, Token: func() (string, error) { return "a.b.c", nil }})
			require.NoError(t, err)
			_, err = reader.Read(t.Context(), time.Time{})
			assert.ErrorContains(t, err, "the token is wrong")
		})
		t.Run("counts the GPUs of jobs that PrivateData hides", func(t *testing.T) { hiddenJobsCount(t, lab) })
	})
}

func TestTheRulesOfSchedulingAreReadFromRealSlurm(t *testing.T) {
	t.Parallel()
	slurmlab.EachVersion(t, slurmlab.Options{University: slurmlab.ByQOS}, func(t *testing.T, lab *slurmlab.Lab) {
		want := model.Scheduling{
			AgeWeight: 2000, MaxAge: 30 * time.Minute, FairShareWeight: 10000, UsageHalfLife: 2 * time.Hour, PriorityPeriod: time.Minute,
			UsageFactors:     map[string]float64{"scavenger": 0.1, "scavkill": 0.1},
			BackfillInterval: 5 * time.Second, BackfillWindow: 48 * time.Hour,
			Preemptees: []model.Preemptee{{Name: "scavenger", By: []string{"normal", "high"}}, {Name: "scavkill", By: []string{"normal", "high"}, Cancels: true}},
		}
		lab.Submit(t, slurmlab.Alice, "--gres=gpu:1 -c 2") // The slurmrestd of 22.05 tells its cluster's name only with a job.
		readers := channels(t, lab, slurmlab.Operator)
		state, err := readers["tools"].Read(t.Context(), time.Time{})
		require.NoError(t, err)
		assert.Equal(t, want, state.Scheduling)
		assert.Contains(t, state.Shares, model.Share{Name: "physics", Weight: 20})
		assert.Equal(t, 2, state.Jobs[0].Billing, "by default Slurm bills CPUs, and not GPUs")

		state, err = readers["slurmrestd"].Read(t.Context(), time.Time{})
		require.NoError(t, err)
		assert.Equal(t, model.Scheduling{Preemptees: want.Preemptees}, state.Scheduling)
	})
}

// bothReadTheSame tries again, since Slurm revises its forecasts and reasons between two reads.
func bothReadTheSame(t *testing.T, lab *slurmlab.Lab, q *mixedQueue, readers map[string]*slurm.Reader) {
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		tools, err := readers["tools"].Read(t.Context(), q.began)
		require.NoError(c, err)
		rest, err := readers["slurmrestd"].Read(t.Context(), q.began)
		require.NoError(c, err)
		assert.True(c, strings.HasPrefix(tools.Scheduler, "Slurm "+string(lab.Version)), tools.Scheduler)
		assert.NotEmpty(c, jobIn(c, tools, q.id["waited"]).ExpectedNodes)
		assert.Equal(c, 1, jobIn(c, tools, q.id["one-rack"]).MaxRacks)
		if lab.Version == slurmlab.V2205 { // its slurmrestd tells neither the expected nodes nor --switches
			for i := range tools.Jobs {
				tools.Jobs[i].ExpectedNodes, tools.Jobs[i].MaxRacks = nil, 0
			}
		}
		tools.Scheduling = model.Scheduling{} // slurmrestd does not tell Slurm's settings.
		assert.Equal(c, tools, rest)
	}, 30*time.Second, time.Second)
}

func survivesARequeue(t *testing.T, lab *slurmlab.Lab, q *mixedQueue, readers map[string]*slurm.Reader) {
	id := q.id["hungry"]
	planners, first := map[string]*planner.Planner{}, map[string]model.JobID{}
	now := time.Now()
	for name, reader := range readers {
		planners[name] = newPlanner(t, func(c *planner.Config) { c.Schedule = "@every 1s" }, planner.Cluster{Name: "site1", Reader: reader})
		first[name] = jobIn(t, step(t, planners[name], now).States[0], id).ID
	}
	lab.Run(t, slurmlab.Root, "scontrol requeuehold "+id)
	lab.AwaitState(t, id, "PENDING")
	for name, p := range planners {
		job := jobIn(t, step(t, p, time.Now().Add(time.Second)).States[0], id)
		assert.Equal(t, first[name], job.ID, name)
		assert.Equal(t, 1, job.Restarts, name)
		assert.Equal(t, model.PhaseWaiting, job.Phase, name)
	}
}

// hiddenJobsCount reads as Bob, who then sees none of Alice's jobs.
func hiddenJobsCount(t *testing.T, lab *slurmlab.Lab) {
	lab.Run(t, slurmlab.Root, "sed -i 's/^PrivateData=.*/PrivateData=cloud,jobs/' /etc/slurm/slurm.conf; scontrol reconfigure")
	lab.Await(t, "scontrol show config | grep -c '^PrivateData.*jobs'", "1")
	for name, reader := range channels(t, lab, slurmlab.Bob) {
		state, err := reader.Read(t.Context(), time.Time{})
		require.NoError(t, err, name)
		assert.Contains(t, state.Blocks, model.Block{Nodes: []string{"r1n1", "r1n2", "r1n3", "r1n4"}, GPUs: 8, InUse: true, Reason: "in use by jobs that are not listed"}, name)
		assert.Contains(t, strings.Join(state.Warnings, "\n"), "PrivateData", name)
	}
}

func newPlanner(t *testing.T, edit func(*planner.Config), clusters ...planner.Cluster) *planner.Planner {
	t.Helper()
	config := planner.DefaultConfig()
	config.Iterations, config.Threads = 20_000, 1
	edit(&config)
	p, err := planner.New(t.Context(), config, filepath.Join(t.TempDir(), "store.db"), clusters...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p
}

// step runs the cycle that is due at a time.
func step(t *testing.T, p *planner.Planner, now time.Time) *planner.Cycle {
	t.Helper()
	_, err := p.Step(t.Context(), now)
	require.NoError(t, err)
	cycle, err := p.Latest(t.Context())
	require.NoError(t, err)
	require.True(t, cycle.At.Equal(now), "no cycle was due")
	require.Empty(t, cycle.Errors)
	return cycle
}

func jobIn(t require.TestingT, state model.State, id string) model.Observed {
	for _, job := range state.Jobs {
		if job.ID.ID == id {
			return job
		}
	}
	require.FailNow(t, "no job "+id)
	return model.Observed{}
}
