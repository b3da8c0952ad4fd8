package slurm_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
)

// captured names what the lab's slurmrestd answered, with the same queue on each version.
func captured(version string) slurm.Saved {
	in := func(name string) string { return "testdata/" + version + "/" + name + ".json.gz" }
	return slurm.Saved{Jobs: in("jobs"), Nodes: in("nodes"), Partitions: in("partitions"), Reservations: in("reservations"), Topology: "testdata/topology.txt"}
}

func TestTheLabsQueueOnEachVersion(t *testing.T) {
	for _, version := range []string{"22.05", "24.11"} {
		t.Run(version, func(t *testing.T) {
			r := read(t, captured(version))
			assert.Equal(t, "site1", r.Cluster)
			assert.Contains(t, r.Scheduler, version)
			assert.Empty(t, r.Warnings)
			assert.Equal(t, map[string][]string{
				"8xh100": {"r1n1", "r1n2", "r1n3", "r1n4"}, "8xa100": {"r2n1", "r2n2", "r2n3", "r2n4"}, "8xh100-cloud": {"cloud1", "cloud2"},
			}, r.pools())
			require.Len(t, r.Blocks, 2)
			assert.Equal(t, model.Block{Nodes: []string{"r2n4"}, Reason: "drained: xid79", Drain: true}, r.Blocks[0])
			assert.Equal(t, []string{"r2n2", "r2n3"}, r.Blocks[1].Nodes)
			assert.Equal(t, time.Hour, r.Blocks[1].Until.Sub(r.Blocks[1].From))

			planned := r.planned()
			require.Len(t, planned, 46)
			assert.Equal(t, []string{"1", "2", "3", "8", "9", "10_0"}, planned[:6])
			assert.Equal(t, []string{"10_39", "12"}, planned[44:])
			assert.Equal(t, []string{"1"}, r.job("9").After)
			for id, want := range map[string][3]int{
				"1": {16, 2, 8}, "2": {2, 1, 2}, "3": {12, 2, 6}, "4": {12, 2, 6}, "5": {8, 2, 4}, "6": {8, 1, 8}, "7": {16, 2, 8}, "12": {32, 4, 8},
			} {
				assert.Equal(t, want, [3]int{r.job(id).GPUs, r.job(id).Nodes, r.job(id).GPUsPerNode}, id)
			}
			for id, want := range map[string]string{
				"4": "held", "10_40": "throttle (%2)", "10_99": "throttle (%2)", "11": "only across pools",
				"13": "heterogeneous", "14": "heterogeneous", "15": "reservation plan_demo",
			} {
				assert.Contains(t, r.job(id).LeftAlone, want, id)
			}
			assert.Equal(t, []model.Hold{{Node: "r1n1", GPUs: 8, Share: 8}, {Node: "r1n2", GPUs: 8, Share: 8}}, r.job("1").Holds)
			assert.Equal(t, model.LimitUnlimited, r.job("2").LimitKind)
			assert.Equal(t, time.Hour, r.job("3").NotBefore.Sub(r.job("3").ID.Submitted))
		})
	}
}

func TestTheToolsJSONReadsAsSlurmrestds(t *testing.T) {
	saved := captured("24.11")
	want := read(t, saved).State
	saved.Jobs, saved.Reservations = "testdata/24.11/squeue.json.gz", "testdata/24.11/scontrol-reservations.json.gz"
	for _, nodes := range []string{"scontrol-nodes", "sinfo"} {
		saved.Nodes = "testdata/24.11/" + nodes + ".json.gz"
		assert.Equal(t, want, read(t, saved).State, nodes)
	}
}

func TestAFileIsReadAsWindowsSavesIt(t *testing.T) {
	saved := captured("22.05")
	want, text := read(t, saved).State, unzipped(t, saved.Nodes)
	utf16 := []byte{0xff, 0xfe}
	for _, b := range []byte(text) {
		utf16 = append(utf16, b, 0)
	}
	for _, text := range []string{"\ufeff" + text, string(utf16)} {
		saved.Nodes = file(t, text)
		assert.Equal(t, want, read(t, saved).State)
	}
}

func TestATopologyWithOtherLineEndsOrWithNoRacks(t *testing.T) {
	c := newCluster(t, "n1", "n2")
	c.topology = "# racks\rBlockName=a Nodes=n1\rBlockName=b Nodes=n2\r"
	assert.Len(t, c.read().Sites[0].Pools[0].Racks, 2)

	c.topology = "\n"
	require.Len(t, c.read().Warnings, 1)
	assert.Contains(t, c.read().Warnings[0], "puts no node under a switch")
}

func TestABadFileIsNamedWithItsFault(t *testing.T) {
	good := captured("24.11")
	for want, saved := range map[string]slurm.Saved{
		"no file of saved Slurm output":         {},
		"absent.json: no such file":             {Jobs: "absent.json"},
		"nodes.json.gz: it has no list of jobs": {Jobs: good.Nodes},
		"the JSON is cut off":                   {Jobs: file(t, unzipped(t, good.Jobs)[:5000])},
		`expected the output of "squeue --json`: {Jobs: file(t, "JOBID PARTITION NAME")},
		"line 2: not valid JSON":                {Nodes: file(t, "{\n'nodes': []}")},
		"nodes[0]: state is missing":            {Nodes: file(t, `{"nodes": [{"name": "n1", "gres": ""}]}`)},
		"reservation r is cut off":              {Reservations: file(t, "ReservationName=r StartTime=1")},
		"has no SwitchName or BlockName":        {Topology: good.Jobs},
	} {
		_, _, err := slurm.ReadSaved(saved)
		assert.ErrorContains(t, err, want)
	}
}

const (
	reservationText = "ReservationName=a StartTime=2026-03-03T10:00:00 EndTime=2026-03-03T11:00:00 Duration=01:00:00\n   Nodes=n1 NodeCnt=1 Flags=DAILY TRES=cpu=8\n\n" +
		"ReservationName=b StartTime=1772535600 EndTime=1772539200 Duration=01:00:00\n   Nodes=n[1-2] NodeCnt=2 Flags=MAINT\n"
	partitionText = "PartitionName=gpu\n   DefaultTime=01:00:00 MaxTime=2-00:00:00 MaxNodes=UNLIMITED Nodes=n[1-2] PriorityTier=1 State=UP\n"
)

func TestTextThatWasIndentedOnItsWayLosesNoRecord(t *testing.T) {
	c := newCluster(t, "n1", "n2")
	c.zone, c.reservations = time.UTC, reservationText
	want := c.read().Blocks
	c.reservations = strings.ReplaceAll("\n"+reservationText, "\n", "\r\n\t")
	assert.Equal(t, want, c.read().Blocks)
	assert.Equal(t, "reservation b", want[len(want)-1].Reason)
}

// FuzzSavedFleet spoils what says where jobs can run. That is refused, or else gives a valid snapshot.
func FuzzSavedFleet(f *testing.F) {
	f.Add(`{"nodes": [{"name": "n1", "state": "IDLE", "gres": "gpu:a:4,gpu:b:4", "gres_used": "gpu:a:1", "cpus": 8, "features": "h100"}]}`, partitionText, reservationText)
	f.Add(`{"sinfo": [{"nodes": {"nodes": ["n[1-2]"]}, "node": {"state": ["DRAIN"]}, "gres": {"total": "gpu:8"}, "partition": {"name": "gpu"}}]}`, "", "")
	f.Fuzz(func(t *testing.T, nodes, partitions, reservations string) {
		c := newCluster(t).waiting("gpu:1")
		c.zone, c.partitions, c.reservations = time.UTC, partitions, reservations
		saved := c.saved()
		saved.Nodes = file(t, nodes)
		if _, _, err := slurm.ReadSaved(saved); err == nil {
			read(t, saved)
		}
	})
}

// FuzzOneJob spoils a field of one job. The read must go on, and the other job be planned.
func FuzzOneJob(f *testing.F) {
	for _, field := range []string{"tres_req_str", "tres_per_job", "tres_per_task", "tres_alloc_str", "nodes", "features", "job_state", "comment"} {
		f.Add(field, "cpu=4,mem=1G,node=2,gres/gpu:h100=2", "tasks", int64(3), true)
	}
	for _, field := range []string{"node_count", "cpus", "memory_per_cpu", "time_limit", "start_time", "submit_time", "deadline", "array_job_id"} {
		f.Add("array_task_string", "1-3%2", field, int64(1)<<31, false)
	}
	f.Add("dependency", "afterok:7_*(unfulfilled),singleton", "nice", int64(1), false)
	f.Fuzz(func(t *testing.T, textField, text, numberField string, number int64, runs bool) {
		c, fields := newCluster(t, "n1", "n2"), with{textField: text, numberField: number, "job_id": 1}
		if runs {
			c.running("n1", "gpu:h100:2", fields)
		} else {
			c.waiting("gpu:2", fields)
		}
		require.Contains(t, c.waiting("gpu:1", with{"job_id": 987654}).read().planned(), "987654")
	})
}
