package translate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm/internal/record"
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
