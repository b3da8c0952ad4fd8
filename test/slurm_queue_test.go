//go:build e2e

package test_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/test/slurmlab"
)

// mixedConf adds partitions that overlap gpu.
const mixedConf = `PartitionName=edge Nodes=r1n4,r2n3 MaxTime=4:00:00 DefaultTime=45
PartitionName=whole Nodes=r2n[1-2] OverSubscribe=EXCLUSIVE
PartitionName=closed Nodes=r2n[1-2] State=DOWN`

// mixedQueue is a cluster on which nothing starts or ends for an hour: every GPU is in use or drained.
type mixedQueue struct {
	// id is by the job's role.
	id    map[string]string
	began time.Time
}

const oddName = "a \"b\"|c\\d,é\te"

func submitMixedQueue(t *testing.T, lab *slurmlab.Lab) *mixedQueue {
	q := &mixedQueue{id: map[string]string{}, began: time.Now().Add(-time.Minute)}
	submit := func(role, user, options string) { q.id[role] = lab.Submit(t, user, "-J "+role+" "+options) }
	alice, bob := slurmlab.Alice, slurmlab.Bob

	lab.Run(t, slurmlab.Root, `scontrol update node=r2n4 state=drain reason="xid 79"
		scontrol create reservation=repair starttime=now+10hours duration=60 nodes=r2n1 users=root flags=maint`)
	submit("done", bob, "-w r2n3 --gres=gpu:2 -t 5 --wrap true")
	lab.AwaitState(t, q.id["done"], "COMPLETED")
	submit("train", alice, "-N4 --gres=gpu:h100:8 -t 60 --comment dayahead:checkpoint=USR1")
	submit("hungry", bob, "-w r2n1 --gres=gpu:1 -c 32 -t 120")
	submit("cpu", bob, "-w r2n1 -c 1 --mem=128000 -t 120")
	submit("rest", bob, "-w r2n1 --gres=gpu:7 -t 120")
	submit("exclusive", bob, "-w r2n2 --gres=gpu:1 --exclusive -t 120")
	submit("array", bob, "-w r2n3 --gres=gpu:8 --array=1-4%1 -t 120")
	for _, role := range []string{"train", "hungry", "cpu", "rest", "exclusive"} {
		lab.AwaitState(t, q.id[role], "RUNNING")
	}
	lab.AwaitState(t, q.id["array"]+"_1", "RUNNING")
	lab.Await(t, "sacct -nX -o state%-9 -j "+q.id["done"]+" | tr -d ' '", "COMPLETED")

	submit("waited", alice, "-N4 --gres=gpu:h100:8 -t 600")
	waiting := map[string]string{
		"gres":      "-N2 --gres=gpu:a100:4 -t 30",
		"gpus":      "-N2 --gpus=a100:8 -t 30",
		"per-node":  "-N2 --gpus-per-node=a100:4 -t 30",
		"per-task":  "-N2 -n4 --gpus-per-task=a100:2 -t 30",
		"feature":   "-C rack2 --gres=gpu:8 -t 30",
		"edge":      "-p edge --gres=gpu:8",
		"both":      "-p edge,whole -C a100 -x r2n1 --gres=gpu:8 -t 30",
		"whole":     "-p whole --gres=gpu:1 -t 30",
		"memory":    "-C a100 --gres=gpu:1 --mem=256000 -t 30",
		"all-mem":   "-C a100 --gres=gpu:1 --mem=0 -t 30",
		"per-gpu":   "-C a100 --gres=gpu:2 --cpus-per-gpu=24 -t 30",
		"by-tasks":  "-n 16 --gres=gpu:a100:8 --ntasks-per-gpu=1 -t 30",
		"one-rack":  "-N2 --gres=gpu:a100:8 --switches=1 -t 30",
		"later":     "--gres=gpu:a100:1 --begin=now+5hours -t 30",
		"unlimited": "-w r2n3 --gres=gpu:1 --begin=now+20hours -t UNLIMITED",
		"held":      "--gres=gpu:1 --hold -t 30",
		"after":     "--gres=gpu:1 -t 30 -d afterok:" + q.id["train"],
		"het":       "--gres=gpu:h100:8 -t 30 : --nice=100 --gres=gpu:a100:4 -t 30",
		"closed":    "-p closed --gres=gpu:1 -t 30",
		"too-long":  "-p edge --gres=gpu:1 -t 600",
		"odd":       "--gres=gpu:a100:1 -t 30 -J '" + oddName + "' --comment $'one\\ntwo \\xff dayahead:deadline'",
		"number":    "--gres=gpu:a100:1 -t 30 -J 123 --comment null",
	}
	for _, role := range slices.Sorted(maps.Keys(waiting)) {
		submit(role, bob, "--nice=100 "+waiting[role])
	}
	lab.Await(t, "squeue -h -o %r -j "+q.id["too-long"], "PartitionTimeLimit")
	lab.Await(t, "squeue -h -o %Y -j "+q.id["waited"], "r1n[1-4]")
	lab.Await(t, "echo $(($(date +%s) - $(squeue -h -o %V -j "+q.id["waited"]+") > 3))", "1")
	submit("fresh", bob, "--nice=200 -N4 --gres=gpu:h100:8 -t 10")
	// Slurm settles a job's figures when it first tries it, and tries this one last.
	lab.Await(t, "squeue -h -o %Y -j "+q.id["fresh"], "r1n[1-4]")
	lab.Await(t, "scontrol show job "+q.id["fresh"]+" | grep -c 'AccrueTime=[0-9]'", "1")
	return q
}

func (q *mixedQueue) isRead(t *testing.T, reader *slurm.Reader) {
	state, err := reader.Read(t.Context(), q.began)
	require.NoError(t, err)
	job := func(role string) model.Observed { return jobIn(t, state, q.id[role]) }
	assert.Empty(t, state.Warnings)
	assert.Equal(t, []string{"8xh100-cloud"}, state.Cloud)
	require.Len(t, state.Blocks, 2)
	assert.Equal(t, model.Block{Nodes: []string{"r2n4"}, Reason: "drained: xid 79", Drain: true}, state.Blocks[0])
	assert.True(t, state.Blocks[1].Kills)
	assert.WithinDuration(t, q.began.Add(10*time.Hour), state.Blocks[1].From, 2*time.Minute)

	for role, want := range map[string]model.Hold{
		"done": {Node: "r2n3", GPUs: 2, Share: 2}, "hungry": {Node: "r2n1", GPUs: 1, Share: 1}, "cpu": {Node: "r2n1"},
	} {
		assert.Equal(t, []model.Hold{want}, job(role).Holds, role)
	}
	assert.Equal(t, model.Resources{model.MilliCPUs: 32_000, model.MemoryMB: 32_000}, job("hungry").HeldResources["r2n1"])
	assert.Equal(t, model.Resources{model.MilliCPUs: 1000, model.MemoryMB: 128_000}, job("cpu").HeldResources["r2n1"])
	assert.Empty(t, state.Occupants)
	assert.Equal(t, 8.0, job("exclusive").Holds[0].Share)
	assert.Equal(t, model.PhaseEnded, job("done").Phase)
	assert.Equal(t, map[string]string{"checkpoint": "USR1"}, job("train").Tags)

	for role, want := range map[string][2]int{
		"gres": {2, 4}, "gpus": {2, 4}, "per-node": {2, 4}, "per-task": {2, 4},
		"whole": {1, 8}, "memory": {1, 1}, "all-mem": {1, 1}, "per-gpu": {1, 2}, "by-tasks": {2, 8},
	} {
		assert.Equal(t, want, [2]int{job(role).Nodes, job(role).GPUsPerNode}, role)
		assert.Empty(t, job(role).LeftAlone, role)
	}
	for role, want := range map[string]model.Resources{
		"whole":   {model.MilliCPUs: model.AllOfIt, model.MemoryMB: 64_000},
		"memory":  {model.MilliCPUs: 1000, model.MemoryMB: 256_000},
		"all-mem": {model.MilliCPUs: 1000, model.MemoryMB: model.AllOfIt},
		"per-gpu": {model.MilliCPUs: 48_000, model.MemoryMB: 48_000},
	} {
		assert.Equal(t, want, job(role).Needs, role)
	}
	assert.Equal(t, 45*time.Minute, job("edge").Limit)
	assert.Equal(t, model.LimitUnlimited, job("unlimited").LimitKind)
	assert.Equal(t, oddName, job("odd").Name)
	assert.Len(t, job("odd").TagFaults, 1)
	assert.Equal(t, "123", job("number").Name)

	for role, want := range map[string]string{
		"held": "held", "het": "heterogeneous", "cpu": "no GPU", "closed": "artition", "too-long": "PartitionTimeLimit",
	} {
		assert.Contains(t, job(role).LeftAlone, want, role)
	}
	assert.Equal(t, []string{q.id["train"]}, job("after").After)
	assert.Equal(t, []model.Limit{{Name: "array " + q.id["array"], Jobs: 1}}, state.Limits)
}

// isPlanned runs two cycles on the default configuration.
func (q *mixedQueue) isPlanned(t *testing.T, reader *slurm.Reader) {
	p := newPlanner(t, func(*planner.Config) {}, planner.Cluster{Name: "site1", Reader: reader})
	now := time.Now()
	for _, at := range []time.Time{now, now.Add(30 * time.Minute)} {
		cycle := step(t, p, at)
		rack2 := []string{"r2n1", "r2n2", "r2n3"}
		for role, allowed := range map[string][]string{
			"feature": rack2, "gres": rack2, "per-task": rack2, "memory": rack2, "later": rack2,
			"edge": {"r1n4", "r2n3"}, "both": {"r2n2", "r2n3"}, "whole": {"r2n1", "r2n2"},
			"waited": {"r1n1", "r1n2", "r1n3", "r1n4"},
		} {
			entry := q.entry(t, cycle, role)
			assert.NotEmpty(t, entry.Nodes, role)
			assert.Subset(t, allowed, entry.Nodes, role)
		}
		assert.False(t, q.entry(t, cycle, "later").Start.Before(q.began.Add(5*time.Hour)))
		assert.False(t, q.entry(t, cycle, "after").Start.Before(q.began.Add(55*time.Minute)), "it waits for a job of an hour")
		for _, role := range []string{"held", "het", "closed", "too-long"} {
			assert.False(t, slices.ContainsFunc(cycle.Plan.Jobs, func(e model.Entry) bool { return e.ID == q.id[role] }), role)
			assert.True(t, slices.ContainsFunc(cycle.Snapshot.LeftAlone, func(l model.LeftAlone) bool { return l.ID == q.id[role] }), role)
		}
	}
	cycles, err := p.Cycles(t.Context(), 0)
	require.NoError(t, err)
	assert.Len(t, cycles, 2)
}

// keepsItsOrder plans the moment at which the fresh job came. No test can wait for days, so the
// patience is cut from a day to two seconds. Without any, the short job does go first.
func (q *mixedQueue) keepsItsOrder(t *testing.T, reader *slurm.Reader) {
	state, err := reader.Read(t.Context(), time.Time{})
	require.NoError(t, err)
	waited, fresh := jobIn(t, state, q.id["waited"]), jobIn(t, state, q.id["fresh"])
	require.Greater(t, waited.Priority, fresh.Priority)
	for patience, passes := range map[time.Duration]bool{2 * time.Second: false, 0: true} {
		p := newPlanner(t, func(c *planner.Config) { c.Patience = model.Duration(patience) }, planner.Cluster{Name: "site1", Reader: reader})
		cycle := step(t, p, fresh.ID.Submitted)
		long, short := q.entry(t, cycle, "waited"), q.entry(t, cycle, "fresh")
		assert.Equal(t, passes, short.Start.Before(long.Start), "patience %s: %+v, %+v", patience, long, short)
	}
}

// entry returns the plan of a job that must have a start.
func (q *mixedQueue) entry(t *testing.T, cycle *planner.Cycle, role string) model.Entry {
	t.Helper()
	i := slices.IndexFunc(cycle.Plan.Jobs, func(e model.Entry) bool { return e.ID == q.id[role] })
	require.GreaterOrEqual(t, i, 0, "%s is not in the plan", role)
	require.NotZero(t, cycle.Plan.Jobs[i].Start, "%s: %s", role, cycle.Plan.Jobs[i].Reason)
	return cycle.Plan.Jobs[i]
}
