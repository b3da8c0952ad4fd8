package translate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
)

func TestUnderTopoOptionalOnlySwitchesKeepAGangUnderOneTopSwitch(t *testing.T) {
	topologies, err := notation.ParseTopologies("SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n3")
	require.NoError(t, err)
	in := Input{
		Topologies: topologies,
		Policy:     policy.New(policy.Input{Settings: map[string]string{"TopologyParam": "RouteTree,TopoOptional"}}),
	}
	for _, name := range []string{"n1", "n2", "n3"} {
		in.Nodes = append(in.Nodes, record.Node{Name: name, GRES: "gpu:8", States: []string{"IDLE"}})
	}
	for id, switches := range map[string]int{"1": 0, "2": 2} {
		job := record.Job{ID: id, States: []string{"PENDING"}, Request: record.Request{PerNode: "gpu:8", NodeCount: 2}}
		job.Switches = switches
		in.Jobs = append(in.Jobs, job)
	}
	state, _, err := State(in)
	require.NoError(t, err)
	assert.Equal(t, []string{"n1", "n2", "n3"}, state.NodeSets[state.Jobs[0].NodeSet])
	assert.Equal(t, []string{"n1", "n2"}, state.NodeSets[state.Jobs[1].NodeSet])
}

func TestTooFewSwitchesAreRaisedToWhatOneTopSwitchNeeds(t *testing.T) {
	topologies, err := notation.ParseTopologies("SwitchName=lone Nodes=n[1-3]\n" +
		"SwitchName=a Nodes=n[4-5]\nSwitchName=b Nodes=n[6-7]\nSwitchName=c Nodes=n[8-9]\nSwitchName=top Switches=a,b,c")
	require.NoError(t, err)
	job := record.Job{ID: "1", States: []string{"PENDING"}, Request: record.Request{PerNode: "gpu:8", NodeCount: 5}}
	job.Switches = 1
	in := Input{
		Topologies: topologies, Jobs: []record.Job{job},
		Policy: policy.New(policy.Input{Settings: map[string]string{"TopologyParam": "TopoOptional"}}),
	}
	for _, digit := range "123456789" {
		in.Nodes = append(in.Nodes, record.Node{Name: "n" + string(digit), GRES: "gpu:8", States: []string{"IDLE"}})
	}
	state, _, err := State(in)
	require.NoError(t, err)
	assert.Empty(t, state.Jobs[0].LeftAlone)
	assert.Equal(t, []string{"n4", "n5", "n6", "n7", "n8", "n9"}, state.NodeSets[state.Jobs[0].NodeSet])
}
