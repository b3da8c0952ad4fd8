package slurm_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/solver"
)

// These are situations that broke other tools that read Slurm.

func TestAnErrorNumberedZeroInA200ReplyFailsTheRead(t *testing.T) {
	for _, kind := range []string{"jobs", "nodes", "partitions", "reservations"} {
		reader := faultyREST(t, kind, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{%q: [], "errors": [{"error_number": 0, "description": "Unable to query"}]}`, kind)
		})
		state, err := reader.Read(t.Context(), time.Time{})
		assert.ErrorContains(t, err, kind+": HTTP 200: Slurm reports: Unable to query")
		assert.Zero(t, state)
	}
}

func TestThePlanGoesRoundANodeThatAnAdministratorDrained(t *testing.T) {
	r := newCluster(t).node("n1", with{"state": []string{"IDLE", "DRAIN"}, "reason": "xid 79"}).node("n2").
		waiting("gpu:8").waiting("gpu:8").read()
	assert.Equal(t, []model.Block{{Nodes: []string{"n1"}, Reason: "drained: xid 79", Drain: true}}, r.Blocks)
	plan, err := solver.Solve(t.Context(), r.snapshot, solver.Options{Iterations: 50, Threads: 1})
	require.NoError(t, err)
	require.Len(t, plan.Jobs, 2)
	for _, entry := range plan.Jobs {
		assert.Equal(t, []string{"n2"}, entry.Nodes)
	}
}

func TestANodeWithTwoGPUTypesIsCountedPerType(t *testing.T) {
	r := newCluster(t).node("n1", with{"gres": "gpu:h100:2(S:0),gpu:a100:4(S:1)", "gres_used": "gpu:h100:0(IDX:N/A),gpu:a100:3(IDX:2-4)"}).
		running("n1", "gpu:a100:3").waiting("gpu:h100:2").waiting("gpu:h100:3").waiting("gpu:h100:1,gpu:a100:1").read()
	assert.Equal(t, map[string][]string{"2xh100": {"n1:h100"}, "4xa100": {"n1:a100"}}, r.pools())
	assert.Equal(t, []model.Hold{{Node: "n1:a100", GPUs: 3, Share: 3}}, r.job("1").Holds)
	assert.Empty(t, r.Blocks)
	assert.Equal(t, []string{"1", "2"}, r.planned())
	assert.Contains(t, r.job("3").LeftAlone, "it needs 3 h100 GPUs")
	assert.Contains(t, r.job("4").LeftAlone, "several types")
}

func TestAMIGSliceIsNotAGPU(t *testing.T) {
	r := newCluster(t).node("n1", with{"gres": "gpu:1g.10gb:7(S:0)"}).
		node("n2", with{"gres": "gpu:a100:3,gpu:1g.10gb:7(S:0)", "gres_used": "gpu:a100:0,gpu:1g.10gb:2(IDX:3-4)"}).
		waiting("gres/gpu:1g.10gb:2", with{"tres_req_str": "node=1,gres/gpu=2"}).
		running("n2", "gpu:2", with{"gres_detail": []string{"gpu:1g.10gb:2(IDX:3-4)"}}).read()
	assert.Equal(t, map[string][]string{"3xa100": {"n2"}}, r.pools())
	assert.Equal(t, []model.LeftAlone{{Kind: "node", ID: "n1", Reason: "it has only MIG slices, and a slice is not a GPU"}}, r.LeftAlone)
	assert.Contains(t, r.job("1").LeftAlone, "MIG slices")
	assert.Zero(t, r.job("1").GPUs)
	assert.Empty(t, r.planned())
	assert.Empty(t, r.snapshot.Blocks)
}

func TestEveryWayOfAskingForTheSameGPUsIsTheSameDemand(t *testing.T) {
	for _, total := range []string{"cpu=4,node=2", "cpu=4,node=2,gres/gpu=8,gres/gpu:h100=8"} {
		for _, request := range []with{
			{"tres_per_node": "gres:gpu:h100:4"},
			{"tres_per_node": "gres/gpu:h100:4"},
			{"tres_per_job": "gres/gpu:h100:8"},
			{"tres_per_task": "gres/gpu:h100:2", "tasks": 4},
			{"tres_per_task": "cpu=1,gres/gpu:h100=2", "tasks": 4},
			{"tres_per_socket": "gres/gpu:h100:2", "sockets_per_node": 2},
		} {
			r := newCluster(t, "n1", "n2").waiting("", request, with{"tres_req_str": total}).read()
			assert.Equal(t, [2]int{2, 4}, r.gang("1"), request)
			assert.Equal(t, 8, r.job("1").GPUs, request)
			assert.Equal(t, []string{"h100"}, r.job("1").GPUTypes, request)
		}
	}
}

func TestUnlimitedUnsetAndZeroAreThreeDifferentLimits(t *testing.T) {
	for _, c := range []struct {
		limit any
		want  model.LimitKind
	}{
		{with{"set": false, "infinite": true, "number": 0}, model.LimitUnlimited},
		{nil, model.LimitUnlimited},
		{525600, model.LimitUnlimited},
		{with{"set": false, "infinite": false, "number": 0}, model.LimitUnset},
		{4294967294, model.LimitUnset},
		{with{"set": true, "infinite": false, "number": 0}, model.LimitSet},
	} {
		job := newCluster(t, "n1").waiting("gpu:1", with{"time_limit": c.limit}).read().job("1")
		assert.Equal(t, c.want, job.LimitKind, c.limit)
		assert.Zero(t, job.Limit, c.limit)
	}
}

func TestAnIdUsedAgainIsAnotherJobButARequeuedJobIsTheSame(t *testing.T) {
	run := func(state string, submitted, ended time.Time) with {
		return with{
			"job_id": 7, "user": "ann", "nodes": "n1", "state": with{"current": []string{state}},
			"time": with{"submission": submitted.Unix(), "start": submitted.Unix(), "end": ended.Unix()},
			"tres": with{"allocated": []with{{"type": "gres", "name": "gpu", "count": 1}}},
		}
	}
	old, first, requeued := now.AddDate(-3, 0, 0), now.Add(-5*time.Hour), now.Add(-2*time.Hour)
	c := newCluster(t, "n1")
	c.jobs = []with{run("COMPLETED", old, old.Add(time.Hour)), run("REQUEUED", first, requeued), run("COMPLETED", requeued, now)}
	jobs := c.read().Jobs
	require.Len(t, jobs, 2)
	assert.Equal(t, model.JobID{Cluster: "slurm", ID: "7", Submitted: old}, jobs[0].ID)
	assert.Equal(t, model.JobID{Cluster: "slurm", ID: "7", Submitted: first}, jobs[1].ID)
	assert.Equal(t, []int{0, 1}, []int{jobs[0].Restarts, jobs[1].Restarts})
}

func TestTimesWithNoZoneOnTheDayOfAClockChange(t *testing.T) {
	// On that day Oslo has 02:00 to 03:00 twice.
	c := newCluster(t, "n1")
	c.reservations = "ReservationName=r StartTime=2026-10-25T02:30:00 EndTime=2026-10-25T02:10:00 Duration=00:40:00\n   Nodes=n1 NodeCnt=1"
	_, _, err := slurm.ReadSaved(c.saved())
	assert.ErrorContains(t, err, "has no zone; state the cluster's time zone")

	c.zone = oslo(t)
	block := c.read().Blocks[0]
	assert.Equal(t, time.Date(2026, 10, 25, 0, 30, 0, 0, time.UTC), block.From)
	assert.Equal(t, time.Date(2026, 10, 25, 1, 10, 0, 0, time.UTC), block.Until)
}

func oslo(t *testing.T) *time.Location {
	zone, err := time.LoadLocation("Europe/Oslo")
	require.NoError(t, err)
	return zone
}

func TestAnArrayThrottledToOneIsALimitOnAllItsTasks(t *testing.T) {
	for name, c := range map[string]*cluster{
		"all wait": newCluster(t, "n1").waiting("gpu:1", with{"array_job_id": 1, "array_task_string": "1-4%1"}),
		"one runs": newCluster(t, "n1").waiting("gpu:1", with{"array_job_id": 1, "array_task_string": "2-4%1"}).
			running("n1", "gpu:1", with{"array_job_id": 1, "array_task_id": 1}),
	} {
		r := c.read()
		assert.Equal(t, []string{"1_1", "1_2", "1_3", "1_4"}, r.planned(), name)
		assert.Equal(t, []model.Limit{{Name: "array 1", Jobs: 1}}, r.Limits, name)
		for _, id := range r.planned() {
			assert.Equal(t, []string{"array 1"}, r.job(id).Limits, name)
		}
	}
}

func TestJobStateParsesAsAStringOrAListAndAnUnknownShapeFailsLoudly(t *testing.T) {
	for _, state := range []any{"PENDING", []string{"PENDING"}, []string{"PENDING", "REQUEUED"}} {
		assert.Equal(t, []string{"1"}, newCluster(t, "n1").waiting("gpu:1", with{"job_state": state}).read().planned(), state)
	}
	upgraded := func(fields with) error {
		_, _, err := slurm.ReadSaved(newCluster(t, "n1").waiting("gpu:1", fields).waiting("gpu:2", fields).saved())
		return err
	}
	assert.ErrorContains(t, upgraded(with{"job_state": with{"current": "PENDING"}}), "job_state has an unknown shape")
	assert.ErrorContains(t, upgraded(with{"tres_per_node": []with{{"gpu": 1}}}), "tres_per_node has an unknown shape")

	_, _, err := slurm.ReadSaved(slurm.Saved{Jobs: file(t, `{"jobs": [{"job_id": 1, "job_state": "PENDING", "tres": {"per_node": "gpu:1"}}]}`)})
	assert.ErrorContains(t, err, "tres_req_str is missing")
	_, _, err = slurm.ReadSaved(slurm.Saved{Nodes: file(t, `{"nodes": [{"name": "n1", "state": "idle", "resources": "gpu:8"}]}`)})
	assert.ErrorContains(t, err, "gres is missing")
}
