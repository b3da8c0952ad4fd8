package translate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// under translates an input with the settings of "scontrol show config".
func under(t *testing.T, in Input, settings map[string]string) model.State {
	t.Helper()
	in.Policy = policy.New(policy.Input{Settings: settings})
	state, _, err := State(in)
	require.NoError(t, err)
	return state
}

func TestTheClustersSettingsDecideWhatIsCounted(t *testing.T) {
	in := oneNode("gpu:2", "normal")
	counted := under(t, in, map[string]string{"SelectTypeParameters": "CR_CORE_MEMORY", "DefMemPerCPU": "100", "JobDefaults": "DefCpuPerGPU=3"})
	assert.Equal(t, model.Resources{model.MilliCPUs: 6000, model.MemoryMB: 600}, counted.Jobs[0].Needs)
	assert.Contains(t, counted.Sites[0].Pools[0].Resources, model.MemoryMB)

	assert.NotContains(t, under(t, in, map[string]string{"SelectTypeParameters": "CR_CORE"}).Sites[0].Pools[0].Resources, model.MemoryMB)
	assert.Equal(t, 8, under(t, in, map[string]string{"SelectType": "select/linear"}).Jobs[0].GPUsPerNode)

	in.Jobs[0].MCSLabel = "physics"
	assert.Empty(t, under(t, in, map[string]string{"MCSParameters": "ondemand,ondemandselect"}).Jobs[0].LeftAlone)
	assert.Contains(t, under(t, in, map[string]string{"MCSParameters": "enforced,select:physics|math"}).Jobs[0].LeftAlone, "MCS label")
}

func TestALicenceMattersOnlyIfItCanRunOut(t *testing.T) {
	in := oneNode("gpu:1", "normal", "gpu:1", "normal", "gpu:1", "normal")
	in.Jobs[0].Licenses = "fs,ansys:2"
	in.Jobs[1].Licenses = "ansys"
	in.Jobs[2].Licenses = "fs:1"
	reply, err := record.Decode(record.Licenses, []byte("LicenseName=fs Total=9 Used=7 Free=2 Reserved=0\nLicenseName=ansys Free=3 Reserved=1"), nil)
	require.NoError(t, err)
	in.Licenses = reply.Licenses
	jobs := under(t, in, nil).Jobs
	assert.Contains(t, jobs[0].LeftAlone, "licence ansys")
	assert.Contains(t, jobs[1].LeftAlone, "licence ansys")
	assert.Empty(t, jobs[2].LeftAlone)
}

func TestAResourceThatIsBoundToNodesLeavesItsJobAlone(t *testing.T) {
	in := oneNode("gpu:1", "normal")
	in.Jobs[0].Licenses = "power:2"
	for _, listed := range []string{
		"LicenseName=power Free=9 Reserved=0 Nodes=n2 Mode=1", `{"licenses": [{"LicenseName": "power", "Free": 9, "Nodes": "n2"}]}`,
	} {
		reply, err := record.Decode(record.Licenses, []byte(listed), nil)
		require.NoError(t, err)
		in.Licenses = reply.Licenses
		assert.Contains(t, under(t, in, nil).Jobs[0].LeftAlone, "licence power", listed)
	}
}

func TestAPartitionTakesTheAccountsBelowThoseThatItNames(t *testing.T) {
	in := oneNode("gpu:1", "normal")
	in.Nodes = append(in.Nodes, record.Node{Name: "n2", GRES: "gpu:h100:8"})
	in.Jobs[0].Partitions = []string{"all", "science"}
	in.Partitions = []record.Partition{{Name: "all", Nodes: "n1"}, {Name: "science", Nodes: "n2", AllowAccounts: []string{"faculty"}}}
	for parent, want := range map[string][]string{"faculty": {"n1", "n2"}, "root": {"n1"}} {
		in.Limits.Associations = []record.Association{{Account: "lab", Parent: parent}}
		state := under(t, in, nil)
		assert.Equal(t, want, state.NodeSets[state.Jobs[0].NodeSet], parent)
	}
}

func TestAPartitionShutsOutTheAccountsBelowThoseThatItDenies(t *testing.T) {
	in := oneNode("gpu:1", "normal")
	in.Nodes = append(in.Nodes, record.Node{Name: "n2", GRES: "gpu:h100:8"})
	in.Jobs[0].Partitions = []string{"all", "staff"}
	in.Partitions = []record.Partition{{Name: "all", Nodes: "n1"}, {Name: "staff", Nodes: "n2", DenyAccounts: []string{"students"}}}
	for parent, want := range map[string][]string{"students": {"n1"}, "root": {"n1", "n2"}} {
		in.Limits.Associations = []record.Association{{Account: "lab", Parent: parent}}
		state := under(t, in, nil)
		assert.Equal(t, want, state.NodeSets[state.Jobs[0].NodeSet], parent)
	}
}

func TestASecondReadingLowersOnlyWhatItShowsToBeLess(t *testing.T) {
	const first = "gpu:h100:4(IDX:0,2-4),scratch:100"
	for second, want := range map[string]string{
		"gpu:h100:2(IDX:0-1),scratch:200": "gpu:h100:2(IDX:0-1),scratch:100",
		"gpu:h100:8(IDX:0-7),scratch:0":   "gpu:h100:4(IDX:0,2-4),scratch:0",
		"gpu:h100:lots":                   first,
	} {
		nodes := LessUsed([]record.Node{{Name: "n1", GRESUsed: first}}, []record.Node{{Name: "n1", GRESUsed: second}})
		assert.Equal(t, want, nodes[0].GRESUsed, second)
	}
}
