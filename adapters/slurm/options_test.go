package slurm_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestAnOptionWithNoModelLeavesTheJobAloneAndIsNamed(t *testing.T) {
	node := with{"gres": "gpu:h100:8(S:0-1)", "extra": `{"a": 1}`, "features": "flat,cache", "active_features": "flat", "temporary_disk": 100}
	for want, fields := range map[string]with{
		"--contiguous":                 {"contiguous": true, "node_count": 2},
		"--spread-job":                 {"flags": []string{"SPREAD_JOB"}, "max_nodes": 2},
		"--exclusive=user":             {"shared": []string{"user"}},
		"MCS label":                    {"exclusive": []string{"mcs"}},
		"--gres-flags=enforce-binding": {"flags": []string{"GRES_BINDING_ENFORCED"}},
		"--bb":                         {"burst_buffer": "#DW jobdw capacity=1GB"},
		"--reboot":                     {"reboot": true},
		"--network":                    {"network": "system"},
		"--extra":                      {"extra": "a>=1"},
		"licence ansys":                {"licenses": "ansys:2"},
		"must be rebooted":             {"features": "cache"},
		"200 MB of temporary disk":     {"minimum_tmp_disk_per_node": 200},
		"has 3 of the GRES fpga":       {"tres_per_node": "gres/gpu:1,gres/fpga:3"},
		"(MaxMemPerLimit)":             {"state_reason": "MaxMemPerLimit"},
	} {
		r := newCluster(t).node("n1", node).node("n2", node).waiting("gpu:1", fields).read()
		assert.Contains(t, r.job("1").LeftAlone, want)
		assert.Empty(t, r.planned(), want)
	}
}

func TestAnOptionThatCannotMatterLeavesTheJobPlanned(t *testing.T) {
	for _, fields := range []with{
		{"contiguous": true},
		{"flags": []string{"SPREAD_JOB"}, "node_count": 2, "max_nodes": 2},
		{"shared": []string{"user"}, "tres_per_node": "gpu:8"},
		{"flags": []string{"GRES_BINDING_ENFORCED"}},
		{"extra": "a note"},
		{"network": "single_node_vni"},
		{"mcs_label": "physics"},
		{"time_minimum": 10},
		{"minimum_tmp_disk_per_node": 200},
	} {
		assert.Equal(t, []string{"1"}, newCluster(t, "n1", "n2").waiting("gpu:1", fields).read().planned(), fields)
	}
}

func TestOptionsThatPickNodes(t *testing.T) {
	c := newCluster(t).
		node("n1", with{"sockets": 1, "cores": 64, "threads": 1, "temporary_disk": 900, "features": "a"}).
		node("n2", with{"sockets": 4, "cores": 8, "threads": 2, "temporary_disk": 0, "features": "b"}).
		node("n3", with{"sockets": 2, "cores": 32, "threads": 1, "temporary_disk": 0, "features": "c"})
	cases := []struct {
		fields with
		want   []string
	}{
		{with{"sockets_per_node": 2}, []string{"n2", "n3"}},
		{with{"cores_per_socket": 16}, []string{"n1", "n3"}},
		{with{"threads_per_core": 2}, []string{"n2"}},
		{with{"minimum_tmp_disk_per_node": 500}, []string{"n1"}},
		{with{"tasks": 4, "cpus": 4, "tasks_per_socket": 2}, []string{"n2", "n3"}},
		{with{"features": "a", "prefer": "b"}, []string{"n1", "n2"}},
		{with{"prefer": "b"}, []string{"n1", "n2", "n3"}},
	}
	for _, one := range cases {
		c.waiting("gpu:1", one.fields)
	}
	r := c.read()
	for i, one := range cases {
		assert.Equal(t, one.want, r.allowed(fmt.Sprint(i+1)), one.fields)
	}
}

func TestAJobHasOnlyASizeThatItAndItsPartitionAllow(t *testing.T) {
	c := newCluster(t, "n1", "n2", "n3", "n4").
		waiting("", with{"tres_per_job": "gpu:12", "job_size_str": []string{"1", "4"}, "max_nodes": 4})
	assert.Equal(t, [2]int{4, 3}, c.read().gang("1"))

	// Slurm joins neighbouring sizes into a range.
	c.waiting("", with{"tres_per_job": "gpu:12", "job_size_str": []string{"1-2", "4"}, "max_nodes": 4})
	assert.Equal(t, [2]int{2, 6}, c.read().gang("2"))

	c = newCluster(t, "n1", "n2", "n3").waiting("gpu:8", with{"max_nodes": 3})
	c.partitions = "PartitionName=gpu State=UP MinNodes=2"
	assert.Equal(t, [2]int{2, 8}, c.read().gang("1"))
}

func TestATotalOfGPUsIsSpreadNoFurtherThanAPartitionAllows(t *testing.T) {
	unlisted := with{"partitions": nil}
	sixteen := with{"tres_per_job": "gpu:16"}
	c := newCluster(t).node("n1", unlisted).node("n2", unlisted).node("n3", unlisted).node("n4", unlisted).
		waiting("", sixteen, with{"partition": "single,wide"}).waiting("", sixteen, with{"partition": "single"})
	c.partitions = "PartitionName=single Nodes=n[1-2] State=UP MaxNodes=1\nPartitionName=wide Nodes=n[3-4] State=UP MaxNodes=UNLIMITED"
	r := c.read()
	assert.Equal(t, []string{"n3", "n4"}, r.allowed("1"))
	assert.Contains(t, r.job("2").LeftAlone, "it needs 16 GPUs on each of 1")
}

func TestTheReasonForNoFitNamesWhatNoSpreadMends(t *testing.T) {
	r := newCluster(t, "n1", "n2").waiting("", with{"tres_per_job": "gpu:12", "memory_per_node": 600000}).waiting("gpu:1", with{"node_count": 3}).read()
	assert.Equal(t, "it fits no nodes that it may use: it needs 600000 MB of memory on each of 2", r.job("1").LeftAlone)
	assert.Equal(t, "it fits no nodes that it may use: it needs 3 alike, and no pool has so many", r.job("2").LeftAlone)
}

func TestANodeThatIsKeptForOneUserTakesNoOtherJob(t *testing.T) {
	r := newCluster(t, "n1").running("n1", "gpu:1", with{"shared": []string{"user"}}).read()
	assert.Equal(t, []string{"1"}, r.planned())
	assert.Equal(t, []model.Occupant{{
		Nodes: []string{"n1"}, Until: now.Add(55 * time.Minute), Resources: needs(model.AllOfIt, 0), Reason: "kept for one user or MCS label",
	}}, r.Occupants)
}

func TestPartitionsThatAreClosedToAJob(t *testing.T) {
	unlisted := with{"partitions": nil}
	c := newCluster(t).node("n1", unlisted).node("n2", unlisted).
		waiting("gpu:1", with{"partition": "gpu,root,booked"}).
		waiting("gpu:1", with{"partition": "gpu,owners"}).
		waiting("gpu:1", with{"partition": "gpu,owners", "group_name": "physics"}).
		waiting("gpu:1", with{"partition": "gpu,owners", "user_name": "bob"}).
		running("n2", "gpu:1", with{"partition": "owners", "user_name": "bob"})
	c.partitions = `PartitionName=gpu Nodes=n1 State=UP
PartitionName=root Nodes=n2 State=UP RootOnly=YES
PartitionName=booked Nodes=n2 State=UP ReqResv=YES
PartitionName=owners Nodes=n2 State=UP AllowGroups=physics`
	r := c.read()
	assert.Equal(t, []string{"n1"}, r.allowed("1"))
	assert.Contains(t, r.job("2").LeftAlone, "AllowGroups of its partition owners")
	assert.True(t, r.job("2").Competes)
	assert.Equal(t, []string{"n1", "n2"}, r.allowed("3"))
	assert.Equal(t, []string{"n1", "n2"}, r.allowed("4"))
}

func TestPartitionsInJSONTellTheirFlags(t *testing.T) {
	unlisted := with{"partitions": nil}
	// The words of 22.05, and those of 26.05.
	for _, flags := range [][]string{{"root_only", "reservation_required", "exclusive_user"}, {"ROOT_ONLY", "REQ_RESV", "EXCLUSIVE_USER"}} {
		c := newCluster(t).node("n1", unlisted).node("n2", unlisted).
			waiting("gpu:1", with{"partition": "gpu,root,booked"}).waiting("gpu:1", with{"partition": "apart"})
		c.partitions = encode(t, with{"partitions": []with{
			{"name": "gpu", "nodes": "n1"},
			{"name": "root", "nodes": "n2", "flags": flags[:1]},
			{"name": "booked", "nodes": "n2", "flags": flags[1:2]},
			{"name": "apart", "nodes": "n2", "flags": flags[2:]},
		}})
		r := c.read()
		assert.Equal(t, []string{"n1"}, r.allowed("1"), flags)
		assert.Contains(t, r.job("2").LeftAlone, "ExclusiveUser", flags)
	}
}

func TestAJobWithNoTimeLimitGetsOnlyPartitionsWithNone(t *testing.T) {
	unlisted := with{"partitions": nil}
	c := newCluster(t).node("n1", unlisted).node("n2", unlisted).
		waiting("gpu:1", with{"partition": "long,short", "time_limit": with{"set": false, "infinite": true, "number": 0}})
	c.partitions = "PartitionName=long Nodes=n1 State=UP MaxTime=UNLIMITED\nPartitionName=short Nodes=n2 State=UP MaxTime=04:00:00"
	assert.Equal(t, []string{"n1"}, c.read().allowed("1"))
}

// reserved gives a cluster a reservation of n1 for an hour, from two hours ahead.
func (c *cluster) reserved(keys string) *cluster {
	start := now.Add(2 * time.Hour).Unix()
	c.reservations = fmt.Sprintf("ReservationName=r StartTime=%d EndTime=%d Duration=01:00:00 Nodes=n1 NodeCnt=1 %s", start, start+3600, keys)
	return c
}

func TestAFloatingReservationKeepsOutOnlyLongJobs(t *testing.T) {
	long := with{"time_limit": 121}
	r := newCluster(t, "n1", "n2").reserved("Flags=TIME_FLOAT").
		waiting("gpu:1", with{"time_limit": 120}).waiting("gpu:1", long).waiting("gpu:1", long, with{"node_count": 2}).read()
	assert.Empty(t, r.Blocks)
	assert.Equal(t, []string{"n1", "n2"}, r.allowed("1"))
	assert.Equal(t, []string{"n2"}, r.allowed("2"))
	assert.Contains(t, r.job("3").LeftAlone, "always reaches the floating reservation r")
}

func TestAMagneticReservationLeavesAloneTheJobsThatItMayDraw(t *testing.T) {
	for lists, drawn := range map[string]bool{
		"Users=ann": true, "Users=bob": false, "Accounts=lab": true, "Accounts=-lab": false, "Users=-bob": true, "Groups=staff": true,
	} {
		r := newCluster(t, "n1", "n2").reserved("Flags=MAGNETIC "+lists).waiting("gpu:1").waiting("gpu:1", with{"required_nodes": "n2"}).read()
		assert.Equal(t, drawn, r.job("1").LeftAlone == "the magnetic reservation r may draw it in", lists)
		assert.Empty(t, r.job("2").LeftAlone, lists)
	}
}

func TestAJobThatSlurmMayShorten(t *testing.T) {
	c := newCluster(t, "n1").reserved("Flags=MAINT").
		waiting("gpu:1", with{"time_limit": 600, "time_minimum": 60}).waiting("gpu:1", with{"time_limit": 600, "time_minimum": 180})
	c.partitions = "PartitionName=gpu State=UP MaxTime=04:00:00"
	r := c.read()
	assert.Contains(t, r.job("1").LeftAlone, "--time-min")
	assert.Empty(t, r.job("2").LeftAlone)
	assert.Equal(t, 4*time.Hour, r.job("2").Limit)
}
