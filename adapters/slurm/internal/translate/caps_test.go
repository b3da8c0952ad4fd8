package translate

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

func TestThePartitionsQOSCapsAJobUnlessItsOwnOverridesIt(t *testing.T) {
	perUser := func(gpus int64) record.Cap { return record.Cap{GPUs: record.Number{Value: gpus, Set: true}} }
	for overrides, want := range map[bool]string{false: "QOS small, user ann", true: "QOS large, user ann"} {
		state, _, err := State(Input{
			Nodes:      []record.Node{{Name: "n1", GRES: "gpu:h100:8", Partitions: []string{"gpu"}, CPUs: 64, Memory: 1000}},
			Partitions: []record.Partition{{Name: "gpu", Nodes: "n1", QOS: "small"}},
			Limits:     record.Limits{QOS: []record.QOS{{Name: "small", User: perUser(8)}, {Name: "large", User: perUser(64), OverridesPartition: overrides}}},
			Jobs: []record.Job{{
				ID: "1", User: "ann", QOS: "large", Partitions: []string{"gpu"}, States: []string{"PENDING"}, Request: record.Request{PerNode: "gpu:8", NodeCount: 1},
			}},
		})
		require.NoError(t, err)
		assert.Equal(t, []string{want}, state.Jobs[0].Limits)
	}
}

// oneNode is a cluster of one node, on which ann's jobs wait for GRES, each in a QOS.
func oneNode(gresAndQOS ...string) Input {
	in := Input{Nodes: []record.Node{{Name: "n1", GRES: "gpu:h100:8", CPUs: 64, Memory: 1000}}}
	for i := 0; i < len(gresAndQOS); i += 2 {
		in.Jobs = append(in.Jobs, record.Job{
			ID: strconv.Itoa(i/2 + 1), User: "ann", Account: "lab", QOS: gresAndQOS[i+1], States: []string{"PENDING"},
			Request: record.Request{PerNode: gresAndQOS[i], NodeCount: 1},
		})
	}
	return in
}

func TestAQOSThatOverridesAnAccountsJobsLeavesItsGPUs(t *testing.T) {
	set := func(n int64) record.Number { return record.Number{Value: n, Set: true} }
	in := oneNode("gpu:1", "many", "gpu:1", "normal")
	in.Limits = record.Limits{
		QOS:          []record.QOS{{Name: "many", Group: record.Cap{Jobs: set(50)}}},
		Associations: []record.Association{{Account: "lab", Group: record.Cap{GPUs: set(8), Jobs: set(1)}}},
	}
	state, _, err := State(in)
	require.NoError(t, err)
	assert.Equal(t, []string{"QOS many", "account lab, GPUs"}, state.Jobs[0].Limits)
	assert.Equal(t, []string{"account lab, GPUs", "account lab, jobs"}, state.Jobs[1].Limits)
	assert.Equal(t, []model.Limit{{Name: "QOS many", Jobs: 50}, {Name: "account lab, GPUs", GPUs: 8}, {Name: "account lab, jobs", Jobs: 1}}, state.Limits)
}

func TestAUsersGrpJobsAndMaxJobsAreOverriddenSeparately(t *testing.T) {
	set := func(n int64) record.Number { return record.Number{Value: n, Set: true} }
	for _, maxJobs := range []int{2, 7} {
		in := oneNode("gpu:1", "normal", "gpu:1", "each", "gpu:1", "together")
		in.Limits = record.Limits{
			QOS:          []record.QOS{{Name: "each", User: record.Cap{Jobs: set(10)}}, {Name: "together", Group: record.Cap{Jobs: set(10)}}},
			Associations: []record.Association{{Account: "lab", User: "ann", Group: record.Cap{Jobs: set(5)}, MaxJobs: set(int64(maxJobs))}},
		}
		state, _, err := State(in)
		require.NoError(t, err)
		const byGrpJobs, byMaxJobs = "account lab, user ann", "account lab, user ann, MaxJobs"
		assert.Subset(t, state.Limits, []model.Limit{{Name: byGrpJobs, Jobs: 5}, {Name: byMaxJobs, Jobs: maxJobs}})
		assert.Equal(t, []string{byGrpJobs, byMaxJobs}, state.Jobs[0].Limits)
		assert.Equal(t, []string{"QOS each, user ann", byGrpJobs}, state.Jobs[1].Limits)
		assert.Equal(t, []string{"QOS together", byMaxJobs}, state.Jobs[2].Limits)
	}
}

func TestACapOnOneTypeHoldsTheJobsThatNameIt(t *testing.T) {
	in := oneNode("gpu:h100:1", "normal", "gpu:1", "normal")
	in.Limits.QOS = []record.QOS{{Name: "normal", User: record.Cap{TRES: "cpu=9,gres/gpu:h100=2"}}}
	state, _, err := State(in)
	require.NoError(t, err)
	assert.Equal(t, []model.Limit{{Name: "QOS normal, user ann, h100", GPUs: 2}}, state.Limits)
	assert.Len(t, state.Jobs[0].Limits, 1)
	assert.Empty(t, state.Jobs[1].Limits)
}
