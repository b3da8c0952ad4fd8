package slurm_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestWhatCannotStartIsLeftAloneWithItsReason(t *testing.T) {
	for want, fields := range map[string]with{
		"it is held":                           {"priority": 0},
		"dependency: afterok:9":                {"dependency": "afterok:9(unfulfilled)"},
		"dependency: afterany:1(unfulfilled)?": {"dependency": "afterany:1(unfulfilled)?afterany:2(unfulfilled)"},
		"dependency: after:1+5":                {"dependency": "after:1+5(unfulfilled)"},
		"never start":                          {"state_reason": "DependencyNeverSatisfied", "dependency": "afterok:9(failed)"},
		"heterogeneous":                        {"het_job_id": 1},
		"bound to reservation r":               {"resv_name": "r"},
		"limit of its account or QOS":          {"state_reason": "QOSMaxGRESPerUser"},
		"other than nodes (Licenses)":          {"state_reason": "Licenses"},
		"counts nodes by feature":              {"features": "[a*1&b*1]"},
		"no node has GPUs and meets":           {"features": "absent"},
		"no node has b200 GPUs":                {"tres_per_node": "gpu:b200:1"},
		"it needs 9 GPUs":                      {"tres_per_node": "gpu:9"},
		"600000 MB":                            {"memory_per_node": 600000},
		"also waits at cluster a":              {"cluster": "b", "federation_origin": "c", "federation_siblings_viable": "a,b"},
		"shards":                               {"tres_per_node": "gres/shard:2"},
		"names 1 of its 2 nodes":               {"required_nodes": "n1", "node_count": 2},
		"its state, LEVITATING, is not":        {"job_state": "LEVITATING"},
	} {
		r := newCluster(t, "n1", "n2").waiting("gpu:1", fields).read()
		assert.Contains(t, r.job("1").LeftAlone, want)
		assert.Equal(t, []model.LeftAlone{{Kind: "job", ID: "1", Reason: r.job("1").LeftAlone}}, r.snapshot.LeftAlone, want)
		assert.Empty(t, r.planned(), want)
	}
}

func TestWhatIsLeftAloneStillOccupiesItsGPUs(t *testing.T) {
	for want, fields := range map[string]with{
		"heterogeneous":             {"het_job_id": 1},
		"suspended":                 {"job_state": "SUSPENDED"},
		"bound to reservation":      {"resv_name": "r"},
		"3 GPUs on n1 but 1 on n2":  {"nodes": "n[1-2]", "gres_detail": []string{"gpu:h100:3", "gpu:h100:1"}},
		"across pools":              {"nodes": "n1,a1", "gres_detail": []string{"gpu:h100:3", "gpu:a100:3"}},
		"that are not in the fleet": {"nodes": "n1,gone", "gres_detail": []string{"gpu:h100:3", "gpu:h100:3"}},
	} {
		r := newCluster(t, "n1", "n2").node("a1", with{"gres": "gpu:a100:8"}).running("n1", "gpu:h100:3", fields).read()
		assert.Contains(t, r.job("1").LeftAlone, want)
		assert.Equal(t, 3, r.blocked("n1"), want)
	}
}

func TestOneOddJobNeverStopsARead(t *testing.T) {
	for _, fields := range []with{
		{"job_state": with{"current": "RUNNING"}}, {"job_state": []string{""}}, {"job_state": nil}, {"job_id": "none"}, {"job_id": nil},
		{"name": 123}, {"comment": with{"a": 1}}, {"time_limit": "soon"}, {"gres_detail": "gpu:4"},
		{"tres_per_node": 4}, {"tres_per_node": "gpu:h100:lots"}, {"gres_detail": []string{"gpu:4(IDX"}}, {"nodes": "n[1-"},
	} {
		r := newCluster(t).node("n1", with{"gres_used": "gpu:h100:4"}).running("n1", "gpu:h100:4", fields).waiting("gpu:1").read()
		assert.Equal(t, []string{"2"}, r.planned(), fields)
		assert.Equal(t, 4, r.blocked("n1"), fields)
		if assert.Len(t, r.snapshot.LeftAlone, 1, fields) {
			assert.Contains(t, r.snapshot.LeftAlone[0].Reason, "cannot be read", fields)
		}
	}
	for _, fields := range []with{
		{"node_count": 1 << 50, "tres_per_node": "gpu:1000G"}, {"tres_per_task": "gpu:1000G", "tasks": 1 << 40, "tres_per_node": ""},
		{"memory_per_cpu": 1 << 52, "cpus": 1 << 12}, {"array_job_id": 1, "array_task_string": "x"}, {"excluded_nodes": "n[1-999999999]"},
		{"node_count": 1 << 32, "tres_per_node": "gpu:4G"}, {"tres_per_node": "gpu:1,scratch:99P"}, {"tres_per_task": "gres/scratch=7P", "tasks": 1 << 20},
	} {
		r := newCluster(t, "n1").waiting("gpu:1", fields).waiting("gpu:1").read()
		assert.Equal(t, []string{"2"}, r.planned(), fields)
		assert.Len(t, r.snapshot.LeftAlone, 1, fields)
	}
	r := newCluster(t, "n1").waiting("gpu:1").waiting("gpu:1", with{"name": 123}).read()
	assert.Contains(t, strings.Join(r.Warnings, "\n"), "1 of 2 job records cannot be read in full, such as that of job 2: name has an unknown shape")
}

func TestATotalOfGPUsGetsTheFewestNodes(t *testing.T) {
	r := newCluster(t, "n1", "n2", "n3").waiting("", with{"tres_per_job": "gres/gpu:12"}).
		waiting("", with{"tres_per_task": "gres/gpu=3", "tasks": 5}).waiting("", with{"tres_per_job": "gres/gpu:25"}).read()
	assert.Equal(t, [2]int{2, 6}, r.gang("1"))
	assert.Equal(t, [2]int{3, 6}, r.gang("2"))
	assert.Contains(t, r.job("3").LeftAlone, "fits no nodes")
}

func TestTasksThatNeedMoreNodesBringTheirGPUs(t *testing.T) {
	r := newCluster(t, "n1", "n2", "n3").waiting("gpu:8", with{"tres_req_str": "cpu=128,node=1,gres/gpu=8"}).
		waiting("gpu:8", with{"tres_req_str": "cpu=16,node=1,gres/gpu=8", "node_count": 2}).
		waiting("gpu:8", with{"tres_req_str": "cpu=2,node=2,gres/gpu=16", "node_count": 3, "max_nodes": 4}).read()
	for _, id := range []string{"1", "2", "3"} {
		assert.Equal(t, [2]int{2, 8}, r.gang(id), id)
		assert.Equal(t, 16, r.job(id).GPUs, id)
	}
}

func TestALargeArrayIsListedOnlyInPart(t *testing.T) {
	r := newCluster(t, "n1").waiting("gpu:1", with{"array_job_id": 1, "array_task_string": "0-99999", "start_time": now.Unix() + 60}).read()
	assert.Len(t, r.planned(), 1000)
	assert.Contains(t, r.job("1_[rest]").LeftAlone, "99000 more tasks")
	assert.Equal(t, now.Add(time.Minute), r.job("1_0").ExpectedStart)
	assert.Zero(t, r.job("1_1").ExpectedStart)
}

func TestStatesOutsideTheUsualThree(t *testing.T) {
	r := newCluster(t, "n1").waiting("gpu:1", with{"job_state": []string{"PENDING", "REVOKED"}}).
		running("n1", "gpu:h100:2", with{"job_state": []string{"CANCELLED", "COMPLETING"}}).
		running("n1", "gpu:h100:1", with{"job_state": "CONFIGURING"}).
		waiting("gpu:1", with{"job_state": "CANCELLED", "start_time": now.Unix(), "end_time": now.Unix()}).read()
	assert.Len(t, r.Jobs, 3)
	assert.Equal(t, model.PhaseStopping, r.job("2").Phase)
	assert.Equal(t, 2, r.blocked("n1"))
	assert.Equal(t, []string{"3"}, r.planned())
	assert.Zero(t, r.job("4").Started, "it was cancelled while it waited")
}

func TestTheEarlierCopyOfAFederatedJobIsNoFault(t *testing.T) {
	for _, noID := range []any{nil, 4294967294} {
		r := newCluster(t, "n1").running("n1", "gpu:h100:2", with{"job_id": noID, "job_state": "REVOKED"}).read()
		assert.Empty(t, r.Warnings)
		assert.Empty(t, r.Jobs)
		assert.Zero(t, r.blocked("n1"))
	}
}

func TestARequeuedJobThatIsStillBeingEndedHasNoStart(t *testing.T) {
	stopping := with{"job_state": "COMPLETING", "restart_cnt": 1, "start_time": now.Unix()}
	r := newCluster(t, "n1").running("n1", "gpu:h100:2", stopping, with{"end_time": now.Unix() + 300}).
		running("n1", "gpu:h100:2", stopping, with{"end_time": now.Unix()}).read()
	assert.Zero(t, r.job("1").Started)
	assert.NotZero(t, r.job("2").Started)
	assert.Equal(t, 4, r.blocked("n1"))
}
